/* The soft group: all the particles, with the rigid bodies that the soft graph links to them and
 * whatever those are coupled to. Verlet steps it, in the first pass of each step of the world. */
#ifndef OHAOSIM_SIM_DYNAMICS_STEPPING_SOFT_GROUP_H
#define OHAOSIM_SIM_DYNAMICS_STEPPING_SOFT_GROUP_H

#include "sim/dynamics/stepping/groups.h"

/* Whether every rigid body that can move is linked to a soft body. */
bool soft_group_has_all(const struct stepper *stepper);
/* The steps that the soft bodies need in one step of the world. */
int soft_group_needed_steps(const struct stepper *stepper);
/* The steps that its rigid bodies need for their impacts, once the plan has each body's pass. */
int soft_group_impact_steps(const struct stepper *stepper, const struct step_plan *plan);

/* Call the first before its pass, and the second after each of its steps. They bound the soft
 * bodies' paths. */
void soft_group_begin_sweep(const struct stepper *stepper);
void soft_group_extend_sweep(const struct stepper *stepper);
/* After all the passes: adds to the plan a missed touch for each body of another group whose path
 * has met those bounds, and then invalidates it. Leaves a failure set in the stepper's arena. */
void soft_group_check(struct stepper *stepper, struct step_plan *plan);

#endif
