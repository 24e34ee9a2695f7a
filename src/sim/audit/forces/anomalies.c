/* Faults that single frames show, and no fit would. */
#include <assert.h>

#include "sim/audit/forces/stages.h"
#include "sim/forces/liquid.h"
#include "sim/model/inertia.h"

void anomaly_note(struct anomaly *anomaly, size_t frame, double found, double wanted)
{
    if (anomaly->count++ == 0)
        *anomaly = (struct anomaly){1, frame, found, wanted};
}

/* An impulse shows as a spike in the second difference of position. It is lost if, for two
 * frames on either side, there is none. */
void anomalies_check_impulse(struct audit_context *context, size_t interval,
                             const struct event *event)
{
    uint32_t body = event->impulse->body;
    assert(body < context->model->rigid_count);
    const struct dynamics *dynamics = &context->model->dynamics[body];
    double wanted =
        vec_length(vec_mul(event->impulse->value, dynamics->inverse_mass)) * dynamics->time_scale;
    if (interval < 2 || interval + 3 >= context->recording->frame_count)
        return;
    for (size_t i = interval - 2; i <= interval + 2; i++)
        if (audit_context_obstacles(context, i, body) & ~(1U << OBSTACLE_EVENT) ||
            audit_context_duration(context, i) > 4.5 * context->model->settings.dt)
            return;
    struct local_motion first = track_motion(context, interval - 1, body);
    double span = audit_context_duration(context, interval);
    double jump = 8 * audit_context_rounding(context, first.center) / span;
    for (size_t frame = interval; frame <= interval + 2; frame++) {
        dvec3 acceleration = track_motion(context, frame, body).acceleration.linear;
        jump =
            scalar_max(jump, vec_length(vec_sub(acceleration, first.acceleration.linear)) * span);
    }
    struct finding *finding =
        jump < wanted / 10
            ? audit_context_raise(context, FINDING_LOST_IMPULSE, interval, SOURCE_EVENTS, body)
            : NULL;
    if (!finding)
        return;
    finding->measured[0] = (struct figure){"impulse", vec_length(event->impulse->value)};
    FINDING_SAY(finding->message,
                "At t = %.6g s, an impulse should change the velocity of \"%s\" by %.3g m/s, and "
                "its path shows none.",
                event->at, audit_context_body_name(context, body), wanted);
}

/* Engines record the velocity of the step before, of the step after, or between. */
void anomalies_check_velocity(struct audit_context *context, uint32_t body, double slack)
{
    assert(context->frame > 0);
    const struct local_motion *motion = &context->motions[body];
    size_t frame = context->frame;
    dvec3 recorded;
    if (!track_velocity(context, frame, body, &recorded))
        return;
    double span = scalar_max(audit_context_duration(context, frame - 1),
                             audit_context_duration(context, frame));
    double speed = vec_length(motion->velocity.linear);
    slack *= scalar_square(context->model->dynamics[body].time_scale);
    if (vec_length(vec_sub(recorded, motion->velocity.linear)) >
        0.02 * speed + (slack + vec_length(motion->acceleration.linear)) * span)
        anomaly_note(&context->bodies[body].velocity, frame, vec_length(recorded), speed);
}

/* The orientation that the recorded spins lead to is compared with the next, which holds however
 * far the body turns in a frame. */
void anomalies_check_spin(struct audit_context *context, uint32_t body, double slack, bool is_held)
{
    struct audited_body *audited = &context->bodies[body];
    const struct dynamics *dynamics = &context->model->dynamics[body];
    if (!audited->oriented || !audited->has_spin || !dynamics->rotates)
        return;
    size_t frame = context->frame;
    const dvec3 *spins = context->recording->angular_velocity;
    dvec3 here = vec_scale(spins[audit_context_cell(context, frame, body)], dynamics->time_scale);
    dvec3 ahead =
        vec_scale(spins[audit_context_cell(context, frame + 1, body)], dynamics->time_scale);
    double span = audit_context_duration(context, frame);
    dquat expected = quat_integrate(track_orientation(context, frame, body),
                                    vec_scale(vec_midpoint(here, ahead), span));
    double miss =
        vec_length(quat_difference(expected, track_orientation(context, frame + 1, body))) / span;
    double seen = vec_length(track_mean_velocity(context, frame, body).angular);
    double rate = scalar_max(seen, vec_length(here));
    double least = 8 * context->turn_rounding / span + (is_held ? 0.3 : 1e-3);
    double share = (is_held ? 0.2 : 0.02) + scalar_square(rate * span) / 4;
    double allowed = least + share * rate + vec_length(vec_sub(ahead, here)) +
                     slack * scalar_square(dynamics->time_scale) * span;
    audited->spin_samples += rate > least;
    if (miss > allowed)
        anomaly_note(&audited->spin, frame, vec_length(here), seen);
}

