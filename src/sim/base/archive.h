/* Serialisation of data to bytes and back, within one build.
 *
 * The same function both saves and restores, so the two cannot disagree about the layout. The
 * caller owns the archive; restored strings and arrays are allocated in the arena that is
 * passed. */
#ifndef OHAOSIM_SIM_BASE_ARCHIVE_H
#define OHAOSIM_SIM_BASE_ARCHIVE_H

#include "sim/base/arena.h"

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
#define ARCHIVE_ARRAY(archive, arena, array)                                                       \
    archive_array(archive, arena, &(array).any, sizeof(__typeof__(*(array).items)))

/* A string or NULL. One that is restored is put in the arena. */
void archive_text(struct archive *archive, struct arena *arena, const char **text);

/* Fails on a count of more than `max_count`. */
bool archive_count(struct archive *archive, size_t *count, size_t max_count);
/* After a failure the flags may be read, but mean nothing. */
void archive_flags(struct archive *archive, bool *flags, size_t count);
/* Whether each is 0 or 1. It inspects bytes, since reading any other bool is undefined
 * behaviour. */
bool flags_are_valid(const bool *flags, size_t count);

#endif
