/* Finding extrema (`over: min`, `over: max`) and crossings (`when`, `each`) within a step of
 * `adaptive`, from its dense output. */
#ifndef OHAOSIM_SIM_MEASURE_WITHIN_STEP_H
#define OHAOSIM_SIM_MEASURE_WITHIN_STEP_H

struct dense_output;

/* A step_observer, called after each accepted step. Its context is the readings, and it changes
 * nothing else. */
void readings_observe_step(void *context, struct dense_output *dense);

#endif
