/* An archive in memory. */
#ifndef OHAOSIM_SIM_BASE_TAPE_H
#define OHAOSIM_SIM_BASE_TAPE_H

#include "sim/base/archive.h"

/* Zeroed but for its arena, it is empty. A failure is left set in the arena. */
struct tape {
    struct archive archive;
    struct arena *arena;
    ARRAY_OF(char) bytes; /* that were recorded */
    const char *next;     /* while restoring */
};

/* Each returns the archive to walk. The first forgets what the tape held. */
struct archive *tape_record(struct tape *tape);
struct archive *tape_play(struct tape *tape, const void *bytes, size_t size);

#endif
