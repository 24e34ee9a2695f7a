/* shape_matching: each particle is drawn to its place in the rest shape, which is fitted to the
 * body or held at a target (Mueller, Heidelberger, Teschner and Gross, 2005). */
#include "sim/dynamics/soft/substep.h"

enum { MAX_FITTINGS = 16 };

static double mass_of(const struct soft_solver *solver, uint32_t particle)
{
    return solver->stepper->model->dynamics[particle_body(solver, particle)].mass;
}

double shape_rate_squared(const struct soft_body *soft)
{
    return given_or(soft->shape_matching->stiffness, INFINITY) * soft->count / soft->mass;
}

static double trace(dmat3 m)
{
    return m.row[0].x + m.row[1].y + m.row[2].z;
}

/* Solves m x = b for a symmetric m. Along an axis where m is nothing, as a rope's own, so is b. */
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

/* The rotation R that makes the trace of moments R^T greatest, by Newton's method from a guess.
 * Far from it, where that may not climb, the step is along the slope. */
static dquat best_turn(dmat3 moments, dquat turn)
{
    for (int i = 0; i < MAX_FITTINGS; i++) {
        dmat3 m = mat_mul(moments, mat_transpose(mat_from_quat(turn)));
        dvec3 slope =
            vec(m.row[2].y - m.row[1].z, m.row[0].z - m.row[2].x, m.row[1].x - m.row[0].y);
        dmat3 curvature = mat_add_scaled(mat_scalar(trace(m)), mat_add(m, mat_transpose(m)), -0.5);
        dvec3 step = solve_semidefinite(curvature, slope);
        if (!(vec_dot(step, slope) > 0) || vec_norm1(step) > 1)
            step = vec_scale(slope, 1 / (fabs(trace(m)) + vec_norm1(slope) + DBL_MIN));
        turn = quat_normalize(quat_mul(quat(1, vec_scale(step, 0.5)), turn));
        if (vec_norm1(step) < 1e-8)
            break;
    }
    return turn;
}

/* Sets the member's pose to that of the rest shape, and its centre. */
static void fit(const struct soft_solver *solver, struct soft_member *member)
{
    const struct soft_body *soft = member->soft;
    const struct shape_target *target = soft->shape_matching->target;
    if (target) {
        member->memory.turn = quat_normalize(target->orientation);
        member->origin = target->position;
        return;
    }
    dvec3 base = particle_position(solver, member->first), center = vec_zero(), rest = vec_zero();
    dmat3 moments = mat_zero();
    for (uint32_t i = 0; i < soft->count; i++) {
        double share = mass_of(solver, member->first + i) / soft->mass;
        dvec3 offset =
            vec_scale(vec_sub(particle_position(solver, member->first + i), base), share);
        center = vec_add(center, offset);
        rest = vec_add_scaled(rest, soft->particles[i].rest, share);
        moments = mat_add(moments, mat_outer(offset, soft->particles[i].rest));
    }
    member->memory.turn =
        best_turn(mat_add_scaled(moments, mat_outer(center, rest), -1), member->memory.turn);
    member->center = vec_add(base, center);
    member->origin = vec_sub(member->center, quat_rotate(member->memory.turn, rest));
}

/* A change of each particle's velocity, by its distance from its place and by its velocity. */
struct tug {
    const struct soft_solver *solver;
    const struct soft_member *member;
    dmat3 turn;
    double by_distance, by_velocity;
};

static dvec3 distance_of(const struct tug *tug, uint32_t i)
{
    const struct soft_member *member = tug->member;
    return vec_sub(vec_sub(particle_position(tug->solver, member->first + i), member->origin),
                   mat_apply(tug->turn, member->soft->particles[i].rest));
}

static dvec3 change_of(const struct tug *tug, uint32_t i)
{
    return vec_add_scaled(vec_scale(distance_of(tug, i), -tug->by_distance),
                          *particle_velocity(tug->solver, tug->member->first + i),
                          -tug->by_velocity);
}

/* The rigid motion that carries the same momenta as a tug. */
static struct spatial rigid_part(const struct tug *tug)
{
    const struct soft_member *member = tug->member;
    struct spatial momentum = {0};
    dmat3 inertia = mat_zero();
    for (uint32_t i = 0; i < member->soft->count; i++) {
        double share = mass_of(tug->solver, member->first + i) / member->soft->mass;
        dvec3 arm = vec_sub(particle_position(tug->solver, member->first + i), member->center);
        dvec3 change = change_of(tug, i);
        momentum =
            spatial_add_scaled(momentum, (struct spatial){change, vec_cross(arm, change)}, share);
        inertia = mat_add_scaled(inertia, mat_spread(arm), share);
    }
    return (struct spatial){momentum.linear, solve_semidefinite(inertia, momentum.angular)};
}

static void apply(struct soft_solver *solver, struct soft_member *member, const struct tug *tug)
{
    bool held = member->soft->shape_matching->target != NULL;
    struct spatial rigid = held ? (struct spatial){0} : rigid_part(tug);
    for (uint32_t i = 0; i < member->soft->count; i++) {
        uint32_t particle = member->first + i;
        dvec3 position = particle_position(solver, particle);
        dvec3 swirl = vec_cross(rigid.angular, vec_sub(position, member->center));
        dvec3 impulse = vec_scale(vec_sub(change_of(tug, i), vec_add(rigid.linear, swirl)),
                                  mass_of(solver, particle));
        particle_push(solver, particle, impulse, 1);
        if (held)
            member_credit(member, &member->own, position, impulse, vec_zero());
    }
}

static struct parts parts_of(const struct soft_body *soft, double h)
{
    return stiffness_parts(shape_rate_squared(soft) * h * h, SHAPE_LOAD);
}

void shape_pull(struct soft_solver *solver, struct soft_member *member)
{
    struct beat beat = solver->beat;
    struct parts parts = parts_of(member->soft, beat.h);
    fit(solver, member);
    struct tug tug = {solver, member, mat_from_quat(member->memory.turn),
                      parts.exact * beat.weight / beat.h};
    apply(solver, member, &tug);
    double unit = 0;
    for (uint32_t i = 0; beat.measuring && i < member->soft->count; i++)
        unit += mass_of(solver, member->first + i) * vec_length_squared(distance_of(&tug, i)) /
                (2 * beat.h * beat.h);
    member->energy.held += parts.held * unit;
    member->energy.hidden += parts.hidden * unit;
}

void shape_relax(struct soft_solver *solver, struct soft_member *member)
{
    const struct soft_body *soft = member->soft;
    struct beat beat = solver->beat;
    struct parts parts = parts_of(soft, beat.h);
    double damping = scalar_max(soft->damping * soft->count / soft->mass * beat.h, -0.5);
    double give = parts.steadying + damping * beat.weight;
    apply(solver, member,
          &(struct tug){solver, member, mat_from_quat(member->memory.turn),
                        parts.excess * beat.weight / beat.h / (1 + give), give / (1 + give)});
}
