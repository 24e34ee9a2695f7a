/* The Taylor series through which cells act on each other. These are kernels: see lanes.h. */
#ifndef OHAOSIM_SIM_NBODY_TREE_SERIES_H
#define OHAOSIM_SIM_NBODY_TREE_SERIES_H

#include "sim/nbody/direct_sum_lanes.h"
#include "sim/nbody/tree/cells.h"

/* m. Between these lengths, no power that a series takes overflows. */
#define SERIES_SHORTEST 1e-30
#define SERIES_LONGEST 1e30

struct cell_pairs {
    const struct cell *a[LANES], *b[LANES];
    int count;
};

/* The upward pass over a branch (P2M and M2M): finds each cell's centre, radius and moments, and
 * clears its field. */
void series_upward_pass_portable(const struct gravity_tree *tree, struct cell *root);
void series_upward_pass_avx2(const struct gravity_tree *tree, struct cell *root);

/* The downward pass (L2L and L2P): adds the fields of a branch's cells to the forces and
 * potentials of its points. */
void series_downward_pass_portable(const struct gravity_tree *tree, const struct cell *root);
void series_downward_pass_avx2(const struct gravity_tree *tree, const struct cell *root);

/* The mutual M2L: the cells of each pair add to each other's field. There is at least one pair. */
void LANES_NAME(series_interact_cells)(const struct gravity_tree *tree, struct cell_pairs pairs);

/* The same between a cell and each point of a leaf. */
void LANES_NAME(series_interact_points)(const struct gravity_tree *tree, const struct cell *cell,
                                        const struct cell *leaf);

/* From `origin` to four points. */
static inline void offsets_load(double4 offset[3], const struct points *points, size_t first,
                                dvec3 origin)
{
    for (int axis = 0; axis < 3; axis++)
        offset[axis] = double4_load(points->position[axis] + first) - origin.at[axis];
}

static inline double4 offsets_squared(const double4 offset[3])
{
    return offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2];
}

static inline void double4_add_to(double *to, double4 more)
{
    double4_store(to, double4_load(to) + more);
}

#endif
