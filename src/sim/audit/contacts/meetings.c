/* The broad phase of a recording: at each frame, the pairs of colliders that are within one
 * interval's travel of each other. */
#include "sim/audit/contacts/survey.h"
#include "sim/joints/rows.h"

/* Engines hold shapes a little apart. This is a share of their thickness. */
static const double skin_share = 0.01;

struct frame_search {
    struct survey *survey;
    size_t frame;
    struct bounds *boxes; /* by collider */
    struct bvh tree;
};

struct separation separation_between(const struct collider *const colliders[2],
                                     const struct pose poses[2], double margin)
{
    struct placed_geometry a = collider_place(colliders[0], vec_zero(), poses[0].orientation),
                           b = collider_place(colliders[1],
                                              vec_sub(poses[1].center, poses[0].center),
                                              poses[1].orientation);
    struct manifold manifolds[MAX_MANIFOLDS];
    struct separation nearest = {INFINITY};
    int count = isfinite(margin) ? narrow_collide(&a, &b, margin, manifolds) : 0;
    for (const struct manifold *manifold = manifolds; manifold < manifolds + count; manifold++)
        for (int i = 0; i < manifold->count; i++)
            if (manifold->points[i].gap < nearest.gap)
                nearest = (struct separation){manifold->points[i].gap, *manifold};
    for (int i = 0; i < nearest.manifold.count; i++)
        nearest.manifold.points[i].position =
            vec_add(nearest.manifold.points[i].position, poses[0].center);
    return nearest;
}

double meeting_size(const struct survey *survey, const struct meeting *meeting)
{
    double radius = INFINITY;
    for (int side = 0; side < 2; side++) {
        const struct collider *collider = meeting_collider(survey, meeting, side);
        if (survey_at(survey, meeting->frame, collider->body)->free)
            radius = scalar_min(radius, collider->geometry->inner_radius);
    }
    return 2 * radius;
}

double meeting_skin(const struct survey *survey, const struct meeting *meeting)
{
    dvec3 center = survey_at(survey, meeting->frame, meeting_body(survey, meeting, 0))->pose.center;
    return skin_share * meeting_size(survey, meeting) +
           4 * audit_context_rounding(survey->context, center);
}

bool meeting_is_plain(const struct survey *survey, const struct meeting *meeting)
{
    const struct model *model = survey->context->model;
    for (int side = 0; side < 2; side++) {
        const struct collider *collider = meeting_collider(survey, meeting, side);
        if (collider->one_way || survey->tunnelled[collider->body] ||
            (model->changes & CHANGES_SURFACE && model_body(model, collider->body)->changeable))
            return false;
    }
    return true;
}

/* m: how far the collider's surface moves in the longer of the two intervals, as seen from another
 * body, or from the world if that is NO_INDEX. A bounce shortens an interval's chord, so it is
 * taken one and a half times. */
static double travel_of(const struct frame_search *search, const struct collider *collider,
                        uint32_t seen_from)
{
    const struct survey *survey = search->survey;
    const struct audit_context *context = survey->context;
    size_t frame = search->frame;
    double speed = 0, span = 0;
    for (size_t i = frame - (frame > 0); i <= frame && i + 1 < context->recording->frame_count;
         i++) {
        struct spatial velocity = survey_velocity(survey, i, i + 1, collider->body);
        if (seen_from != NO_INDEX)
            velocity.linear =
                vec_sub(velocity.linear, survey_velocity(survey, i, i + 1, seen_from).linear);
        double spin = vec_length(velocity.angular);
        speed = scalar_max(speed,
                           vec_length(velocity.linear) + (spin > 0 ? spin * collider->sweep : 0));
        span = scalar_max(span, audit_context_duration(context, i));
    }
    return 1.5 * speed * span;
}

static struct bounds box_of(const struct frame_search *search, const struct collider *collider)
{
    const struct survey *survey = search->survey;
    if (collider->body >= survey->context->model->rigid_count ||
        collider->geometry->kind == GEOMETRY_PLANE)
        return bounds_empty();
    const struct sighting *sighting = survey_at(survey, search->frame, collider->body);
    if (!sighting->known)
        return bounds_empty();
    struct placed_geometry placed =
        collider_place(collider, sighting->pose.center, sighting->pose.orientation);
    dvec3 low, high;
    placed_aabb(&placed, &low, &high);
    dvec3 pad = vec_all(2 * skin_share * collider->geometry->inner_radius +
                        4 * audit_context_rounding(survey->context, placed.position));

    dvec3 travel = vec_zero();
    size_t frame = search->frame, count = survey->context->recording->frame_count;
    double turn = 0;
    for (size_t i = frame - (frame > 0); i <= frame && i + 1 < count; i++) {
        struct spatial move = spatial_scale(survey_velocity(survey, i, i + 1, collider->body),
                                            1.5 * audit_context_duration(survey->context, i));
        travel = vec_max(travel, vec_abs(move.linear));
        turn = scalar_max(turn, vec_length(move.angular));
    }
    if (turn > 0)
        pad = vec_add(pad, vec_all(scalar_min(turn, 2) * collider->sweep));
    pad = vec_add(pad, travel);
    return bounds_between(vec_sub(low, pad), vec_add(high, pad));
}

