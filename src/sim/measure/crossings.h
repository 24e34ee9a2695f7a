/* Finding each moment of a tick at which an `each` turns true. Those in the steps of `adaptive` are
 * left to within_step.h. */
#ifndef OHAOSIM_SIM_MEASURE_CROSSINGS_H
#define OHAOSIM_SIM_MEASURE_CROSSINGS_H

#include "sim/measure/readings.h"
#include "sim/measure/tick_path.h"

/* NULL if no measurement has `each`, or if memory ran out, which stays set in the arena. */
struct tick_path *crossings_create_path(struct stepper *stepper);

/* After tick_path_begin. It does nothing for a measurement with no `each`. */
void crossings_begin_tick(const struct readings *readings, const struct measurement *measurement,
                          struct metric_reading *reading, bool disturbed);

/* After tick_path_end. */
void crossings_find(const struct readings *readings, const struct measurement *measurement,
                    struct metric_reading *reading);

#endif
