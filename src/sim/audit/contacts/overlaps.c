/* `deep-penetration` and `tunnelling`: shapes that are inside each other at a frame, or that pass
 * through each other, at frames or between them. */
#include <stdlib.h>

#include "sim/audit/contacts/survey.h"

/* Shares of the pair's size. A passage starts at the first depth, and is swept in steps of at
 * least the second. */
static const double passage_depth = 0.125, sweep_step = 0.25;
enum { MAX_SWEEP_STEPS = 64 };

/* The worst that a pair did while it stayed near. */
struct intrusion {
    uint64_t key;
    const struct meeting *meeting;
    bool tunnels;
    double depth, size; /* m */
    double speed;       /* m/s: at which it went in, if it tunnels */
};

/* One pair, followed from meeting to meeting. */
struct follower {
    struct survey *survey;
    struct collider colliders[2]; /* what is surely solid of each */
    struct geometry balls[2];
    double excused; /* m: what is left of an overlap that the scene or an event made */
    struct intrusion worst;

    /* The passage: a stretch of deep overlap. It tunnels if it ends on the other side. */
    const struct meeting *entry; /* NULL outside one */
    dvec3 entry_normal;
    double deepest; /* m */
    bool buried;    /* wholly under the surface, and not coming back */
};

static struct separation separate(const struct follower *follower, const struct pose poses[2],
                                  double margin)
{
    const struct collider *colliders[] = {&follower->colliders[0], &follower->colliders[1]};
    return separation_between(colliders, poses, margin);
}

/* However a body has turned, it holds the largest ball about its centre that fits in its shape.
 * False if there is none. */
static bool take_solid_part(struct follower *follower, const struct meeting *meeting, int side)
{
    struct collider *collider = &follower->colliders[side];
    *collider = *meeting_collider(follower->survey, meeting, side);
    if (!survey_hides_rotation(follower->survey, collider->body) || collider_is_round(collider))
        return true;
    const struct geometry *geometry = collider->geometry;
    double radius = geometry->inner_radius - vec_length(collider->offset);
    if (!geometry_is_convex(geometry) || geometry->kind == GEOMETRY_POLYTOPE || !(radius > 0))
        return false;
    follower->balls[side] = (struct geometry){GEOMETRY_BALL, radius, .inner_radius = radius,
                                              .outer_radius = radius, .flat = geometry->flat};
    *collider = (struct collider){&follower->balls[side], .body = collider->body, .aligned = true,
                                  .reach = radius};
    return true;
}

static dvec3 mutual_velocity(const struct follower *follower, size_t interval)
{
    const struct survey *survey = follower->survey;
    return vec_sub(
        survey_velocity(survey, interval, interval + 1, follower->colliders[0].body).linear,
        survey_velocity(survey, interval, interval + 1, follower->colliders[1].body).linear);
}

static void note_tunnelling(struct follower *follower)
{
    const struct meeting *entry = follower->entry;
    if (follower->worst.tunnels)
        return;
    size_t interval = entry->frame - (entry->frame > 0);
    follower->worst.meeting = entry;
    follower->worst.tunnels = true;
    follower->worst.speed =
        fabs(vec_dot(mutual_velocity(follower, interval), follower->entry_normal));
}

static void follow_passage(struct follower *follower, const struct meeting *meeting, double depth,
                           dvec3 normal)
{
    double size = meeting_size(follower->survey, meeting);
    if (follower->entry && vec_dot(normal, follower->entry_normal) < -0.1)
        note_tunnelling(follower);
    if (depth - follower->excused <= passage_depth * size) {
        follower->entry = NULL;
    } else if (!follower->entry) {
        follower->entry = meeting;
        follower->entry_normal = normal;
        follower->deepest = 0;
    }
    follower->deepest = scalar_max(follower->deepest, depth);
    follower->buried = follower->entry && depth > size && depth > follower->deepest / 2;
}

/* m: how far the true path may be from the chord of an interval. If the velocities before and after
 * differ from the chord's by p and q across it, a path with one kink strays by h p q / (p + q). */
static double chord_error(const struct follower *follower, size_t interval)
{
    const struct survey *survey = follower->survey;
    const struct audit_context *context = survey->context;
    double span = audit_context_duration(context, interval);
    dvec3 chord = mutual_velocity(follower, interval);
    size_t before = interval > 0 ? interval - 1 : interval + 1,
           after = interval + 2 < context->recording->frame_count ? interval + 1 : before;
    if (before + 1 >= context->recording->frame_count)
        return INFINITY;
    dvec3 along = vec_normalize(chord);
    double p = vec_length(vec_reject(mutual_velocity(follower, before), along)),
           q = vec_length(vec_reject(mutual_velocity(follower, after), along));
    double error = p + q > 0 ? span * p * q / (p + q) : 0;
    error = scalar_max(error, vec_length(vec_reject(context->model->settings.gravity, along)) *
                                  span * span / 8);
    for (int side = 0; side < 2; side++) {
        const struct collider *collider = &follower->colliders[side];
        dvec3 spin = survey_velocity(survey, interval, interval + 1, collider->body).angular;
        double change = vec_length(
            vec_sub(spin, survey_velocity(survey, before, before + 1, collider->body).angular));
        error += change > 0 ? change * span * collider->sweep / 4 : 0;
    }
    return error;
}

