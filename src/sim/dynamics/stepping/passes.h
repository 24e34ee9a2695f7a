/* Advances a world that may have contacts or joints through one of its steps.
 *
 * A pass takes the groups that share an integrator and a number of steps. Meanwhile the other
 * bodies wait at the start of the interval: no force acts on them, and their contacts and joints
 * stay as they are. If bodies turn out to have touched without a contact, the step is rewound and
 * planned again. All memory is the stepper's. */
#ifndef OHAOSIM_SIM_DYNAMICS_STEPPING_PASSES_H
#define OHAOSIM_SIM_DYNAMICS_STEPPING_PASSES_H

#include "sim/dynamics/stepping/groups.h"

/* Leaves a failure set in the stepper's arena. */
void passes_advance(struct stepper *stepper, struct interval step);

#endif
