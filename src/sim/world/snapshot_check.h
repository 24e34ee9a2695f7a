/* Whether what a snapshot put into a world could be there. */
#ifndef OHAOSIM_SIM_WORLD_SNAPSHOT_CHECK_H
#define OHAOSIM_SIM_WORLD_SNAPSHOT_CHECK_H

#include "sim/world/world.h"

/* Holds each restored count, index, flag and text to its range. Real numbers are taken on trust. */
bool restored_world_is_valid(const struct world *world);

#endif
