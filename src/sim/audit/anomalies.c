/* Faults that single frames show, and no fit would. */
#include <assert.h>

#include "sim/audit/context.h"
#include "sim/forces/liquid.h"
#include "sim/model/inertia.h"

static void note(struct anomaly *anomaly, size_t frame, double found, double wanted)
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
        note(&context->bodies[body].velocity, frame, vec_length(recorded), speed);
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
            note(&audited->lift, context->frame, lift, max_lift);
        }
    }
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
}
