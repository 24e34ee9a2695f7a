/* The second pass: one equation for each body and frame.
 *
 * The change of slope at a frame is exactly the integral of the acceleration, weighted by the hat
 * function that spans its two intervals. An engine sums over its steps instead, so over intervals
 * of h the weights have a variance of (h^2 - step^2) / 6. Three stations match that. */
#include "sim/audit/probes.h"
#include "sim/model/inertia.h"

/* A load as an acceleration along the axes that are free; for a torque, at the radius of gyration.
 */
static dvec3 per_mass(const struct dynamics *body, enum channel channel, struct screw load)
{
    bool angular = channel == CHANNEL_ANGULAR;
    return vec_scale(vec_mul(angular ? load.angular : load.linear, free_axes(body, angular)),
                     1 / (body->mass * (angular ? body->gyration : 1)));
}

/* How far the value at a frame is from the line between two others, doubled. */
static double bend(dvec3 behind, dvec3 here, dvec3 ahead, struct stencil stencil)
{
    dvec3 ends = vec_add_scaled(vec_scale(behind, stencil.after / stencil.mean), ahead,
                                stencil.before / stencil.mean);
    return vec_length(vec_add_scaled(ends, here, -2));
}

/* Fills the columns that follow from the loads, given the acceleration that was seen. */
static void compare(struct equation *row, const dvec3 *net, dvec3 seen, struct stencil stencil)
{
    dvec3 here = net[PROBE_HERE];
    dvec3 declared = vec_add_scaled(here, net[PROBE_EARLY], stencil.before / stencil.mean);
    declared =
        vec_scale(vec_add_scaled(declared, net[PROBE_LATE], stencil.after / stencil.mean), 1.0 / 3);
    double steps = stencil.mean / stencil.step;
    dvec3 lag = vec_scale(vec_sub(net[PROBE_AHEAD], net[PROBE_BEHIND]), 0.5 / steps);
    dvec3 velocity_lag = vec_scale(vec_sub(here, net[PROBE_SLOWER]), 2);
    row->steps = steps;
    row->columns[COLUMN_EXCESS] = vec_sub(seen, declared);
    row->columns[COLUMN_POSITION_LAG] = vec_sub(lag, velocity_lag);
    row->columns[COLUMN_VELOCITY_LAG] = velocity_lag;

    /* A parabola has no jerk, so its velocity is off, which a drag of this rate times h passes on.
     */
    double dragged = steps * vec_length(velocity_lag);
    double rate = dragged > 0 ? dragged / (vec_length(seen) + dragged / 10) : 0;
    row->error +=
        rate * steps * vec_length(lag) / 4 +
        (0.2 + 0.4 / (steps * steps)) * bend(net[PROBE_BEHIND], here, net[PROBE_AHEAD], stencil) +
        0.3 * bend(net[PROBE_EARLY], here, net[PROBE_LATE], stencil) +
        2 * vec_length(vec_sub(net[PROBE_DOUBT], here)) + 1e-4 * row->gross;
}

/* Both of these return the acceleration that was seen, by the body's own clock. */
static dvec3 see_translation(const struct inquiry *inquiry, uint32_t body, struct stencil stencil,
                             struct equation *row)
{
    const struct dynamics *dynamics = &inquiry->model->dynamics[body];
    const struct path *path = &inquiry->paths[body];
    double clock = dynamics->time_scale, shortest = scalar_min(stencil.before, stencil.after);
    dvec3 free = free_axes(dynamics, false);
    dvec3 velocity = vec_scale(vec_mul(path->velocity.linear, free), 1 / clock);
    row->columns[COLUMN_DAMPING] = vec_negate(velocity);
    row->columns[COLUMN_QUADRATIC] = vec_scale(velocity, -vec_length(velocity));
    for (int axis = 0; axis < 3; axis++)
        row->columns[COLUMN_CONSTANT + axis] = vec_mul(vec_axis(axis), free);
    double rounding = inquiry_rounding(inquiry, path->center) +
                      2 * inquiry_rounding(inquiry, vec_all(1)) * vec_size(dynamics->center);
    row->noise = 4 * rounding / (shortest * stencil.mean * clock * clock);
    /* Game engines damp what a step's forces add as well. */
    row->error =
        fabs(model_body(inquiry->model, body)->linear_damping) * stencil.step * row->gross +
        (inquiry->relative_rounding + 1e-12) * vec_length(velocity) / stencil.step;
    return vec_scale(vec_mul(path->acceleration.linear, free), 1 / (clock * clock));
}

