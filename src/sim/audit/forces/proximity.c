#include "sim/audit/forces/proximity.h"

#include <assert.h>
#include <stdlib.h>

#include "sim/joints/rows.h"

/* A collider that is near more others than this is left out, which keeps the cost linear. */
enum { MAX_NEAR = 32 };

void proximity_create(struct proximity *proximity, struct audit_context *context)
{
    uint32_t count = context->model->colliders.count;
    proximity->placed = ARENA_NEW(&context->arena, struct placed_geometry, count);
    proximity->travels = ARENA_NEW(&context->arena, double, count);
    proximity->pads = ARENA_NEW(&context->arena, double, count);
    proximity->boxes = ARENA_NEW(&context->arena, struct bounds, count);
    context->first_near_pair =
        ARENA_NEW(&context->arena, size_t, context->recording->frame_count + 1);
    bvh_allocate(&proximity->tree, &context->arena, count);
}

struct speed_bounds {
    double linear, angular;
};

/* What the declared forces would add to a free body's velocity in the interval. */
static dvec3 kick_of(const struct audit_context *context, uint32_t body)
{
    const struct dynamics *dynamics = &context->model->dynamics[body];
    return vec_scale(context->world->stepper->accumulator.net[body].linear,
                     scalar_square(dynamics->time_scale) *
                         audit_context_duration(context, context->frame) /
                         body_solver_mass(dynamics));
}

/* A bounce shortens an interval's chord, so its neighbours and the recorded velocities count too;
 * and so does what the forces could add, since a whole hop may fit between two frames. */
static struct speed_bounds top_speeds(const struct audit_context *context, uint32_t body)
{
    const struct world *world = context->world;
    size_t frame = context->frame;
    struct spatial now = stepper_velocity(world->stepper, body);
    struct speed_bounds top = {vec_length(now.linear), vec_length(now.angular)};
    for (size_t i = frame - (frame > 0); i <= frame + 1; i++) {
        if (!track_has(context, i, body))
            continue;
        dvec3 recorded = vec_zero();
        if (i >= frame && track_velocity(context, i, body, &recorded))
            top.linear = scalar_max(top.linear, vec_length(recorded));
        if (track_has(context, i + 1, body)) {
            struct spatial slope = track_mean_velocity(context, i, body);
            top.linear = scalar_max(top.linear, vec_length(slope.linear));
            top.angular = scalar_max(top.angular, vec_length(slope.angular));
        }
    }
    if (state_is_free(world->state, body))
        top.linear += vec_length(kick_of(context, body));
    return top;
}

/* The same for two free bodies' relative speed, which is small if they fly side by side.
 * Infinite where the recording does not show it. */
static double top_relative_speed(const struct audit_context *context, uint32_t a, uint32_t b)
{
    const struct state *state = context->world->state;
    size_t frame = context->frame, last = context->recording->frame_count - 1;
    if (!state_is_free(state, a) || !state_is_free(state, b))
        return INFINITY;
    double top = 0;
    for (size_t i = frame - (frame > 0); i <= frame + 1 && i < last; i++) {
        if (!track_has(context, i, a) || !track_has(context, i + 1, a) ||
            !track_has(context, i, b) || !track_has(context, i + 1, b))
            return INFINITY;
        top = scalar_max(top, vec_length(vec_sub(track_mean_velocity(context, i, a).linear,
                                                 track_mean_velocity(context, i, b).linear)));
        dvec3 first, second;
        if (i >= frame && track_velocity(context, i, a, &first) &&
            track_velocity(context, i, b, &second))
            top = scalar_max(top, vec_length(vec_sub(first, second)));
    }
    return top + vec_length(vec_sub(kick_of(context, a), kick_of(context, b)));
}

double proximity_top_speed(const struct audit_context *context, uint32_t body)
{
    return top_speeds(context, body).linear;
}

static void place_collider(struct proximity *proximity, const struct audit_context *context,
                           uint32_t index)
{
    const struct collider *collider = &context->model->colliders.items[index];
    const struct kinematics *bodies = &context->world->state->bodies;
    struct speed_bounds top = top_speeds(context, collider->body);
    double span = audit_context_duration(context, context->frame);
    double turn = audit_context_lacks_rotation(context, collider->body)
                      ? 2
                      : scalar_min(top.angular * span, 2);
    proximity->placed[index] = collider_place(collider, bodies->position[collider->body],
                                              bodies->orientation[collider->body]);
    proximity->travels[index] = top.linear * span;
    proximity->pads[index] = turn > 0 ? turn * collider->sweep : 0;
    if (state_is_free(context->world->state, collider->body))
        proximity->pads[index] +=
            EARLY_CONTACT * collider->geometry->outer_radius +
            2 * audit_context_rounding(context, proximity->placed[index].position);

    dvec3 low = vec_zero(), high = vec_zero(), pad = vec_zero();
    if (collider->geometry->kind != GEOMETRY_PLANE) {
        placed_aabb(&proximity->placed[index], &low, &high);
        pad = vec_all(proximity->travels[index] + proximity->pads[index]);
    }
    proximity->boxes[index] = bounds_between(vec_sub(low, pad), vec_add(high, pad));
}

static bool are_near(const struct proximity *proximity, const struct audit_context *context,
                     uint32_t a, uint32_t b)
{
    const struct collider *colliders = context->model->colliders.items;
    bool leads = collider_comes_first(&colliders[a], &colliders[b]);
    struct placed_geometry first = proximity->placed[leads ? a : b],
                           second = proximity->placed[leads ? b : a];
    struct manifold manifolds[MAX_MANIFOLDS];
    double closing = top_relative_speed(context, colliders[a].body, colliders[b].body) *
                     audit_context_duration(context, context->frame);
    double margin = scalar_min(closing, proximity->travels[a] + proximity->travels[b]) +
                    proximity->pads[a] + proximity->pads[b];
    second.position = vec_sub(second.position, first.position);
    first.position = vec_zero();
    return !isfinite(margin) || narrow_collide(&first, &second, margin, manifolds) > 0;
}

