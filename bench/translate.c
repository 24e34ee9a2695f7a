#include "translate.h"
#include "sim/expr/expr.h"
#include "sim/joints/drive.h"
#include "sim/measure/measurement.h"

#include <string.h>

static const double slab_reach = 100, slab_half_depth = 1; /* m */
static const double widest_limit = 0.99 * PI;              /* peers do not count whole turns */

static const struct shape *shape_of(const struct body *body, size_t index)
{
    return body->shapes.items[index];
}

static const char *shape_obstacle(const struct shape *shape, const struct body *body)
{
    const struct material *material = &shape->resolved_material;
    if (shape->geometry.kind == GEOMETRY_ELLIPSOID ||
        (shape->geometry.kind == GEOMETRY_SURFACE &&
         (shape->geometry.surface->solid_behind || body->type != BODY_STATIC)))
        return "ellipsoids, moving meshes or heightfields";
    if (material->rolling_friction > 0)
        return "rolling friction";
    if (material->restitution != shape_of(body, 0)->resolved_material.restitution)
        return "more than one restitution on a body";
    if (material->static_friction != material->friction ||
        material->friction != shape_of(body, 0)->resolved_material.friction)
        return "more than one coefficient of friction on a body";
    return NULL;
}

/* What bears on bodies and particles alike. */
static const char *motion_obstacle(const struct body *body, const struct dynamics *dynamics)
{
    if (body->motion || !body->enabled)
        return "bodies that follow a path or are disabled";
    if (body->linear_damping > 0 || body->angular_damping > 0)
        return "damping";
    if (dynamics->own_gravity || dynamics->gravity_scale != 1 || dynamics->time_scale != 1)
        return "a body's own gravity or clock";
    return isfinite(dynamics->max_speed) ? "speed limits" : NULL;
}

static const char *body_obstacle(const struct body *body, const struct dynamics *dynamics)
{
    if (!body->shapes.count || dynamics->locks || is_given(body->one_way.x))
        return "shapeless bodies, locks or one_way";
    const char *obstacle = motion_obstacle(body, dynamics);
    for (size_t i = 0; !obstacle && i < body->shapes.count; i++)
        obstacle = shape_obstacle(shape_of(body, i), body);
    return obstacle;
}

static bool is_plain_link(const struct model *model, const struct soft_body *soft,
                          const struct soft_spring *spring)
{
    dvec3 a = body_start(model_body(model, soft->first + spring->ends[0])).center;
    dvec3 b = body_start(model_body(model, soft->first + spring->ends[1])).center;
    return isinf(spring->stiffness) && spring->damping == 0 && spring->limits.low == 0 &&
           isinf(spring->limits.high) &&
           fabs(vec_length(vec_sub(b, a)) - spring->rest) <= 1e-9 * spring->rest;
}

static const char *soft_obstacle(const struct model *model)
{
    const struct soft_body *soft = model_soft(model, 0);
    if (model->soft_bodies.count > 1 || model->rigid_count || model->joints.count ||
        soft->self_collision)
        return "a soft body that has a joint or anything to touch";
    if (soft->angle_count || soft->bend_count || soft->preserve_volume || soft->shape_matching)
        return "angles, bending, preserve_volume or shape_matching";
    for (uint32_t i = 0; i < soft->spring_count; i++)
        if (!is_plain_link(model, soft, &soft->springs[i]))
            return "springs that are elastic, damped, limited or not at rest";
    return motion_obstacle(model_body(model, soft->first), &model->dynamics[soft->first]);
}

static bool has_limits(const struct joint *joint)
{
    return is_given(joint->limits.low) || is_given(joint->limits.high);
}

/* What a motor or a servo seeks, or NULL. */
static const struct expr *target_of(const struct joint *joint)
{
    if (joint->motor)
        return joint->motor->speed.expr;
    return joint->actuator ? joint->actuator->inputs[INPUT_POSITION].expr : NULL;
}

