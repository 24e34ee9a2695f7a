/* The second difference of position at a frame is exactly the integral of the acceleration,
 * weighted by the hat function over its two intervals. An engine sums over discrete steps
 * instead, so for intervals of length h the weights have a variance of (h^2 - step^2) / 6. A
 * three-point quadrature matches that variance. */
#include "sim/audit/forces/equations.h"

#include <string.h>

#include "sim/model/inertia.h"

dvec3 load_per_mass(const struct dynamics *body, enum channel channel, struct spatial load)
{
    bool angular = channel == CHANNEL_ANGULAR;
    if (angular && !body->rotates)
        return vec_zero();
    return vec_scale(vec_mul(angular ? load.angular : load.linear, free_axes(body, angular)),
                     1 / (body_solver_mass(body) * (angular ? body->gyration : 1)));
}

/* |behind - 2 here + ahead|, generalised to unequal intervals. */
static double second_difference(dvec3 behind, dvec3 here, dvec3 ahead, struct stencil stencil)
{
    dvec3 ends = vec_add_scaled(vec_scale(behind, stencil.after / stencil.mean), ahead,
                                stencil.before / stencil.mean);
    return vec_length(vec_add_scaled(ends, here, -2));
}

/* Fills the columns that follow from the loads, given the acceleration that was seen. */
static void fill_residual(struct equation *row, const dvec3 *net, dvec3 observed,
                          struct stencil stencil)
{
    dvec3 here = net[PROBE_HERE];
    dvec3 declared = vec_add_scaled(here, net[PROBE_EARLY], stencil.before / stencil.mean);
    declared =
        vec_scale(vec_add_scaled(declared, net[PROBE_LATE], stencil.after / stencil.mean), 1.0 / 3);
    double steps = stencil.mean / stencil.step;
    dvec3 lag = vec_scale(vec_sub(net[PROBE_AHEAD], net[PROBE_BEHIND]), 0.5 / steps);
    dvec3 velocity_lag = vec_scale(vec_sub(here, net[PROBE_SLOWER]), 2);
    row->steps = steps;
    row->columns[COLUMN_EXCESS] = vec_sub(observed, declared);
    row->columns[COLUMN_POSITION_LAG] = vec_sub(lag, velocity_lag);
    row->columns[COLUMN_VELOCITY_LAG] = velocity_lag;

    /* The quadratic fit omits the jerk, so its velocity has an error. A drag passes that on to
     * the force, in proportion to its rate times h. */
    double dragged = steps * vec_length(velocity_lag);
    double rate = dragged > 0 ? dragged / (vec_length(observed) + dragged / 10) : 0;
    row->bounds.error += rate * steps * vec_length(lag) / 4 +
                         (0.2 + 0.4 / (steps * steps)) *
                             second_difference(net[PROBE_BEHIND], here, net[PROBE_AHEAD], stencil) +
                         0.3 * second_difference(net[PROBE_EARLY], here, net[PROBE_LATE], stencil) +
                         2 * vec_length(vec_sub(net[PROBE_UNCERTAINTY], here)) +
                         1e-4 * row->bounds.gross;
}

/* The share of a velocity that an engine may lose in each step, if it works in single precision. */
static double state_rounding(const struct audit_context *context)
{
    return scalar_min(context->relative_rounding, FLT_EPSILON) + 1e-12;
}

/* This and observe_rotation return the observed acceleration, in the body's own time. */
static dvec3 observe_translation(const struct audit_context *context, uint32_t body,
                                 struct stencil stencil, struct equation *row)
{
    const struct dynamics *dynamics = &context->model->dynamics[body];
    const struct local_motion *motion = &context->motions[body];
    double clock = dynamics->time_scale, shortest = scalar_min(stencil.before, stencil.after);
    dvec3 free = free_axes(dynamics, false);
    dvec3 velocity = vec_scale(vec_mul(motion->velocity.linear, free), 1 / clock);
    row->columns[COLUMN_DAMPING] = vec_negate(velocity);
    row->columns[COLUMN_QUADRATIC] = vec_scale(velocity, -vec_length(velocity));
    for (int axis = 0; axis < 3; axis++)
        row->columns[COLUMN_CONSTANT + axis] = vec_mul(vec_axis(axis), free);
    double rounding = audit_context_rounding(context, motion->center) +
                      2 * audit_context_rounding(context, vec_all(1)) * vec_norm1(dynamics->center);
    if (context->bodies[body].jitter > 4 * rounding)
        rounding = context->bodies[body].jitter;
    row->bounds.noise = 4 * rounding / (shortest * stencil.mean * clock * clock);
    /* Game engines damp what a step's forces add as well. */
    row->bounds.error =
        fabs(model_body(context->model, body)->linear_damping) * stencil.step * row->bounds.gross +
        state_rounding(context) * vec_length(velocity) / stencil.step;
    return vec_scale(vec_mul(motion->acceleration.linear, free),
                     dynamics->mass / (body_solver_mass(dynamics) * clock * clock));
}

