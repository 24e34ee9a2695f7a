/* Solving a system: measuring it, and choosing between the dense and the sparse method. */
#include "sim/solver/solve.h"

/* By how much a block misses its law, as a speed. */
static double miss(const struct system *system, const struct block *block, const struct row *rows)
{
    double weight = block->weight;
    if (block->size == 1)
        return fabs(scalar_clamp(rows->rate, (rows->impulse - block->high) * weight,
                                 (rows->impulse - block->low) * weight));
    double radius = scalar_max(block_radius(system, block), 0) * weight;
    double values[3], square = 0, worst = 0;
    for (uint32_t i = 0; i < block->size; i++) {
        values[i] = rows[i].impulse * weight - rows[i].rate;
        square += values[i] * values[i];
    }
    double shrink = radius == 0 ? 0 : square < radius * radius ? 1 : radius / sqrt(square);
    for (uint32_t i = 0; i < block->size; i++)
        worst = scalar_max(worst, fabs(values[i] * shrink - rows[i].impulse * weight));
    return worst;
}

__attribute__((flatten)) double system_measure(struct system *system)
{
    struct six *velocity = system->vectors.items;
    for (size_t node = 0; node < system->bodies.count; node++)
        velocity[node] = (struct six){0};
    ARRAY_EACH(const struct block, block, system->blocks)
        for (uint32_t i = block->first; i < block->first + block->size; i++)
            add_row_times(velocity, &system->rows.items[i], block, system->rows.items[i].impulse);

    double worst = 0;
    ARRAY_EACH(const struct block, block, system->blocks) {
        struct row *rows = &system->rows.items[block->first];
        for (uint32_t i = 0; i < block->size; i++)
            rows[i].rate = rows[i].free + row_times(&rows[i], block->node, velocity);
        worst = scalar_max(worst, miss(system, block, rows));
    }
    system->error = worst;
    system->work += 2 * (double)system->rows.count;
    return worst;
}

/* True if any coefficient fell. */
static bool let_slip(struct system *system, double min_slip)
{
    bool any = false;
    ARRAY_EACH(struct block, block, system->blocks) {
        const struct row *rows = &system->rows.items[block->first];
        if (block->coefficient > block->sliding_coefficient && block_radius(system, block) > 0 &&
            fabs(rows[0].rate) + fabs(rows[1].rate) > min_slip) {
            block->coefficient = block->sliding_coefficient;
            any = true;
        }
    }
    return any;
}

/* A row that no freedom of its bodies can change takes no impulse. */
static void silence_idle_blocks(struct system *system)
{
    ARRAY_EACH(struct block, block, system->blocks) {
        if (block->weight > 0)
            continue;
        block->weight = 1;
        block->low = block->high = block->coefficient = 0;
        for (uint32_t i = block->first; i < block->first + block->size; i++)
            system->rows.items[i].impulse = 0;
    }
}

bool system_solve(struct system *system, double tolerance)
{
    if (system->arena->failed ||
        !ARRAY_RESIZE(system->arena, system->vectors, 3 * system->bodies.count))
        return false;
    silence_idle_blocks(system);
    do {
        if (system_measure(system) > tolerance && !system_solve_densely(system, tolerance) &&
            !system_solve_sparsely(system, tolerance))
            return false;
    } while (let_slip(system, slip_tolerances * tolerance));
    return true;
}
