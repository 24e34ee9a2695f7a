/* A snapshot that is kept in memory. */
#ifndef OHAOSIM_TESTS_TAPE_H
#define OHAOSIM_TESTS_TAPE_H

#include <string.h>

#include "sim/world/snapshot.h"

struct tape {
    struct archive archive;
    struct text bytes;
};

static inline bool tape_move(struct archive *archive, void *bytes, size_t size)
{
    struct tape *tape = (struct tape *)archive;
    if (archive->restoring)
        memcpy(bytes, tape->bytes.bytes + tape->bytes.length - archive->left, size);
    else
        text_append(&tape->bytes, bytes, size);
    return !tape->bytes.failed;
}

/* Restores a snapshot of one world into a fresh one. True if all of it was taken. */
static inline bool tape_carry(struct world *from, struct world *to)
{
    struct tape tape = {.archive.move = tape_move};
    world_archive(from, &tape.archive);
    tape.archive = (struct archive){tape_move, true, tape.bytes.length};
    world_archive(to, &tape.archive);
    text_free(&tape.bytes);
    return !tape.archive.failed && tape.archive.left == 0;
}

#endif
