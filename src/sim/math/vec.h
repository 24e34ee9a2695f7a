/* Three doubles. The types are dvec3, dquat and dmat3 because cglm owns vec3 and mat3 as floats. */
#ifndef OHAOSIM_SIM_MATH_VEC_H
#define OHAOSIM_SIM_MATH_VEC_H

#include "sim/math/scalar.h"

typedef union {
    struct {
        double x, y, z;
    };
    double at[3];
} dvec3;

static inline dvec3 vec(double x, double y, double z)
{
    return (dvec3){{x, y, z}};
}

static inline dvec3 vec_zero(void)
{
    return vec(0, 0, 0);
}

static inline dvec3 vec_all(double value)
{
    return vec(value, value, value);
}

static inline dvec3 vec_axis(int axis)
{
    return vec(axis == 0, axis == 1, axis == 2);
}

static inline dvec3 vec_add(dvec3 a, dvec3 b)
{
    return vec(a.x + b.x, a.y + b.y, a.z + b.z);
}

static inline dvec3 vec_sub(dvec3 a, dvec3 b)
{
    return vec(a.x - b.x, a.y - b.y, a.z - b.z);
}

static inline dvec3 vec_negate(dvec3 a)
{
    return vec(-a.x, -a.y, -a.z);
}

static inline dvec3 vec_scale(dvec3 a, double s)
{
    return vec(a.x * s, a.y * s, a.z * s);
}

/* a + b s */
static inline dvec3 vec_add_scaled(dvec3 a, dvec3 b, double s)
{
    return vec(a.x + b.x * s, a.y + b.y * s, a.z + b.z * s);
}

/* Component by component. */
static inline dvec3 vec_mul(dvec3 a, dvec3 b)
{
    return vec(a.x * b.x, a.y * b.y, a.z * b.z);
}

static inline dvec3 vec_abs(dvec3 a)
{
    return vec(fabs(a.x), fabs(a.y), fabs(a.z));
}

static inline dvec3 vec_min(dvec3 a, dvec3 b)
{
    return vec(scalar_min(a.x, b.x), scalar_min(a.y, b.y), scalar_min(a.z, b.z));
}

static inline dvec3 vec_max(dvec3 a, dvec3 b)
{
    return vec(scalar_max(a.x, b.x), scalar_max(a.y, b.y), scalar_max(a.z, b.z));
}

static inline dvec3 vec_midpoint(dvec3 a, dvec3 b)
{
    return vec_scale(vec_add(a, b), 0.5);
}

static inline double vec_dot(dvec3 a, dvec3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline dvec3 vec_cross(dvec3 a, dvec3 b)
{
    return vec(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

static inline double vec_length_squared(dvec3 a)
{
    return vec_dot(a, a);
}

static inline double vec_length(dvec3 a)
{
    return sqrt(vec_dot(a, a));
}

/* The 1-norm: a cheap magnitude, for tolerances. */
static inline double vec_norm1(dvec3 a)
{
    return fabs(a.x) + fabs(a.y) + fabs(a.z);
}

/* The zero vector has no direction and stays zero. */
static inline dvec3 vec_normalize(dvec3 a)
{
    double length = vec_length(a);
    return length > 0 ? vec(a.x / length, a.y / length, a.z / length) : a;
}

/* The part of a that is perpendicular to a unit vector. */
static inline dvec3 vec_reject(dvec3 a, dvec3 unit)
{
    return vec_add_scaled(a, unit, -vec_dot(a, unit));
}

static inline bool vec_is_zero(dvec3 a)
{
    return a.x == 0 && a.y == 0 && a.z == 0;
}

static inline bool vec_is_finite(dvec3 a)
{
    return isfinite(a.x) && isfinite(a.y) && isfinite(a.z);
}

/* A unit vector that is perpendicular to this one. */
static inline dvec3 vec_perpendicular(dvec3 unit)
{
    dvec3 across = fabs(unit.x) < 0.6 ? vec(0, unit.z, -unit.y) : vec(unit.y, -unit.x, 0);
    return vec_scale(across, 1 / vec_length(across));
}

#endif
