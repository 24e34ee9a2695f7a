/* Snapshots: everything that a world's later ticks depend on, as a run of bytes for the same build.
 *
 * One walk serves both ways, so that what is saved and what is restored cannot come apart. */
#ifndef OHAOSIM_SIM_WORLD_SNAPSHOT_H
#define OHAOSIM_SIM_WORLD_SNAPSHOT_H

#include "sim/world/world.h"

struct archive {
    /* Writes these bytes, or reads into them. False if it could not. */
    bool (*move)(struct archive *archive, void *bytes, size_t size);
    bool restoring;
    size_t left; /* bytes, when restoring: a bound on any count that is read */
    bool failed; /* stays set, and nothing more is moved */
};

void archive_bytes(struct archive *archive, void *bytes, size_t size);
#define ARCHIVE(archive, value) archive_bytes(archive, &(value), sizeof(value))
#define ARCHIVE_ALL(archive, items, count)                                                         \
    archive_bytes(archive, items, (count) * sizeof(__typeof__(*(items))))
void archive_array(struct archive *archive, struct arena *arena, struct array *array, size_t size);
#define ARCHIVE_ARRAY(archive, world, array)                                                       \
    archive_array(archive, &(world)->arena, &(array).any, sizeof(__typeof__(*(array).items)))

/* A string or NULL. One that is restored is put in the arena. */
void archive_text(struct archive *archive, struct arena *arena, const char **text);

/* Between two ticks. To restore, the world must be at tick 0 of the same model; after a failure it
 * is fit only to be freed. */
void world_archive(struct world *world, struct archive *archive);
/* The part that a step changes, the forces apart, of a world in which constraints are possible. */
void world_archive_motion(struct world *world, struct archive *archive);

#endif
