/* The dual-tree walk. It is a kernel: see lanes.h. */
#ifndef OHAOSIM_SIM_NBODY_TREE_WALK_H
#define OHAOSIM_SIM_NBODY_TREE_WALK_H

#include "sim/nbody/tree/cells.h"

/* Accounts for each pair of points between two branches, or within one if they are the same.
 * It writes to those branches' fields and points alone. */
void walk_branches_portable(const struct gravity_tree *tree, const struct cell *a,
                            const struct cell *b);
void walk_branches_avx2(const struct gravity_tree *tree, const struct cell *a,
                        const struct cell *b);

#endif
