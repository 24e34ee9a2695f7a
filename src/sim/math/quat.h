/* Unit quaternions, stored w, x, y, z as in scenes and results. */
#ifndef OHAOSIM_SIM_MATH_QUAT_H
#define OHAOSIM_SIM_MATH_QUAT_H

#include "sim/math/vec.h"

typedef union {
    struct {
        double w, x, y, z;
    };
    double at[4];
} dquat;

static inline dquat quat(double w, dvec3 v)
{
    return (dquat){{w, v.x, v.y, v.z}};
}

static inline dquat quat_identity(void)
{
    return quat(1, vec_zero());
}

static inline dvec3 quat_vector(dquat q)
{
    return vec(q.x, q.y, q.z);
}

static inline dquat quat_conjugate(dquat q)
{
    return quat(q.w, vec_negate(quat_vector(q)));
}

/* The rotation b, then a. */
static inline dquat quat_mul(dquat a, dquat b)
{
    return (dquat){{a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z,
                    a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
                    a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x,
                    a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w}};
}

static inline double quat_dot(dquat a, dquat b)
{
    return a.w * b.w + a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline dquat quat_normalize(dquat q)
{
    double length = sqrt(quat_dot(q, q));
    return (dquat){{q.w / length, q.x / length, q.y / length, q.z / length}};
}

static inline dvec3 quat_rotate(dquat q, dvec3 v)
{
    dvec3 u = quat_vector(q);
    dvec3 twice = vec_scale(vec_cross(u, v), 2);
    return vec_add(vec_add_scaled(v, twice, q.w), vec_cross(u, twice));
}

static inline dvec3 quat_unrotate(dquat q, dvec3 v)
{
    return quat_rotate(quat_conjugate(q), v);
}

dquat quat_from_axis_angle(dvec3 axis, double angle);
dquat quat_about_z(double angle);
/* The shortest rotation from one unit vector to another. */
dquat quat_between(dvec3 from, dvec3 to);

/* About the fixed X axis, then Y, then Z. */
dquat quat_from_euler(dvec3 angles);

/* exp(rotation / 2) q: q, then a rotation vector in the world's frame. */
dquat quat_integrate(dquat q, dvec3 rotation);

/* The world-frame rotation vector of the shortest rotation from one orientation to another. */
dvec3 quat_difference(dquat from, dquat to);

#endif
