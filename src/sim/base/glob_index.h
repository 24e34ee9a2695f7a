/* Finding the texts that a glob matches, without trying each of them. */
#ifndef OHAOSIM_SIM_BASE_GLOB_INDEX_H
#define OHAOSIM_SIM_BASE_GLOB_INDEX_H

#include "sim/base/arena.h"

/* Zeroed, it is empty. Fill `texts` before the first search. It borrows them. */
struct glob_index {
    struct list texts;
    size_t searches;
    struct suffix *suffixes; /* of all the texts, sorted; NULL until they are worth the cost */
    size_t suffix_count;
};

/* Appends each text that matches to `found`, in no set order and perhaps more than once. The index
 * grows in `arena`, and the list in `scratch`. False when memory ran out. */
bool glob_index_search(struct glob_index *index, struct arena *arena, const char *glob,
                       struct list *found, struct arena *scratch);

#endif
