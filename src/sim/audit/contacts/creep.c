/* `creep`: a contact whose load is inside the friction cone, and that slips slowly and steadily.
 * Friction that is too low gives an accelerating slide instead. */
#include <stdlib.h>

#include "sim/audit/contacts/survey.h"

/* s: a slip is slow if the declared friction would stop it in this time. It must last the other. */
static const double stopping_time = 0.04, shortest_creep = 0.3;
/* Sizes a second: a slower slip is not reported; and from the second on, it is a warning. */
static const double least_rate = 1e-4, warning_rate = 1e-3;
/* The speeds in the thirds of a steady slip are within this ratio. */
static const double steadiness = 1.5;
/* rad a frame: orientations cannot show a roll of much more, and would make it a slip. */
static const double longest_roll = 2;

struct creep {
    uint64_t key;
    const struct meeting *meeting;
    int side;               /* of the body that rests on the other */
    double distance, speed; /* m, m/s */
    double needed;          /* the coefficient of friction that would hold it */
};

struct search {
    struct survey *survey;
    ARRAY_OF(struct creep) creeps;
};

static double declared_friction(const struct survey *survey, const struct meeting *meeting)
{
    return colliders_combine(survey->context->model, meeting_collider(survey, meeting, 0),
                             meeting_collider(survey, meeting, 1))
        .friction;
}

/* Whether its other contacts are those of a stack, which bring no unknown sideways load. */
static bool is_only_stacked(const struct survey *survey, const struct meeting *meeting,
                            uint32_t body)
{
    for (const struct meeting *other = meeting_first_of(survey, meeting->frame, body); other;
         other = meeting_next_of(survey, other, body)) {
        if (!other->touches)
            continue;
        uint32_t partner = meeting_body(survey, other, meeting_body(survey, other, 0) == body);
        const struct sighting *neighbour = survey_at(survey, meeting->frame, partner);
        bool is_support = meeting_pair_key(survey, other) == meeting_pair_key(survey, meeting);
        if ((!is_support && (!neighbour->free || neighbour->jointed)) ||
            fabs(vec_dot(meeting_normal(other), meeting_normal(meeting))) < 0.99)
            return false;
    }
    return true;
}

/* m/s^2: the load on the contact for each kilogram of the body, if it moves with its support. */
static dvec3 load_of(const struct survey *survey, const struct meeting *meeting, int side)
{
    const struct audit_context *context = survey->context;
    size_t frame = meeting->frame;
    uint32_t body = meeting_body(survey, meeting, side),
             base = meeting_body(survey, meeting, !side);
    const struct sighting *sighting = survey_at(survey, frame, body);
    dvec3 load = vec_scale(sighting->force, 1 / body_solver_mass(&context->model->dynamics[body]));
    if (survey_at(survey, frame, base)->free)
        return load;
    struct spatial before = survey_velocity(survey, frame - 1, frame, base),
                   after = survey_velocity(survey, frame, frame + 1, base);
    struct spatial change =
        spatial_scale(spatial_add_scaled(after, before, -1),
                      2 / (context->time[frame + 1] - context->time[frame - 1]));
    dvec3 arm = vec_sub(sighting->pose.center, survey_at(survey, frame, base)->pose.center);
    return vec_sub(vec_sub(load, point_velocity(change, arm)),
                   vec_cross(after.angular, vec_cross(after.angular, arm)));
}

static double pressure_of(const struct meeting *meeting, int side, dvec3 load)
{
    return (side ? 1 : -1) * vec_dot(load, meeting_normal(meeting));
}

/* The coefficient that would hold the body until the next frame; infinite if that is unknown. */
static double friction_needed(const struct survey *survey, const struct meeting *meeting, int side)
{
    uint32_t body = meeting_body(survey, meeting, side);
    const struct sighting *sighting = survey_at(survey, meeting->frame, body);
    if (!meeting->touches || meeting->frame == 0 || meeting->later == NO_INDEX || !sighting->free ||
        sighting->jointed || survey_is_disturbed(survey, meeting->frame, body))
        return INFINITY;
    dvec3 load = load_of(survey, meeting, side);
    double pressure = pressure_of(meeting, side, load);
    return pressure > 0 && is_only_stacked(survey, meeting, body)
               ? vec_length(vec_reject(load, meeting_normal(meeting))) / pressure
               : INFINITY;
}

