#include "sim/base/equals.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

uint32_t *first_equal_indices(struct arena *arena, const void *items, uint32_t count, size_t size)
{
    assert(size > 0);
    size_t capacity = 2;
    while (capacity < (size_t)count + count / 2 + 1)
        capacity *= 2;
    uint32_t *first = ARENA_NEW(arena, uint32_t, count);
    uint32_t *slots = first ? malloc(capacity * sizeof *slots) : NULL;
    if (!slots) {
        arena->failed = true;
        return NULL;
    }
    memset(slots, 0xff, capacity * sizeof *slots); /* NO_INDEX */
    const char *bytes = items;
    for (uint32_t i = 0; i < count; i++) {
        const char *item = bytes + i * size;
        size_t slot = XXH3_64bits(item, size) & (capacity - 1);
        while (slots[slot] != NO_INDEX && memcmp(bytes + slots[slot] * size, item, size) != 0)
            slot = (slot + 1) & (capacity - 1);
        if (slots[slot] == NO_INDEX)
            slots[slot] = i;
        first[i] = slots[slot];
    }
    free(slots);
    return first;
}