/* The orientations are trusted, unless the body turns so far in a frame that they may mislead. */
static bool takes_recorded_spin(const struct audit_context *context, uint32_t body,
                                struct stencil stencil)
{
    const struct audited_body *audited = &context->bodies[body];
    return audited->has_spin &&
           (!audited->oriented || vec_length(context->motions[body].velocity.angular) *
                                          scalar_max(stencil.before, stencil.after) >
                                      1);
}

/* The mean angular momentum over an interval, per mass; and its parts about the principal axes. */
struct momentum {
    dvec3 whole, parts[3];
};

static void momentum_add(struct momentum *momentum, const struct dynamics *dynamics,
                         dquat orientation, dvec3 spin)
{
    dquat axes = quat_mul(orientation, dynamics->principal);
    for (int axis = 0; axis < 3; axis++) {
        dvec3 along = quat_rotate(axes, vec_axis(axis));
        struct spatial part = {
            .angular = vec_scale(along, dynamics->moments.at[axis] * vec_dot(along, spin))};
        dvec3 scaled = load_per_mass(dynamics, CHANNEL_ANGULAR, part);
        momentum->parts[axis] = vec_add(momentum->parts[axis], scaled);
        momentum->whole = vec_add(momentum->whole, scaled);
    }
}

static struct momentum momentum_over(const struct audit_context *context, size_t interval,
                                     uint32_t body, bool by_spin)
{
    const struct dynamics *dynamics = &context->model->dynamics[body];
    struct momentum momentum = {0};
    if (by_spin) {
        for (size_t frame = interval; frame <= interval + 1; frame++)
            momentum_add(
                &momentum, dynamics, track_orientation(context, frame, body),
                vec_scale(
                    context->recording->angular_velocity[audit_context_cell(context, frame, body)],
                    0.5));
        return momentum;
    }
    dvec3 spin = track_mean_velocity(context, interval, body).angular;
    dquat halfway = quat_integrate(track_orientation(context, interval, body),
                                   vec_scale(spin, audit_context_duration(context, interval) / 2));
    momentum_add(&momentum, dynamics, halfway, vec_scale(spin, 1 / dynamics->time_scale));
    return momentum;
}

static dvec3 observe_rotation(const struct audit_context *context, uint32_t body,
                              struct stencil stencil, struct equation *row)
{
    const struct dynamics *dynamics = &context->model->dynamics[body];
    bool by_spin = takes_recorded_spin(context, body, stencil);
    struct momentum before = momentum_over(context, context->frame - 1, body, by_spin),
                    after = momentum_over(context, context->frame, body, by_spin);
    double seconds = stencil.mean * dynamics->time_scale, momentum = vec_length(before.whole);
    dvec3 observed = vec_scale(vec_sub(after.whole, before.whole), 1 / seconds);
    dvec3 mean = vec_midpoint(before.whole, after.whole);
    dvec3 spin = by_spin
                     ? context->motions[body].velocity.angular
                     : vec_midpoint(track_mean_velocity(context, context->frame - 1, body).angular,
                                    track_mean_velocity(context, context->frame, body).angular);
    row->columns[COLUMN_SPIN_DAMPING] = vec_negate(mean);
    if (!dynamics->isotropic && !(dynamics->held & LOCKS_ANGULAR))
        row->columns[COLUMN_GYROSCOPIC] =
            vec_scale(vec_cross(spin, mean), 1 / dynamics->time_scale);
    for (int axis = 1; context->bodies[body].oriented && axis < 3; axis++)
        row->columns[COLUMN_MOMENTS + axis - 1] =
            vec_scale(vec_sub(before.parts[axis], after.parts[axis]), 1 / seconds);

