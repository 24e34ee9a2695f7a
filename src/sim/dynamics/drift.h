/* The drift of a splitting method: motion at constant momentum. It allocates nothing. */
#ifndef OHAOSIM_SIM_DYNAMICS_DRIFT_H
#define OHAOSIM_SIM_DYNAMICS_DRIFT_H

#include "sim/dynamics/stepper.h"

/* Advances the free bodies, and places the kinematic ones at the interval's end. The reactions of
 * locks are booked only if `bodies` is the state's own. */
void drift_bodies(struct stepper *stepper, struct kinematics *bodies, struct interval interval);

#endif
