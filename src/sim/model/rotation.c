/* Free rotation is the implicit midpoint rule on Euler's equations, which keeps both of their
 * quadratic invariants. It turns the body's momentum by the Cayley transform of the midpoint spin,
 * so turning the body by the same transform keeps the momentum in the world too. */
#include "sim/model/inertia.h"

enum { MAX_PIECES = 256, MAX_ITERATIONS = 40 };

/* In radians, for one piece of a step. The midpoint iteration contracts by about this factor. */
static const double largest_half_turn = 0.25;

/* tan(x) / x, given x^2, from Lambert's continued fraction; exact to rounding up to x = 0.25. A
 * Cayley step stretched by it turns a steady spin through exactly the right angle. */
static double stretch(double square)
{
    return (10395 + square * (21 * square - 1260)) /
           (10395 + square * (square * (210 - square) - 4725));
}

static inline dquat cayley_turn(dquat orientation, dvec3 spin, double half_step)
{
    return quat_normalize(quat_mul(quat(1, vec_scale(spin, half_step)), orientation));
}

static bool has_settled(dvec3 before, dvec3 after)
{
    return !(vec_norm1(vec_sub(after, before)) > DBL_EPSILON * vec_norm1(after));
}

__attribute__((noinline)) static void turn_asymmetric(const struct dynamics *body,
                                                      dquat *orientation, dvec3 *spin, double h)
{
    dquat axes = quat_mul(*orientation, body->principal);
    dvec3 start = quat_unrotate(axes, *spin), moments = body->moments;
    dvec3 momentum = vec_mul(moments, start);
    /* The spin along the momentum is an invariant, so stretching by it leaves the step reversible.
     */
    double square = scalar_square(vec_dot(momentum, start) * h / 2) / vec_length_squared(momentum);
    double half_step = h / 2 * stretch(square > 0 ? square : 0);

    dvec3 coupling = vec(moments.y - moments.z, moments.z - moments.x, moments.x - moments.y);
    coupling = vec_scale(vec_mul(coupling, body->inverse_moments), half_step);
    dvec3 middle = start;
    for (int i = 0; i < MAX_ITERATIONS; i++) {
        dvec3 last = middle;
        middle = vec_add(start,
                         vec_mul(coupling, vec(last.y * last.z, last.z * last.x, last.x * last.y)));
        if (has_settled(last, middle))
            break;
    }
    *orientation = cayley_turn(*orientation, quat_rotate(axes, middle), half_step);
    *spin = inertia_respond(body, *orientation, quat_rotate(axes, momentum));
}

/* The locks act about the world's axes, so here the midpoint is found in the world's frame. */
__attribute__((noinline)) static void turn_locked(const struct dynamics *body, dquat *orientation,
                                                  dvec3 *spin, double h)
{
    dquat from = *orientation;
    dvec3 start = *spin, momentum = inertia_apply(body, from, start);
    for (int i = 0; i < MAX_ITERATIONS; i++) {
        dvec3 last = *spin, middle = vec_midpoint(start, last);
        *orientation =
            cayley_turn(from, middle, h / 2 * stretch(vec_length_squared(middle) * h * h / 4));
        *spin = inertia_respond(body, *orientation, momentum);
        if (has_settled(last, *spin))
            break;
    }
}

/* Twenty revolutions in a step leave no phase of a wobble to follow. A steady turn about the
 * momentum keeps that and the energy, and is exact for a spin about a principal axis. */
__attribute__((noinline)) static void turn_steadily(const struct dynamics *body, dquat *orientation,
                                                    dvec3 *spin, double h)
{
    dvec3 momentum = inertia_apply(body, *orientation, *spin);
    dvec3 axis = vec_normalize(body->locks & LOCKS_ANGULAR ? *spin : momentum);
    *orientation = quat_turn(*orientation, vec_scale(axis, vec_dot(*spin, axis) * h));
    *spin = inertia_respond(body, *orientation, momentum);
}

void drift_rotation(const struct dynamics *body, dquat *orientation, dvec3 *spin, double h)
{
    if (vec_is_zero(*spin))
        return;
    int pieces = 1;
    double square = vec_length_squared(*spin) * h * h / 4;
    if (!(square <= scalar_square(MAX_PIECES * largest_half_turn))) {
        turn_steadily(body, orientation, spin, h);
        return;
    }
    for (; square > scalar_square(largest_half_turn); pieces *= 2) {
        square /= 4;
        h /= 2;
    }
    for (int piece = 0; piece < pieces; piece++) {
        if (body->isotropic)
            *orientation = cayley_turn(*orientation, *spin, h / 2 * stretch(square));
        else if (body->locks & LOCKS_ANGULAR)
            turn_locked(body, orientation, spin, h);
        else
            turn_asymmetric(body, orientation, spin, h);
    }
}