static const char *joint_obstacle(const struct joint *joint)
{
    if (joint->type != &ball_joint && joint->type != &hinge_joint)
        return "joints other than ball joints and hinges";
    if (joint->spring || (joint->motor && !is_given(joint->motor->max_effort)))
        return "a joint with a spring, or a motor with no bound";
    if (joint->has_drive)
        return "a joint with an actuator, friction, damping or armature";
    if (!joint->enabled || is_given(joint->break_force) || is_given(joint->break_torque))
        return "a joint that is disabled or can break";
    bool narrow = joint->limits.low >= -widest_limit && joint->limits.high <= widest_limit;
    return has_limits(joint) && !narrow ? "limits that allow half a turn" : NULL;
}

static bool can_be_judged(const struct measurement *measurement)
{
    return measurement->value.text && !is_given(measurement->at) && !measurement->when.text &&
           !measurement_is_series(measurement);
}

/* What an engine that reads the model's own file is spared. */
static const char *model_obstacle(const struct model *model)
{
    if (model->layers.names.count || model->no_collide.count)
        return "layers or no_collide";
    /* Of the rules, only the geometric mean makes 2 of 1 and 4. */
    struct material one = {.friction = 1}, four = {.friction = 4};
    if (materials_combine(&one, &four, &model->settings.combine).friction != 2)
        return "another rule to combine friction";
    struct material dead = {.restitution = 0}, lively = {.restitution = 1};
    if (materials_combine(&dead, &lively, &model->settings.combine).restitution != 1)
        return "another rule to combine restitution";
    const char *obstacle = model->soft_bodies.count ? soft_obstacle(model) : NULL;
    for (size_t i = 0; !obstacle && i < model->joints.count; i++)
        obstacle = joint_obstacle(model->joints.items[i]);
    for (uint32_t i = 0; !obstacle && i < model->rigid_count; i++)
        obstacle = body_obstacle(model_body(model, i), &model->dynamics[i]);
    return obstacle;
}

const char *translate_obstacle(const struct model *model, struct translation how)
{
    if (model->forces.count || model->events.count || model->stop_when || model->settings.sleep)
        return "forces, events, stop_when or sleep";
    for (size_t i = 0; i < model->expectations.count; i++)
        if (!can_be_judged(model->expectations.items[i]))
            return "an expectation that is not a value at the end or over the run";
    for (size_t i = 0; i < model->metrics.count; i++)
        if (!can_be_judged(model->metrics.items[i]))
            return "a metric that is not a value at the end or over the run";
    for (size_t i = 0; i < model->joints.count; i++) {
        const struct expr *target = target_of(model->joints.items[i]);
        if (target && (expr_reads(target) & ~(unsigned)READS_TIME))
            return "a motor or a servo that follows more than the time";
    }
    return how.mjcf ? NULL : model_obstacle(model);
}

static void store(double to[3], dvec3 from)
{
    memcpy(to, from.at, sizeof from.at);
}

static dvec3 load(const double from[3])
{
    return vec(from[0], from[1], from[2]);
}

static struct peer_pose pose_of(dvec3 position, dquat turn)
{
    return (struct peer_pose){{position.x, position.y, position.z},
                              {turn.w, turn.x, turn.y, turn.z}};
}

/* The axes of the peer's frame for a body, in ours. */
static dquat axes_of(const struct dynamics *dynamics)
{
    return dynamics->rotates ? dynamics->principal : quat_identity();
}

/* Not every engine can place a hull or a mesh on its body, so the vertices are moved instead. */
static struct peer_shape translate_hull(struct arena *arena, const dvec3 *points, size_t count,
                                        dvec3 offset, dquat rotation)
{
    double *vertices = ARENA_NEW(arena, double, 3 * count);
    for (size_t i = 0; vertices && i < count; i++)
        store(&vertices[3 * i], vec_add(offset, quat_rotate(rotation, points[i])));
    return (struct peer_shape){
        .kind = PEER_HULL,
        .pose = pose_of(vec(0, 0, 0), quat_identity()),
        .aligned = true,
        .mesh = {.vertices = vertices, .vertex_count = count},
    };
}

static struct peer_shape translate_mesh(struct arena *arena, const struct surface *surface,
                                        dvec3 offset, dquat rotation)
{
    uint32_t *corners = ARENA_NEW(arena, uint32_t, 3 * (size_t)surface->triangle_count);
    for (size_t i = 0; corners && i < surface->triangle_count; i++)
        memcpy(&corners[3 * i], surface->triangles[i].corners, 3 * sizeof *corners);
    struct peer_shape result =
        translate_hull(arena, surface->vertices, surface->vertex_count, offset, rotation);
    result.kind = PEER_MESH;
    result.mesh.corners = corners;
    result.mesh.triangle_count = surface->triangle_count;
    return result;
}

