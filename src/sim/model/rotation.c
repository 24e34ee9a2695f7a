/* Torque-free rotation, by the implicit midpoint rule on Euler's equations, which conserves both
 * quadratic invariants: the energy and |L|^2. The rule rotates the body-frame momentum by the
 * Cayley transform of the midpoint angular velocity. Rotating the body by the same transform
 * therefore conserves the world-frame momentum too. A symmetric top needs no such rule, as its
 * motion is known in closed form. */
#include "sim/model/inertia.h"

enum { MAX_SUBSTEPS = 256, MAX_ITERATIONS = 40 };

/* rad: the most for half a sub-step. The fixed-point iteration contracts by about this factor. */
static const double max_half_angle = 0.25;

/* tan(x) / x, given x^2, from Lambert's continued fraction; exact to rounding up to x = 0.25. A
 * Cayley step scaled by it rotates a steady spin through exactly the right angle. */
static double tan_ratio(double square)
{
    return (10395 + square * (21 * square - 1260)) /
           (10395 + square * (square * (210 - square) - 4725));
}

static inline dquat cayley_rotate(dquat orientation, dvec3 spin, double half_step)
{
    return quat_normalize(quat_mul(quat(1, vec_scale(spin, half_step)), orientation));
}

static bool has_converged(dvec3 before, dvec3 after)
{
    return !(vec_norm1(vec_sub(after, before)) > DBL_EPSILON * vec_norm1(after));
}

__attribute__((noinline)) static void rotate_asymmetric(const struct dynamics *body,
                                                        dquat *orientation, dvec3 *spin, double h)
{
    dquat axes = quat_mul(*orientation, body->principal);
    dvec3 start = quat_unrotate(axes, *spin), moments = body->moments;
    dvec3 momentum = vec_mul(moments, start);
    /* The component of w along L is invariant, so scaling the step by a function of it keeps the
     * step time-reversible. */
    double square = scalar_square(vec_dot(momentum, start) * h / 2) / vec_length_squared(momentum);
    double half_step = h / 2 * tan_ratio(square > 0 ? square : 0);

    dvec3 coupling = vec(moments.y - moments.z, moments.z - moments.x, moments.x - moments.y);
    coupling = vec_scale(vec_mul(coupling, body->inverse_moments), half_step);
    dvec3 middle = start;
    for (int i = 0; i < MAX_ITERATIONS; i++) {
        dvec3 last = middle;
        middle = vec_add(start,
                         vec_mul(coupling, vec(last.y * last.z, last.z * last.x, last.x * last.y)));
        if (has_converged(last, middle))
            break;
    }
    *orientation = cayley_rotate(*orientation, quat_rotate(axes, middle), half_step);
    *spin = inertia_apply_inverse(body, *orientation, quat_rotate(axes, momentum));
}

/* The principal axis whose two neighbours have equal moments, or -1. */
static inline int symmetry_axis(dvec3 moments)
{
    return moments.x == moments.z   ? 1
           : moments.y == moments.z ? 0
           : moments.x == moments.y ? 2
                                    : -1;
}

static inline dquat cayley_of(dvec3 half_turn)
{
    return quat(1, vec_scale(half_turn, tan_ratio(vec_length_squared(half_turn))));
}

/* A symmetric top precesses steadily about its angular momentum L, at L over its transverse moment,
 * while it turns steadily about its own axis. */
__attribute__((noinline)) static void rotate_symmetric(const struct dynamics *body, int symmetry,
                                                       dquat *orientation, dvec3 *spin, double h)
{
    int across = symmetry == 0;
    double oblateness =
        (body->moments.at[symmetry] - body->moments.at[across]) * body->inverse_moments.at[across];
    dvec3 own_axis = quat_rotate(body->principal, vec_axis(symmetry));
    dvec3 axis = quat_rotate(*orientation, own_axis);
    double lag = oblateness * vec_dot(*spin, axis);
    dquat precession = cayley_of(vec_scale(vec_add_scaled(*spin, axis, lag), h / 2));
    *orientation = quat_normalize(
        quat_mul(quat_mul(precession, *orientation), cayley_of(vec_scale(own_axis, -lag * h / 2))));
    *spin = vec_add_scaled(*spin, vec_sub(axis, quat_rotate(*orientation, own_axis)), lag);
}

