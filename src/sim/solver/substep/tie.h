/* For the kernels: the algebra of eight ties (see struct lane_tie), in place in their batch.
 *
 * The functions that take `isotropic` are inlined once for each value. Where it holds, M^-1/2 is a
 * scalar for each body and not a matrix, which halves the arithmetic and the memory. */
#ifndef OHAOSIM_SIM_SOLVER_SUBSTEP_TIE_H
#define OHAOSIM_SIM_SOLVER_SUBSTEP_TIE_H

#include "sim/solver/substep/batch.h"

LANES_INLINE vec8 times_rows(const vec8 *rows, vec8 v)
{
    return (vec8){vec8_dot(rows[0], v), vec8_dot(rows[1], v), vec8_dot(rows[2], v)};
}

LANES_INLINE vec8 rows_times(const vec8 *rows, vec8 v)
{
    return vec8_add_scaled(vec8_add_scaled(vec8_scale(rows[0], v.x), rows[1], v.y), rows[2], v.z);
}

LANES_INLINE vec8 linear_root(const struct joint_batch *batch, int side, bool isotropic)
{
    float8 root = batch->tie.linear_root[side];
    return isotropic ? (vec8){root, root, root} : batch->roots[side].linear;
}

/* For each of the world's axes e, the scaled moment of a unit impulse along it: L^T (arm x e). */
LANES_INLINE void set_levers(struct joint_batch *batch, int side, vec8 arm, bool isotropic)
{
    const vec8 *root = batch->roots[side].rows;
    vec8 *levers = batch->tie.levers[side];
    if (isotropic) {
        batch->tie.lever[side] = vec8_scale(arm, batch->tie.angular_root[side]);
        return;
    }
    levers[0] = vec8_sub(vec8_scale(root[1], arm.z), vec8_scale(root[2], arm.y));
    levers[1] = vec8_sub(vec8_scale(root[2], arm.x), vec8_scale(root[0], arm.z));
    levers[2] = vec8_sub(vec8_scale(root[0], arm.y), vec8_scale(root[1], arm.x));
}

LANES_INLINE vec8 moment_of(const struct lane_tie *tie, int side, vec8 impulse, bool isotropic)
{
    return isotropic ? vec8_cross(tie->lever[side], impulse)
                     : rows_times(tie->levers[side], impulse);
}

LANES_INLINE vec8 point_rate(const struct joint_batch *batch, int side,
                             const struct spatial8 *motion, bool isotropic)
{
    const struct lane_tie *tie = &batch->tie;
    return vec8_add(vec8_mul(linear_root(batch, side, isotropic), motion->linear),
                    isotropic ? vec8_cross(motion->angular, tie->lever[side])
                              : times_rows(tie->levers[side], motion->angular));
}

struct symmetric8 {
    vec8 diagonal, off_diagonal; /* the second is yz, xz, xy */
};

LANES_INLINE vec8 symmetric_times(struct symmetric8 m, vec8 v)
{
    return (vec8){m.diagonal.x * v.x + m.off_diagonal.z * v.y + m.off_diagonal.y * v.z,
                  m.off_diagonal.z * v.x + m.diagonal.y * v.y + m.off_diagonal.x * v.z,
                  m.off_diagonal.y * v.x + m.off_diagonal.x * v.y + m.diagonal.z * v.z};
}

/* One body's part of the tie's J M^-1 J^T. */
LANES_INLINE struct symmetric8 tie_inverse_mass(const struct joint_batch *batch, int side,
                                                bool isotropic)
{
    vec8 root = linear_root(batch, side, isotropic), linear = vec8_mul(root, root);
    if (isotropic) {
        vec8 l = batch->tie.lever[side], square = vec8_mul(l, l);
        return (struct symmetric8){
            vec8_add(linear, (vec8){square.y + square.z, square.x + square.z, square.x + square.y}),
            {-l.y * l.z, -l.x * l.z, -l.x * l.y}};
    }
    const vec8 *l = batch->tie.levers[side];
    return (struct symmetric8){
        vec8_add(linear, (vec8){vec8_dot(l[0], l[0]), vec8_dot(l[1], l[1]), vec8_dot(l[2], l[2])}),
        {vec8_dot(l[1], l[2]), vec8_dot(l[0], l[2]), vec8_dot(l[0], l[1])}};
}

