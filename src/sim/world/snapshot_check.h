/* Whether what a snapshot put into a world could be there. */
#ifndef OHAOSIM_SIM_WORLD_SNAPSHOT_CHECK_H
#define OHAOSIM_SIM_WORLD_SNAPSHOT_CHECK_H

#include "sim/world/world.h"

/* Looks at the bytes, since to read a bool that is neither 0 nor 1 is undefined. */
bool flags_are_valid(const bool *flags, size_t count);

/* Holds each restored count, index, flag and text to its range. Real numbers are taken on trust. */
bool restored_world_is_valid(const struct world *world);

#endif
