/* Going back to the start of an interval inside a tick. */
#ifndef OHAOSIM_SIM_DYNAMICS_STEPPING_REWIND_H
#define OHAOSIM_SIM_DYNAMICS_STEPPING_REWIND_H

#include "sim/world/snapshot.h"

/* Zeroed, it is ready. Its memory is the world's, and is kept from one use to the next. */
struct rewind {
    struct archive archive;
    struct arena *arena;
    ARRAY_OF(char) bytes;
};

/* Once the contacts are surveyed. These leave a failure set in the world's arena. */
void rewind_mark(struct rewind *rewind, struct world *world);
/* The forces and the islands are left for the caller to find again. */
void rewind_return(struct rewind *rewind, struct world *world);

#endif
