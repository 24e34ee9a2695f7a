/* What contacts and joints add to a step of the world:
 *
 *     constraints_survey  find the islands
 *     constraints_begin
 *     (the opening kick)
 *     constraints_open    each island goes through the step by itself, under the loads of its start
 *     (the drift, which lands their bodies, and the closing kick with the loads of the end)
 *     constraints_close   impulses that make the velocities obey the constraints again
 *
 * An Euler step has one whole kick, and no impulses at its close. */
#ifndef OHAOSIM_SIM_DYNAMICS_ISLANDS_PIPELINE_H
#define OHAOSIM_SIM_DYNAMICS_ISLANDS_PIPELINE_H

#include "sim/dynamics/stepper.h"

/* These leave a failure set in the stepper's arena. */
void constraints_create(struct stepper *stepper);
void constraints_free(struct stepper *stepper);
/* Finds the contacts and the islands of a step from the present state. */
void constraints_survey(struct stepper *stepper, struct interval step);
/* Finds the islands again from the same contacts, when other bodies wait than did. */
void constraints_regroup(struct stepper *stepper);
void constraints_begin(struct stepper *stepper);
void constraints_open(struct stepper *stepper, bool whole_kick);
void constraints_close(struct stepper *stepper);

#endif
