#include "io/plot/frame/sketch.h"

#include <string.h>

#include "sim/forces/liquid.h"
#include "sim/forces/pair.h"
#include "sim/forces/registry.h"
#include "sim/forces/sensor.h"
#include "sim/geometry/shapes/primitives.h"
#include "sim/joints/joint.h"
#include "sim/query/ray.h"

static const struct colour scenery_colour = {0.84, 0.84, 0.83}, plane_colour = {0.93, 0.93, 0.92};

bool body_moves(const struct model *model, uint32_t body)
{
    return model_body(model, body)->type != BODY_STATIC || model->dynamics[body].mass > 0;
}

/* Paler than a chart's lines, to leave room for shading. */
struct colour mover_colour(size_t place)
{
    return colour_mix(palette_colour(place % MOVER_COLOURS), COLOUR_PAPER, 0.15);
}

struct colour sign_colour(enum sign sign)
{
    switch (sign) {
    case SIGN_RAY:
    case SIGN_HIT:
        return (struct colour){0.45, 0.20, 0.60};
    case SIGN_CONTACT:
        return COLOUR_ERROR;
    case SIGN_SENSOR:
        return (struct colour){0.80, 0.68, 0.05};
    case SIGN_LIQUID:
        return (struct colour){0.25, 0.60, 0.88};
    case SIGN_ARM:
        return COLOUR_MUTED;
    default:
        return COLOUR_INK;
    }
}

void sketch_add_stroke(struct sketch *sketch, struct sign_line stroke)
{
    if (vec_is_finite(stroke.from) && vec_is_finite(stroke.to) &&
        ARRAY_APPEND(&sketch->arena, sketch->strokes, stroke))
        sketch->counts[stroke.sign]++;
}

static void add_mark(struct sketch *sketch, struct sign_mark mark)
{
    if (vec_is_finite(mark.point) && ARRAY_APPEND(&sketch->arena, sketch->marks, mark))
        sketch->counts[mark.sign]++;
}

static void add_line(struct sketch *sketch, enum sign sign, dvec3 from, dvec3 to)
{
    sketch_add_stroke(sketch, (struct sign_line){sign, from, to, sign_colour(sign)});
}

static void add_sign(struct sketch *sketch, enum sign sign, dvec3 point)
{
    add_mark(sketch, (struct sign_mark){sign, point, sign_colour(sign)});
}

static bool is_shown(const struct moment *moment, uint32_t body)
{
    return body == NO_INDEX || moment->shown[body];
}

static bool force_is_on(const struct moment *moment, const struct force *force)
{
    return switched_is_on(moment->sources[force->source], force->enabled) &&
           !(moment->time < force->start) && !(moment->time >= force->stop);
}

static struct pose frame_of(const struct moment *moment, uint32_t body)
{
    return body_frame(moment->model, &moment->state->bodies, body);
}

static dvec3 point_on(const struct moment *moment, uint32_t body, dvec3 point)
{
    struct pose frame = frame_of(moment, body);
    return vec_add(frame.position, quat_rotate(frame.orientation, point));
}

/* Returns how far the shapes reach from the frame's origin. */
static double add_shapes(struct sketch *sketch, const struct list *shapes, struct solid solid)
{
    double reach = 0;
    for (size_t i = 0; i < shapes->count; i++) {
        const struct shape *shape = solid.shape = shapes->items[i];
        reach = fmax(reach, vec_length(shape->position) + shape->form.outer_radius);
        if (shape->form.kind != FORM_PLANE) {
            ARRAY_APPEND(&sketch->arena, sketch->solids, solid);
            continue;
        }
        struct pose pose = shape_pose(shape, solid.frame);
        dvec3 normal = quat_rotate(pose.orientation, shape->form.plane.normal);
        bool sensor = solid.role == ROLE_SENSOR;
        struct half_space half = {normal, shape->form.plane.offset + vec_dot(normal, pose.position),
                                  sensor ? solid.colour : plane_colour,
                                  sensor ? ROLE_SENSOR : ROLE_SCENERY};
        ARRAY_APPEND(&sketch->arena, sketch->half_spaces, half);
    }
    return reach;
}

static void add_bodies(struct sketch *sketch, const struct moment *moment)
{
    const struct model *model = moment->model;
    size_t movers = model->soft_bodies.count;
    for (uint32_t i = 0; i < model->rigid_count; i++) {
        bool moves = body_moves(model, i);
        struct colour colour = moves ? mover_colour(movers++) : scenery_colour;
        if (!moment->shown[i])
            continue;
        struct solid solid = {NULL, frame_of(moment, i), colour, moves ? ROLE_MOVING : ROLE_SCENERY,
                              i};
        double reach = add_shapes(sketch, &model_body(model, i)->shapes, solid);
        if (isfinite(reach) && (moves || reach == 0))
            add_mark(sketch, (struct sign_mark){SIGN_BODY, solid.frame.position,
                                                moves ? colour : COLOUR_MUTED, .radius = reach});
    }
}

static void add_soft_bodies(struct sketch *sketch, const struct moment *moment)
{
    for (uint32_t i = 0; i < moment->model->soft_bodies.count; i++) {
        const struct soft_body *soft = model_soft(moment->model, i);
        if (memchr(moment->shown + soft->first, false, soft->count))
            continue;
        struct soft_figure figure = {soft, moment->state->bodies.position + soft->first,
                                     mover_colour(i)};
        ARRAY_APPEND(&sketch->arena, sketch->softs, figure);
        for (uint32_t k = 0; k < soft->count; k++)
            if (soft->particles[k].pinned)
                add_sign(sketch, SIGN_ANCHOR, figure.positions[k]);
    }
}

