/* The direct method's solver for an island whose joints form a tree, in linear time.
 *
 * The joints' locks never enter the island's system: they are the lasting rows of a forest, which
 * serves a whole stage. The system holds the other rows: limits, motors, drives and contacts. Those
 * whose impulses are within their bounds, the active set, join the forest for a solve.
 *
 * The island's arena owns the memory. Zeroed, a tree is empty. */
#ifndef OHAOSIM_SIM_SOLVER_TREE_H
#define OHAOSIM_SIM_SOLVER_TREE_H

#include <string.h>

#include "sim/linalg/forest.h"
#include "sim/solver/island.h"

/* A joint's place in the forest. */
struct tree_link {
    uint32_t group;
    int leaf_side;
    uint32_t active; /* its rows, while the active set is chosen */
};

/* A body, while the leaves are peeled off. */
struct tree_vertex {
    uint32_t degree;
    uint32_t joints; /* the exclusive or of those that it has left; once peeled, its own */
};

/* A row of the system that is in the forest, where several may share a row. */
struct active_row {
    uint32_t in_system, in_forest;
    double compliance;
};

struct joint_tree {
    struct forest forest; /* its nodes are the bodies, and then one for all the anchors */
    ARRAY_OF(struct tree_link) links; /* by joint */
    ARRAY_OF(struct tree_vertex) vertices;
    ARRAY_OF(struct active_row) active;
    uint32_t link_rows; /* the room of all the joints; the contacts' rows follow */
    /* The factors are those of the forest as it stands. They are kept while no bit of it changes,
     * as from a velocity stage to the next position stage, so keeping them changes no result. */
    bool factored;
};

static inline uint64_t bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline bool holds_bits(const double *three, dvec3 a)
{
    return ((bits_of(three[0]) ^ bits_of(a.x)) | (bits_of(three[1]) ^ bits_of(a.y)) |
            (bits_of(three[2]) ^ bits_of(a.z))) == 0;
}

static inline void put_three(double *three, dvec3 a)
{
    three[0] = a.x;
    three[1] = a.y;
    three[2] = a.z;
}

static inline struct six six_from_spatial(struct spatial a)
{
    return (struct six){
        {a.linear.x, a.linear.y, a.linear.z, a.angular.x, a.angular.y, a.angular.z}};
}

static inline struct spatial spatial_from_six(const struct six *a)
{
    return (struct spatial){vec(a->at[0], a->at[1], a->at[2]), vec(a->at[3], a->at[4], a->at[5])};
}

/* Sets a row of the forest, and notes whether that outdates the factors. It pushes the first end
 * along `linear`, with the moment `turn` about that end's centre and `far_turn` about the other's.
 */
static inline void tree_set_row(struct joint_tree *tree, struct forest_row *row, int leaf_side,
                                dvec3 linear, dvec3 turn, dvec3 far_turn, double compliance)
{
    double *first = row->part[leaf_side].at, *second = row->part[!leaf_side].at;
    tree->factored = tree->factored && row->compliance == compliance && holds_bits(first, linear) &&
                     holds_bits(first + 3, turn) && holds_bits(second, vec_negate(linear)) &&
                     holds_bits(second + 3, vec_negate(far_turn));
    if (tree->factored)
        return;
    put_three(first, linear);
    put_three(first + 3, turn);
    put_three(second, vec_negate(linear));
    put_three(second + 3, vec_negate(far_turn));
    row->compliance = compliance;
}

/* Call after direct_begin_system. Loads the locks, with their stored forces acting for `seconds`.
 * False if the island is not for this solver. The caller then sets each node's offset and each
 * lock's bias, and adds the other rows to the system. */
bool tree_begin(struct joint_tree *tree, struct solver_island *island, double seconds);
/* Solves to the tolerance, and leaves the system as system_apply_impulses does. False, with no
 * force stored, if a contact slides, rows are redundant, or the active set does not settle. */
bool tree_solve(struct joint_tree *tree, struct solver_island *island, double tolerance);
/* After the last solve: stores the locks' forces, and adds each joint's resultant to the system as
 * one row, to be booked. */
void tree_finish(const struct joint_tree *tree, struct solver_island *island, double seconds);

/* The rows of a joint's locks, in the order of its view. */
static inline struct forest_row *tree_locks(const struct joint_tree *tree, size_t joint)
{
    return &tree->forest.rows
                .items[tree->forest.groups.items[tree->links.items[joint].group].first];
}

static inline void tree_set_offset(struct joint_tree *tree, uint32_t node, struct spatial velocity)
{
    put_three(tree->forest.nodes.items[node].offset.at, velocity.linear);
    put_three(tree->forest.nodes.items[node].offset.at + 3, velocity.angular);
}

#endif