/* Conservative advancement along the chord from a meeting's frame to the next. */
static void sweep(struct follower *follower, const struct meeting *meeting, struct separation at)
{
    const struct survey *survey = follower->survey;
    size_t frame = meeting->frame;
    double span = audit_context_duration(survey->context, frame),
           size = meeting_size(survey, meeting), turning = 0;
    struct spatial moves[2];
    for (int side = 0; side < 2; side++) {
        const struct collider *collider = &follower->colliders[side];
        moves[side] =
            spatial_scale(survey_velocity(survey, frame, frame + 1, collider->body), span);
        turning += vec_is_zero(moves[side].angular)
                       ? 0
                       : vec_length(moves[side].angular) * collider->sweep;
    }
    dvec3 move = vec_sub(moves[0].linear, moves[1].linear);
    double travel = vec_length(move) + turning, share = 0;
    if (!(travel > sweep_step * size) || vec_is_zero(move))
        return;
    double error = chord_error(follower, frame);
    bool convex = geometry_is_convex(follower->colliders[0].geometry) &&
                  geometry_is_convex(follower->colliders[1].geometry);
    for (int step = 0; step < MAX_SWEEP_STEPS && isfinite(at.gap); step++) {
        double closing =
            convex && !follower->entry ? turning - vec_dot(move, at.manifold.normal) : travel;
        share += scalar_max(at.gap > 0 ? at.gap + passage_depth * size : -at.gap / 2,
                            sweep_step * size) /
                 closing;
        if (!(closing > 0 && share < 1))
            return;
        struct pose poses[2];
        for (int side = 0; side < 2; side++) {
            struct pose from = survey_at(survey, frame, follower->colliders[side].body)->pose;
            poses[side] = (struct pose){
                vec_add_scaled(from.center, moves[side].linear, share),
                quat_integrate(from.orientation, vec_scale(moves[side].angular, share))};
        }
        at = separate(follower, poses, travel);
        if (isfinite(at.gap))
            follow_passage(follower, meeting, -at.gap - error, at.manifold.normal);
    }
}

static bool is_scripted(const struct follower *follower, size_t interval)
{
    return survey_is_scripted(follower->survey, interval, follower->colliders[0].body) ||
           survey_is_scripted(follower->survey, interval, follower->colliders[1].body);
}

static double depth_at_start(const struct follower *follower)
{
    struct pose poses[2];
    for (int side = 0; side < 2; side++) {
        struct body_start start = body_start(
            model_body(follower->survey->context->model, follower->colliders[side].body));
        poses[side] = (struct pose){start.center, start.orientation};
    }
    return scalar_max(-separate(follower, poses, 0).gap, 0);
}

/* m: what rounding explains, and a step's doubt about the clock of a body that the scene moves. */
static double depth_error(const struct follower *follower, size_t frame, dvec3 normal)
{
    const struct survey *survey = follower->survey;
    const struct audit_context *context = survey->context;
    size_t interval = frame - (frame > 0);
    double error = 0;
    for (int side = 0; side < 2; side++) {
        uint32_t body = follower->colliders[side].body;
        dvec3 velocity = survey_velocity(survey, interval, interval + 1, body).linear;
        error +=
            context->bodies[body].track == NO_INDEX
                ? fabs(vec_dot(velocity, normal)) * context->model->settings.dt
                : 2 * audit_context_rounding(context, survey_at(survey, frame, body)->pose.center);
    }
    return error;
}

static void follow_meeting(struct follower *follower, struct meeting *meeting)
{
    struct survey *survey = follower->survey;
    size_t frame = meeting->frame;
    struct separation at = {meeting->gap, {meeting_normal(meeting)}};
    bool whole = follower->colliders[0].shape && follower->colliders[1].shape;
    if (!whole) {
        struct pose poses[] = {survey_at(survey, frame, follower->colliders[0].body)->pose,
                               survey_at(survey, frame, follower->colliders[1].body)->pose};
        at = separate(follower, poses,
                      fabs(at.gap) + 2 * meeting_collider(survey, meeting, 0)->reach +
                          2 * meeting_size(survey, meeting));
    }
    double size = meeting_size(survey, meeting);
    double error = depth_error(follower, frame, at.manifold.normal);
    double depth = scalar_max(-at.gap - error, 0);
    follower->excused =
        is_scripted(follower, frame - (frame > 0)) ? depth : scalar_min(follower->excused, depth);
    if (follower->excused < least_error * size)
        follower->excused = 0;
    meeting->eased = follower->excused > 0;
    if (depth - follower->excused > least_error * size && -at.gap > follower->worst.depth &&
        !follower->worst.tunnels)
        follower->worst = (struct intrusion){follower->worst.key, meeting, false, -at.gap, size};
    follow_passage(follower, meeting, depth, at.manifold.normal);

    if (!is_scripted(follower, frame - (frame > 0)))
        for (int side = 0; side < 2; side++)
            audit_context_checked(survey->context, frame, follower->colliders[side].body,
                                  ASPECT_CONTACTS);
    if (frame + 1 == survey->context->recording->frame_count)
        return;
    if (is_scripted(follower, frame))
        follower->entry = NULL;
    else if (follower->colliders[1].geometry->kind != GEOMETRY_PLANE)
        sweep(follower, meeting, at);
}

