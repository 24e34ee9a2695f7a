/* The recording's own numbers: how they were rounded, and the motion that they imply. */
#include "sim/audit/context.h"

static bool is_multiple(double value, double unit)
{
    return fabs(value / unit - round(value / unit)) < 1e-4;
}

/* The unit of the last decimal place that any value uses. 0 if that is very fine; or coarser than
 * `coarsest`, as no one rounds but as exact values often are. */
static double last_place(const double *values, size_t count, double coarsest)
{
    double unit = 10 * coarsest;
    for (size_t i = 0; i < count; i++)
        while (isfinite(values[i]) && !is_multiple(values[i], unit))
            if ((unit /= 10) < 5e-10)
                return 0;
    return unit > 2 * coarsest ? 0 : unit;
}

/* The same for the last significant digit, as a share of the first. */
static double last_digit(const double *values, size_t count)
{
    double unit = 1e-3;
    for (size_t i = 0; i < count; i++) {
        double digits = isfinite(values[i]) ? fabs(values[i]) : 0;
        while (digits >= 10)
            digits /= 10;
        while (digits > 0 && digits < 1)
            digits *= 10;
        while (!is_multiple(digits, unit))
            if ((unit /= 10) < 5e-9)
                return 0;
    }
    return unit > 2e-4 ? 0 : unit;
}

/* Nine digits are what a float needs, and are within 5e-9 of it. */
static bool are_single(const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fabs(values[i]) < FLT_MAX &&
            fabs(values[i] - (float)values[i]) > 6e-9 * fabs(values[i]))
            return false;
    return true;
}

static void measure_rounding(struct inquiry *inquiry)
{
    const struct recording *recording = inquiry->recording;
    const double *values = (const double *)recording->position;
    size_t count = 3 * recording->frame_count * recording->track_count;
    double digit = last_digit(values, count);
    inquiry->absolute_rounding = last_place(values, count, 1e-2) / 2;
    inquiry->relative_rounding =
        digit / 2 + (digit > 0 || are_single(values, count) ? FLT_EPSILON / 2 : 4 * DBL_EPSILON);
}

/* Whether all times are whole ticks from `origin`, but for rounding and `slack`. Stores those. */
static bool snap_times(struct inquiry *inquiry, double origin, double slack)
{
    const double *recorded = inquiry->recording->time;
    double dt = inquiry->model->settings.dt;
    for (size_t i = 0; i < inquiry->recording->frame_count; i++) {
        inquiry->time[i] = origin + round((recorded[i] - origin) / dt) * dt;
        double rounding = slack + 1e-5 * fabs(recorded[i] - origin);
        if (fabs(recorded[i] - inquiry->time[i]) > scalar_min(rounding, dt / 4) ||
            (i > 0 && inquiry->time[i] <= inquiry->time[i - 1]))
            return false;
    }
    return true;
}

/* A time printed as 0.017 would be a jolt. If all are ticks but for rounding, they become those:
 * counted from zero, or else from the first, which is rounded too. */
static void restore_times(struct inquiry *inquiry)
{
    const double *recorded = inquiry->recording->time;
    size_t count = inquiry->recording->frame_count;
    double slack = 0.51 * last_place(recorded, count, 1e-2);
    inquiry->on_grid = snap_times(inquiry, 0, slack) || snap_times(inquiry, recorded[0], 2 * slack);
    for (size_t i = 0; !inquiry->on_grid && i < count; i++)
        inquiry->time[i] = recorded[i];
}

static void survey_track(struct inquiry *inquiry, uint32_t body)
{
    const struct recording *recording = inquiry->recording;
    struct subject *subject = &inquiry->subjects[body];
    subject->oriented = recording->orientation != NULL;
    subject->has_spin = recording->angular_velocity != NULL;
    bool diverged = false;
    for (size_t frame = 0; frame < recording->frame_count; frame++) {
        size_t cell = inquiry_cell(inquiry, frame, body);
        if (track_has(inquiry, frame, body)) {
            subject->oriented = subject->oriented && isfinite(recording->orientation[cell].w);
            subject->has_spin =
                subject->has_spin && vec_is_finite(recording->angular_velocity[cell]);
        } else if (!diverged && isinf(vec_size(recording->position[cell]))) {
            diverged = true;
            struct finding *first = inquiry_raise(inquiry, FINDING_DIVERGED, frame, NO_INDEX, body);
            if (first)
                FINDING_SAY(first->message, "At t = %.6g s, the position of \"%s\" is not finite.",
                            inquiry->time[frame], inquiry_body_name(inquiry, body));
        }
    }
}