    double rounding =
        (by_spin ? audit_context_rounding(context, vec_all(1)) : context->turn_rounding) + 1e-12;
    row->bounds.spin_noise = 4 * rounding * (momentum + dynamics->gyration) / seconds;
    if (!by_spin)
        row->bounds.noise = 12 * rounding * dynamics->gyration * stencil.mean /
                            (seconds * seconds * scalar_min(stencil.before, stencil.after));
    row->bounds.error =
        fabs(model_body(context->model, body)->angular_damping) * stencil.step * row->bounds.gross +
        state_rounding(context) * momentum / stencil.step;
    /* A first-order method gains or loses momentum in a tumble, and turns about changing axes do
     * not add as vectors. */
    double rate = vec_length(spin), gyroscopic = vec_length(row->columns[COLUMN_GYROSCOPIC]);
    double chord = scalar_square(rate * stencil.mean);
    if (!dynamics->isotropic)
        row->bounds.error += (gyroscopic + row->bounds.gross) * rate * stencil.step;
    if (!by_spin)
        row->bounds.error += chord / 4 * (gyroscopic + vec_length(observed));
    /* Spins weigh a blow alike wherever it falls in the two intervals, and positions do not. */
    if (by_spin && (audit_context_obstacles(context, context->frame - 1, body) |
                    audit_context_obstacles(context, context->frame, body)) &
                       1U << OBSTACLE_CONTACT) {
        struct momentum here = {0};
        momentum_add(&here, dynamics, context->motions[body].orientation, spin);
        row->bounds.error += 4 * vec_length(vec_sub(mean, here.whole)) / seconds;
    }
    return observed;
}

bool equation_shows_rotation(const struct audit_context *context, uint32_t body)
{
    const struct dynamics *dynamics = &context->model->dynamics[body];
    const struct audited_body *audited = &context->bodies[body];
    return dynamics->rotates && (audited->oriented || (audited->has_spin && dynamics->isotropic));
}

int term_list_column(struct term_list *list, struct term term)
{
    for (int i = 0; i < list->count; i++)
        if (terms_are_equal(list->items[i], term))
            return COLUMN_TERMS + i;
    if (list->count == MAX_TERMS)
        return -1;
    list->items[list->count] = term;
    return COLUMN_TERMS + list->count++;
}

void equation_widen(struct equation *row, int width)
{
    while (row->width < width)
        row->columns[row->width++] = vec_zero();
}

static void fill_loads(struct member *member, const struct probes *probes,
                       const struct dynamics *dynamics, enum channel channel,
                       struct term_list *terms)
{
    struct equation *row = &member->rows[channel];
    for (uint32_t i = probes->samples[member->body].first_load; i != NO_INDEX;
         i = probes->loads.items[i].next) {
        const struct term_load *part = &probes->loads.items[i];
        dvec3 load = load_per_mass(dynamics, channel, part->load);
        int column = term_list_column(terms, part->term);
        if (column >= 0) {
            equation_widen(row, column + 1);
            row->columns[column] = load;
        }
        if (part->term.kind > TERM_DAMPER)
            continue;
        row->bounds.gross += vec_length(load);
        if (part->is_weight)
            member->weight[channel] = vec_add(member->weight[channel], load);
    }
}

static void fill_row(struct member *member, const struct audit_context *context,
                     const struct probes *probes, enum channel channel, struct stencil stencil,
                     struct term_list *terms)
{
    uint32_t body = member->body;
    const struct dynamics *dynamics = &context->model->dynamics[body];
    const struct load_sample *sample = &probes->samples[body];
    struct equation *row = &member->rows[channel];
    fill_loads(member, probes, dynamics, channel, terms);
    dvec3 net[PROBE_COUNT], observed = vec_zero();
    for (int probe = 0; probe < PROBE_COUNT; probe++)
        net[probe] = load_per_mass(dynamics, channel, sample->net[probe]);
    if (channel == CHANNEL_LINEAR) {
        observed = observe_translation(context, body, stencil, row);
        row->bounds.gusts = sample->gusts / body_solver_mass(dynamics);
    } else if (equation_shows_rotation(context, body)) {
        observed = observe_rotation(context, body, stencil, row);
    }
    member->observed[channel] = observed;
    fill_residual(row, net, observed, stencil);
    /* A kick of a h is seen as a h / mean, whatever the gains that made a. */
    if (!context->on_grid) {
        row->columns[COLUMN_LATER_STEP] = vec_scale(observed, 1 - stencil.mean / stencil.after);
        row->columns[COLUMN_EARLIER_STEP] = vec_scale(observed, 1 - stencil.mean / stencil.before);
    }
}

void equations_form(struct member *member, const struct audit_context *context,
                    const struct probes *probes, struct stencil stencil, struct term_list *terms)
{
    for (int channel = 0; channel < CHANNEL_COUNT; channel++) {
        struct equation *row = &member->rows[channel];
        memset(row, 0, offsetof(struct equation, columns));
        row->before = stencil.before;
        row->after = stencil.after;
        equation_widen(row, COLUMN_TERMS);
        member->weight[channel] = vec_zero();
        fill_row(member, context, probes, channel, stencil, terms);
        member->is_fitted[channel] = member->is_checked[channel] =
            channel == CHANNEL_LINEAR || equation_shows_rotation(context, member->body);
    }
}
