/* Arena allocation, and the lists and dynamic arrays that an arena owns. Nothing is freed
 * singly: arena_free releases it all. */
#ifndef OHAOSIM_SIM_BASE_ARENA_H
#define OHAOSIM_SIM_BASE_ARENA_H

#include <stdbool.h>
#include <stddef.h>

/* A zeroed arena is ready for use. */
struct arena {
    struct arena_block *newest;
    struct array *arrays;
    bool failed; /* sticky: lets a series of allocations be checked once */
};

/* Zeroed memory for `count` items (0 is allowed), or NULL. */
void *arena_allocate(struct arena *arena, size_t count, size_t size);
#define ARENA_NEW(arena, type, count) ((type *)arena_allocate(arena, count, sizeof(type)))

void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size);

/* A terminated copy of `length` bytes. */
char *arena_copy_text(struct arena *arena, const char *text, size_t length);

/* Forgets every allocation but keeps the memory, so that a loop soon stops calling malloc. */
void arena_reset(struct arena *arena);

void arena_free(struct arena *arena);

/* A list of pointers that grows inside an arena. */
struct list {
    void **items;
    size_t count, capacity;
};

bool list_append(struct list *list, struct arena *arena, void *item);

/* An array that grows on the heap, and that an arena frees. Zeroed, it is empty. It must not move
 * once it has memory, nor outlive the arena. Its items are aligned to a cache line, and start
 * undefined. */
struct array {
    void *items;
    size_t count, capacity;
    bool registered;
    struct array *next; /* in the arena's list */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): their arguments are types and names. */
#define ARRAY_OF(type)                                                                             \
    union {                                                                                        \
        struct array any;                                                                          \
        struct {                                                                                   \
            type *items;                                                                           \
            size_t count;                                                                          \
        };                                                                                         \
    }

bool array_grow(struct arena *arena, struct array *array, size_t count, size_t size);
/* Empties it, and gives its memory back. It may be used again. */
void array_release(struct array *array, size_t size);

static inline bool array_resize(struct arena *arena, struct array *array, size_t count, size_t size)
{
    if (count > array->capacity && !array_grow(arena, array, count, size))
        return false;
    array->count = count;
    return true;
}

/* False when memory ran out, with the array as it was. */
#define ARRAY_RESIZE(arena, array, count)                                                          \
    array_resize(arena, &(array).any, count, sizeof(__typeof__(*(array).items)))
#define ARRAY_RELEASE(array) array_release(&(array).any, sizeof(__typeof__(*(array).items)))
#define ARRAY_APPEND(arena, array, item)                                                           \
    (ARRAY_RESIZE(arena, array, (array).count + 1)                                                 \
         ? ((array).items[(array).count - 1] = (item), true)                                       \
         : false)
#define ARRAY_EACH(type, item, array)                                                              \
    for (type *item = (array).items, *item##_end = item ? item + (array).count : NULL;             \
         item != item##_end; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