/* The mean angular momentum over an interval. */
static dvec3 momentum_over(const struct inquiry *inquiry, size_t interval, uint32_t body)
{
    const struct dynamics *dynamics = &inquiry->model->dynamics[body];
    dvec3 sum = vec_zero();
    for (size_t frame = interval; frame <= interval + 1; frame++) {
        dvec3 spin =
            inquiry->subjects[body].has_spin
                ? inquiry->recording->angular_velocity[inquiry_cell(inquiry, frame, body)]
                : vec_scale(track_slope(inquiry, interval, body).angular, 1 / dynamics->time_scale);
        sum = vec_add(sum, inertia_apply(dynamics, track_orientation(inquiry, frame, body), spin));
    }
    return per_mass(dynamics, CHANNEL_ANGULAR, (struct screw){.angular = vec_scale(sum, 0.5)});
}

static dvec3 see_rotation(const struct inquiry *inquiry, uint32_t body, struct stencil stencil,
                          struct equation *row)
{
    const struct dynamics *dynamics = &inquiry->model->dynamics[body];
    bool has_spin = inquiry->subjects[body].has_spin;
    dvec3 before = momentum_over(inquiry, inquiry->frame - 1, body),
          after = momentum_over(inquiry, inquiry->frame, body);
    double seconds = stencil.mean * dynamics->time_scale, momentum = vec_length(before);
    double spin = vec_length(inquiry->paths[body].velocity.angular);
    double rounding = inquiry_rounding(inquiry, vec_all(1)) + 1e-12;
    row->columns[COLUMN_DAMPING] = vec_negate(vec_midpoint(before, after));
    row->noise =
        4 * rounding * (momentum + dynamics->gyration * (has_spin ? 1 : 2 / seconds)) / seconds;
    row->error =
        fabs(model_body(inquiry->model, body)->angular_damping) * stencil.step * row->gross +
        rounding * momentum / stencil.step;
    /* A first-order method gains or loses momentum in a tumble, and a chord of one is too short. */
    if (!dynamics->isotropic || !has_spin)
        row->error += momentum * spin * spin * (has_spin ? stencil.step : stencil.mean) *
                      (dynamics->isotropic ? spin * stencil.mean / 8 : 1);
    return vec_scale(vec_sub(after, before), 1 / seconds);
}

static void fill_row(const struct inquiry *inquiry, uint32_t body, enum channel channel,
                     const struct sample *sample, struct stencil stencil, struct equation *row)
{
    const struct dynamics *dynamics = &inquiry->model->dynamics[body];
    uint32_t count = inquiry->subjects[body].source_count;
    *row = (struct equation){.width = COLUMN_SOURCES + (int)count, .duration = stencil.mean};
    for (uint32_t slot = 0; slot < count; slot++) {
        row->columns[COLUMN_SOURCES + slot] = per_mass(dynamics, channel, sample->by_source[slot]);
        row->gross += vec_length(row->columns[COLUMN_SOURCES + slot]);
    }
    dvec3 net[PROBE_COUNT];
    for (int probe = 0; probe < PROBE_COUNT; probe++)
        net[probe] = per_mass(dynamics, channel, sample->net[probe]);
    dvec3 seen =
        (channel == CHANNEL_LINEAR ? see_translation : see_rotation)(inquiry, body, stencil, row);
    compare(row, net, seen, stencil);
    if (channel == CHANNEL_LINEAR)
        row->gusts = sample->gusts / dynamics->mass;
    /* A kick of a h is seen as a h / mean, whatever the gains that made a. */
    if (!inquiry->on_grid) {
        row->columns[COLUMN_LATER_STEP] = vec_scale(seen, 1 - stencil.mean / stencil.after);
        row->columns[COLUMN_EARLIER_STEP] = vec_scale(seen, 1 - stencil.mean / stencil.before);
    }
}

static struct regression_limits limits_of(const struct inquiry *inquiry)
{
    size_t share = inquiry->recording->frame_count / 24;
    return (struct regression_limits){share < 16 ? share : 16, inquiry->request.tolerance};
}

