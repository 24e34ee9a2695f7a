#include "sim/audit/proximity.h"

/* Engines make contact a little early. This is of a shape's size. */
static const double skin = 0.05;

void nearness_create(struct nearness *nearness, struct inquiry *inquiry)
{
    uint32_t count = inquiry->model->colliders.count;
    nearness->placed = ARENA_NEW(&inquiry->arena, struct placed, count);
    nearness->travels = ARENA_NEW(&inquiry->arena, double, count);
    nearness->pads = ARENA_NEW(&inquiry->arena, double, count);
    nearness->boxes = ARENA_NEW(&inquiry->arena, struct bounds, count);
    tree_allocate(&nearness->tree, &inquiry->arena, count);
}

struct speeds {
    double linear, angular;
};

/* What the declared forces would add to a free body's velocity in the interval. */
static dvec3 kick_of(const struct inquiry *inquiry, uint32_t body)
{
    const struct dynamics *dynamics = &inquiry->model->dynamics[body];
    return vec_scale(inquiry->world->stepper->loading.net[body].linear,
                     scalar_square(dynamics->time_scale) * inquiry_span(inquiry, inquiry->frame) /
                         dynamics->mass);
}

/* A bounce shortens an interval's chord, so its neighbours and the recorded velocities count too;
 * and so does what the forces could add, since a whole hop may fit between two frames. */
static struct speeds top_speeds(const struct inquiry *inquiry, uint32_t body)
{
    const struct world *world = inquiry->world;
    size_t frame = inquiry->frame;
    struct screw now = stepper_velocity(world->stepper, body);
    struct speeds top = {vec_length(now.linear), vec_length(now.angular)};
    for (size_t i = frame - (frame > 0); i <= frame + 1; i++) {
        if (!track_has(inquiry, i, body))
            continue;
        dvec3 recorded = vec_zero();
        if (i >= frame && track_velocity(inquiry, i, body, &recorded))
            top.linear = scalar_max(top.linear, vec_length(recorded));
        if (track_has(inquiry, i + 1, body)) {
            struct screw slope = track_slope(inquiry, i, body);
            top.linear = scalar_max(top.linear, vec_length(slope.linear));
            top.angular = scalar_max(top.angular, vec_length(slope.angular));
        }
    }
    if (state_is_free(world->state, body))
        top.linear += vec_length(kick_of(inquiry, body));
    return top;
}

/* The same for two free bodies' speed past each other, which is small if they fly side by side.
 * Infinite where the recording does not show it. */
static double top_relative_speed(const struct inquiry *inquiry, uint32_t a, uint32_t b)
{
    const struct state *state = inquiry->world->state;
    size_t frame = inquiry->frame, last = inquiry->recording->frame_count - 1;
    if (!state_is_free(state, a) || !state_is_free(state, b))
        return INFINITY;
    double top = 0;
    for (size_t i = frame - (frame > 0); i <= frame + 1 && i < last; i++) {
        if (!track_has(inquiry, i, a) || !track_has(inquiry, i + 1, a) ||
            !track_has(inquiry, i, b) || !track_has(inquiry, i + 1, b))
            return INFINITY;
        top = scalar_max(top, vec_length(vec_sub(track_slope(inquiry, i, a).linear,
                                                 track_slope(inquiry, i, b).linear)));
        dvec3 first, second;
        if (i >= frame && track_velocity(inquiry, i, a, &first) &&
            track_velocity(inquiry, i, b, &second))
            top = scalar_max(top, vec_length(vec_sub(first, second)));
    }
    return top + vec_length(vec_sub(kick_of(inquiry, a), kick_of(inquiry, b)));
}

double nearness_top_speed(const struct inquiry *inquiry, uint32_t body)
{
    return top_speeds(inquiry, body).linear;
}

static void place(struct nearness *nearness, const struct inquiry *inquiry, uint32_t index)
{
    const struct collider *collider = &inquiry->model->colliders.items[index];
    const struct kinematics *bodies = &inquiry->world->state->bodies;
    struct speeds top = top_speeds(inquiry, collider->body);
    double span = inquiry_span(inquiry, inquiry->frame);
    double turn =
        inquiry_misses_turn(inquiry, collider->body) ? 2 : scalar_min(top.angular * span, 2);
    nearness->placed[index] = collider_place(collider, bodies->position[collider->body],
                                             bodies->orientation[collider->body]);
    nearness->travels[index] = top.linear * span;
    nearness->pads[index] = turn > 0 ? turn * collider->sweep : 0;
    if (state_is_free(inquiry->world->state, collider->body))
        nearness->pads[index] += skin * collider->form->outer_radius +
                                 2 * inquiry_rounding(inquiry, nearness->placed[index].position);

    dvec3 low = vec_zero(), high = vec_zero(), pad = vec_zero();
    if (collider->form->kind != FORM_PLANE) {
        placed_extent(&nearness->placed[index], &low, &high);
        pad = vec_all(nearness->travels[index] + nearness->pads[index]);
    }
    nearness->boxes[index] = bounds_between(vec_sub(low, pad), vec_add(high, pad));
}

