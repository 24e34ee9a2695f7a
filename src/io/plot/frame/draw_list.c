#include "io/plot/frame/draw_list.h"

#include <string.h>

#include "sim/forces/liquid.h"
#include "sim/forces/pair.h"
#include "sim/forces/registry.h"
#include "sim/forces/sensor.h"
#include "sim/geometry/shapes/primitives.h"
#include "sim/joints/joint.h"
#include "sim/model/torn_mesh.h"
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

struct colour glyph_colour(enum glyph glyph)
{
    switch (glyph) {
    case GLYPH_RAY:
    case GLYPH_HIT:
        return (struct colour){0.45, 0.20, 0.60};
    case GLYPH_CONTACT:
        return COLOUR_ERROR;
    case GLYPH_SENSOR:
        return (struct colour){0.80, 0.68, 0.05};
    case GLYPH_LIQUID:
        return (struct colour){0.25, 0.60, 0.88};
    case GLYPH_ARM:
        return COLOUR_MUTED;
    default:
        return COLOUR_INK;
    }
}

struct colour soft_figure_colour(const struct soft_figure *figure, const uint32_t *particles,
                                 size_t count)
{
    struct colour mean = figure->colour;
    for (size_t i = 0; figure->colours && i < count; i++)
        mean = colour_mix(mean, figure->colours[particles[i]], 1 / (double)(i + 1));
    return mean;
}

void draw_list_add_stroke(struct draw_list *draw_list, struct glyph_line stroke)
{
    if (vec_is_finite(stroke.from) && vec_is_finite(stroke.to) &&
        ARRAY_APPEND(&draw_list->arena, draw_list->strokes, stroke))
        draw_list->counts[stroke.glyph]++;
}

static void add_mark(struct draw_list *draw_list, struct glyph_mark mark)
{
    if (vec_is_finite(mark.point) && ARRAY_APPEND(&draw_list->arena, draw_list->marks, mark))
        draw_list->counts[mark.glyph]++;
}

static void add_line(struct draw_list *draw_list, enum glyph glyph, dvec3 from, dvec3 to)
{
    draw_list_add_stroke(draw_list, (struct glyph_line){glyph, from, to, glyph_colour(glyph)});
}

static void add_sign(struct draw_list *draw_list, enum glyph glyph, dvec3 point)
{
    add_mark(draw_list, (struct glyph_mark){glyph, point, glyph_colour(glyph)});
}

static bool is_shown(const struct frame_state *frame_state, uint32_t body)
{
    return body == NO_INDEX || frame_state->shown[body];
}

static bool force_is_on(const struct frame_state *frame_state, const struct force *force)
{
    return switched_is_on(frame_state->sources[force->source], force->enabled) &&
           !(frame_state->time < force->start) && !(frame_state->time >= force->stop);
}

static struct pose frame_of(const struct frame_state *frame_state, uint32_t body)
{
    return body_frame(frame_state->model, &frame_state->state->bodies, body);
}

static dvec3 point_on(const struct frame_state *frame_state, uint32_t body, dvec3 point)
{
    struct pose frame = frame_of(frame_state, body);
    return vec_add(frame.position, quat_rotate(frame.orientation, point));
}

/* Returns how far the shapes reach from the frame's origin. */
static double add_shapes(struct draw_list *draw_list, const struct list *shapes, struct solid solid)
{
    double reach = 0;
    for (size_t i = 0; i < shapes->count; i++) {
        const struct shape *shape = solid.shape = shapes->items[i];
        reach = fmax(reach, vec_length(shape->position) + shape->geometry.outer_radius);
        if (shape->geometry.kind != GEOMETRY_PLANE) {
            ARRAY_APPEND(&draw_list->arena, draw_list->solids, solid);
            continue;
        }
        struct pose pose = shape_pose(shape, solid.frame);
        dvec3 normal = quat_rotate(pose.orientation, shape->geometry.plane.normal);
        bool sensor = solid.role == ROLE_SENSOR;
        struct half_space half = {
            normal, shape->geometry.plane.offset + vec_dot(normal, pose.position),
            sensor ? solid.colour : plane_colour, sensor ? ROLE_SENSOR : ROLE_SCENERY};
        ARRAY_APPEND(&draw_list->arena, draw_list->half_spaces, half);
    }
    return reach;
}