/* With no sideways load, a slip is a solver's drift, and is judged by how far it goes. */
static bool is_loaded(double needed, double declared)
{
    return needed > 0.02 * declared;
}

/* A stretch of a contact's slip, in the frame of the supporting body. */
struct slip {
    dvec3 shift, turn; /* m; rad, in the world's frame */
    double duration;
};

/* False if the shapes may roll unseen. */
static bool add_slip(const struct survey *survey, const struct meeting *meeting, int side,
                     struct slip *slip)
{
    size_t frame = meeting->frame;
    double span = audit_context_duration(survey->context, frame);
    struct separation at =
        meeting_separation(survey, meeting, frame, meeting_skin(survey, meeting));
    int face_points = settings_are_flat(&survey->context->model->settings) ? 2 : 3;
    dvec3 point = vec_zero(), velocity = vec_zero(), spin = vec_zero(), travel = vec_zero();
    for (int i = 0; i < at.manifold.count; i++)
        point = vec_add_scaled(point, at.manifold.points[i].position, 1.0 / at.manifold.count);
    for (int end = 0; end < 2; end++) {
        uint32_t body = meeting_body(survey, meeting, end);
        if (at.manifold.count < (survey_hides_rotation(survey, body) ? face_points : 1))
            return false;
        struct spatial motion = spatial_scale(survey_velocity(survey, frame, frame + 1, body),
                                              end == side ? span : -span);
        dvec3 arm = vec_sub(point, survey_at(survey, frame, body)->pose.center);
        /* A corner moves along a chord, which is half the angle off its tangent. A ball touches
         * at the same arm throughout. */
        if (!collider_is_round(meeting_collider(survey, meeting, end)))
            arm = vec_add_scaled(arm, vec_cross(motion.angular, arm), end == side ? 0.5 : -0.5);
        travel = vec_add(travel, motion.linear);
        velocity = vec_add(velocity, point_velocity(motion, arm));
        spin = vec_add(spin, motion.angular);
    }
    if (vec_length(travel) > longest_roll * meeting_size(survey, meeting) / 2)
        return false;
    dquat base = survey_at(survey, frame, meeting_body(survey, meeting, !side))->pose.orientation;
    slip->shift =
        vec_add(slip->shift, quat_unrotate(base, vec_reject(velocity, at.manifold.normal)));
    slip->duration += span;
    slip->turn = vec_add(slip->turn, spin);
    return true;
}

/* `count` meetings from `first` on are held by friction. The first fifth is left to settle. */
static void judge_stretch(struct search *search, const struct meeting *first, size_t count,
                          int side)
{
    const struct survey *survey = search->survey;
    const double *time = survey->context->time;
    size_t skipped = count / 5, third = (count - skipped) / 3;
    if (third < 2 || time[first->frame + count] - time[first->frame] < shortest_creep)
        return;
    uint32_t body = meeting_body(survey, first, side);
    struct slip parts[3] = {0}, whole = {0};
    const struct meeting *meeting = first;
    double needed = 0;
    for (size_t i = 0; i < skipped + 3 * third; i++) {
        if (i >= skipped && !add_slip(survey, meeting, side, &parts[(i - skipped) / third]))
            return;
        needed += i >= skipped ? friction_needed(survey, meeting, side) / (double)(3 * third) : 0;
        meeting = survey_meeting(survey, meeting->later);
    }
    for (int i = 0; i < 3; i++)
        whole =
            (struct slip){vec_add(whole.shift, parts[i].shift), vec_add(whole.turn, parts[i].turn),
                          whole.duration + parts[i].duration};
    double distance = vec_length(whole.shift), speed = distance / whole.duration;
    double rounding =
        audit_context_rounding(survey->context, survey_at(survey, first->frame, body)->pose.center);
    double braking =
        declared_friction(survey, first) * pressure_of(first, side, load_of(survey, first, side));
    /* A ball's rolling hides a small slip. Any other shape that turns is toppling, and not at rest.
     */
    const struct collider *collider = meeting_collider(survey, first, side);
    double rolled =
        vec_length(whole.turn) * collider->reach * (collider_is_round(collider) ? 0.1 : 2);
    if (!(distance > 8 * rounding + rolled) || speed > braking * stopping_time ||
        speed < least_rate * meeting_size(survey, first))
        return;
    double slowest = INFINITY, fastest = 0;
    for (int i = 0; i < 3; i++) {
        double along = vec_dot(parts[i].shift, whole.shift) / distance;
        slowest = scalar_min(slowest, (along + rounding) / parts[i].duration);
        fastest = scalar_max(fastest, (along - rounding) / parts[i].duration);
    }
    if (fastest <= steadiness * slowest && (is_loaded(needed, declared_friction(survey, first)) ||
                                            distance > least_error * meeting_size(survey, first)))
        ARRAY_APPEND(&survey->context->arena, search->creeps,
                     ((struct creep){meeting_pair_key(survey, first), first, side, distance, speed,
                                     needed}));
}

