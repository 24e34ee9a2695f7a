/* The recording's own numbers: how they were rounded, and the motion that they imply. */
#include <assert.h>

#include "sim/audit/base/context.h"

static bool is_multiple(double value, double unit)
{
    return fabs(value / unit - round(value / unit)) < 1e-4;
}

/* The unit of the last decimal place that any value uses. It is 0 if that is very fine, and also
 * if it is coarser than `coarsest`: such values are more likely exact than rounded. */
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

/* Numbers with fixed decimals have few significant digits too. If the greatest of them reach the
 * last decimal place, that place bounds the rounding of all, and it must not count twice. */
struct rounding recording_rounding_of(const double *values, size_t count)
{
    double digit = last_digit(values, count), place = last_place(values, count, 1e-2),
           decade = 1e-9;
    for (size_t i = 0; i < count; i++)
        while (isfinite(values[i]) && 10 * decade <= fabs(values[i]))
            decade *= 10;
    bool is_single = digit > 0 || are_single(values, count);
    if (digit * decade < 2 * place)
        digit = 0;
    return (struct rounding){digit / 2 + (is_single ? FLT_EPSILON / 2 : 4 * DBL_EPSILON),
                             place / 2};
}

static void measure_rounding(struct audit_context *context)
{
    const struct recording *recording = context->recording;
    struct rounding rounding = recording_rounding_of(
        (const double *)recording->position, 3 * recording->frame_count * recording->track_count);
    /* The same bound serves for the four numbers of a quaternion. */
    context->absolute_rounding =
        scalar_max(rounding.absolute,
                   scalar_max(recording->position_rounding, recording->orientation_rounding / 4));
    context->relative_rounding = rounding.relative;
}

/* Whether all times are whole ticks from `origin`, but for rounding and `slack`. Stores those. */
static bool snap_times(struct audit_context *context, double origin, double slack)
{
    const double *recorded = context->recording->time;
    double dt = context->model->settings.dt;
    for (size_t i = 0; i < context->recording->frame_count; i++) {
        context->time[i] = origin + round((recorded[i] - origin) / dt) * dt;
        double rounding = slack + 1e-5 * fabs(recorded[i] - origin);
        if (fabs(recorded[i] - context->time[i]) > scalar_min(rounding, dt / 4) ||
            (i > 0 && context->time[i] <= context->time[i - 1]))
            return false;
    }
    return true;
}

/* A time rounded to 0.017 would look like an acceleration. So if all times are ticks to within
 * rounding, they are snapped to ticks: counted from zero, or else from the first time, which is
 * rounded too. */
static void restore_times(struct audit_context *context)
{
    const double *recorded = context->recording->time;
    size_t count = context->recording->frame_count;
    for (size_t i = 0; i < count; i++)
        context->time[i] = recorded[i] - context->recording->time_offset;
    double slack = 0.51 * last_place(context->time, count, 1e-2);
    context->on_grid = snap_times(context, 0, slack) || snap_times(context, recorded[0], 2 * slack);
    for (size_t i = 0; !context->on_grid && i < count; i++)
        context->time[i] = recorded[i];
}

static void scan_track(struct audit_context *context, uint32_t body)
{
    const struct recording *recording = context->recording;
    struct audited_body *audited = &context->bodies[body];
    audited->oriented = recording->orientation != NULL;
    audited->has_spin = recording->angular_velocity != NULL;
    bool diverged = false;
    for (size_t frame = 0; frame < recording->frame_count; frame++) {
        size_t cell = audit_context_cell(context, frame, body);
        if (track_has(context, frame, body)) {
            audited->oriented = audited->oriented && isfinite(recording->orientation[cell].w);
            audited->has_spin =
                audited->has_spin && vec_is_finite(recording->angular_velocity[cell]);
        } else if (!diverged && isinf(vec_norm1(recording->position[cell]))) {
            diverged = true;
            struct finding *finding =
                audit_context_raise(context, FINDING_DIVERGED, frame, NO_INDEX, body);
            if (finding)
                FINDING_SAY(finding->message,
                            "At t = %.6g s, the position of \"%s\" is not finite.",
                            context->time[frame], audit_context_body_name(context, body));
        }
    }
}

bool tracks_prepare(struct audit_context *context)
{
    const struct recording *recording = context->recording;
    struct arena *arena = &context->arena;
    context->time = ARENA_NEW(arena, double, recording->frame_count);
    context->bodies = ARENA_NEW(arena, struct audited_body, context->model->body_count);
    context->motions = ARENA_NEW(arena, struct local_motion, context->model->body_count);
    context->obstacles =
        ARENA_NEW(arena, uint16_t, recording->frame_count * recording->track_count);
    if (arena->failed)
        return false;
    measure_rounding(context);
    restore_times(context);
    for (uint32_t body = 0; body < context->model->body_count; body++) {
        context->bodies[body].track =
            body < context->model->rigid_count ? context->request.tracks[body] : NO_INDEX;
        context->bodies[body].rotates_from = SIZE_MAX;
        if (context->bodies[body].track != NO_INDEX)
            scan_track(context, body);
    }
    return true;
}