static bool are_near(const struct nearness *nearness, const struct inquiry *inquiry, uint32_t a,
                     uint32_t b)
{
    const struct collider *colliders = inquiry->model->colliders.items;
    bool leads = collider_leads(&colliders[a], &colliders[b]);
    struct placed first = nearness->placed[leads ? a : b], second = nearness->placed[leads ? b : a];
    struct manifold manifolds[MOST_MANIFOLDS];
    double closing = top_relative_speed(inquiry, colliders[a].body, colliders[b].body) *
                     inquiry_span(inquiry, inquiry->frame);
    double margin = scalar_min(closing, nearness->travels[a] + nearness->travels[b]) +
                    nearness->pads[a] + nearness->pads[b];
    second.position = vec_sub(second.position, first.position);
    first.position = vec_zero();
    return !isfinite(margin) || narrow_collide(&first, &second, margin, manifolds) > 0;
}

static bool may_touch(const struct nearness *nearness, const struct inquiry *inquiry,
                      uint32_t index, uint32_t other)
{
    const struct collider *colliders = inquiry->model->colliders.items;
    uint32_t body = colliders[other].body;
    return inquiry->world->state->status[body] != STATUS_DISABLED &&
           bodies_may_collide(inquiry->model, colliders[index].body, body) &&
           !replay_has_lost(inquiry, body) && are_near(nearness, inquiry, index, other);
}

static bool may_touch_any(const struct nearness *nearness, const struct inquiry *inquiry,
                          uint32_t index)
{
    const struct colliders *colliders = &inquiry->model->colliders;
    for (uint32_t i = 0; i < colliders->plane_count; i++)
        if (may_touch(nearness, inquiry, index, colliders->planes[i]))
            return true;
    for (struct tree_walk walk = tree_walk(&nearness->tree, nearness->boxes[index]);
         tree_next(&walk);)
        if (may_touch(nearness, inquiry, index, walk.item))
            return true;
    return false;
}

/* Around its particles at both ends of the interval, with room for as much motion again. False if
 * the recording lacks any. */
static bool find_soft_extent(const struct inquiry *inquiry, const struct soft_body *soft,
                             dvec3 *low, dvec3 *high)
{
    const struct recording *recording = inquiry->recording;
    for (uint32_t i = 0; i < soft->count; i++) {
        uint32_t track = inquiry->request.tracks[soft->first + i];
        if (track == NO_INDEX)
            return false;
        dvec3 from = recording->position[recording_cell(recording, inquiry->frame, track)];
        dvec3 to = recording->position[recording_cell(recording, inquiry->frame + 1, track)];
        if (!vec_is_finite(from) || !vec_is_finite(to))
            return false;
        dvec3 pad = vec_all(2 * (soft->particles[i].radius + vec_length(vec_sub(to, from))));
        *low = vec_min(*low, vec_sub(from, pad));
        *high = vec_max(*high, vec_add(from, pad));
    }
    return true;
}

static void mark_near_soft(const struct nearness *nearness, struct inquiry *inquiry,
                           const struct soft_body *soft)
{
    const struct colliders *colliders = &inquiry->model->colliders;
    dvec3 low = vec_all(INFINITY), high = vec_all(-INFINITY);
    bool seen = find_soft_extent(inquiry, soft, &low, &high);
    for (uint32_t i = 0; i < colliders->count; i++) {
        const struct collider *collider = &colliders->items[i];
        dvec3 center = inquiry->world->state->bodies.position[collider->body];
        double gap = vec_length(vec_sub(center, vec_max(low, vec_min(high, center))));
        if (state_is_free(inquiry->world->state, collider->body) &&
            bodies_may_collide(inquiry->model, collider->body, soft->first) &&
            !(seen && gap > collider->reach + nearness->travels[i] + nearness->pads[i]))
            screen_mark(inquiry, inquiry->frame, collider->body, OBSTACLE_SOFT);
    }
}

void nearness_mark(struct nearness *nearness, struct inquiry *inquiry)
{
    const struct colliders *colliders = &inquiry->model->colliders;
    if (colliders->count == 0)
        return;
    for (uint32_t i = 0; i < colliders->count; i++)
        place(nearness, inquiry, i);
    for (uint32_t i = 0; i < inquiry->model->soft_bodies.count; i++) {
        const struct soft_body *soft = model_soft(inquiry->model, i);
        if (inquiry->world->state->status[soft->first] != STATUS_DISABLED)
            mark_near_soft(nearness, inquiry, soft);
    }
    tree_build(&nearness->tree, nearness->boxes);
    for (uint32_t i = 0; i < colliders->count; i++) {
        uint32_t body = colliders->items[i].body;
        if (state_is_free(inquiry->world->state, body) && inquiry->paths[body].known &&
            may_touch_any(nearness, inquiry, i))
            screen_mark(inquiry, inquiry->frame, body, OBSTACLE_CONTACT);
    }
}