static void flush(struct inquiry *inquiry, uint32_t body)
{
    for (int channel = 0; channel < CHANNEL_COUNT; channel++)
        if (inquiry->subjects[body].regressions[channel])
            regression_flush(inquiry->subjects[body].regressions[channel], limits_of(inquiry));
}

/* The first interval has no neighbour behind it, but the velocity that the body started with. */
static void check_launch(struct inquiry *inquiry, uint32_t body, const struct sample *sample)
{
    const struct dynamics *dynamics = &inquiry->model->dynamics[body];
    dvec3 start = vec_scale(body_start(model_body(inquiry->model, body)).velocity.linear,
                            dynamics->time_scale);
    if (inquiry_obstacles(inquiry, 0, body) ||
        (!track_velocity(inquiry, 0, body, &start) && inquiry->time[0] != 0))
        return;
    double span = inquiry_span(inquiry, 0);
    double slack = 4 * inquiry_rounding(inquiry, inquiry->paths[body].center) / (span * span);
    for (uint32_t slot = 0; slot < inquiry->subjects[body].source_count; slot++)
        slack += vec_length(sample->by_source[slot].linear) / dynamics->mass;
    dvec3 change = vec_sub(track_slope(inquiry, 0, body).linear, start);
    anomalies_check_lift(
        inquiry, body, vec_scale(change, 1 / (span * scalar_square(dynamics->time_scale))), slack);
}

static void gather_launch(struct inquiry *inquiry, struct sample *samples)
{
    replay_visit(inquiry, 0);
    if (inquiry->time[0] == 0)
        kinematics_copy(&inquiry->world->state->bodies, &inquiry->world->stepper->initial.bodies);
    probe_here(inquiry, samples, 1);
    for (uint32_t body = 0; body < inquiry->model->body_count; body++)
        check_launch(inquiry, body, &samples[body]);
}

static void gather_body(struct inquiry *inquiry, uint32_t body, const struct sample *sample,
                        struct stencil stencil)
{
    const struct dynamics *dynamics = &inquiry->model->dynamics[body];
    struct subject *subject = &inquiry->subjects[body];
    bool turns =
        dynamics->rotates && (subject->oriented || (subject->has_spin && dynamics->isotropic));
    for (int channel = 0; channel <= (int)turns; channel++) {
        struct equation row;
        fill_row(inquiry, body, channel, sample, stencil, &row);
        if (channel == CHANNEL_LINEAR) {
            double slack = row.gross + row.error + row.noise;
            anomalies_check_velocity(inquiry, body, slack);
            anomalies_check_lift(inquiry, body, row.columns[COLUMN_EXCESS], slack);
        }
        if (!subject->regressions[channel]) {
            subject->regressions[channel] = ARENA_NEW(&inquiry->arena, struct regression, 1);
            subject->first_frame = inquiry->frame - 1;
        }
        if (subject->regressions[channel])
            regression_add(subject->regressions[channel], &row, limits_of(inquiry));
    }
}

bool equations_gather(struct inquiry *inquiry)
{
    uint32_t body_count = inquiry->model->body_count;
    struct sample *samples = ARENA_NEW(&inquiry->arena, struct sample, body_count);
    if (!samples || !replay_restart(inquiry))
        return false;
    if (inquiry->recording->frame_count > 1)
        gather_launch(inquiry, samples);
    for (size_t frame = 1; frame + 1 < inquiry->recording->frame_count; frame++) {
        struct stencil stencil = stencil_at(inquiry, frame);
        replay_visit(inquiry, frame);
        probe_forces(inquiry, samples, stencil);
        for (uint32_t body = 0; body < body_count; body++) {
            bool clear = !inquiry_obstacles(inquiry, frame - 1, body) &&
                         !inquiry_obstacles(inquiry, frame, body);
            inquiry->audit->samples +=
                inquiry->paths[body].known && state_is_free(inquiry->world->state, body);
            inquiry->audit->samples_used += clear;
            if (clear)
                gather_body(inquiry, body, &samples[body], stencil);
            else
                flush(inquiry, body);
        }
    }
    for (uint32_t body = 0; body < body_count; body++)
        flush(inquiry, body);
    return !inquiry->arena.failed && !world_out_of_memory(inquiry->world);
}
