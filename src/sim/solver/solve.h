/* Solving a system. Each solver adds to the system's `work`, stops when its budget is spent, and
 * takes scratch memory from its arena. */
#ifndef OHAOSIM_SIM_SOLVER_SOLVE_H
#define OHAOSIM_SIM_SOLVER_SOLVE_H

#include "sim/constraints/system.h"
#include "sim/solver/tuning.h"

/* Iterates until the residual is within the tolerance, in m/s. False if it stopped before that,
 * leaving the best impulses that it found. */
bool system_solve(struct system *system, double tolerance);
/* Projected Gauss-Seidel, for blocks of one row whose impulses start at zero. False when memory ran
 * out. */
bool system_gauss_seidel(struct system *system, int sweeps);

/* Sets each row's rate, and the system's `error`, which it returns: the largest residual of a
 * block. */
double system_residual(struct system *system);
/* Call system_residual first. Returns false, with the system unchanged, unless it is small, has
 * friction, and converges in a few steps. */
bool system_solve_alart_curnier(struct system *system, double tolerance);

/* The same for a system of any size. It leaves the best impulses that it found, and their
 * residual. */
bool system_solve_multipliers(struct system *system, double tolerance);

/* The natural residual |impulse - P(impulse - rate / weight)| weight, which is a speed. `size` is
 * the block's, which a caller may know as a constant. */
static inline double block_residual(const struct system *system,
                                    const struct constraint_block *block,
                                    const struct constraint_row *rows, uint32_t size)
{
    double weight = block->weight;
    if (size == 1)
        return fabs(scalar_clamp(rows->rate, (rows->impulse - block->high) * weight,
                                 (rows->impulse - block->low) * weight));
    double radius = scalar_max(block_radius(system, block), 0) * weight;
    double values[3], square = 0, worst = 0;
    for (uint32_t i = 0; i < size; i++) {
        values[i] = rows[i].impulse * weight - rows[i].rate;
        square += values[i] * values[i];
    }
    double shrink = radius == 0 ? 0 : square < radius * radius ? 1 : radius / sqrt(square);
    for (uint32_t i = 0; i < size; i++)
        worst = scalar_max(worst, fabs(values[i] * shrink - rows[i].impulse * weight));
    return worst;
}

/* A converged impulse may be outside its bounds by the tolerance. True if any was clamped. */
static inline bool system_clamp_to_bounds(struct system *system)
{
    bool any = false;
    ARRAY_EACH(const struct constraint_block, block, system->blocks) {
        struct constraint_row *row = &system->rows.items[block->first];
        if (block->size == 1 && (row->impulse < block->low || row->impulse > block->high)) {
            row->impulse = scalar_clamp(row->impulse, block->low, block->high);
            any = true;
        }
    }
    return any;
}

/* The most that a Newton step may change a row's own rate, given the largest that the first guess
 * gave one. More can only be a stress between rows that contradict each other. */
static inline double dense_max_change(const struct system *system, double largest)
{
    return largest + 100 * system->error;
}

#endif