static void add_bodies(struct draw_list *draw_list, const struct frame_state *frame_state)
{
    const struct model *model = frame_state->model;
    size_t movers = model->soft_bodies.count;
    for (uint32_t i = 0; i < model->rigid_count; i++) {
        bool moves = body_moves(model, i);
        struct colour colour = moves ? mover_colour(movers++) : scenery_colour;
        if (!frame_state->shown[i])
            continue;
        if (moves && frame_state->colours)
            colour = frame_state->colours[i];
        struct solid solid = {NULL,   frame_of(frame_state, i),
                              colour, moves ? ROLE_MOVING : ROLE_SCENERY,
                              i,      frame_state->colours != NULL};
        double reach = add_shapes(draw_list, &model_body(model, i)->shapes, solid);
        if (isfinite(reach) && (moves || reach == 0))
            add_mark(draw_list,
                     (struct glyph_mark){GLYPH_BODY, solid.frame.position,
                                         moves ? colour : COLOUR_MUTED, .radius = reach});
    }
}

static void add_soft_bodies(struct draw_list *draw_list, const struct frame_state *frame_state)
{
    for (uint32_t i = 0; i < frame_state->model->soft_bodies.count; i++) {
        const struct soft_body *soft = model_soft(frame_state->model, i);
        if (memchr(frame_state->shown + soft->first, false, soft->count))
            continue;
        struct soft_figure figure = {
            soft_remains(soft, &frame_state->state->tears, &draw_list->remains),
            frame_state->state->bodies.position + soft->first, mover_colour(i),
            frame_state->colours ? frame_state->colours + soft->first : NULL};
        draw_list->arena.failed |= draw_list->remains.failed;
        ARRAY_APPEND(&draw_list->arena, draw_list->softs, figure);
        for (uint32_t k = 0; k < soft->count; k++)
            if (state_is_pinned(frame_state->state, frame_state->model, soft->first + k))
                add_sign(draw_list, GLYPH_ANCHOR, figure.positions[k]);
    }
}

static void add_link(struct draw_list *draw_list, const struct frame_state *frame_state,
                     enum glyph glyph, const uint32_t bodies[2], const dvec3 points[2])
{
    dvec3 ends[2];
    for (int end = 0; end < 2; end++) {
        ends[end] = point_on(frame_state, bodies[end], points[end]);
        if (bodies[end] == NO_INDEX && glyph != GLYPH_JOINT)
            add_sign(draw_list, GLYPH_ANCHOR, ends[end]);
        else if (bodies[end] != NO_INDEX && body_moves(frame_state->model, bodies[end]))
            add_line(draw_list, GLYPH_ARM, frame_state->state->bodies.position[bodies[end]],
                     ends[end]);
    }
    add_line(draw_list, glyph == GLYPH_JOINT ? GLYPH_ARM : glyph, ends[0], ends[1]);
    if (glyph == GLYPH_JOINT)
        add_sign(draw_list, GLYPH_JOINT, ends[0]);
}

static void add_joints(struct draw_list *draw_list, const struct frame_state *frame_state)
{
    for (size_t i = 0; i < frame_state->model->joints.count; i++) {
        const struct joint *joint = frame_state->model->joints.items[i];
        if (!switched_is_on(frame_state->sources[joint->source], joint->enabled) ||
            frame_state->state->joint_states[i].broken || !is_shown(frame_state, joint->a) ||
            !is_shown(frame_state, joint->b))
            continue;
        enum glyph glyph = joint->type != &distance_joint ? GLYPH_JOINT
                           : joint->stiffness > 0         ? GLYPH_SPRING
                                                          : GLYPH_ROD;
        add_link(draw_list, frame_state, glyph, (uint32_t[]){joint->a, joint->b}, joint->point);
    }
}

