/* The volume that a body sweeps in a step, and whether two such volumes may touch. These are plain
 * values, and nothing allocates. */
#ifndef OHAOSIM_SIM_DYNAMICS_STEPPING_SWEPT_VOLUME_H
#define OHAOSIM_SIM_DYNAMICS_STEPPING_SWEPT_VOLUME_H

#include "sim/collision/contact.h"

struct swept_volume {
    dvec3 start;
    dvec3 control_edges[3]; /* the sides of the control polygon of its centre's Bezier curve */
    dquat orientation;
    dvec3 turn;                /* rad: a rotation vector, applied at a constant rate */
    double slack, angle_slack; /* m and rad: bounds on its deviation from that motion */
};

/* The cubic Hermite path between two states, which are `seconds` apart in the body's scaled
 * time. */
struct swept_volume swept_volume_between(const struct kinematics *from, const struct kinematics *to,
                                         uint32_t body, double seconds);
/* Anywhere within this distance and angle of its pose. */
struct swept_volume swept_volume_around(const struct kinematics *bodies, uint32_t body,
                                        double distance, double angle);
/* A displacement that bounds the swept volume. */
struct displacement swept_volume_displacement(const struct swept_volume *volume);

/* By conservative advancement. The volumes are of the contact's two bodies, in its order. */
bool swept_volumes_may_touch(const struct swept_volume volumes[2], const struct contact *contact,
                             const struct model *model);

#endif
