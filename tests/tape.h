/* A snapshot that is kept in memory. */
#ifndef OHAOSIM_TESTS_TAPE_H
#define OHAOSIM_TESTS_TAPE_H

#include "sim/base/tape.h"
#include "sim/world/snapshot.h"

/* Restores a snapshot of one world into a fresh one. True if all of it was taken. */
static inline bool tape_carry(struct world *from, struct world *to)
{
    struct arena arena = {0};
    struct tape tape = {.arena = &arena};
    world_archive(from, tape_record(&tape));
    world_archive(to, tape_play(&tape, tape.bytes.items, tape.bytes.count));
    arena_free(&arena);
    return !tape.archive.failed && tape.archive.left == 0;
}

#endif
