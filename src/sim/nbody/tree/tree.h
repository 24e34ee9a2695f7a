/* Newton's gravity among many points, with G = 1, in time proportional to their number.
 *
 * The method is Dehnen's symmetric dual-tree walk (J. Comput. Phys. 179, 2002): two cells that are
 * far apart act on each other through one Taylor series, and near leaves are summed pair by pair.
 *
 *     cells.c    sorts the points into a tree
 *     shifts.c   passes moments up the tree, and fields down it
 *     walk.c     decides which cells interact
 *     series.c   turns the moments of interacting cells into fields
 *     tree.c     shares these stages among threads */
#ifndef OHAOSIM_SIM_NBODY_TREE_TREE_H
#define OHAOSIM_SIM_NBODY_TREE_TREE_H

#include <stdbool.h>

#include "sim/nbody/direct_sum.h"

struct tree_settings {
    double softening; /* m */
    double theta;     /* from 0, which sums every pair, to 1 */
    int threads;
    bool avx2;
};

/* The working memory for up to this many points. Nothing in it lasts from one sum to the next. */
size_t tree_bytes(size_t capacity);

/* Fills the same arrays as direct_sum. All are NaN if any position is not finite. */
void tree_sum(const struct points *points, struct tree_settings settings, void *memory);

/* A bound on the relative error in the potential of up to this many points. */
double tree_potential_error(size_t capacity, double theta);

#endif