static void follow_pair(struct search *search, const struct meeting *first, int side)
{
    const struct survey *survey = search->survey;
    double limit = 0.98 * declared_friction(survey, first);
    size_t count = 0;
    for (const struct meeting *meeting = first; meeting;
         meeting = survey_meeting(survey, meeting->later)) {
        if (friction_needed(survey, meeting, side) < limit) {
            first = count++ ? first : meeting;
        } else {
            judge_stretch(search, first, count, side);
            count = 0;
        }
    }
}

/* By pair, the farthest first. */
static int compare_creeps(const void *first, const void *second)
{
    const struct creep *a = first, *b = second;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    if (a->distance != b->distance)
        return a->distance > b->distance ? -1 : 1;
    return (a->meeting > b->meeting) - (a->meeting < b->meeting);
}

static void report(const struct survey *survey, const struct creep *creep)
{
    struct audit_context *context = survey->context;
    const struct meeting *meeting = creep->meeting;
    uint32_t body = meeting_body(survey, meeting, creep->side),
             base = meeting_body(survey, meeting, !creep->side);
    struct finding *finding =
        audit_context_raise(context, FINDING_CREEP, meeting->frame, SOURCE_FRICTION, body);
    if (!finding)
        return;
    double declared = declared_friction(survey, meeting), size = meeting_size(survey, meeting);
    finding_name(&finding->bodies, base);
    finding->measured[0] = (struct figure){"speed", creep->speed};
    finding->measured[1] = (struct figure){"distance", creep->distance};
    finding->measured[2] = (struct figure){"needed_friction", creep->needed};
    finding->measured[3] = (struct figure){"declared_friction", declared};
    FINDING_SAY(finding->message,
                "From t = %.6g s, \"%s\" slips on \"%s\" at a steady %.3g mm/s, although a "
                "friction of %.3f would hold it and the scene declares %.3g.",
                context->time[meeting->frame], audit_context_body_name(context, body),
                audit_context_body_name(context, base), 1000 * creep->speed, creep->needed,
                declared);
    if (is_loaded(creep->needed, declared) ? creep->speed < warning_rate * size
                                           : creep->distance <= ordinary_error * size)
        audit_context_lower(context, SEVERITY_NOTE);
}

bool creep_check(struct survey *survey)
{
    struct search *search = ARENA_NEW(&survey->context->arena, struct search, 1);
    if (!search)
        return false;
    search->survey = survey;
    ARRAY_EACH(const struct meeting, meeting, survey->meetings)
        for (int side = 0; side < 2 && meeting->opens && meeting_is_plain(survey, meeting); side++)
            follow_pair(search, meeting, side);
    struct creep *creeps = search->creeps.items;
    if (search->creeps.count)
        qsort(creeps, search->creeps.count, sizeof *creeps, compare_creeps);
    for (size_t i = 0; i < search->creeps.count; i++)
        if (i == 0 || creeps[i].key != creeps[i - 1].key)
            report(survey, &creeps[i]);
    return !survey->context->arena.failed;
}
