/* The broad phase of sensors and rays: a tree of padded boxes around all that they can find.
 *
 * It is apart from that of collisions, whose boxes decide which contacts exist, and which leaves
 * out point masses and what cannot collide. No result depends on the boxes here. */
#ifndef OHAOSIM_SIM_QUERY_QUERY_BVH_H
#define OHAOSIM_SIM_QUERY_QUERY_BVH_H

#include "sim/query/swept_overlap.h"
#include "sim/model/state.h"

/* One shape of a body, a point mass, or with no shape a whole soft body. */
struct landmark {
    uint32_t body;
    bool has_siblings;
    const struct shape *shape;
    uint64_t layer_bits; /* its body's */
};

/* The elements of a soft body. */
struct soft_tree {
    struct tree tree;
    struct bounds *boxes;
    uint64_t edition; /* of the atlas, when they were last fitted */
    uint64_t fits;
};

struct atlas {
    const struct model *model;
    ARRAY_OF(struct landmark) landmarks; /* in the order of their bodies */
    struct bounds *boxes;
    struct tree tree;
    uint32_t moves;   /* since the tree was built */
    uint64_t edition; /* counts the fits */
    struct soft_tree *soft_trees;
};

/* The bodies at the two ends of a move, which may be the same. */
struct move {
    const struct kinematics *at[2];
};

/* Leaves a failure set in the arena. */
void atlas_create(struct atlas *atlas, struct arena *arena, const struct model *model);
/* Makes each box hold the whole move. */
void atlas_fit(struct atlas *atlas, struct move move);
/* Until the next fit, a body's boxes also hold it with its frame at this pose. */
void atlas_include(struct atlas *atlas, uint32_t body, struct pose frame);
/* Fitted when it is first asked for after each fit of the atlas. */
const struct tree *atlas_soft_tree(struct atlas *atlas, const struct soft_body *soft,
                                   const struct kinematics *bodies);

/* The world's own for NO_INDEX. */
struct pose body_frame(const struct model *model, const struct kinematics *bodies, uint32_t body);

static inline struct pose shape_pose(const struct shape *shape, struct pose frame)
{
    return pose_within(frame, (struct pose){shape->position, shape->rotation});
}

static inline struct mover shape_mover(const struct shape *shape, const struct pose frames[2])
{
    return (struct mover){shape, {shape_pose(shape, frames[0]), shape_pose(shape, frames[1])}};
}

static inline bool landmark_is_point(const struct landmark *landmark)
{
    return landmark->shape && landmark->shape->form.outer_radius == 0;
}

struct rounded element_rounded(const struct soft_body *soft, const struct soft_element *element,
                               const struct kinematics *bodies);
/* Grows a box to hold it. */
void rounded_widen(const struct rounded *rounded, dvec3 *low, dvec3 *high);
/* Whether a point lies in the volume that it encloses, or in 2D the area. */
bool soft_encloses(const struct soft_body *soft, const struct kinematics *bodies, dvec3 point);

#endif
