/* Solving a large system roughly, by projected Gauss-Seidel. */
#include <string.h>

#include "sim/solver/solve.h"

static void relax_row(const struct block *block, struct row *row, struct six *change)
{
    double rate = row->free + row_times(row, block->node, change);
    double impulse =
        scalar_clamp(row->impulse - (block->joint ? joint_relaxation : 1) * rate / block->weight,
                     block->low, block->high);
    add_row_times(change, row, block, impulse - row->impulse);
    row->impulse = impulse;
}

bool system_relax(struct system *system, int sweeps)
{
    if (system->arena->failed ||
        !ARRAY_RESIZE(system->arena, system->vectors, system->bodies.count))
        return false;
    memset(system->vectors.items, 0, system->bodies.count * sizeof(struct six));
    for (int sweep = 0; sweep < sweeps; sweep++)
        ARRAY_EACH(const struct block, block, system->blocks)
            if (block->weight > 0)
                relax_row(block, &system->rows.items[block->first], system->vectors.items);
    system->work += sweeps * (double)system->rows.count;
    return true;
}
