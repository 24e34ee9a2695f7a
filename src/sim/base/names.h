/* A hash table of names, and spelling suggestions for a name that is not found. The table's
 * slots belong to an arena. */
#ifndef OHAOSIM_SIM_BASE_NAMES_H
#define OHAOSIM_SIM_BASE_NAMES_H

#include <stdint.h>

#include "sim/base/arena.h"

#define NO_INDEX UINT32_MAX

/* A hash table from names to indices. It borrows the names; zeroed, it is empty. */
struct name_index {
    struct name_slot *slots;
    size_t count, capacity;
};

/* NO_INDEX when the name is not there. */
uint32_t names_find(const struct name_index *index, const char *name);
uint32_t names_find_span(const struct name_index *index, const char *name, size_t length);
/* The name that is there and differs at most in the case of its letters, or NULL. It is slow. */
const char *names_find_in_any_case(const struct name_index *index, const char *name);

/* Adds the name, or changes its value. False when memory ran out. */
bool names_set(struct name_index *index, struct arena *arena, const char *name, uint32_t value);

/* The candidate offered so far that is fewest edits from `word`, if any is near enough. */
struct nearest {
    const char *word;
    size_t length;
    const char *best;
    size_t distance;
    char hint[160];
};

struct nearest nearest_to(const char *word);
struct nearest nearest_to_span(const char *word, size_t length);
void nearest_offer(struct nearest *nearest, const char *candidate);
void nearest_offer_words(struct nearest *nearest, const char *const *null_terminated);
void nearest_offer_index(struct nearest *nearest, const struct name_index *index);

/* `; did you mean "best"?`, or an empty string. */
const char *nearest_hint(struct nearest *nearest);

#endif