/* The arena tells if memory ran out. */
static struct peer_shape translate_shape(struct arena *arena, const struct shape *shape,
                                         const struct dynamics *dynamics)
{
    const struct geometry *geometry = &shape->geometry;
    dquat axes = axes_of(dynamics), rotation = quat_mul(quat_conjugate(axes), shape->rotation);
    dvec3 offset = quat_unrotate(axes, vec_sub(shape->position, dynamics->center));
    if (geometry->kind == GEOMETRY_SURFACE)
        return translate_mesh(arena, geometry->surface, offset, rotation);
    if (geometry->kind == GEOMETRY_POLYTOPE)
        return translate_hull(arena, geometry->polytope->vertices, geometry->polytope->vertex_count,
                              offset, rotation);
    if (geometry->kind == GEOMETRY_PLANE) {
        dvec3 normal = quat_rotate(rotation, geometry->plane.normal);
        offset = vec_add_scaled(offset, normal, geometry->plane.offset - slab_half_depth);
        rotation = quat_between(vec(0, 1, 0), normal);
    }
    struct peer_shape result = {
        .pose = pose_of(offset, rotation),
        .aligned = vec_is_zero(offset) && vec_is_zero(quat_vector(rotation)),
        .radius = geometry->radius,
    };
    if (geometry->kind == GEOMETRY_BALL) {
        result.kind = PEER_SPHERE;
    } else if (geometry->kind == GEOMETRY_BOX) {
        result.kind = PEER_BOX;
        store(result.half_extents, geometry->half_extents);
    } else if (geometry->kind == GEOMETRY_PLANE) {
        result.kind = PEER_PLANE;
        store(result.half_extents, vec(slab_reach, slab_half_depth, slab_reach));
    } else {
        result.kind = geometry->kind == GEOMETRY_CAPSULE ? PEER_CAPSULE : PEER_CYLINDER;
        result.half_length = geometry->half_length;
    }
    return result;
}

static bool translate_body(struct model *model, uint32_t index, struct peer_body *result)
{
    const struct body *body = model_body(model, index);
    const struct dynamics *dynamics = &model->dynamics[index];
    struct peer_shape *shapes = ARENA_NEW(&model->arena, struct peer_shape, body->shapes.count);
    if (model->arena.failed)
        return false;
    for (size_t i = 0; i < body->shapes.count; i++)
        shapes[i] = translate_shape(&model->arena, shape_of(body, i), dynamics);

    struct body_start start = body_start(body);
    *result = (struct peer_body){
        .name = body->name,
        .start.pose = pose_of(start.center, quat_mul(start.orientation, axes_of(dynamics))),
        .mass = dynamics->mass,
        .shapes = shapes,
        .shape_count = body->shapes.count,
        .collides = body->accepted_bits && body->layer_bits,
        .kinematic = body->type == BODY_KINEMATIC,
    };
    if (body->shapes.count) {
        result->friction = shape_of(body, 0)->resolved_material.friction;
        result->restitution = shape_of(body, 0)->resolved_material.restitution;
    }
    store(result->start.velocity, start.velocity.linear);
    store(result->start.angular_velocity, start.velocity.angular);
    store(result->moments, dynamics->moments);
    return !model->arena.failed;
}

/* NaN if it has none. A ball's struct is private to it, but its key says where the value is. */
static double cone_of(const struct joint *joint)
{
    const struct key *key = key_table_find(&joint->type->table, "cone");
    double cone = NAN;
    if (key)
        memcpy(&cone, (const char *)joint + key->offset, sizeof cone);
    return cone;
}

/* Taken beforehand, at the middle of each step, so that they cost the engine no time. */
static const double *tabulate(struct model *model, const struct expr *target, int substeps)
{
    size_t count = (size_t)model->settings.ticks * (size_t)substeps;
    double *values = target ? ARENA_NEW(&model->arena, double, count) : NULL;
    for (size_t i = 0; values && i < count; i++) {
        struct expr_context context = {.model = model,
                                       .time = ((double)i + 0.5) * model->settings.dt / substeps};
        values[i] = expr_evaluate(target, &context).x;
    }
    return values;
}

