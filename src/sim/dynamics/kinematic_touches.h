/* Where kinematic bodies touch each other and static ones. No force can act there, so such a pair
 * has no contact, and is found by the swept queries that sensors use. The memory is in the
 * stepper's arena, and no result depends on what it keeps between ticks. */
#ifndef OHAOSIM_SIM_DYNAMICS_KINEMATIC_TOUCHES_H
#define OHAOSIM_SIM_DYNAMICS_KINEMATIC_TOUCHES_H

#include "sim/dynamics/stepper.h"

/* Adds those of the last tick to stepper->touches. It leaves a failure set in the arena. */
void kinematic_touches_find(struct stepper *stepper);

#endif