static void add_link(struct sketch *sketch, const struct moment *moment, enum sign sign,
                     const uint32_t bodies[2], const dvec3 points[2])
{
    dvec3 ends[2];
    for (int end = 0; end < 2; end++) {
        ends[end] = point_on(moment, bodies[end], points[end]);
        if (bodies[end] == NO_INDEX && sign != SIGN_JOINT)
            add_sign(sketch, SIGN_ANCHOR, ends[end]);
        else if (bodies[end] != NO_INDEX && body_moves(moment->model, bodies[end]))
            add_line(sketch, SIGN_ARM, moment->state->bodies.position[bodies[end]], ends[end]);
    }
    add_line(sketch, sign == SIGN_JOINT ? SIGN_ARM : sign, ends[0], ends[1]);
    if (sign == SIGN_JOINT)
        add_sign(sketch, SIGN_JOINT, ends[0]);
}

static void add_joints(struct sketch *sketch, const struct moment *moment)
{
    for (size_t i = 0; i < moment->model->joints.count; i++) {
        const struct joint *joint = moment->model->joints.items[i];
        if (!switched_is_on(moment->sources[joint->source], joint->enabled) ||
            moment->state->joint_states[i].broken || !is_shown(moment, joint->a) ||
            !is_shown(moment, joint->b))
            continue;
        enum sign sign = joint->type != &distance_joint ? SIGN_JOINT
                         : joint->stiffness > 0         ? SIGN_SPRING
                                                        : SIGN_ROD;
        add_link(sketch, moment, sign, (uint32_t[]){joint->a, joint->b}, joint->point);
    }
}

/* `ball` is room for the shape of a round one. */
static void add_sea(struct sketch *sketch, const struct sea *sea, bool flat, struct sphere *ball)
{
    struct colour colour = sign_colour(SIGN_LIQUID);
    sketch->counts[SIGN_LIQUID]++;
    if (!is_given(sea->radius)) {
        struct half_space half = {vec_normalize(sea->normal), sea->level, colour, ROLE_LIQUID};
        ARRAY_APPEND(&sketch->arena, sketch->half_spaces, half);
        return;
    }
    ball->shape =
        (struct shape){.rotation = quat_identity(),
                       .form = {FORM_BALL, sea->radius, .outer_radius = sea->radius, .flat = flat}};
    struct solid solid = {
        &ball->shape, {sea->center, quat_identity()}, colour, ROLE_LIQUID, NO_INDEX};
    ARRAY_APPEND(&sketch->arena, sketch->solids, solid);
}

static void add_forces(struct sketch *sketch, const struct moment *moment)
{
    const struct model *model = moment->model;
    for (size_t i = 0; i < model->forces.count; i++) {
        const struct force *force = model->forces.items[i];
        if (!force_is_on(moment, force))
            continue;
        if (force->type == &spring_force || force->type == &bungee_force) {
            const struct pair *pair = (const struct pair *)force;
            if (is_shown(moment, pair->a) && is_shown(moment, pair->b))
                add_link(sketch, moment, SIGN_SPRING, (uint32_t[]){pair->a, pair->b},
                         (dvec3[]){pair->point_a, pair->point_b});
        } else if (force->type == &buoyancy_force && !force->confined) {
            if (!sketch->round_seas)
                sketch->round_seas = ARENA_NEW(&sketch->arena, struct sphere, model->forces.count);
            if (sketch->round_seas)
                add_sea(sketch, &((const struct buoyancy *)force)->sea,
                        settings_are_flat(&model->settings), &sketch->round_seas[i]);
        }
    }
}

static void add_senses(struct sketch *sketch, const struct moment *moment)
{
    const struct model *model = moment->model;
    for (size_t i = 0; i < model->sensors.count; i++) {
        const struct sensor *sensor = model_sensor(model, i);
        if (!force_is_on(moment, &sensor->acting) || !is_shown(moment, sensor->volume.body))
            continue;
        struct pose frame =
            pose_within(frame_of(moment, sensor->volume.body),
                        (struct pose){sensor->volume.position, sensor->volume.rotation});
        add_shapes(sketch, &sensor->shapes,
                   (struct solid){NULL, frame, sign_colour(SIGN_SENSOR), ROLE_SENSOR, NO_INDEX});
        sketch->counts[SIGN_SENSOR]++;
    }
    for (size_t i = 0; i < model->rays.count; i++) {
        const struct ray *ray = model_ray(model, i);
        const struct ray_hit *hit = &moment->state->ray_hits[i];
        if (!switched_is_on(moment->rays[i], ray->enabled) || !is_shown(moment, ray->body))
            continue;
        add_line(sketch, SIGN_RAY, point_on(moment, ray->body, ray->origin), hit->point);
        if (hit->distance < ray->length)
            add_sign(sketch, SIGN_HIT, hit->point);
    }
}

void sketch_moment(struct sketch *sketch, const struct moment *moment)
{
    sketch->solids.count = sketch->half_spaces.count = sketch->softs.count = 0;
    sketch->strokes.count = sketch->marks.count = 0;
    memset(sketch->counts, 0, sizeof sketch->counts);
    add_bodies(sketch, moment);
    add_soft_bodies(sketch, moment);
    add_forces(sketch, moment);
    add_joints(sketch, moment);
    add_senses(sketch, moment);
    for (size_t i = 0; i < moment->touch_count; i++) {
        /* The normal points out of scenery. */
        const struct touch *touch = &moment->touches[i];
        dvec3 normal = vec_scale(touch->normal, body_moves(moment->model, touch->body[0]) ? 1 : -1);
        add_mark(sketch,
                 (struct sign_mark){SIGN_CONTACT, touch->point, sign_colour(SIGN_CONTACT), normal});
    }
}
