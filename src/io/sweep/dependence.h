/* Values that are worked out from other varied keys, as [m*2, m*3] is when `m` is varied too.
 *
 * In its own values, a key's name stands for what the scene gives it. A function that returns false
 * has reported a problem. */
#ifndef OHAOSIM_IO_SWEEP_DEPENDENCE_H
#define OHAOSIM_IO_SWEEP_DEPENDENCE_H

#include "io/sweep/plan.h"

/* Marks the variations that are dependent, and fills the plan's `order`. */
bool dependence_find(struct loader *loader, struct sweep_plan *plan);

/* Works out the numbers of the dependent picks. Those that it does not reach are NaN. */
bool dependence_evaluate(const struct sweep_plan *plan, struct pick *picks,
                         struct problems *problems);

#endif
