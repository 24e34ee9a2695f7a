/* A force and a torque, a velocity and an angular velocity, or a change in those. */
#ifndef OHAOSIM_SIM_MATH_SCREW_H
#define OHAOSIM_SIM_MATH_SCREW_H

#include "sim/math/vec.h"

struct screw {
    dvec3 linear, angular;
};

static inline struct screw screw_scale(struct screw a, double s)
{
    return (struct screw){vec_scale(a.linear, s), vec_scale(a.angular, s)};
}

/* a + b s */
static inline struct screw screw_add_scaled(struct screw a, struct screw b, double s)
{
    return (struct screw){vec_add_scaled(a.linear, b.linear, s),
                          vec_add_scaled(a.angular, b.angular, s)};
}

static inline bool screw_is_zero(struct screw a)
{
    return vec_is_zero(a.linear) && vec_is_zero(a.angular);
}

static inline double screw_dot(struct screw a, struct screw b)
{
    return vec_dot(a.linear, b.linear) + vec_dot(a.angular, b.angular);
}

#endif