/* `ball` is room for the shape of a round one. */
static void add_sea(struct draw_list *draw_list, const struct sea *sea, bool flat,
                    struct sphere *ball)
{
    struct colour colour = glyph_colour(GLYPH_LIQUID);
    draw_list->counts[GLYPH_LIQUID]++;
    if (!is_given(sea->radius)) {
        struct half_space half = {vec_normalize(sea->normal), sea->level, colour, ROLE_LIQUID};
        ARRAY_APPEND(&draw_list->arena, draw_list->half_spaces, half);
        return;
    }
    ball->shape = (struct shape){
        .rotation = quat_identity(),
        .geometry = {GEOMETRY_BALL, sea->radius, .outer_radius = sea->radius, .flat = flat}};
    struct solid solid = {
        &ball->shape, {sea->center, quat_identity()}, colour, ROLE_LIQUID, NO_INDEX};
    ARRAY_APPEND(&draw_list->arena, draw_list->solids, solid);
}

static void add_forces(struct draw_list *draw_list, const struct frame_state *frame_state)
{
    const struct model *model = frame_state->model;
    for (size_t i = 0; i < model->forces.count; i++) {
        const struct force *force = model->forces.items[i];
        if (!force_is_on(frame_state, force))
            continue;
        if (force->type == &spring_force || force->type == &bungee_force) {
            const struct pair *pair = (const struct pair *)force;
            if (is_shown(frame_state, pair->a) && is_shown(frame_state, pair->b))
                add_link(draw_list, frame_state, GLYPH_SPRING, (uint32_t[]){pair->a, pair->b},
                         (dvec3[]){pair->point_a, pair->point_b});
        } else if (force->type == &buoyancy_force && !force->confined) {
            if (!draw_list->round_seas)
                draw_list->round_seas =
                    ARENA_NEW(&draw_list->arena, struct sphere, model->forces.count);
            if (draw_list->round_seas)
                add_sea(draw_list, &((const struct buoyancy *)force)->sea,
                        settings_are_flat(&model->settings), &draw_list->round_seas[i]);
        }
    }
}

static void add_senses(struct draw_list *draw_list, const struct frame_state *frame_state)
{
    const struct model *model = frame_state->model;
    for (size_t i = 0; i < model->sensors.count; i++) {
        const struct sensor *sensor = model_sensor(model, i);
        if (!force_is_on(frame_state, &sensor->acting) ||
            !is_shown(frame_state, sensor->volume.body))
            continue;
        struct pose frame =
            pose_within(frame_of(frame_state, sensor->volume.body),
                        (struct pose){sensor->volume.position, sensor->volume.rotation});
        add_shapes(draw_list, &sensor->shapes,
                   (struct solid){NULL, frame, glyph_colour(GLYPH_SENSOR), ROLE_SENSOR, NO_INDEX});
        draw_list->counts[GLYPH_SENSOR]++;
    }
    for (size_t i = 0; i < model->rays.count; i++) {
        const struct ray *ray = model_ray(model, i);
        const struct ray_hit *hit = &frame_state->state->ray_hits[i];
        if (!switched_is_on(frame_state->rays[i], ray->enabled) ||
            !is_shown(frame_state, ray->body))
            continue;
        add_line(draw_list, GLYPH_RAY, point_on(frame_state, ray->body, ray->origin), hit->point);
        if (hit->distance < ray->length)
            add_sign(draw_list, GLYPH_HIT, hit->point);
    }
}

void draw_list_fill(struct draw_list *draw_list, const struct frame_state *frame_state)
{
    draw_list->solids.count = draw_list->half_spaces.count = draw_list->softs.count = 0;
    draw_list->strokes.count = draw_list->marks.count = 0;
    memset(draw_list->counts, 0, sizeof draw_list->counts);
    arena_reset(&draw_list->remains);
    add_bodies(draw_list, frame_state);
    add_soft_bodies(draw_list, frame_state);
    add_forces(draw_list, frame_state);
    add_joints(draw_list, frame_state);
    add_senses(draw_list, frame_state);
    for (size_t i = 0; i < frame_state->touch_count; i++) {
        /* The normal points out of scenery. */
        const struct touch *touch = &frame_state->touches[i];
        dvec3 normal =
            vec_scale(touch->normal, body_moves(frame_state->model, touch->body[0]) ? 1 : -1);
        add_mark(draw_list, (struct glyph_mark){GLYPH_CONTACT, touch->point,
                                                glyph_colour(GLYPH_CONTACT), normal});
    }
}
