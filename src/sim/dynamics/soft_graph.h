/* The soft graph: which bodies each soft body may touch in a step, or is jointed to.
 *
 * Its nodes are the rigid bodies, and then the soft bodies. Nearness is judged by one box around
 * all of a soft body's path. The arrays are in the stepper's arena. */
#ifndef OHAOSIM_SIM_DYNAMICS_SOFT_GRAPH_H
#define OHAOSIM_SIM_DYNAMICS_SOFT_GRAPH_H

#include "sim/dynamics/stepper.h"

/* From a soft body's node to that of another, or of a rigid body that an impulse can move. */
struct soft_link {
    uint32_t soft, other;
};

struct soft_graph {
    ARRAY_OF(struct soft_link) links; /* those between soft bodies only if the world has sleep */
    bool *linked;                     /* by rigid body */
    struct bounds *boxes;             /* by soft body; a sleeping one keeps its last */
    struct bvh tree;                  /* of the boxes that the last search was given */
};

static inline uint32_t soft_graph_node(const struct model *model, uint32_t body)
{
    const struct soft_body *soft = model_owner(model, body);
    return soft ? model->rigid_count + soft->index : body;
}

/* A rigid body, or a soft body's first particle. */
static inline uint32_t soft_graph_body(const struct model *model, uint32_t node)
{
    return node < model->rigid_count ? node : model_soft(model, node - model->rigid_count)->first;
}

/* These leave a failure set in the stepper's arena. */
void soft_graph_create(struct stepper *stepper);
/* Finds the links of a step of `h` seconds from the present state. */
void soft_graph_find(struct stepper *stepper, double h);

/* The box around a soft body's surface as it moves on for `h` seconds, with a margin in particle
 * spacings. It is empty if the body is disabled. */
struct bounds soft_graph_bound(const struct stepper *stepper, const struct soft_body *soft,
                               double h, double margin);

/* Where a rigid body goes from its pose. */
struct sweep {
    dvec3 low, high; /* m: bounds on the displacement of its centre */
    double angle;    /* rad: a bound on its rotation */
};

struct sweep sweep_of(struct displacement displacement);
/* The box around the path of a collider that is not a plane. */
struct bounds sweep_bound(const struct model *model, const struct kinematics *from,
                          const struct collider *collider, struct sweep sweep);

/* Advances a walk of the tree to the next soft body that may collide with `body`, or to NULL. */
const struct soft_body *soft_graph_next(const struct model *model, struct bvh_walk *walk,
                                        uint32_t body);

#endif
