/* The method of alart_curnier.c for a system of one body, such as a box that slides on the ground.
 * Its cost is linear in the number of rows. It is a kernel: see math/lanes.h. */
#ifndef OHAOSIM_SIM_SOLVER_ONE_BODY_H
#define OHAOSIM_SIM_SOLVER_ONE_BODY_H

#include "sim/math/lanes.h"
#include "sim/solver/solve.h"

/* Whether the system has one body with no ballast, and few rows, which are rigid and include
 * sliding friction but no rolling friction. */
static inline bool system_suits_one_body(const struct system *system)
{
    if (system->bodies.count != 1 || system->ballasted || system->rows.count > MAX_DENSE_UNKNOWNS)
        return false;
    bool has_friction = false;
    ARRAY_EACH(const struct constraint_block, block, system->blocks) {
        if (block->pairing != UNPAIRED || block->compliance > 0 ||
            block->size != (block->normal_count ? 2 : 1) ||
            (block->node[0] == NO_INDEX) == (block->node[1] == NO_INDEX))
            return false;
        has_friction |= block->coefficient > 0;
    }
    return has_friction;
}

bool one_body_solve_portable(struct system *system, double tolerance);
bool one_body_solve_avx2(struct system *system, double tolerance);

/* Sets the rows' impulses and rates, and the system's `error`. Returns false, with the impulses
 * unchanged, unless it converges in a few steps. */
static inline bool one_body_solve(struct system *system, double tolerance)
{
    return LANES_SELECT(one_body_solve, system->matrix.avx2)(system, tolerance);
}

#endif
