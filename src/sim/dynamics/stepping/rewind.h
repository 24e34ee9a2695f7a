/* Saves the stepper at the start of an interval inside a tick, so that the interval can be
 * repeated. */
#ifndef OHAOSIM_SIM_DYNAMICS_STEPPING_REWIND_H
#define OHAOSIM_SIM_DYNAMICS_STEPPING_REWIND_H

#include "sim/base/archive.h"
#include "sim/dynamics/stepper.h"

/* Zeroed, it is ready. Its memory is the stepper's, and is kept from one use to the next. */
struct rewind {
    struct archive archive;
    struct arena *arena;
    ARRAY_OF(char) bytes;
};

/* Call after the step's contacts are found. Both leave a failure set in the stepper's arena. */
void rewind_save(struct rewind *rewind, struct stepper *stepper);
/* The forces and the islands are left for the caller to find again. */
void rewind_restore(struct rewind *rewind, struct stepper *stepper);

#endif
