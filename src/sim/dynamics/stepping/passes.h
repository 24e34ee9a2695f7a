/* Carrying a world that may have contacts or joints through one of its steps.
 *
 * A pass takes the groups that share a method and a number of steps. The other bodies wait at the
 * start meanwhile: no force acts on them, and their contacts and joints stay as they are. */
#ifndef OHAOSIM_SIM_DYNAMICS_STEPPING_PASSES_H
#define OHAOSIM_SIM_DYNAMICS_STEPPING_PASSES_H

#include "sim/dynamics/stepping/groups.h"

/* Leaves a failure set in the stepper's arena. */
void passes_advance(struct stepper *stepper, struct interval step);

#endif
