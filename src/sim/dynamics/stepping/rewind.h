/* Going back to the start of an interval inside a tick. */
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

/* Once the contacts are surveyed. These leave a failure set in the stepper's arena. */
void rewind_mark(struct rewind *rewind, struct stepper *stepper);
/* The forces and the islands are left for the caller to find again. */
void rewind_return(struct rewind *rewind, struct stepper *stepper);

#endif
