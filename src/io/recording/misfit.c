/* How well a recording agrees with itself and with the scene's start. No force but gravity enters,
 * so a fault in the forces hardly changes it, and a wrong convention changes it much. */
#include "io/recording/misfit.h"

struct ratio {
    double apart, size;
};

static void ratio_add(struct ratio *ratio, dvec3 a, dvec3 b)
{
    if (!vec_is_finite(a) || !vec_is_finite(b))
        return;
    ratio->apart += vec_length(vec_sub(a, b));
    ratio->size += vec_length(a) + vec_length(b);
}

/* From 0 to 1. Differences well below the floor count for nothing. */
static double ratio_value(struct ratio ratio, double floor)
{
    return ratio.apart / (ratio.size + floor);
}

static dvec3 vector_at(const dvec3 *series, size_t cell)
{
    return series ? series[cell] : vec_all(NAN);
}

static dvec3 center_at(const struct audit_request *request, uint32_t body, size_t cell)
{
    const struct recording *recording = request->recording;
    dquat turn = recording->orientation && isfinite(recording->orientation[cell].w)
                     ? quat_normalize(recording->orientation[cell])
                     : model_body(request->model, body)->start_orientation;
    return request->at_centers ? recording->position[cell]
                               : vec_add(recording->position[cell],
                                         quat_rotate(turn, request->model->dynamics[body].center));
}

/* Over the interval that starts at this frame. */
static struct spatial mean_velocity(const struct audit_request *request, uint32_t body,
                                    size_t frame)
{
    const struct recording *recording = request->recording;
    size_t from = recording_cell(recording, frame, request->tracks[body]),
           to = from + recording->track_count;
    struct spatial move = {vec_sub(center_at(request, body, to), center_at(request, body, from)),
                           vec_all(NAN)};
    if (recording->orientation &&
        isfinite(recording->orientation[from].w + recording->orientation[to].w))
        move.angular = quat_difference(quat_normalize(recording->orientation[from]),
                                       quat_normalize(recording->orientation[to]));
    return spatial_scale(move, 1 / (recording->time[frame + 1] - recording->time[frame]));
}

static dvec3 mean_of(const dvec3 *series, size_t from, size_t to)
{
    return vec_scale(vec_add(vector_at(series, from), vector_at(series, to)), 0.5);
}

static bool is_audited(const struct audit_request *request, uint32_t body)
{
    return request->tracks[body] != NO_INDEX &&
           model_body(request->model, body)->type == BODY_DYNAMIC;
}

struct misfit misfit_measure(const struct audit_request *request)
{
    const struct model *model = request->model;
    const struct recording *recording = request->recording;
    struct ratio place = {0}, turn = {0}, launch = {0}, twist = {0}, velocity = {0}, spin = {0};
    double travel = 0, recorded_travel = 0;
    /* The first frame is taken for the start, unless it is later than two intervals. */
    double span = recording->time[1] - recording->time[0], start = recording->time[0];
    bool starts = fabs(start) < 2.5 * span;
    for (uint32_t body = 0; body < model->rigid_count; body++) {
        if (!is_audited(request, body))
            continue;
        size_t first = request->tracks[body];
        struct body_start declared = body_start(model_body(model, body));
        struct spatial mean = mean_velocity(request, body, 0);
        if (starts && vec_is_finite(mean.linear)) {
            double share = start / span, moved = vec_length(mean.linear) * span * fabs(share);
            double off = vec_length(vec_sub(center_at(request, body, first), declared.center));
            off = scalar_max(off - 1.5 * moved, 0);
            place.apart += off / (off + 0.1 * model->dynamics[body].gyration + 1e-3);
            place.size++;
            ratio_add(&launch, mean.linear,
                      vec_add_scaled(declared.velocity.linear, model->settings.gravity,
                                     start + span / 2));
            dvec3 recorded = vector_at(recording->angular_velocity, first);
            if (!vec_is_zero(declared.velocity.angular))
                ratio_add(&twist, vec_is_finite(recorded) ? recorded : mean.angular,
                          declared.velocity.angular);
        }
        if (starts && vec_is_finite(mean.angular)) {
            double off = vec_length(quat_difference(declared.orientation,
                                                    quat_normalize(recording->orientation[first])));
            off = scalar_max(off - 1.5 * vec_length(mean.angular) * fabs(start), 0);
            turn.apart += off / (off + 0.1);
            turn.size++;
        }
        for (size_t frame = 0; frame + 1 < recording->frame_count; frame++) {
            size_t from = recording_cell(recording, frame, first),
                   to = from + recording->track_count;
            dvec3 recorded = mean_of(recording->velocity, from, to);
            mean = mean_velocity(request, body, frame);
            ratio_add(&velocity, mean.linear, recorded);
            ratio_add(&spin, mean.angular, mean_of(recording->angular_velocity, from, to));
            if (frame == 0 && starts && !vec_is_finite(recorded) &&
                !vec_is_zero(declared.velocity.linear))
                recorded = declared.velocity.linear;
            if (vec_is_finite(recorded) && vec_is_finite(mean.linear)) {
                travel += vec_length(mean.linear);
                recorded_travel += vec_length(recorded);
            }
        }
    }
    double frames = (double)recording->frame_count;
    return (struct misfit){.has_start = place.size > 0,
                           .place = ratio_value(place, 1e-9),
                           .pose = ratio_value(place, 1e-9) + ratio_value(turn, 1e-9),
                           .motion = ratio_value(launch, 1e-3) + ratio_value(twist, 1) +
                                     ratio_value(velocity, 1e-3 * frames) +
                                     ratio_value(spin, 1e-2 * frames),
                           .spin = spin.size > 0 ? ratio_value(spin, 0) : 0,
                           .time_scale = recorded_travel > 0 ? travel / recorded_travel : NAN};
}
