/* Each rigid body's displacement over a step, by which collision detection sweeps its bounds and
 * updates its contacts. The results go to stepper->contacts.displacements. */
#ifndef OHAOSIM_SIM_DYNAMICS_DISPLACEMENTS_H
#define OHAOSIM_SIM_DYNAMICS_DISPLACEMENTS_H

#include "sim/dynamics/stepper.h"

/* Before a step: predicts them from the velocities and the loads. */
void displacements_predict(struct stepper *stepper, double h);
/* After a step: measures them from the poses at its start. */
void displacements_measure(struct stepper *stepper);

#endif