bool tracks_prepare(struct inquiry *inquiry)
{
    const struct recording *recording = inquiry->recording;
    struct arena *arena = &inquiry->arena;
    inquiry->time = ARENA_NEW(arena, double, recording->frame_count);
    inquiry->subjects = ARENA_NEW(arena, struct subject, inquiry->model->body_count);
    inquiry->paths = ARENA_NEW(arena, struct path, inquiry->model->body_count);
    inquiry->obstacles =
        ARENA_NEW(arena, uint16_t, recording->frame_count * recording->track_count);
    if (arena->failed)
        return false;
    measure_rounding(inquiry);
    restore_times(inquiry);
    for (uint32_t body = 0; body < inquiry->model->body_count; body++) {
        inquiry->subjects[body].track =
            body < inquiry->model->rigid_count ? inquiry->request.tracks[body] : NO_INDEX;
        inquiry->subjects[body].turns_from = SIZE_MAX;
        if (inquiry->subjects[body].track != NO_INDEX)
            survey_track(inquiry, body);
    }
    return true;
}

bool track_has(const struct inquiry *inquiry, size_t frame, uint32_t body)
{
    return inquiry->subjects[body].track != NO_INDEX && frame < inquiry->recording->frame_count &&
           vec_is_finite(inquiry->recording->position[inquiry_cell(inquiry, frame, body)]);
}

dquat track_orientation(const struct inquiry *inquiry, size_t frame, uint32_t body)
{
    return inquiry->subjects[body].oriented
               ? quat_normalize(inquiry->recording->orientation[inquiry_cell(inquiry, frame, body)])
               : model_body(inquiry->model, body)->start_orientation;
}

static dvec3 track_center(const struct inquiry *inquiry, size_t frame, uint32_t body)
{
    dvec3 position = inquiry->recording->position[inquiry_cell(inquiry, frame, body)];
    dvec3 offset = inquiry->model->dynamics[body].center;
    return inquiry->request.at_centers || vec_is_zero(offset)
               ? position
               : vec_add(position, quat_rotate(track_orientation(inquiry, frame, body), offset));
}

struct screw track_slope(const struct inquiry *inquiry, size_t interval, uint32_t body)
{
    struct screw move = {
        vec_sub(track_center(inquiry, interval + 1, body), track_center(inquiry, interval, body))};
    if (inquiry->subjects[body].oriented)
        move.angular = quat_difference(track_orientation(inquiry, interval, body),
                                       track_orientation(inquiry, interval + 1, body));
    return screw_scale(move, 1 / inquiry_span(inquiry, interval));
}

bool track_velocity(const struct inquiry *inquiry, size_t frame, uint32_t body, dvec3 *velocity)
{
    if (!inquiry->recording->velocity)
        return false;
    dvec3 recorded = inquiry->recording->velocity[inquiry_cell(inquiry, frame, body)];
    if (vec_is_finite(recorded))
        *velocity = vec_scale(recorded, inquiry->model->dynamics[body].time_scale);
    return vec_is_finite(recorded);
}

static dvec3 track_spin(const struct inquiry *inquiry, size_t frame, uint32_t body)
{
    return vec_scale(inquiry->recording->angular_velocity[inquiry_cell(inquiry, frame, body)],
                     inquiry->model->dynamics[body].time_scale);
}

/* A recorded spin is preferred, since orientations cannot show more than half a turn a frame. */
struct path track_path(const struct inquiry *inquiry, size_t frame, uint32_t body)
{
    if (!track_has(inquiry, frame, body))
        return (struct path){0};
    struct path path = {true, track_center(inquiry, frame, body),
                        track_orientation(inquiry, frame, body)};
    bool has_spin = inquiry->subjects[body].has_spin;
    bool behind = frame > 0 && track_has(inquiry, frame - 1, body),
         ahead = track_has(inquiry, frame + 1, body);
    if (behind || ahead)
        path.velocity = track_slope(inquiry, frame - behind, body);
    if (behind && ahead) {
        double before = inquiry_span(inquiry, frame - 1), after = inquiry_span(inquiry, frame);
        struct screw change =
            screw_add_scaled(track_slope(inquiry, frame, body), path.velocity, -1);
        if (has_spin)
            change.angular = vec_scale(
                vec_sub(track_spin(inquiry, frame + 1, body), track_spin(inquiry, frame - 1, body)),
                0.5);
        path.acceleration = screw_scale(change, 2 / (before + after));
        path.velocity = screw_add_scaled(path.velocity, path.acceleration, before / 2);
    }
    if (has_spin)
        path.velocity.angular = track_spin(inquiry, frame, body);
    return path;
}
