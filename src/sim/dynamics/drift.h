/* Drifts: motion under no force. */
#ifndef OHAOSIM_SIM_DYNAMICS_DRIFT_H
#define OHAOSIM_SIM_DYNAMICS_DRIFT_H

#include "sim/dynamics/stepper.h"

/* Moves the free bodies on, and the kinematic ones to where they are at the interval's end. Locks
 * are booked if these are the state's own bodies. */
void drift_bodies(struct stepper *stepper, struct kinematics *bodies, struct interval interval);

#endif
