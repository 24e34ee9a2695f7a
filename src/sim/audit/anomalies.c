/* Faults that single frames show, and no fit would. */
#include "sim/audit/context.h"
#include "sim/forces/liquid.h"
#include "sim/model/inertia.h"

static void note(struct anomaly *anomaly, size_t frame, double found, double wanted)
{
    if (anomaly->count++ == 0)
        *anomaly = (struct anomaly){1, frame, found, wanted};
}

/* An impulse shows as a jump in the change of slope. It is lost if, for two frames on either side,
 * that stays as it was. */
void anomalies_check_impulse(struct inquiry *inquiry, size_t interval, const struct event *event)
{
    uint32_t body = event->impulse->body;
    const struct dynamics *dynamics = &inquiry->model->dynamics[body];
    double wanted =
        vec_length(vec_mul(event->impulse->value, dynamics->inverse_mass)) * dynamics->time_scale;
    if (interval < 2 || interval + 3 >= inquiry->recording->frame_count)
        return;
    for (size_t i = interval - 2; i <= interval + 2; i++)
        if (inquiry_obstacles(inquiry, i, body) & ~(1U << OBSTACLE_EVENT) ||
            inquiry_span(inquiry, i) > 4.5 * inquiry->model->settings.dt)
            return;
    struct path first = track_path(inquiry, interval - 1, body);
    double span = inquiry_span(inquiry, interval);
    double jump = 8 * inquiry_rounding(inquiry, first.center) / span;
    for (size_t frame = interval; frame <= interval + 2; frame++) {
        dvec3 acceleration = track_path(inquiry, frame, body).acceleration.linear;
        jump =
            scalar_max(jump, vec_length(vec_sub(acceleration, first.acceleration.linear)) * span);
    }
    struct finding *finding = jump < wanted / 10 ? inquiry_raise(inquiry, FINDING_LOST_IMPULSE,
                                                                 interval, SOURCE_EVENTS, body)
                                                 : NULL;
    if (!finding)
        return;
    finding->measured[0] = (struct figure){"impulse", vec_length(event->impulse->value)};
    FINDING_SAY(finding->message,
                "At t = %.6g s, an impulse should change the velocity of \"%s\" by %.3g m/s, and "
                "its path shows none.",
                event->at, inquiry_body_name(inquiry, body), wanted);
}

/* Engines record the velocity of the step before, of the step after, or between. */
void anomalies_check_velocity(struct inquiry *inquiry, uint32_t body, double slack)
{
    const struct path *path = &inquiry->paths[body];
    size_t frame = inquiry->frame;
    dvec3 recorded;
    if (!track_velocity(inquiry, frame, body, &recorded))
        return;
    double span = scalar_max(inquiry_span(inquiry, frame - 1), inquiry_span(inquiry, frame));
    double speed = vec_length(path->velocity.linear);
    slack *= scalar_square(inquiry->model->dynamics[body].time_scale);
    if (vec_length(vec_sub(recorded, path->velocity.linear)) >
        0.02 * speed + (slack + vec_length(path->acceleration.linear)) * span)
        note(&inquiry->subjects[body].velocity, frame, vec_length(recorded), speed);
}

static bool takes_source(const struct subject *subject, uint32_t source)
{
    for (uint32_t slot = 0; slot < subject->source_count; slot++)
        if (subject->sources[slot] == source)
            return true;
    return false;
}

void anomalies_check_lift(struct inquiry *inquiry, uint32_t body, dvec3 acceleration, double slack)
{
    const struct loading *loading = &inquiry->world->stepper->loading;
    struct subject *subject = &inquiry->subjects[body];
    double mass = inquiry->model->dynamics[body].mass;
    for (size_t entry = 0; vec_length(acceleration) > slack && entry < loading->count; entry++) {
        const struct force *force = loading->outputs[entry].force;
        if (force->type->kind != FORCE_LIFT || !takes_source(subject, force->source))
            continue;
        dvec3 down = vec_normalize(gravity_at_body(&loading->view, body));
        double lift = -mass * vec_dot(acceleration, down);
        double most = buoyancy_most_lift((const struct buoyancy *)force, &loading->view, body);
        if (lift - mass * slack > most) {
            subject->liquid = force->source;
            note(&subject->lift, inquiry->frame, lift, most);
        }
    }
}

void anomalies_report(struct inquiry *inquiry, uint32_t body)
{
    const struct subject *subject = &inquiry->subjects[body];
    const struct anomaly *lift = &subject->lift, *velocity = &subject->velocity;
    struct finding *first = lift->count ? inquiry_raise(inquiry, FINDING_IMPOSSIBLE_BUOYANCY,
                                                        lift->frame, subject->liquid, body)
                                        : NULL;
    if (first) {
        first->measured[0] = (struct figure){"lift", lift->found};
        first->measured[1] = (struct figure){"most_lift", lift->wanted};
        FINDING_SAY(first->message,
                    "At t = %.6g s, \"%s\" rises in \"%s\" as if lifted with %.3g N, but all the "
                    "fluid that it can displace weighs %.3g N.",
                    inquiry->time[lift->frame], inquiry_body_name(inquiry, body),
                    model_source_name(inquiry->model, subject->liquid), lift->found, lift->wanted);
    }
    first = velocity->count > 2 ? inquiry_raise(inquiry, FINDING_INCONSISTENT_VELOCITY,
                                                velocity->frame, NO_INDEX, body)
                                : NULL;
    if (first) {
        first->measured[0] = (struct figure){"recorded_speed", velocity->found};
        first->measured[1] = (struct figure){"speed", velocity->wanted};
        FINDING_SAY(first->message,
                    "In %zu frames from t = %.6g s, the velocity of \"%s\" is not that of its "
                    "positions: they give %.4g m/s, and %.4g m/s is recorded.",
                    velocity->count, inquiry->time[velocity->frame],
                    inquiry_body_name(inquiry, body), velocity->wanted, velocity->found);
    }
}
