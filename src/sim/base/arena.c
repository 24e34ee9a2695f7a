#include "sim/base/arena.h"

#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { ALIGNMENT = 16, CACHE_LINE = 64, MIN_BLOCK_SIZE = 16 << 10, MAX_BLOCK_GROWTH = 64 << 20 };

enum { HUGE_PAGE = 2 << 20 };

/* For the fuzzer: AddressSanitizer sees a block as one object unless it is told of the pieces. */
#ifdef ARENA_RED_ZONES
#include <sanitizer/asan_interface.h>
enum { RED_ZONE = 32 };
#else
enum { RED_ZONE = 0 };
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
#endif

struct arena_block {
    struct arena_block *older;
    size_t size, used;
    _Alignas(ALIGNMENT) unsigned char bytes[];
};

/* Aligned to a cache line at least. Large allocations ask for huge pages, to reduce TLB misses. */
static void *allocate_aligned(size_t bytes)
{
    size_t unit = bytes < HUGE_PAGE / 2 ? CACHE_LINE : HUGE_PAGE;
    bytes = (bytes / unit + 1) * unit;
    void *memory = aligned_alloc(unit, bytes);
#ifdef MADV_HUGEPAGE
    if (memory && unit == HUGE_PAGE)
        (void)madvise(memory, bytes, MADV_HUGEPAGE); /* only a hint */
#endif
    return memory;
}

static bool add_block(struct arena *arena, size_t needed)
{
    size_t size = arena->newest ? 2 * arena->newest->size : MIN_BLOCK_SIZE;
    if (size > MAX_BLOCK_GROWTH)
        size = MAX_BLOCK_GROWTH;
    if (size < needed)
        size = needed;
    struct arena_block *block = allocate_aligned(sizeof *block + size);
    if (!block)
        return false;
    *block = (struct arena_block){.older = arena->newest, .size = size};
    ASAN_POISON_MEMORY_REGION(block->bytes, size);
    arena->newest = block;
    return true;
}

static void *reserve(struct arena *arena, size_t count, size_t size)
{
    size_t bytes = 0;
    if (!__builtin_mul_overflow(count, size, &bytes) && bytes < SIZE_MAX / 4) {
        bytes = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT + RED_ZONE;
        if ((arena->newest && arena->newest->size - arena->newest->used >= bytes) ||
            add_block(arena, bytes)) {
            void *memory = arena->newest->bytes + arena->newest->used;
            arena->newest->used += bytes;
            ASAN_UNPOISON_MEMORY_REGION(memory, count * size);
            return memory;
        }
    }
    arena->failed = true;
    return NULL;
}

/* Gives the whole huge pages in this memory back to the system, after which they read as zeros.
 * Returns their size, and sets where they start; 0 if there are none, or it refuses. */
static size_t release_pages(char *memory, size_t bytes, size_t *start)
{
    *start = -(uintptr_t)memory % HUGE_PAGE;
    size_t size = bytes > *start ? (bytes - *start) / HUGE_PAGE * HUGE_PAGE : 0;
    return size && madvise(memory + *start, size, MADV_DONTNEED) == 0 ? size : 0;
}

/* A large array that a scene never uses then takes no memory. */
static void *clear(char *memory, size_t bytes)
{
    size_t start = 0, released = release_pages(memory, bytes, &start);
    if (!released)
        return memset(memory, 0, bytes);
    memset(memory + start + released, 0, bytes - start - released);
    return memset(memory, 0, start);
}

void *arena_allocate(struct arena *arena, size_t count, size_t size)
{
    void *memory = reserve(arena, count, size);
    return memory ? clear(memory, count * size) : NULL;
}

void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size)
{
    void *memory = reserve(arena, count, size);
    return memory && count ? memcpy(memory, items, count * size) : memory;
}

char *arena_copy_text(struct arena *arena, const char *text, size_t length)
{
    char *copy = arena_allocate(arena, length + 1, 1);
    return copy && length ? memcpy(copy, text, length) : copy;
}

static void free_blocks(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
}

void arena_reset(struct arena *arena)
{
    if (arena->newest && arena->newest->older) {
        size_t total = 0;
        for (const struct arena_block *block = arena->newest; block; block = block->older)
            total += block->size;
        free_blocks(arena);
        /* If this fails, the next allocation tries again and reports it. */
        (void)add_block(arena, total);
    } else if (arena->newest) {
        ASAN_POISON_MEMORY_REGION(arena->newest->bytes, arena->newest->used);
        arena->newest->used = 0;
    }
}

void arena_free(struct arena *arena)
{
    for (struct array *array = arena->arrays; array; array = array->next)
        free(array->items);
    arena->arrays = NULL;
    free_blocks(arena);
}

bool list_append(struct list *list, struct arena *arena, void *item)
{
    if (list->count == list->capacity) {
        size_t capacity = list->capacity ? 2 * list->capacity : 2;
        void **items = ARENA_NEW(arena, void *, capacity);
        if (!items)
            return false;
        if (list->count)
            memcpy(items, list->items, list->count * sizeof *items);
        list->items = items;
        list->capacity = capacity;
    }
    list->items[list->count++] = item;
    return true;
}

/* Copies from memory of allocate_aligned that is about to be freed. Each huge page is released
 * once it is copied, so that a large array is never resident twice. */
static void move_and_release(char *to, char *from, size_t bytes)
{
    for (; bytes >= HUGE_PAGE; bytes -= HUGE_PAGE, to += HUGE_PAGE, from += HUGE_PAGE) {
        memcpy(to, from, HUGE_PAGE);
        (void)madvise(from, HUGE_PAGE, MADV_DONTNEED);
    }
    memcpy(to, from, bytes);
}

/* The C library keeps a freed block resident, unless it is very large. */
void array_release(struct array *array, size_t size)
{
    size_t start = 0;
    (void)release_pages(array->items, array->capacity * size, &start);
    free(array->items);
    array->items = NULL;
    array->count = array->capacity = 0;
}

bool array_grow(struct arena *arena, struct array *array, size_t count, size_t size)
{
    assert(array->count <= array->capacity);
    size_t capacity = count + count / 2 + 4, bytes = 0;
    void *items = NULL;
    if (count < UINT32_MAX && !__builtin_mul_overflow(capacity, size, &bytes) &&
        bytes < SIZE_MAX / 4)
        items = allocate_aligned(bytes);
    if (!items) {
        arena->failed = true;
        return false;
    }
    if (array->count)
        move_and_release(items, array->items, array->count * size);
    if (!array->registered) {
        array->registered = true;
        array->next = arena->arrays;
        arena->arrays = array;
    }
    size_t kept = array->count;
    array_release(array, size);
    array->items = items;
    array->count = kept;
    array->capacity = capacity;
    return true;
}