static bool takes_source(const struct audited_body *audited, uint32_t source)
{
    for (uint32_t slot = 0; slot < audited->source_count; slot++)
        if (audited->sources[slot] == source)
            return true;
    return false;
}

void anomalies_check_lift(struct audit_context *context, uint32_t body, dvec3 acceleration,
                          double slack)
{
    const struct accumulator *accumulator = &context->world->stepper->accumulator;
    struct audited_body *audited = &context->bodies[body];
    double mass = context->model->dynamics[body].mass;
    for (size_t entry = 0; vec_length(acceleration) > slack && entry < accumulator->count;
         entry++) {
        const struct force *force = accumulator->outputs[entry].force;
        if (force->type->kind != FORCE_LIFT || !takes_source(audited, force->source))
            continue;
        dvec3 down = vec_normalize(gravity_at_body(&accumulator->view, body));
        double lift = -mass * vec_dot(acceleration, down);
        double max_lift =
            buoyancy_max_lift((const struct buoyancy *)force, &accumulator->view, body);
        if (lift - mass * slack > max_lift) {
            audited->liquid = force->source;
            anomaly_note(&audited->lift, context->frame, lift, max_lift);
        }
    }
}

static void report_spin(struct audit_context *context, uint32_t body)
{
    const struct anomaly *spin = &context->bodies[body].spin;
    struct finding *finding =
        spin->count > 2 && 4 * spin->count > context->bodies[body].spin_samples
            ? audit_context_raise(context, FINDING_INCONSISTENT_VELOCITY, spin->frame, NO_INDEX,
                                  body)
            : NULL;
    if (!finding)
        return;
    finding->measured[0] = (struct figure){"recorded_spin", spin->found};
    finding->measured[1] = (struct figure){"spin", spin->wanted};
    if (fabs(spin->found - spin->wanted) < 0.02 * spin->wanted)
        FINDING_SAY(finding->message,
                    "In %zu frames from t = %.6g s, the spin of \"%s\" is about another axis than "
                    "its orientations turn about.",
                    spin->count, context->time[spin->frame],
                    audit_context_body_name(context, body));
    else
        FINDING_SAY(finding->message,
                    "In %zu frames from t = %.6g s, the spin of \"%s\" is not that of its "
                    "orientations: they give %.4g rad/s, and %.4g rad/s is recorded.",
                    spin->count, context->time[spin->frame], audit_context_body_name(context, body),
                    spin->wanted, spin->found);
}

void anomalies_report(struct audit_context *context, uint32_t body)
{
    const struct audited_body *audited = &context->bodies[body];
    const struct anomaly *lift = &audited->lift, *velocity = &audited->velocity;
    struct finding *finding = lift->count
                                  ? audit_context_raise(context, FINDING_IMPOSSIBLE_BUOYANCY,
                                                        lift->frame, audited->liquid, body)
                                  : NULL;
    if (finding) {
        finding->measured[0] = (struct figure){"lift", lift->found};
        finding->measured[1] = (struct figure){"most_lift", lift->wanted};
        FINDING_SAY(finding->message,
                    "At t = %.6g s, \"%s\" rises in \"%s\" as if lifted with %.3g N, but all the "
                    "fluid that it can displace weighs %.3g N.",
                    context->time[lift->frame], audit_context_body_name(context, body),
                    model_source_name(context->model, audited->liquid), lift->found, lift->wanted);
    }
    finding = velocity->count > 2 ? audit_context_raise(context, FINDING_INCONSISTENT_VELOCITY,
                                                        velocity->frame, NO_INDEX, body)
                                  : NULL;
    if (finding) {
        finding->measured[0] = (struct figure){"recorded_speed", velocity->found};
        finding->measured[1] = (struct figure){"speed", velocity->wanted};
        FINDING_SAY(finding->message,
                    "In %zu frames from t = %.6g s, the velocity of \"%s\" is not that of its "
                    "positions: they give %.4g m/s, and %.4g m/s is recorded.",
                    velocity->count, context->time[velocity->frame],
                    audit_context_body_name(context, body), velocity->wanted, velocity->found);
    }
    report_spin(context, body);
}