static bool may_touch(const struct proximity *proximity, const struct audit_context *context,
                      uint32_t index, uint32_t other)
{
    const struct collider *colliders = context->model->colliders.items;
    uint32_t body = colliders[other].body;
    return context->world->state->status[body] != STATUS_DISABLED &&
           bodies_may_collide(context->model, colliders[index].body, body) &&
           colliders_may_collide(context->model, &colliders[index], &colliders[other]) &&
           !joints_exempt(context->model, context->world->state, colliders[index].body, body) &&
           !replay_is_untracked(context, body) && are_near(proximity, context, index, other);
}

static void list_if_near(const struct proximity *proximity, struct audit_context *context,
                         uint32_t index, uint32_t other)
{
    if (may_touch(proximity, context, index, other))
        ARRAY_APPEND(&context->arena, context->near_pairs, body_pair_key(index, other));
}

static void list_near(const struct proximity *proximity, struct audit_context *context,
                      uint32_t index)
{
    const struct colliders *colliders = &context->model->colliders;
    size_t first = context->near_pairs.count;
    for (uint32_t i = 0; i < colliders->plane_count; i++)
        list_if_near(proximity, context, index, colliders->planes[i]);
    for (struct bvh_walk walk = bvh_walk(&proximity->tree, proximity->boxes[index]);
         context->near_pairs.count - first <= MAX_NEAR && bvh_next(&walk);)
        list_if_near(proximity, context, index, walk.item);
    uint32_t body = colliders->items[index].body;
    if (context->near_pairs.count - first > MAX_NEAR) {
        context->near_pairs.count = first;
        screen_mark(context, context->frame, body, OBSTACLE_CROWD);
    } else if (context->near_pairs.count > first) {
        screen_mark(context, context->frame, body, OBSTACLE_CONTACT);
    }
}

/* Sorts the pairs from `first` on, and drops those that both their colliders listed. */
static void sort_near_pairs(struct audit_context *context, size_t first)
{
    uint64_t *pairs = context->near_pairs.items;
    if (context->near_pairs.count - first < 2)
        return;
    qsort(pairs + first, context->near_pairs.count - first, sizeof *pairs, compare_uint64);
    size_t kept = first + 1;
    for (size_t i = kept; i < context->near_pairs.count; i++)
        if (pairs[i] != pairs[kept - 1])
            pairs[kept++] = pairs[i];
    context->near_pairs.count = kept;
}

/* Around its particles at both ends of the interval, with room for as much motion again. False if
 * the recording lacks any. */
static bool find_soft_extent(const struct audit_context *context, const struct soft_body *soft,
                             dvec3 *low, dvec3 *high)
{
    const struct recording *recording = context->recording;
    for (uint32_t i = 0; i < soft->count; i++) {
        uint32_t track = context->request.tracks[soft->first + i];
        if (track == NO_INDEX)
            return false;
        dvec3 from = recording->position[recording_cell(recording, context->frame, track)];
        dvec3 to = recording->position[recording_cell(recording, context->frame + 1, track)];
        if (!vec_is_finite(from) || !vec_is_finite(to))
            return false;
        dvec3 pad = vec_all(2 * (soft->particles[i].radius + vec_length(vec_sub(to, from))));
        *low = vec_min(*low, vec_sub(from, pad));
        *high = vec_max(*high, vec_add(from, pad));
    }
    return true;
}

static void mark_near_soft(const struct proximity *proximity, struct audit_context *context,
                           const struct soft_body *soft)
{
    const struct colliders *colliders = &context->model->colliders;
    dvec3 low = vec_all(INFINITY), high = vec_all(-INFINITY);
    bool seen = find_soft_extent(context, soft, &low, &high);
    for (uint32_t i = 0; i < colliders->count; i++) {
        const struct collider *collider = &colliders->items[i];
        dvec3 center = context->world->state->bodies.position[collider->body];
        double gap = vec_length(vec_sub(center, vec_max(low, vec_min(high, center))));
        if (state_is_free(context->world->state, collider->body) &&
            bodies_may_collide(context->model, collider->body, soft->first) &&
            !(seen && gap > collider->reach + proximity->travels[i] + proximity->pads[i]))
            screen_mark(context, context->frame, collider->body, OBSTACLE_SOFT);
    }
}

void proximity_mark(struct proximity *proximity, struct audit_context *context)
{
    assert(context->frame + 1 < context->recording->frame_count);
    const struct colliders *colliders = &context->model->colliders;
    if (colliders->count == 0)
        return;
    for (uint32_t i = 0; i < colliders->count; i++)
        place_collider(proximity, context, i);
    for (uint32_t i = 0; i < context->model->soft_bodies.count; i++) {
        const struct soft_body *soft = model_soft(context->model, i);
        if (state_whole_is_enabled(context->world->state, context->model, soft->first))
            mark_near_soft(proximity, context, soft);
    }
    bvh_build(&proximity->tree, proximity->boxes);
    for (uint32_t i = 0; i < colliders->count; i++) {
        uint32_t body = colliders->items[i].body;
        if (state_is_free(context->world->state, body) && context->motions[body].known)
            list_near(proximity, context, i);
    }
    sort_near_pairs(context, context->first_near_pair[context->frame]);
    context->first_near_pair[context->frame + 1] = context->near_pairs.count;
}
