/* Saves the stepper at the start of an interval inside a tick, so that the interval can be
 * repeated. */
#ifndef OHAOSIM_SIM_DYNAMICS_STEPPING_REWIND_H
#define OHAOSIM_SIM_DYNAMICS_STEPPING_REWIND_H

#include "sim/base/tape.h"
#include "sim/dynamics/stepper.h"

/* Call after the step's contacts are found. The tape's memory is the stepper's, in whose arena
 * both leave a failure set. */
void rewind_save(struct tape *tape, struct stepper *stepper);
/* The forces and the islands are left for the caller to find again. */
void rewind_restore(struct tape *tape, struct stepper *stepper);

#endif
