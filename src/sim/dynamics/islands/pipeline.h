/* What contacts and joints add to a step of the world:
 *
 *     constraints_find_islands
 *     constraints_begin
 *     (the opening kick)
 *     constraints_advance   each island takes the step by itself, under the loads of its start
 *     (the drift, which puts their bodies in place, and the closing kick with the loads of the end)
 *     constraints_finish    the last velocity stage
 *
 * An Euler step has one whole kick, and no velocity stage. The memory is in the stepper's arena,
 * except for each thread's island, which constraints_free releases. */
#ifndef OHAOSIM_SIM_DYNAMICS_ISLANDS_PIPELINE_H
#define OHAOSIM_SIM_DYNAMICS_ISLANDS_PIPELINE_H

#include "sim/dynamics/stepper.h"

/* These set the stepper's arena.failed if memory runs out. */
void constraints_create(struct stepper *stepper);
void constraints_free(struct stepper *stepper);
/* Finds the contacts and the islands of a step from the present state. */
void constraints_find_islands(struct stepper *stepper, struct interval step);
/* Finds the islands again from the same contacts, after the set of waiting bodies has changed. */
void constraints_regroup(struct stepper *stepper);
bool constraints_any_particle_awake(const struct stepper *stepper);
void constraints_begin(struct stepper *stepper);
void constraints_advance(struct stepper *stepper, bool whole_kick);
void constraints_finish(struct stepper *stepper);

/* Whether the soft bodies are among the bodies that are being stepped. */
static inline bool constraints_include_soft(const struct stepper *stepper)
{
    return stepper->soft && !stepper->constraints.soft_waits;
}

#endif
