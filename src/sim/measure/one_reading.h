/* Taking one measurement, from a stepper's present state and the one before it. */
#ifndef OHAOSIM_SIM_MEASURE_ONE_READING_H
#define OHAOSIM_SIM_MEASURE_ONE_READING_H

#include "sim/measure/readings.h"

/* Of a series, in a run of so many ticks. */
double measurement_count_samples(const struct measurement *measurement,
                                 const struct settings *settings, int64_t ticks);

/* With an expectation, a series ends at its first failure. Without, the reading has `samples`. */
void reading_take(const struct readings *readings, const struct measurement *measurement,
                  struct metric_reading *reading, const struct expectation *expectation);
void reading_finish(const struct readings *readings, const struct measurement *measurement,
                    struct metric_reading *reading, bool diverged);

/* Takes in the value at a crossing of `each`, if its time is within `from` and `to`. */
void reading_add_crossing(const struct readings *readings, const struct measurement *measurement,
                          struct metric_reading *reading, double time, double value);

#endif
