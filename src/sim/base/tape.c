#include "sim/base/tape.h"

#include <string.h>

static bool record(struct archive *archive, void *bytes, size_t size)
{
    struct tape *tape = (struct tape *)archive;
    size_t count = tape->bytes.count;
    if (!ARRAY_RESIZE(tape->arena, tape->bytes, count + size))
        return false;
    memcpy(tape->bytes.items + count, bytes, size);
    return true;
}

static bool play(struct archive *archive, void *bytes, size_t size)
{
    struct tape *tape = (struct tape *)archive;
    memcpy(bytes, tape->next, size);
    tape->next += size;
    return true;
}

struct archive *tape_record(struct tape *tape)
{
    tape->archive = (struct archive){record};
    tape->bytes.count = 0;
    return &tape->archive;
}

struct archive *tape_play(struct tape *tape, const void *bytes, size_t size)
{
    tape->archive = (struct archive){play, true, size, tape->arena->failed};
    tape->next = bytes;
    return &tape->archive;
}