/* A thin rod turns steadily about its angular momentum, and keeps its spin about its own axis. */
__attribute__((noinline)) static void rotate_rod(const struct dynamics *body, dquat *orientation,
                                                 dvec3 *spin, double h)
{
    dvec3 across =
        vec_scale(inertia_apply(body, *orientation, *spin), 2 / vec_norm1(body->moments));
    dvec3 along = vec_sub(*spin, across);
    dquat turn = quat_integrate(quat_identity(), vec_scale(across, h));
    *orientation =
        quat_normalize(quat_mul(turn, quat_integrate(*orientation, vec_scale(along, h))));
    *spin = vec_add(across, quat_rotate(turn, along));
}

/* The locks act about the world's axes, so here the midpoint is found in the world's frame. */
__attribute__((noinline)) static void rotate_locked(const struct dynamics *body, dquat *orientation,
                                                    dvec3 *spin, double h)
{
    dquat from = *orientation;
    dvec3 start = *spin, momentum = inertia_apply(body, from, start);
    for (int i = 0; i < MAX_ITERATIONS; i++) {
        dvec3 last = *spin, middle = vec_midpoint(start, last);
        *orientation =
            cayley_rotate(from, middle, h / 2 * tan_ratio(vec_length_squared(middle) * h * h / 4));
        *spin = inertia_apply_inverse(body, *orientation, momentum);
        if (has_converged(last, *spin))
            break;
    }
}

/* For more than about twenty revolutions in a step, the phase of the precession cannot be
 * resolved. A steady rotation about L conserves L and the energy, and is exact for a spin about
 * a principal axis. */
__attribute__((noinline)) static void rotate_steadily(const struct dynamics *body,
                                                      dquat *orientation, dvec3 *spin, double h)
{
    dvec3 momentum =
        body_impulse_for(body, *orientation, (struct spatial){.angular = *spin}).angular;
    dvec3 axis = vec_normalize(body->locks & LOCKS_ANGULAR ? *spin : momentum);
    *orientation = quat_integrate(*orientation, vec_scale(axis, vec_dot(*spin, axis) * h));
    *spin = inertia_apply_inverse(body, *orientation, momentum);
}

static inline void rotate_freely(const struct dynamics *body, dquat *orientation, dvec3 *spin,
                                 double h)
{
    int substeps = 1;
    double square = vec_length_squared(*spin) * h * h / 4;
    if (!(square <= scalar_square(MAX_SUBSTEPS * max_half_angle))) {
        rotate_steadily(body, orientation, spin, h);
        return;
    }
    for (; square > scalar_square(max_half_angle); substeps *= 2) {
        square /= 4;
        h /= 2;
    }
    for (int substep = 0; substep < substeps; substep++) {
        if (body->isotropic)
            *orientation = cayley_rotate(*orientation, *spin, h / 2 * tan_ratio(square));
        else if (body->locks & LOCKS_ANGULAR)
            rotate_locked(body, orientation, spin, h);
        else if (symmetry_axis(body->moments) >= 0)
            rotate_symmetric(body, symmetry_axis(body->moments), orientation, spin, h);
        else
            rotate_asymmetric(body, orientation, spin, h);
    }
}

__attribute__((noinline)) static void
rotate_without_ballast(const struct dynamics *body, dquat *orientation, dvec3 *spin, double h)
{
    struct dynamics bare = dynamics_with_ballast(body, (struct ballast){0});
    rotate_freely(&bare, orientation, spin, h);
}

void drift_rotation(const struct dynamics *body, dquat *orientation, dvec3 *spin, double h)
{
    if (vec_is_zero(*spin))
        return;
    if (!body_has_ballast(body) || body->isotropic)
        rotate_freely(body, orientation, spin, h);
    else if (body_lacks_inertia(body))
        rotate_rod(body, orientation, spin, h);
    else
        rotate_without_ballast(body, orientation, spin, h);
}