static struct intrusion follow_pair(struct survey *survey, struct meeting *first)
{
    struct follower follower = {survey, .worst.key = meeting_pair_key(survey, first)};
    for (int side = 0; side < 2; side++)
        if (meeting_collider(survey, first, side)->one_way ||
            !take_solid_part(&follower, first, side))
            return follower.worst;
    follower.excused = first->frame == 0 ? depth_at_start(&follower) : 0;
    for (struct meeting *meeting = first; meeting; meeting = survey_meeting(survey, meeting->later))
        follow_meeting(&follower, meeting);
    if (follower.entry && follower.buried)
        note_tunnelling(&follower);
    return follower.worst;
}

/* By pair, with the first tunnelling, or else the deepest overlap, at the head of each. */
static int compare_overlaps(const void *first, const void *second)
{
    const struct intrusion *a = first, *b = second;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    if (a->tunnels != b->tunnels)
        return a->tunnels ? -1 : 1;
    if (!a->tunnels && a->depth / a->size != b->depth / b->size)
        return a->depth / a->size > b->depth / b->size ? -1 : 1;
    return (a->meeting > b->meeting) - (a->meeting < b->meeting);
}

static void report(struct survey *survey, const struct intrusion *overlap)
{
    struct audit_context *context = survey->context;
    const struct meeting *meeting = overlap->meeting;
    int mover = !survey_at(survey, meeting->frame, meeting_body(survey, meeting, 0))->free;
    uint32_t a = meeting_body(survey, meeting, mover), b = meeting_body(survey, meeting, !mover);
    struct finding *finding = audit_context_raise(
        context, overlap->tunnels ? FINDING_TUNNELLING : FINDING_DEEP_PENETRATION, meeting->frame,
        SOURCE_CONTACT, a);
    if (!finding)
        return;
    finding_name(&finding->bodies, b);
    const char *first = audit_context_body_name(context, a),
               *second = audit_context_body_name(context, b);
    double time = context->time[meeting->frame], size = meeting_size(survey, meeting);
    if (overlap->tunnels) {
        survey->tunnelled[a] = true;
        double step = overlap->speed * context->model->settings.dt;
        finding->measured[0] = (struct figure){"speed", overlap->speed};
        finding->measured[1] = (struct figure){"travel_per_step", step};
        finding->measured[2] = (struct figure){"size", size};
        FINDING_SAY(finding->message,
                    "From t = %.6g s, \"%s\" passes through \"%s\". It arrives at %.3g m/s, which "
                    "is %.3g m a step, and is %.3g m thick.",
                    time, first, second, overlap->speed, step, size);
        if (step < size / 2)
            FINDING_SAY(finding->fix, "It is too slow to be missed between steps. Check that the "
                                      "engine has both shapes, that its filters let them collide, "
                                      "and that its contact is stiff enough for the load.");
        return;
    }
    double share = overlap->depth / overlap->size;
    finding->measured[0] = (struct figure){"depth", overlap->depth};
    finding->measured[1] = (struct figure){"size", overlap->size};
    finding->measured[2] = (struct figure){"share", share};
    FINDING_SAY(finding->message,
                "At t = %.6g s, \"%s\" is %.3g m inside \"%s\", which is %.1f%% of a thickness of "
                "%.3g m.",
                time, first, overlap->depth, second, 100 * share, overlap->size);
    FINDING_SAY(finding->fix, "Shorten the engine's step, stiffen its contacts or give it more "
                              "iterations. Check that its shapes have the scene's sizes.");
    if (share <= ordinary_error)
        audit_context_lower(context, SEVERITY_NOTE);
}

bool overlaps_check(struct survey *survey)
{
    struct arena *arena = &survey->context->arena;
    ARRAY_OF(struct intrusion) *overlaps = arena_allocate(arena, 1, sizeof *overlaps);
    if (!overlaps)
        return false;
    ARRAY_EACH(struct meeting, meeting, survey->meetings) {
        struct intrusion worst =
            meeting->opens ? follow_pair(survey, meeting) : (struct intrusion){0};
        if (worst.meeting)
            ARRAY_APPEND(arena, *overlaps, worst);
    }
    if (overlaps->count)
        qsort(overlaps->items, overlaps->count, sizeof *overlaps->items, compare_overlaps);
    for (size_t i = 0; i < overlaps->count; i++)
        if (i == 0 || overlaps->items[i].key != overlaps->items[i - 1].key)
            report(survey, &overlaps->items[i]);
    return !arena->failed;
}
