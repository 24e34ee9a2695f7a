/* Finding duplicates in an array, by hashing. The result is allocated in the arena. */
#ifndef OHAOSIM_SIM_BASE_EQUALS_H
#define OHAOSIM_SIM_BASE_EQUALS_H

#include "sim/base/names.h"

/* For each item, the index of the first with the same bytes. NULL when memory ran out. */
uint32_t *first_equal_indices(struct arena *arena, const void *items, uint32_t count, size_t size);

#endif
