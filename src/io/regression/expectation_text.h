/* An expectation and its outcome in words, for the reports of tests. */
#ifndef OHAOSIM_IO_REGRESSION_EXPECTATION_TEXT_H
#define OHAOSIM_IO_REGRESSION_EXPECTATION_TEXT_H

#include "sim/measure/measurement.h"

/* Appends what it is about, such as "ball.position.y at 2". */
void expectation_name(struct text *text, const struct expectation *expectation);
/* Appends that, the value and what was wanted. The value of one about findings is their count. */
void expectation_describe(struct text *text, const struct expectation *expectation, double value);

/* How far a value is from the one that is asked for, or from the bound that it breaks. */
double expectation_miss(const struct expectation *expectation, double value);

#endif
