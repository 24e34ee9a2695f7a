/* Solving a large system roughly, by projected Gauss-Seidel. */
#include <string.h>

#include "sim/solve/system.h"

static void relax_row(const struct block *block, struct row *row, struct six *change)
{
    double rate = row->free + row_times(row, block, change);
    double impulse = scalar_clamp(row->impulse - rate / block->weight, block->low, block->high);
    add_row_times(change, row, block, impulse - row->impulse);
    row->impulse = impulse;
}

bool system_relax(struct system *system, int sweeps)
{
    if (system->arena->failed ||
        !ARRAY_RESIZE(system->arena, system->vectors, system->members.count))
        return false;
    memset(system->vectors.items, 0, system->members.count * sizeof(struct six));
    for (int sweep = 0; sweep < sweeps; sweep++)
        ARRAY_EACH(const struct block, block, system->blocks)
            if (block->weight > 0)
                relax_row(block, &system->rows.items[block->first], system->vectors.items);
    return true;
}
