/* Solving a system: its residual, and the choice between the dense and the sparse method. */
#include "sim/solver/solve.h"

#include <assert.h>

#include "sim/solver/ballast.h"
#include "sim/solver/one_body.h"

__attribute__((flatten)) double system_residual(struct system *system)
{
    struct six *velocity = system->vectors.items;
    for (size_t node = 0; node < system->bodies.count; node++)
        velocity[node] = system->ballasted ? ballast_scale(&system->bodies.items[node],
                                                           system->bodies.items[node].relief)
                                           : (struct six){0};
    ARRAY_EACH(const struct constraint_block, block, system->blocks)
        for (uint32_t i = block->first; i < block->first + block->size; i++)
            row_add_scaled(velocity, &system->rows.items[i], block, system->rows.items[i].impulse);

    double worst = 0;
    for (size_t node = 0; system->ballasted && node < system->bodies.count; node++)
        if (body_has_ballast(system->bodies.items[node].dynamics))
            worst =
                scalar_max(worst, ballast_measure(&system->bodies.items[node], &velocity[node]));
    system->unrelieved = worst;
    ARRAY_EACH(const struct constraint_block, block, system->blocks) {
        struct constraint_row *rows = &system->rows.items[block->first];
        for (uint32_t i = 0; i < block->size; i++)
            rows[i].rate = rows[i].free_rate + row_dot(&rows[i], block->node, velocity);
        if (block->pairing == PAIR_FIRST)
            continue;
        if (block->pairing == PAIR_SECOND)
            rows[-1].rate = rows->rate += rows[-1].rate;
        if (block->compliance > 0)
            rows->rate = block_rigidity(block) *
                         (rows->rate + block->compliance * (rows->impulse - block->preload));
        worst = scalar_max(worst, block_residual(system, block, rows, block->size));
    }
    system->error = worst;
    system->work += 2 * (double)system->rows.count;
    return worst;
}

/* Changes the blocks that slip from static to sliding friction. True if there were any. */
static bool apply_sliding_friction(struct system *system, double min_slip)
{
    bool any = false;
    ARRAY_EACH(struct constraint_block, block, system->blocks) {
        const struct constraint_row *rows = &system->rows.items[block->first];
        if (block->coefficient > block->sliding_coefficient && block_radius(system, block) > 0 &&
            fabs(rows[0].rate) + fabs(rows[1].rate) > min_slip) {
            block->coefficient = block->sliding_coefficient;
            any = true;
        }
    }
    return any;
}

/* A row with J M^-1 J^T = 0, as along a locked axis, takes no impulse. */
static void disable_null_blocks(struct system *system)
{
    ARRAY_EACH(struct constraint_block, block, system->blocks) {
        if (block->weight > 0)
            continue;
        block->weight = 1;
        block->low = block->high = block->coefficient = 0;
        for (uint32_t i = block->first; i < block->first + block->size; i++)
            system->rows.items[i].impulse = 0;
    }
}

static bool solve_once(struct system *system, double tolerance)
{
    bool one_body = system_suits_one_body(system);
    if (one_body && one_body_solve(system, tolerance))
        return true;
    double start = system_residual(system);
    if (!(start > tolerance) ||
        (!one_body && !system->ballasted && system_solve_alart_curnier(system, tolerance)) ||
        system_solve_multipliers(system, tolerance))
        return true;
    if (!system->ballasted || system->unrelieved < system->error ||
        system->error <= slip_tolerances * tolerance + min_kept_ballast * start)
        return false;
    /* A load drives a motion that has no mass, and so no finite answer. The ballast then bears it.
     */
    ballast_clear_reliefs(system);
    system->ballasted = false;
    return !(system_residual(system) > tolerance) || system_solve_multipliers(system, tolerance);
}

bool system_solve(struct system *system, double tolerance)
{
    assert(!(tolerance < 0));
    if (system->arena->failed ||
        !ARRAY_RESIZE(system->arena, system->vectors, 3 * system->bodies.count))
        return false;
    disable_null_blocks(system);
    do {
        if (!solve_once(system, tolerance))
            return false;
    } while (apply_sliding_friction(system, slip_tolerances * tolerance));
    return true;
}