/* Puts the newest meeting on its bodies' lists, and after the pair's meeting of the last frame. */
static void link_meeting(struct survey *survey)
{
    uint32_t index = (uint32_t)survey->meetings.count - 1;
    struct meeting *meeting = &survey->meetings.items[index];
    uint32_t listed = NO_INDEX;
    for (int side = 1; side >= 0; side--) {
        uint32_t body = meeting_body(survey, meeting, side);
        struct sighting *sighting = survey_at(survey, meeting->frame, body);
        meeting->next[side] = sighting->meeting;
        if (sighting->free) {
            sighting->meeting = index;
            listed = body;
        }
    }
    for (struct meeting *earlier =
             meeting->frame ? meeting_first_of(survey, meeting->frame - 1, listed) : NULL;
         earlier && meeting->opens; earlier = meeting_next_of(survey, earlier, listed)) {
        if (earlier->colliders[0] == meeting->colliders[0] &&
            earlier->colliders[1] == meeting->colliders[1]) {
            earlier->later = index;
            meeting->opens = false;
        }
    }
}

/* `index` is of a free body. Two free ones meet once, from the lower index. */
static void try_pair(const struct frame_search *search, uint32_t index, uint32_t other)
{
    struct survey *survey = search->survey;
    struct audit_context *context = survey->context;
    const struct model *model = context->world->stepper->model;
    const struct collider *own = &model->colliders.items[index],
                          *theirs = &model->colliders.items[other];
    const struct sighting *sighting = survey_at(survey, search->frame, theirs->body);
    if (own->body == theirs->body || !sighting->known || (sighting->free && other < index) ||
        !colliders_may_collide(model, own, theirs) ||
        joints_exempt(model, context->world->state, own->body, theirs->body))
        return;
    bool leads = collider_comes_first(own, theirs);
    struct meeting meeting = {{leads ? index : other, leads ? other : index},
                              (uint32_t)search->frame,
                              .later = NO_INDEX,
                              .opens = true};
    double skin = meeting_skin(survey, &meeting);
    double travel = travel_of(search, own, theirs->body);
    if (theirs->geometry->kind != GEOMETRY_PLANE)
        travel += travel_of(search, theirs, theirs->body);
    struct separation separation =
        meeting_separation(survey, &meeting, search->frame, travel + skin);
    if (isinf(separation.gap))
        return;
    meeting.gap = (float)separation.gap;
    meeting.touches = separation.gap <= skin;
    meeting.normal[0] = (float)separation.manifold.normal.x;
    meeting.normal[1] = (float)separation.manifold.normal.y;
    meeting.normal[2] = (float)separation.manifold.normal.z;
    if (ARRAY_APPEND(&context->arena, survey->meetings, meeting))
        link_meeting(survey);
}

static void find_in_frame(struct frame_search *search)
{
    struct survey *survey = search->survey;
    const struct model *model = survey->context->model;
    const struct colliders *colliders = &model->colliders;
    for (uint32_t i = 0; i < colliders->count; i++)
        if (search->frame == 0 || (colliders->items[i].body < model->rigid_count &&
                                   survey->movers[colliders->items[i].body] != NO_INDEX))
            search->boxes[i] = box_of(search, &colliders->items[i]);
    bvh_build(&search->tree, search->boxes);
    for (uint32_t i = 0; i < colliders->first[model->rigid_count]; i++) {
        const struct sighting *sighting =
            survey_at(survey, search->frame, colliders->items[i].body);
        if (!sighting->known || !sighting->free || !collider_can_move(&colliders->items[i]))
            continue;
        for (uint32_t plane = 0; plane < colliders->plane_count; plane++)
            try_pair(search, i, colliders->planes[plane]);
        for (struct bvh_walk walk = bvh_walk(&search->tree, search->boxes[i]); bvh_next(&walk);)
            try_pair(search, i, walk.item);
    }
}

static void note_forces(struct survey *survey, size_t frame)
{
    struct audit_context *context = survey->context;
    struct accumulator *accumulator = &context->world->stepper->accumulator;
    accumulator_evaluate(accumulator, &context->world->state->bodies, context->time[frame]);
    for (uint32_t body = 0; body < context->model->rigid_count; body++)
        survey_at(survey, frame, body)->force = accumulator->net[body].linear;
}

bool meetings_find(struct survey *survey)
{
    struct audit_context *context = survey->context;
    uint32_t count = context->model->colliders.count;
    if (count == 0)
        return true;
    struct frame_search search = {survey, 0, ARENA_NEW(&context->arena, struct bounds, count)};
    bvh_allocate(&search.tree, &context->arena, count);
    if (!replay_restart(context))
        return false;
    for (; search.frame < context->recording->frame_count && !context->arena.failed;
         search.frame++) {
        size_t found = survey->meetings.count;
        survey_visit(context, search.frame);
        find_in_frame(&search);
        if (survey->meetings.count > found)
            note_forces(survey, search.frame);
    }
    return !context->arena.failed;
}
