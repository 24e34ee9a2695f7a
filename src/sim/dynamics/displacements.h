/* How far each body moves in a step, which is what the contacts are kept up to date by. */
#ifndef OHAOSIM_SIM_DYNAMICS_DISPLACEMENTS_H
#define OHAOSIM_SIM_DYNAMICS_DISPLACEMENTS_H

#include "sim/dynamics/stepper.h"

/* Before a step, from the velocities and the loads. */
void displacements_expect(struct stepper *stepper, double h);
/* After it, from where the bodies began. */
void displacements_measure(struct stepper *stepper);

#endif
