/* The Jacobian of the loads, as a list of 3 x 3 blocks. It owns that list until jacobian_free.
 *
 * Each body has two nodes. The linear one stands for its force, position and velocity; the
 * angular one for its torque, a small rotation about the world's axes, and its angular velocity. */
#ifndef OHAOSIM_SIM_FORCES_JACOBIAN_H
#define OHAOSIM_SIM_FORCES_JACOBIAN_H

#include "sim/forces/force.h"

static inline uint32_t linear_node(uint32_t body)
{
    return 2 * body;
}

static inline uint32_t angular_node(uint32_t body)
{
    return 2 * body + 1;
}

/* How the load on `row` changes with the pose and the velocity of `column`. Blocks add up. */
struct jacobian_block {
    uint32_t row, column;
    uint32_t entry; /* among the acting forces */
    dmat3 by_pose, by_velocity;
};

struct jacobian {
    struct jacobian_block *blocks; /* on the heap */
    size_t count, capacity;
    bool failed; /* memory ran out */

    const struct force_view *view;
    uint32_t entry;
    double duty;
    struct kinematics trial; /* a copy of the view's bodies, for finite differences to perturb */
};

/* Drops a block whose row or column cannot move. */
void jacobian_add(struct jacobian *jacobian, uint32_t row, uint32_t column, dmat3 by_pose,
                  dmat3 by_velocity);

typedef struct load (*body_law)(const struct force *force, const struct force_view *view,
                                uint32_t body);

/* For a law with no closed derivative: how its load on `body` changes with `other`, by central
 * differences. A discontinuity is ignored: the one-sided difference that avoids it is used. */
void jacobian_add_differences(struct jacobian *jacobian, body_law law, const struct force *force,
                              uint32_t body, uint32_t other);

void jacobian_free(struct jacobian *jacobian);

#endif
