/* shape_matching: each particle is drawn to its goal position in the rest shape, which is fitted to
 * the body or held at a target (Mueller, Heidelberger, Teschner and Gross, 2005). */
#include <assert.h>

#include "sim/dynamics/soft/substep.h"

enum { MAX_FIT_ITERATIONS = 16 };

static double mass_of(const struct soft_solver *solver, uint32_t particle)
{
    return solver->stepper->model->dynamics[particle_body(solver, particle)].mass;
}

double shape_frequency_squared(const struct soft_body *soft)
{
    return given_or(soft->shape_matching->stiffness, INFINITY) * soft->count / soft->mass;
}

static double trace(dmat3 m)
{
    return m.row[0].x + m.row[1].y + m.row[2].z;
}

/* Solves m x = b for a positive semidefinite m, by regularising it and refining once. b must be 0
 * along any null axis of m, such as a straight rope's own. */
static dvec3 solve_semidefinite(dmat3 m, dvec3 b)
{
    double size = trace(m);
    if (!(size > 0))
        return vec_zero();
    dmat3 inverse =
        mat_scale(mat_inverse(mat_add(mat_scale(m, 1 / size), mat_scalar(1e-10))), 1 / size);
    dvec3 x = mat_apply(inverse, b);
    return vec_add(x, mat_apply(inverse, vec_sub(b, mat_apply(m, x))));
}

/* The rotation R that maximises trace(moments R^T), by Newton's method from a guess. Where Newton's
 * step is long or does not ascend, a gradient step is taken. */
static dquat best_rotation(dmat3 moments, dquat rotation)
{
    for (int i = 0; i < MAX_FIT_ITERATIONS; i++) {
        dmat3 m = mat_mul(moments, mat_transpose(mat_from_quat(rotation)));
        dvec3 gradient =
            vec(m.row[2].y - m.row[1].z, m.row[0].z - m.row[2].x, m.row[1].x - m.row[0].y);
        dmat3 curvature = mat_add_scaled(mat_scalar(trace(m)), mat_add(m, mat_transpose(m)), -0.5);
        dvec3 step = solve_semidefinite(curvature, gradient);
        if (!(vec_dot(step, gradient) > 0) || vec_norm1(step) > 1)
            step = vec_scale(gradient, 1 / (fabs(trace(m)) + vec_norm1(gradient) + DBL_MIN));
        rotation = quat_normalize(quat_mul(quat(1, vec_scale(step, 0.5)), rotation));
        if (vec_norm1(step) < 1e-8)
            break;
    }
    return rotation;
}

/* Sets the pose of the rest shape, and the body's centre of mass. */
static void fit(const struct soft_solver *solver, struct soft_instance *instance)
{
    const struct soft_body *soft = instance->soft;
    const struct shape_target *target = soft->shape_matching->target;
    if (target) {
        instance->memory.rotation = quat_normalize(target->orientation);
        instance->origin = target->position;
        return;
    }
    dvec3 base = particle_position(solver, instance->first), center = vec_zero(), rest = vec_zero();
    dmat3 moments = mat_zero();
    for (uint32_t i = 0; i < soft->count; i++) {
        double mass_fraction = mass_of(solver, instance->first + i) / soft->mass;
        dvec3 offset =
            vec_scale(vec_sub(particle_position(solver, instance->first + i), base), mass_fraction);
        center = vec_add(center, offset);
        rest = vec_add_scaled(rest, soft->particles[i].rest, mass_fraction);
        moments = mat_add(moments, mat_outer(offset, soft->particles[i].rest));
    }
    instance->memory.rotation = best_rotation(mat_add_scaled(moments, mat_outer(center, rest), -1),
                                              instance->memory.rotation);
    instance->center = vec_add(base, center);
    instance->origin = vec_sub(instance->center, quat_rotate(instance->memory.rotation, rest));
}

/* The change of each particle's velocity: -by_distance (x - goal) - by_velocity v. */
struct shape_correction {
    const struct soft_solver *solver;
    const struct soft_instance *instance;
    dmat3 rotation;
    double by_distance, by_velocity;
};

