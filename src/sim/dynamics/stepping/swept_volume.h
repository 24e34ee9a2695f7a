/* The space that a body sweeps in a step, and whether two shapes may meet on the way. */
#ifndef OHAOSIM_SIM_DYNAMICS_STEPPING_SWEPT_VOLUME_H
#define OHAOSIM_SIM_DYNAMICS_STEPPING_SWEPT_VOLUME_H

#include "sim/collision/contact.h"

struct sweep {
    dvec3 start;
    dvec3 legs[3]; /* the sides of the control polygon of its centre's Bezier curve */
    dquat orientation;
    dvec3 turn;           /* at a steady rate */
    double slack, wobble; /* m and rad: how far it may be from those */
};

/* With the velocities at both ends, which are `seconds` apart by the body's clock. */
struct sweep sweep_between(const struct kinematics *from, const struct kinematics *to,
                           uint32_t body, double seconds);
/* Anywhere within this distance and angle of its pose. */
struct sweep sweep_around(const struct kinematics *bodies, uint32_t body, double distance,
                          double angle);
/* One that covers it. */
struct displacement sweep_displacement(const struct sweep *sweep);

/* The sweeps are of the contact's two bodies, in its order. */
bool sweeps_may_touch(const struct sweep sweeps[2], const struct contact *contact,
                      const struct model *model);

#endif
