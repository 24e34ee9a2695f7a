/* Picking some of an island's contacts on all its threads, for work that must then go in order. */
#ifndef OHAOSIM_SIM_SOLVER_SELECTION_H
#define OHAOSIM_SIM_SOLVER_SELECTION_H

#include "sim/solver/island.h"

/* Each part of the contacts lists its own in `selected`, from its own start. */
struct selection {
    const struct solver_island *island;
    const void *context;
    struct work_range found[MAX_PARTS];
};

typedef bool (*contact_test)(const struct solver_island *island, const struct island_contact *edge,
                             const void *context);

/* The body of a job for island_select_contacts. It is inline so that the test is too. */
static inline void selection_apply(struct selection *selection, struct work_range span,
                                   contact_test test)
{
    const struct solver_island *island = selection->island;
    size_t end = span.first;
    for (size_t i = span.first; i < span.end; i++)
        if (test(island, &island->contacts.items[i], selection->context))
            island->selected.items[end++] = (uint32_t)i;
    selection->found[span.block] = (struct work_range){span.first, end};
}

/* Sets the island's `selected`. The job is given a selection with this context. */
static inline void island_select_contacts(struct solver_island *island, block_job job,
                                          const void *context)
{
    struct selection selection;
    selection.island = island;
    selection.context = context;
    size_t count = island->contacts.count;
    size_t parts = ARRAY_RESIZE(&island->arena, island->selected, count)
                       ? parallel_parts(island->machine.threads, count, job, &selection)
                       : 0;
    count = 0;
    for (size_t part = 0; part < parts; part++)
        for (size_t i = selection.found[part].first; i < selection.found[part].end; i++)
            island->selected.items[count++] = island->selected.items[i];
    island->selected.count = count;
}

#endif