static dvec3 offset_from_goal(const struct shape_correction *correction, uint32_t i)
{
    const struct soft_instance *instance = correction->instance;
    return vec_sub(
        vec_sub(particle_position(correction->solver, instance->first + i), instance->origin),
        mat_apply(correction->rotation, instance->soft->particles[i].rest));
}

static dvec3 change_of(const struct shape_correction *correction, uint32_t i)
{
    return vec_add_scaled(vec_scale(offset_from_goal(correction, i), -correction->by_distance),
                          *particle_velocity(correction->solver, correction->instance->first + i),
                          -correction->by_velocity);
}

/* The rigid motion with the same momenta as the correction. A free body has it subtracted, so that
 * both momenta are conserved. */
static struct spatial rigid_part(const struct shape_correction *correction)
{
    const struct soft_instance *instance = correction->instance;
    struct spatial momentum = {0};
    dmat3 inertia = mat_zero();
    for (uint32_t i = 0; i < instance->soft->count; i++) {
        double mass_fraction =
            mass_of(correction->solver, instance->first + i) / instance->soft->mass;
        dvec3 arm =
            vec_sub(particle_position(correction->solver, instance->first + i), instance->center);
        dvec3 change = change_of(correction, i);
        momentum = spatial_add_scaled(momentum, (struct spatial){change, vec_cross(arm, change)},
                                      mass_fraction);
        inertia = mat_add_scaled(inertia, mat_point_inertia(arm), mass_fraction);
    }
    return (struct spatial){momentum.linear, solve_semidefinite(inertia, momentum.angular)};
}

static void apply(struct soft_solver *solver, struct soft_instance *instance,
                  const struct shape_correction *correction)
{
    bool has_target = instance->soft->shape_matching->target != NULL;
    struct spatial rigid = has_target ? (struct spatial){0} : rigid_part(correction);
    for (uint32_t i = 0; i < instance->soft->count; i++) {
        uint32_t particle = instance->first + i;
        dvec3 position = particle_position(solver, particle);
        dvec3 rotational = vec_cross(rigid.angular, vec_sub(position, instance->center));
        dvec3 impulse =
            vec_scale(vec_sub(change_of(correction, i), vec_add(rigid.linear, rotational)),
                      mass_of(solver, particle));
        particle_push(solver, particle, impulse, 1);
        if (has_target)
            instance_credit(instance, &instance->own, position, impulse, vec_zero());
    }
}

static struct stiffness_split split_of(const struct soft_body *soft, double h)
{
    return split_stiffness(shape_frequency_squared(soft) * h * h, SHAPE_LIMIT);
}

void shape_kick(struct soft_solver *solver, struct soft_instance *instance)
{
    assert(instance->soft->shape_matching);
    struct stage_timing timing = solver->timing;
    struct stiffness_split split = split_of(instance->soft, timing.h);
    fit(solver, instance);
    struct shape_correction correction = {solver, instance,
                                          mat_from_quat(instance->memory.rotation),
                                          split.explicit_part * timing.weight / timing.h};
    apply(solver, instance, &correction);
    double unit = 0;
    for (uint32_t i = 0; timing.measuring && i < instance->soft->count; i++)
        unit += mass_of(solver, instance->first + i) *
                vec_length_squared(offset_from_goal(&correction, i)) / (2 * timing.h * timing.h);
    instance->energy.potential += split.potential * unit;
    instance->energy.hidden += split.hidden * unit;
}

void shape_relax(struct soft_solver *solver, struct soft_instance *instance)
{
    const struct soft_body *soft = instance->soft;
    struct stage_timing timing = solver->timing;
    struct stiffness_split split = split_of(soft, timing.h);
    double damping = scalar_max(soft->damping * soft->count / soft->mass * timing.h, -0.5);
    double gain = split.stabilization + damping * timing.weight;
    apply(solver, instance,
          &(struct shape_correction){solver, instance, mat_from_quat(instance->memory.rotation),
                                     split.implicit_part * timing.weight / timing.h / (1 + gain),
                                     gain / (1 + gain)});
}