/* Inverts J M^-1 J^T. It is regularised, since locks may leave a direction with no freedom. */
LANES_INLINE void set_masses(struct joint_batch *batch, bool isotropic)
{
    struct lane_tie *tie = &batch->tie;
    struct symmetric8 a = tie_inverse_mass(batch, 0, isotropic),
                      b = tie_inverse_mass(batch, 1, isotropic);
    vec8 sum = vec8_add(a.diagonal, b.diagonal);
    float8 scale = float8_inverse(sum.x + sum.y + sum.z), little = float8_all(1e-6F);
    vec8 d = vec8_add_scaled((vec8){little, little, little}, sum, scale);
    vec8 c = vec8_scale(vec8_add(a.off_diagonal, b.off_diagonal), scale);
    if (!isotropic && batch->lines) {
        tie->length = float8_sqrt(vec8_dot(tie->gap, tie->gap));
        tie->direction = vec8_scale(tie->gap, float8_inverse(tie->length));
        tie->line_mass =
            tie->is_line * scale *
            float8_inverse(vec8_dot(tie->direction,
                                    symmetric_times((struct symmetric8){d, c}, tie->direction)));
    }
    if (isotropic || batch->pins) {
        vec8 diagonal = {d.y * d.z - c.x * c.x, d.x * d.z - c.y * c.y, d.x * d.y - c.z * c.z};
        vec8 off_diagonal = {c.y * c.z - d.x * c.x, c.x * c.z - d.y * c.y, c.x * c.y - d.z * c.z};
        scale *= tie->is_pin *
                 float8_inverse(d.x * diagonal.x + c.z * off_diagonal.z + c.y * off_diagonal.y);
        tie->mass_diagonal = vec8_scale(diagonal, scale);
        tie->mass_off_diagonal = vec8_scale(off_diagonal, scale);
    }
}

/* Sets the rates of the gap in free flight: now, and along its chord over the next sub-step. The
 * centripetal term uses the bodies' whole spins, which are the free ones plus `departures`. */
LANES_INLINE void set_free_rates(struct lane_tie *tie, const vec8 *arms, const vec8 *departures,
                                 float8 time, float8 half_substep)
{
    vec8 rates[2], accelerations[2];
#pragma GCC unroll 2
    for (int side = 0; side < 2; side++) {
        vec8 spin = vec8_add_scaled(tie->spin[side], tie->spin_rate[side], time);
        vec8 whole = vec8_add(spin, departures[side]);
        rates[side] = vec8_cross(spin, arms[side]);
        accelerations[side] = vec8_add(vec8_cross(tie->spin_rate[side], arms[side]),
                                       vec8_cross(whole, vec8_cross(whole, arms[side])));
    }
    tie->free_rate = vec8_add(vec8_add_scaled(tie->velocity, tie->acceleration, time),
                              vec8_sub(rates[0], rates[1]));
    tie->chord_rate = vec8_add_scaled(
        tie->free_rate, vec8_add(tie->acceleration, vec8_sub(accelerations[0], accelerations[1])),
        half_substep);
}

LANES_INLINE vec8 tie_rate(const struct joint_batch *batch, const struct spatial8 *a,
                           const struct spatial8 *b, bool isotropic)
{
    return vec8_sub(point_rate(batch, 0, a, isotropic), point_rate(batch, 1, b, isotropic));
}

LANES_INLINE void tie_apply(const struct joint_batch *batch, struct spatial8 *a, struct spatial8 *b,
                            vec8 impulse, bool isotropic)
{
    a->linear = vec8_add(a->linear, vec8_mul(linear_root(batch, 0, isotropic), impulse));
    a->angular = vec8_add(a->angular, moment_of(&batch->tie, 0, impulse, isotropic));
    b->linear = vec8_sub(b->linear, vec8_mul(linear_root(batch, 1, isotropic), impulse));
    b->angular = vec8_sub(b->angular, moment_of(&batch->tie, 1, impulse, isotropic));
}

#endif
