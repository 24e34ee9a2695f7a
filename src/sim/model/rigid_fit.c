#include "sim/model/rigid_fit.h"

#include <assert.h>

/* A principal moment below this fraction of the trace is treated as zero. */
#define MIN_MOMENT_RATIO 1e-6

/* An incremental update with the reduced mass, as in Welford's algorithm. It uses only relative
 * positions, so it loses no precision far from the origin. */
void rigid_fit_add(struct rigid_fit *fit, const struct model *model,
                   const struct kinematics *bodies, uint32_t particle)
{
    double mass = model->dynamics[particle].mass;
    double share = mass / (fit->mass + mass), reduced = share * fit->mass;
    dvec3 apart = vec_sub(bodies->position[particle], fit->center);
    dvec3 relative = vec_sub(bodies->velocity[particle], fit->velocity);
    fit->mass += mass;
    fit->center = vec_add_scaled(fit->center, apart, share);
    fit->velocity = vec_add_scaled(fit->velocity, relative, share);
    fit->angular_momentum =
        vec_add_scaled(fit->angular_momentum, vec_cross(apart, relative), reduced);
    fit->inertia = mat_add_scaled(fit->inertia, mat_point_inertia(apart), reduced);
}

struct rigid_fit soft_rigid_fit(const struct soft_body *soft, const struct model *model,
                                const struct kinematics *bodies)
{
    assert(soft->first + soft->count <= model->body_count);
    struct rigid_fit fit = {0};
    for (uint32_t i = 0; i < soft->count; i++)
        rigid_fit_add(&fit, model, bodies, soft->first + i);
    return fit;
}

dvec3 rigid_fit_spin_for(const struct rigid_fit *fit, dvec3 angular_momentum)
{
    if (vec_is_zero(angular_momentum))
        return vec_zero();
    dvec3 moments;
    dquat axes;
    mat_diagonalize(fit->inertia, &moments, &axes);
    dvec3 spin = quat_unrotate(axes, angular_momentum);
    for (int i = 0; i < 3; i++)
        spin.at[i] =
            moments.at[i] > MIN_MOMENT_RATIO * vec_norm1(moments) ? spin.at[i] / moments.at[i] : 0;
    return quat_rotate(axes, spin);
}

/* Continues a rotation about a unit axis until `from` lines up with `to`, unless either lies
 * along the axis. */
static dquat twist_onto(dquat rotation, dvec3 axis, dvec3 from, dvec3 to)
{
    from = quat_rotate(rotation, from);
    double sine = vec_dot(axis, vec_cross(from, to)), cosine = vec_dot(vec_reject(from, axis), to);
    return quat_mul(quat_from_axis_angle(axis, scalar_atan2(sine, cosine)), rotation);
}

/* The rotation in the polar decomposition of a map, from its two greatest singular directions. What
 * those leave undetermined, such as a rope's roll, is taken from the guess. */
static dquat nearest_rotation(dmat3 map, dquat guess, bool planar)
{
    if (planar) {
        double sine = map.row[1].x - map.row[0].y, cosine = map.row[0].x + map.row[1].y;
        return quat_from_axis_angle(vec_axis(2), scalar_atan2(sine, cosine));
    }
    dvec3 squares;
    dquat axes;
    mat_diagonalize(mat_mul(mat_transpose(map), map), &squares, &axes);
    int major = squares.x >= scalar_max(squares.y, squares.z) ? 0 : squares.y >= squares.z ? 1 : 2;
    int middle = (major + (squares.at[(major + 1) % 3] >= squares.at[(major + 2) % 3] ? 1 : 2)) % 3;
    if (!(squares.at[major] > 0))
        return guess;
    dvec3 first = quat_rotate(axes, vec_axis(major)), second = quat_rotate(axes, vec_axis(middle));
    dvec3 image = vec_normalize(mat_apply(map, first));
    dquat rotation = quat_mul(quat_between(quat_rotate(guess, first), image), guess);
    if (squares.at[middle] > scalar_square(MIN_MOMENT_RATIO) * squares.at[major])
        rotation = twist_onto(rotation, image, second, mat_apply(map, second));
    return quat_normalize(rotation);
}

struct fitted_frame soft_fit_frame(const struct soft_body *soft, const struct model *model,
                                   const struct kinematics *bodies)
{
    assert(soft->count > 0 && soft->first + soft->count <= model->body_count);
    const struct dynamics *dynamics = model->dynamics + soft->first;
    const dvec3 *position = bodies->position + soft->first;
    dvec3 center = vec_zero();
    for (uint32_t i = 0; i < soft->count; i++)
        center = vec_add_scaled(center, soft->particles[i].rest, dynamics[i].mass / soft->mass);
    dmat3 map = mat_zero();
    for (uint32_t i = 0; i < soft->count; i++)
        map = mat_add_scaled(
            map,
            mat_outer(vec_sub(position[i], position[0]), vec_sub(soft->particles[i].rest, center)),
            dynamics[i].mass / soft->mass);
    return (struct fitted_frame){nearest_rotation(map, quat_normalize(soft->body.orientation),
                                                  settings_are_flat(&model->settings)),
                                 center};
}
