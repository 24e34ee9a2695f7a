/* 3 x 3 matrices, stored by rows. */
#ifndef OHAOSIM_SIM_MATH_MAT_H
#define OHAOSIM_SIM_MATH_MAT_H

#include "sim/math/quat.h"

typedef struct {
    dvec3 row[3];
} dmat3;

static inline dmat3 mat(dvec3 x, dvec3 y, dvec3 z)
{
    return (dmat3){{x, y, z}};
}

static inline dmat3 mat_diagonal(dvec3 d)
{
    return mat(vec(d.x, 0, 0), vec(0, d.y, 0), vec(0, 0, d.z));
}

/* s times the identity. */
static inline dmat3 mat_scalar(double s)
{
    return mat_diagonal(vec_all(s));
}

static inline dmat3 mat_zero(void)
{
    return mat_scalar(0);
}

/* a b^T */
static inline dmat3 mat_outer(dvec3 a, dvec3 b)
{
    return mat(vec_scale(b, a.x), vec_scale(b, a.y), vec_scale(b, a.z));
}

/* The matrix that takes v to a x v. */
static inline dmat3 mat_cross(dvec3 a)
{
    return mat(vec(0, -a.z, a.y), vec(a.z, 0, -a.x), vec(-a.y, a.x, 0));
}

static inline dvec3 mat_column(dmat3 m, int column)
{
    return vec(m.row[0].at[column], m.row[1].at[column], m.row[2].at[column]);
}

static inline dmat3 mat_transpose(dmat3 m)
{
    return mat(mat_column(m, 0), mat_column(m, 1), mat_column(m, 2));
}

static inline dmat3 mat_add(dmat3 a, dmat3 b)
{
    return mat(vec_add(a.row[0], b.row[0]), vec_add(a.row[1], b.row[1]),
               vec_add(a.row[2], b.row[2]));
}

static inline dmat3 mat_scale(dmat3 m, double s)
{
    return mat(vec_scale(m.row[0], s), vec_scale(m.row[1], s), vec_scale(m.row[2], s));
}

/* a + b s */
static inline dmat3 mat_add_scaled(dmat3 a, dmat3 b, double s)
{
    return mat_add(a, mat_scale(b, s));
}

/* m v */
static inline dvec3 mat_apply(dmat3 m, dvec3 v)
{
    return vec(vec_dot(m.row[0], v), vec_dot(m.row[1], v), vec_dot(m.row[2], v));
}

/* m^T v */
static inline dvec3 mat_apply_transposed(dmat3 m, dvec3 v)
{
    return vec_add_scaled(vec_add_scaled(vec_scale(m.row[0], v.x), m.row[1], v.y), m.row[2], v.z);
}

static inline dmat3 mat_mul(dmat3 a, dmat3 b)
{
    return mat(mat_apply_transposed(b, a.row[0]), mat_apply_transposed(b, a.row[1]),
               mat_apply_transposed(b, a.row[2]));
}

static inline double mat_determinant(dmat3 m)
{
    return vec_dot(m.row[0], vec_cross(m.row[1], m.row[2]));
}

static inline dmat3 mat_from_quat(dquat q)
{
    double x = 2 * q.x, y = 2 * q.y, z = 2 * q.z;
    return mat(vec(1 - y * q.y - z * q.z, x * q.y - z * q.w, x * q.z + y * q.w),
               vec(x * q.y + z * q.w, 1 - x * q.x - z * q.z, y * q.z - x * q.w),
               vec(x * q.z - y * q.w, y * q.z + x * q.w, 1 - x * q.x - y * q.y));
}

/* R m R^T: a tensor of a frame with orientation q, seen from outside it. */
static inline dmat3 mat_rotate(dmat3 m, dquat q)
{
    dmat3 rotation = mat_from_quat(q);
    return mat_mul(mat_mul(rotation, m), mat_transpose(rotation));
}

/* The matrix that scales by `along` in a unit direction, and by `across` perpendicular to it. */
static inline dmat3 mat_along_across(dvec3 unit, double along, double across)
{
    return mat_add_scaled(mat_scalar(across), mat_outer(unit, unit), along - across);
}

/* The inertia tensor |r|^2 I - r r^T of a unit mass at offset r: the parallel-axis term. */
static inline dmat3 mat_point_inertia(dvec3 offset)
{
    return mat_add_scaled(mat_scalar(vec_length_squared(offset)), mat_outer(offset, offset), -1);
}

static inline bool mat_is_zero(dmat3 m)
{
    return vec_is_zero(m.row[0]) && vec_is_zero(m.row[1]) && vec_is_zero(m.row[2]);
}

/* m must not be singular. */
dmat3 mat_inverse(dmat3 m);

/* For a symmetric m, the eigenvalues d and the axes q for which m = mat_rotate(diagonal(d), q). */
void mat_diagonalize(dmat3 m, dvec3 *eigenvalues, dquat *axes);

#endif