static struct peer_joint translate_joint(struct model *model, const struct joint *joint,
                                         int substeps)
{
    double cone = cone_of(joint);
    struct peer_joint result = {
        .name = joint->name,
        .a = joint->a,
        .b = joint->b,
        .to_world = joint->b == NO_INDEX,
        .collide = joint->collide,
        .has_cone = is_given(cone),
        .has_limits = has_limits(joint),
        .cone = cone,
        .least = joint->limits.low,
        .most = joint->limits.high,
        .targets = tabulate(model, target_of(joint), substeps),
        .max_torque = joint->motor ? joint->motor->max_effort : 0,
    };
    if (joint->type == &hinge_joint)
        result.kind = PEER_HINGE;
    else
        result.kind = result.has_cone || result.has_limits ? PEER_BALL : PEER_PIN;
    const struct body *a = model_body(model, joint->a);
    dquat frame = quat_mul(body_start(a).orientation, joint->frame[0]);
    store(result.anchor, body_start_point(a, joint->point[0]));
    store(result.axis, quat_rotate(frame, vec_axis(0)));
    return result;
}

static bool translate_soft(struct model *model, const struct soft_body *soft,
                           struct peer_soft_body *result)
{
    struct peer_particle *particles = ARENA_NEW(&model->arena, struct peer_particle, soft->count);
    struct peer_link *links = ARENA_NEW(&model->arena, struct peer_link, soft->spring_count);
    if (model->arena.failed)
        return false;
    for (uint32_t i = 0; i < soft->count; i++) {
        struct body_start start = body_start(model_body(model, soft->first + i));
        store(particles[i].position, start.center);
        store(particles[i].velocity, start.velocity.linear);
        particles[i].mass = soft->particles[i].pinned ? 0 : model->dynamics[soft->first + i].mass;
    }
    for (uint32_t i = 0; i < soft->spring_count; i++)
        links[i] = (struct peer_link){soft->springs[i].ends[0], soft->springs[i].ends[1]};
    *result = (struct peer_soft_body){.particles = particles,
                                      .particle_count = soft->count,
                                      .links = links,
                                      .link_count = soft->spring_count};
    return true;
}

bool translate_model(struct model *model, struct translation how, struct peer_scene *scene)
{
    struct peer_body *bodies = ARENA_NEW(&model->arena, struct peer_body, model->rigid_count);
    struct peer_joint *joints = ARENA_NEW(&model->arena, struct peer_joint, model->joints.count);
    if (model->arena.failed)
        return false;
    *scene = (struct peer_scene){.dt = model->settings.dt / how.substeps,
                                 .substeps = how.substeps,
                                 .mjcf = how.mjcf,
                                 .bodies = bodies,
                                 .body_count = model->rigid_count,
                                 .joints = joints,
                                 .joint_count = model->joints.count};
    store(scene->gravity, model->settings.gravity);
    for (size_t i = 0; i < model->joints.count; i++)
        joints[i] = translate_joint(model, model->joints.items[i], how.substeps);
    for (uint32_t i = 0; i < model->rigid_count; i++)
        if (!translate_body(model, i, &bodies[i]))
            return false;
    return !model->soft_bodies.count || translate_soft(model, model_soft(model, 0), &scene->soft);
}

struct placement translate_motion(const struct model *model, uint32_t body,
                                  const struct peer_motion *motion)
{
    const struct dynamics *dynamics = &model->dynamics[body];
    const double *turn = motion->pose.orientation;
    dquat axes = quat_normalize(quat(turn[0], load(turn + 1)));
    dquat orientation = quat_mul(axes, quat_conjugate(axes_of(dynamics)));
    dvec3 center = load(motion->pose.position);
    return (struct placement){
        .body = body,
        .position = vec_sub(center, quat_rotate(orientation, dynamics->center)),
        .orientation = orientation,
        .velocity = load(motion->velocity),
        .angular_velocity = load(motion->angular_velocity),
    };
}
