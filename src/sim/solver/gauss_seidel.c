/* Solving a large system roughly, by projected Gauss-Seidel. */
#include <assert.h>
#include <string.h>

#include "sim/solver/solve.h"

static void relax_row(const struct constraint_block *block, struct constraint_row *row,
                      struct six *change)
{
    double rate = row->free_rate + row_dot(row, block->node, change);
    double impulse =
        scalar_clamp(row->impulse - (block->joint ? joint_relaxation : 1) * rate / block->weight,
                     block->low, block->high);
    row_add_scaled(change, row, block, impulse - row->impulse);
    row->impulse = impulse;
}

bool system_gauss_seidel(struct system *system, int sweeps)
{
    if (system->arena->failed ||
        !ARRAY_RESIZE(system->arena, system->vectors, system->bodies.count))
        return false;
    assert(system->rows.count == system->blocks.count);
    memset(system->vectors.items, 0, system->bodies.count * sizeof(struct six));
    for (int sweep = 0; sweep < sweeps; sweep++)
        ARRAY_EACH(const struct constraint_block, block, system->blocks)
            if (block->weight > 0)
                relax_row(block, &system->rows.items[block->first], system->vectors.items);
    system->work += sweeps * (double)system->rows.count;
    return true;
}
