/* Spatial (6D) vectors: a wrench, a twist, a momentum or an impulse. */
#ifndef OHAOSIM_SIM_MATH_SPATIAL_H
#define OHAOSIM_SIM_MATH_SPATIAL_H

#include "sim/math/vec.h"

struct spatial {
    dvec3 linear, angular;
};

static inline struct spatial spatial_scale(struct spatial a, double s)
{
    return (struct spatial){vec_scale(a.linear, s), vec_scale(a.angular, s)};
}

/* a + b s */
static inline struct spatial spatial_add_scaled(struct spatial a, struct spatial b, double s)
{
    return (struct spatial){vec_add_scaled(a.linear, b.linear, s),
                            vec_add_scaled(a.angular, b.angular, s)};
}

static inline bool spatial_is_zero(struct spatial a)
{
    return vec_is_zero(a.linear) && vec_is_zero(a.angular);
}

static inline double spatial_dot(struct spatial a, struct spatial b)
{
    return vec_dot(a.linear, b.linear) + vec_dot(a.angular, b.angular);
}

#endif
