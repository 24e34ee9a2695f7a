/* The frequencies of the forces that read the time, sampled with the bodies held still. */
#ifndef OHAOSIM_SIM_DYNAMICS_STEPPING_VIBRATION_H
#define OHAOSIM_SIM_DYNAMICS_STEPPING_VIBRATION_H

#include "sim/dynamics/stepper.h"

/* In rad/s, by system, in the stepper's scratch arena. NULL if no force reads the time, or memory
 * ran out. */
const double *vibration_rates(struct stepper *stepper, struct interval interval);

#endif