bool track_has(const struct audit_context *context, size_t frame, uint32_t body)
{
    return context->bodies[body].track != NO_INDEX && frame < context->recording->frame_count &&
           vec_is_finite(context->recording->position[audit_context_cell(context, frame, body)]);
}

dquat track_orientation(const struct audit_context *context, size_t frame, uint32_t body)
{
    return context->bodies[body].oriented
               ? quat_normalize(
                     context->recording->orientation[audit_context_cell(context, frame, body)])
               : model_body(context->model, body)->start_orientation;
}

static dvec3 track_center(const struct audit_context *context, size_t frame, uint32_t body)
{
    dvec3 position = context->recording->position[audit_context_cell(context, frame, body)];
    dvec3 offset = context->model->dynamics[body].center;
    return context->request.at_centers || vec_is_zero(offset)
               ? position
               : vec_add(position, quat_rotate(track_orientation(context, frame, body), offset));
}

struct spatial track_mean_velocity(const struct audit_context *context, size_t interval,
                                   uint32_t body)
{
    assert(interval + 1 < context->recording->frame_count);
    struct spatial move = {
        vec_sub(track_center(context, interval + 1, body), track_center(context, interval, body))};
    if (context->bodies[body].oriented)
        move.angular = quat_difference(track_orientation(context, interval, body),
                                       track_orientation(context, interval + 1, body));
    return spatial_scale(move, 1 / audit_context_duration(context, interval));
}

bool track_velocity(const struct audit_context *context, size_t frame, uint32_t body,
                    dvec3 *velocity)
{
    if (!context->recording->velocity)
        return false;
    dvec3 recorded = context->recording->velocity[audit_context_cell(context, frame, body)];
    if (vec_is_finite(recorded))
        *velocity = vec_scale(recorded, context->model->dynamics[body].time_scale);
    return vec_is_finite(recorded);
}

static dvec3 track_spin(const struct audit_context *context, size_t frame, uint32_t body)
{
    return vec_scale(context->recording->angular_velocity[audit_context_cell(context, frame, body)],
                     context->model->dynamics[body].time_scale);
}

/* A recorded spin is preferred, since orientations cannot show more than half a turn a frame. */
struct local_motion track_motion(const struct audit_context *context, size_t frame, uint32_t body)
{
    if (!track_has(context, frame, body))
        return (struct local_motion){0};
    struct local_motion motion = {true, track_center(context, frame, body),
                                  track_orientation(context, frame, body)};
    bool has_spin = context->bodies[body].has_spin;
    bool behind = frame > 0 && track_has(context, frame - 1, body),
         ahead = track_has(context, frame + 1, body);
    if (behind || ahead)
        motion.velocity = track_mean_velocity(context, frame - behind, body);
    if (behind && ahead) {
        double before = audit_context_duration(context, frame - 1),
               after = audit_context_duration(context, frame);
        struct spatial change =
            spatial_add_scaled(track_mean_velocity(context, frame, body), motion.velocity, -1);
        if (has_spin)
            change.angular = vec_scale(
                vec_sub(track_spin(context, frame + 1, body), track_spin(context, frame - 1, body)),
                0.5);
        motion.acceleration = spatial_scale(change, 2 / (before + after));
        motion.velocity = spatial_add_scaled(motion.velocity, motion.acceleration, before / 2);
    }
    if (has_spin)
        motion.velocity.angular = track_spin(context, frame, body);
    return motion;
}

/* Noise makes successive changes in the acceleration point opposite ways, and a force does not.
 * Their geometric mean is little moved by a few blows. */
double track_jitter(const struct audit_context *context, uint32_t body)
{
    size_t run = 0, count = 0, opposed = 0;
    dvec3 last = vec_zero(), last_change = vec_zero();
    double logarithms = 0;
    for (size_t frame = 1; frame + 1 < context->recording->frame_count; frame++) {
        if (audit_context_obstacles(context, frame - 1, body) ||
            audit_context_obstacles(context, frame, body)) {
            run = 0;
            continue;
        }
        struct local_motion motion = track_motion(context, frame, body);
        dvec3 change = vec_sub(motion.acceleration.linear, last);
        if (++run > 2) {
            double shift = vec_length(change) * audit_context_duration(context, frame - 1) *
                           audit_context_duration(context, frame) / 2;
            logarithms += scalar_log(
                scalar_max(shift, audit_context_rounding(context, motion.center)) + DBL_MIN);
            opposed += vec_dot(change, last_change) < 0;
            count++;
        }
        last = motion.acceleration.linear;
        last_change = change;
    }
    return count >= 12 && 3 * opposed > 2 * count ? scalar_exp(logarithms / (double)count) : 0;
}
