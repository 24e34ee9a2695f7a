/* shape_matching: each particle is drawn to its goal position in the rest shape, which is fitted to
 * the body or held at a target (Mueller, Heidelberger, Teschner and Gross, 2005). */
#include <assert.h>

#include "sim/dynamics/soft/substep.h"

enum { MAX_FIT_ITERATIONS = 16 };

static double mass_of(const struct soft_solver *solver, uint32_t particle)
{
    return solver->particles.mass[particle];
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

/* A pull on each particle, for each kilogram: -by_distance (x - goal) - by_velocity v. */
struct shape_correction {
    const struct soft_solver *solver;
    const struct soft_instance *instance;
    dmat3 rotation;
    double by_distance, by_velocity;
    const union padded_vec *velocity;
};

static struct shape_correction correction_of(const struct soft_solver *solver,
                                             const struct soft_instance *instance)
{
    return (struct shape_correction){solver, instance, mat_from_quat(instance->memory.rotation),
                                     .velocity = solver->particles.velocity};
}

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
                          correction->velocity[correction->instance->first + i].at,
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

/* Adds the pulls to `forces`, or without those, to the velocities. */
static void apply(struct soft_instance *instance, const struct shape_correction *correction,
                  union padded_vec *forces)
{
    const struct soft_solver *solver = correction->solver;
    bool has_target = instance->soft->shape_matching->target != NULL;
    struct spatial rigid = has_target ? (struct spatial){0} : rigid_part(correction);
    double time_scale = instance->soft->body.time_scale;
    for (uint32_t i = 0; i < instance->soft->count; i++) {
        uint32_t particle = instance->first + i;
        dvec3 position = particle_position(solver, particle);
        dvec3 rotational = vec_cross(rigid.angular, vec_sub(position, instance->center));
        dvec3 pull = vec_scale(vec_sub(change_of(correction, i), vec_add(rigid.linear, rotational)),
                               mass_of(solver, particle));
        dvec3 impulse =
            vec_scale(pull, forces ? stage_seconds(solver) * time_scale : 1 / time_scale);
        if (forces)
            forces[particle].at = vec_add(forces[particle].at, pull);
        else
            particle_push(solver, particle, impulse, 1);
        if (has_target && instance->moves)
            instance_credit(instance, &instance->own, position, impulse, vec_zero());
    }
}

double shape_add_forces(const struct soft_solver *solver, struct soft_instance *instance)
{
    const struct soft_body *soft = instance->soft;
    assert(has_elastic_shape(soft));
    fit(solver, instance);
    double per_mass = instance->softening * soft->count / soft->mass, moment = 0;
    struct shape_correction elastic = correction_of(solver, instance), viscous = elastic;
    elastic.by_distance = soft->shape_matching->stiffness * per_mass;
    apply(instance, &elastic, solver->particles.forces[ELASTIC_FORCE]);
    if (soft->damping != 0 && instance->moves) {
        viscous.by_velocity = soft->damping * per_mass / soft->body.time_scale;
        viscous.velocity = solver->particles.predicted;
        apply(instance, &viscous, solver->particles.forces[VISCOUS_FORCE]);
    }
    for (uint32_t i = 0; solver->timing.weight < 1 && i < soft->count; i++)
        moment += mass_of(solver, instance->first + i) *
                  vec_length_squared(offset_from_goal(&elastic, i));
    return elastic.by_distance * moment / 2;
}

void shape_prepare(struct soft_solver *solver, struct soft_instance *instance)
{
    fit(solver, instance);
    struct shape_correction correction = correction_of(solver, instance);
    for (uint32_t i = 0; solver->stage == solver->substeps && i < instance->soft->count; i++)
        soft_error_raise(&solver->errors.rows,
                         vec_length(offset_from_goal(&correction, i)) / instance->soft->spacing,
                         instance->soft->first + i, NO_INDEX);
}

void shape_solve(const struct soft_solver *solver, struct soft_instance *instance)
{
    struct shape_correction correction = correction_of(solver, instance);
    correction.by_distance = solver->timing.weight / solver->timing.h;
    correction.by_velocity = 1;
    apply(instance, &correction, NULL);
}
