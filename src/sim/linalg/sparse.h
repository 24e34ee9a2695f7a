/* Sparse systems of 3 x 3 blocks that need not be symmetric. All memory comes from an arena. */
#ifndef OHAOSIM_SIM_LINALG_SPARSE_H
#define OHAOSIM_SIM_LINALG_SPARSE_H

#include <stdint.h>

#include "sim/base/arena.h"
#include "sim/math/mat.h"

struct sparse_term {
    uint32_t row, column;
    dmat3 block;
};

/* Block compressed sparse rows, sorted by column, with the diagonal stored separately. */
struct sparse {
    uint32_t size;
    dmat3 *diagonal;
    size_t *row_start, *upper_start; /* into the two arrays below */
    uint32_t *columns;
    dmat3 *blocks;
};

/* The identity plus the sum of the terms. False when memory ran out. */
bool sparse_assemble(struct sparse *matrix, struct arena *arena, uint32_t size,
                     const struct sparse_term *terms, size_t count);

/* Solves until the residual is `tolerance` times the right-hand side. False if it could not even
 * halve the residual, or memory ran out. */
bool sparse_solve(const struct sparse *matrix, struct arena *arena, const dvec3 *rhs,
                  dvec3 *solution, double tolerance);

#endif
