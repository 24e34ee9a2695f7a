/* What `over: min`, `over: max` and `when` see inside a step of `adaptive`. */
#ifndef OHAOSIM_SIM_MEASURE_INSIDE_H
#define OHAOSIM_SIM_MEASURE_INSIDE_H

struct dense_output;

/* After each step that is kept. It changes nothing but the readings. */
/* A step_observer, whose context is the readings. */
void readings_take_inside(void *context, struct dense_output *dense);

#endif
