/* Snapshots: everything that a world's later ticks depend on, as a run of bytes for the same build.
 */
#ifndef OHAOSIM_SIM_WORLD_SNAPSHOT_H
#define OHAOSIM_SIM_WORLD_SNAPSHOT_H

#include "sim/base/archive.h"
#include "sim/world/world.h"

/* Between two ticks. To restore, the world must be at tick 0 of the same model; after a failure it
 * is fit only to be freed. */
void world_archive(struct world *world, struct archive *archive);

/* Differs between builds whose snapshots differ in layout, as far as sizes can tell. */
uint64_t snapshot_layout(void);

#endif
