/* A k-d tree over points, in which every leaf but the last is full. So its size is known in
 * advance, its subtrees can be built independently, and no SIMD lane is wasted. It lives in the
 * memory that tree_sum is given. */
#ifndef OHAOSIM_SIM_NBODY_TREE_CELLS_H
#define OHAOSIM_SIM_NBODY_TREE_CELLS_H

#include <stdint.h>

#include "sim/math/vec.h"
#include "sim/nbody/tree/terms.h"
#include "sim/nbody/tree/tree.h"

enum { LEAF = 16, PADDED_TERMS = (TERMS + 3) / 4 * 4 };

/* A point as it is sorted. */
struct sorted_point {
    double position[3];
    size_t origin; /* its place among the caller's points */
};

/* Cells lie in depth-first order: a branch is its root and the 2 (leaves - 1) cells after it. */
struct cell {
    dvec3 center;  /* of mass */
    double radius; /* to its farthest point; infinite if the cell is too wide to have a series */
    double mass_eighth_root; /* see weighted_radius in walk.c */
    uint32_t first, count;   /* of its points */
    uint32_t second;         /* how many cells later its second child is; 0 in a leaf */
};

/* A cell's multipole moments and local expansion, both about its centre. For a multi-index n =
 * (i, j, k), n! is i! j! k!. */
struct multipole {
    double moments[PADDED_TERMS]; /* the sum of mass x offset^n / n! */
    /* The nth derivative of mass / distance, summed over the cells that this one has interacted
     * with. The zeroth exerts no force, so field[0] instead holds the binding energy that is
     * booked to this cell. */
    double field[PADDED_TERMS];
};

struct gravity_tree {
    struct tree_settings settings;
    struct sorted_point *sorted;
    struct points points; /* in the sorted order */
    struct cell *cells;
    struct multipole *multipole; /* by cell */
};

static inline size_t leaves_for(size_t points)
{
    return (points + LEAF - 1) / LEAF;
}

static inline size_t cells_for(size_t points)
{
    return points ? 2 * leaves_for(points) - 1 : 0;
}

static inline struct multipole *multipole_of(const struct gravity_tree *tree,
                                             const struct cell *cell)
{
    return &tree->multipole[cell - tree->cells];
}

/* Divides the points of a cell that has more than LEAF between two children. */
void cell_split(struct cell *cell, struct sorted_point *sorted);

#endif
