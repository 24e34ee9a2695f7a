/* Factorising J W J^T + C in linear time, when the rows of J join nodes into a forest. W is each
 * node's inverse mass, and C is diagonal. The caller's arena owns the memory.
 *
 * The rows come in groups, and a group joins a leaf to its parent. Eliminating it factorises its
 * own block S = L D L^T, and leaves the parent with the inverse mass W - W J^T S^-1 J W: that of
 * the articulated body. Nothing fills in, as in Baraff's method (SIGGRAPH 1996). No mass is ever
 * inverted, so a node may have locked axes. */
#ifndef OHAOSIM_SIM_LINALG_FOREST_H
#define OHAOSIM_SIM_LINALG_FOREST_H

#include "sim/linalg/cholesky.h"
#include "sim/math/mat.h"

enum { MAX_GROUP_ROWS = 12 };

struct inverse_mass {
    dvec3 linear; /* the diagonal */
    dmat3 angular;
};

struct forest_node {
    struct inverse_mass own;
    struct six offset;          /* its velocity with no impulse */
    struct six impulse, change; /* see forest_evaluate */

    struct six_by_six articulated;
    struct six velocity, load; /* scratch */
};

struct forest_row {
    struct six part[2]; /* the Jacobian: for the leaf, and for the parent */
    double compliance;
    double bias, impulse, rate;

    struct six gain; /* its column of the parent's W J^T L^-T */
    double inverse_pivot, lower[MAX_GROUP_ROWS - 1];
};

struct forest_group {
    uint32_t node[2]; /* a group on one node has a leaf with no inverse mass */
    uint32_t first, count;
    uint32_t lasting; /* its first rows, which forest_evaluate covers */
};

/* Groups are eliminated from the last to the first. Once a node has been a leaf, no later group may
 * act on it. */
struct forest {
    ARRAY_OF(struct forest_node) nodes;
    ARRAY_OF(struct forest_group) groups;
    ARRAY_OF(struct forest_row) rows;
};

/* Kernels: see lanes.h.
 *
 * forest_factor is false if a row depends on others. A row that moves nothing is passed over.
 * forest_solve adds to each row's impulse what brings the rates to zero.
 * forest_evaluate adds the lasting rows' impulses to the nodes', and sets the nodes' changes of
 * velocity and those rows' rates. It returns the largest rate, or NaN. */
#define DECLARE_FOREST_KERNELS(build)                                                              \
    bool forest_factor_##build(struct forest *forest);                                             \
    void forest_solve_##build(struct forest *forest);                                              \
    double forest_evaluate_##build(struct forest *forest);
DECLARE_FOREST_KERNELS(portable)
DECLARE_FOREST_KERNELS(avx2)

#endif
