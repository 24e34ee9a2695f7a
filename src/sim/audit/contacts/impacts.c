#include "sim/audit/contacts/impacts.h"

/* s: the longest that a soft contact is taken to last, and that a path is fitted over. */
static const double longest_contact = 0.25, longest_fit = 0.1;
/* Another contact takes no part in an impact if the cosine between their normals is below this. */
static const double crosswise = 0.03;
/* Engines turn up to this share of a step's overlap into speed (Baumgarte stabilisation). */
static const double recovery = 0.2;
/* Bullet solves a contact whose gap is up to this share of the shape's reach, and takes the speed
 * that would close the gap in a step off the rebound. Between two balls it waits for an overlap. */
static const double early_reach = 0.05;
/* A corner took no part in an impulse that acted within this share of the way to it. */
static const double same_corner = 0.1;

/* A body's motion on one side of the impact: a parabola, with a steady spin. */
struct arc {
    double time;
    struct pose pose;
    struct spatial velocity;
    dvec3 acceleration;
};

struct flight {
    struct arc arcs[2];
    double noise; /* m/s: what rounding may add to a speed at the impact */
};

struct collision {
    const struct survey *survey;
    const struct meeting *meeting;
    const struct collider *colliders[2];
    const double *time;
    double step, skin;
    struct flight before, after;
    double touch_time; /* at which the path before reaches the surface */
    dvec3 normal;      /* there */
    size_t parting;    /* the first frame after the impact; 0 if there is none */
};

/* m/s: of the gap at a meeting, by the mean velocities of an interval. Spin may close it at any
 * point of the shapes, by at most `turning`. */
static double gap_rate(const struct survey *survey, const struct meeting *meeting, size_t interval,
                       double *turning)
{
    double rate = 0;
    *turning = 0;
    for (int side = 0; side < 2; side++) {
        const struct collider *collider = meeting_collider(survey, meeting, side);
        struct spatial velocity = survey_velocity(survey, interval, interval + 1, collider->body);
        double tilting = vec_length(vec_cross(velocity.angular, meeting_normal(meeting)));
        rate += (side ? -1 : 1) * vec_dot(velocity.linear, meeting_normal(meeting));
        *turning += tilting > 0 ? tilting * collider->sweep : 0;
    }
    return rate;
}

/* m/s^2: how hard the declared forces can press the pair together. */
static double pressing(const struct survey *survey, const struct meeting *meeting)
{
    double sum = 0;
    for (int side = 0; side < 2; side++) {
        uint32_t body = meeting_body(survey, meeting, side);
        const struct sighting *sighting = survey_at(survey, meeting->frame, body);
        if (sighting->free)
            sum += fabs(vec_dot(sighting->force, meeting_normal(meeting))) /
                   body_solver_mass(&survey->context->model->dynamics[body]);
    }
    return sum;
}

/* Judged by the velocities of an interval next to the meeting. */
static bool may_close(const struct survey *survey, const struct meeting *meeting, size_t interval)
{
    size_t frame = meeting->frame;
    if (meeting->touches || frame == 0 || frame + 1 == survey->context->recording->frame_count)
        return meeting->touches;
    double span = audit_context_duration(survey->context, frame), turning;
    double rate = gap_rate(survey, meeting, interval, &turning);
    return meeting->gap + 1.1 * (rate - turning) * span - pressing(survey, meeting) * span * span <=
           meeting_skin(survey, meeting);
}

bool impact_is_due(const struct survey *survey, const struct meeting *meeting)
{
    return may_close(survey, meeting, meeting->frame - 1);
}

static bool is_same_pair(const struct meeting *a, const struct meeting *b)
{
    return a->colliders[0] == b->colliders[0] && a->colliders[1] == b->colliders[1];
}

/* Whether the pair may have touched since the last frame, though they were not closing before. */
static bool may_have_parted(const struct survey *survey, const struct meeting *meeting)
{
    size_t frame = meeting->frame;
    if (frame + 1 == survey->context->recording->frame_count)
        return meeting->touches;
    double turning, rate = gap_rate(survey, meeting, frame, &turning);
    return meeting->gap -
               1.1 * (rate + turning) * audit_context_duration(survey->context, frame - 1) <=
           meeting_skin(survey, meeting);
}

static bool takes_part(const struct collision *collision, const struct meeting *other)
{
    return !is_same_pair(other, collision->meeting) &&
           fabs(vec_dot(meeting_normal(other), collision->normal)) > crosswise;
}

/* Whether nothing but the declared forces, and contacts across the normal, acts on the two from
 * this frame to the next. Their own contact counts only if `apart` is set. */
static bool is_clear(const struct collision *collision, size_t frame, bool apart)
{
    const struct survey *survey = collision->survey;
    if (frame + 1 >= survey->context->recording->frame_count)
        return false;
    for (int side = 0; side < 2; side++) {
        uint32_t body = collision->colliders[side]->body;
        if (!survey_at(survey, frame, body)->known || !survey_at(survey, frame + 1, body)->known ||
            survey_is_disturbed(survey, frame, body))
            return false;
        for (const struct meeting *other = meeting_first_of(survey, frame, body); other;
             other = meeting_next_of(survey, other, body)) {
            if (takes_part(collision, other) && impact_is_due(survey, other))
                return false;
            if (apart && is_same_pair(other, collision->meeting) &&
                may_close(survey, other, frame == collision->parting ? frame : frame - 1))
                return false;
        }
        for (const struct meeting *other = meeting_first_of(survey, frame + 1, body); other;
             other = meeting_next_of(survey, other, body))
            if (takes_part(collision, other) && may_have_parted(survey, other))
                return false;
    }
    return true;
}

/* Through the poses at three frames, of which the first is nearest to the impact. */
static struct arc fit_arc(const struct collision *collision, uint32_t body, const size_t frames[3])
{
    const struct survey *survey = collision->survey;
    const double *time = collision->time;
    dvec3 near = survey_velocity(survey, frames[0], frames[1], body).linear,
          far = survey_velocity(survey, frames[1], frames[2], body).linear;
    struct arc arc = {time[frames[0]], survey_at(survey, frames[0], body)->pose};
    arc.acceleration = vec_scale(vec_sub(far, near), 2 / (time[frames[2]] - time[frames[0]]));
    arc.velocity.linear =
        vec_add_scaled(near, arc.acceleration, (time[frames[0]] - time[frames[1]]) / 2);
    size_t next = frames[1] > frames[0] ? frames[0] + 1 : frames[0] - 1;
    arc.velocity.angular = survey_velocity(survey, frames[0], next, body).angular;
    return arc;
}

static double pair_rounding(const struct collision *collision, size_t frame)
{
    const struct survey *survey = collision->survey;
    double rounding = 0;
    for (int side = 0; side < 2; side++) {
        uint32_t body = collision->colliders[side]->body;
        if (survey->context->bodies[body].track != NO_INDEX)
            rounding += audit_context_rounding(survey->context,
                                               survey_at(survey, frame, body)->pose.center);
    }
    return rounding;
}

/* From a frame, forward or back, over as few frames as bring the rounding below `wanted` (m/s). */
static bool fit_flight(const struct collision *collision, size_t frame, bool forward, double wanted,
                       struct flight *flight)
{
    double rounding = pair_rounding(collision, frame);
    size_t count = 0;
    double span = 0;
    while ((forward || count < frame) &&
           is_clear(collision, forward ? frame + count : frame - count - 1, true)) {
        count++;
        span =
            fabs(collision->time[forward ? frame + count : frame - count] - collision->time[frame]);
        if (count >= 2 && (16 * rounding < wanted * span || span > longest_fit))
            break;
    }
    if (count < 2)
        return false;
    size_t frames[] = {frame, forward ? frame + count / 2 : frame - count / 2,
                       forward ? frame + count : frame - count};
    for (int side = 0; side < 2; side++)
        flight->arcs[side] = fit_arc(collision, collision->colliders[side]->body, frames);
    flight->noise = (8 + 16.0 / (double)count) * rounding / span;
    return true;
}

static struct pose arc_pose(const struct arc *arc, double time)
{
    double t = time - arc->time;
    return (struct pose){
        vec_add_scaled(arc->pose.center,
                       vec_add_scaled(arc->velocity.linear, arc->acceleration, t / 2), t),
        quat_integrate(arc->pose.orientation, vec_scale(arc->velocity.angular, t))};
}

static dvec3 arc_velocity(const struct arc *arc, double time)
{
    return vec_add_scaled(arc->velocity.linear, arc->acceleration, time - arc->time);
}

static struct separation flight_separation(const struct collision *collision,
                                           const struct flight *flight, double time, double margin)
{
    struct pose poses[] = {arc_pose(&flight->arcs[0], time), arc_pose(&flight->arcs[1], time)};
    return separation_between(collision->colliders, poses, margin);
}

/* Of the first body's point, relative to the second's. */
static dvec3 flight_velocity(const struct collision *collision, const struct flight *flight,
                             double time, dvec3 point)
{
    dvec3 sum = vec_zero();
    for (int side = 0; side < 2; side++) {
        const struct arc *arc = &flight->arcs[side];
        struct spatial velocity = arc->velocity;
        velocity.linear = arc_velocity(arc, time);
        dvec3 arm = vec_sub(point, arc_pose(arc, collision->touch_time).center);
        sum = vec_add_scaled(sum, point_velocity(velocity, arm), side ? -1 : 1);
    }
    return sum;
}

/* m/s: at which the two part along a normal, at a point. A ball's spin adds nothing to it. */
static double parting_speed(const struct collision *collision, const struct flight *flight,
                            double time, dvec3 point, dvec3 normal)
{
    struct flight turning = *flight;
    for (int side = 0; side < 2; side++)
        if (collider_is_round(collision->colliders[side]))
            turning.arcs[side].velocity.angular = vec_zero();
    return vec_dot(flight_velocity(collision, &turning, time, point), normal);
}

/* m/s: convex models of friction, such as MuJoCo's, lift a contact that is still slipping, at up to
 * the coefficient times the slip (Anitescu, 2006). A ball whose spin is hidden may be rolling. */
static double slip_lift(const struct collision *collision, double time, dvec3 point)
{
    const struct survey *survey = collision->survey;
    dvec3 slip = flight_velocity(collision, &collision->after, time, point);
    for (int side = 0; side < 2; side++)
        if (survey_hides_rotation(survey, collision->colliders[side]->body) &&
            collider_is_round(collision->colliders[side]))
            return 0;
    return colliders_combine(survey->context->model, collision->colliders[0],
                             collision->colliders[1])
               .friction *
           vec_length(vec_reject(slip, collision->normal));
}

static double flight_pressing(const struct collision *collision, const struct flight *flight)
{
    return fabs(vec_dot(vec_sub(flight->arcs[0].acceleration, flight->arcs[1].acceleration),
                        collision->normal));
}

static dvec3 nearest_point(const struct separation *separation)
{
    const struct manifold_point *point = separation->manifold.points;
    while (point->gap > separation->gap)
        point++;
    return point->position;
}

/* Newton's method for the time at which the path before reaches the surface. False if it passes
 * by. */
static bool find_touch(struct collision *collision, double margin, struct separation *touch)
{
    double time = collision->time[collision->meeting->frame];
    for (int i = 0; i < 12; i++) {
        collision->touch_time = time;
        *touch = flight_separation(collision, &collision->before, time, margin);
        if (isinf(touch->gap))
            return false;
        collision->normal = touch->manifold.normal;
        double speed = -parting_speed(collision, &collision->before, time, nearest_point(touch),
                                      collision->normal);
        if (!(speed > 0))
            return false;
        if (fabs(touch->gap) < 1e-3 * speed * collision->step)
            return true;
        time += touch->gap / speed;
    }
    return false;
}

/* Whether the impulse can pass through both centres of mass, so that it starts no spin. */
static bool is_central(const struct collision *collision, const struct manifold *manifold)
{
    dvec3 middle = vec_zero();
    for (int i = 0; i < manifold->count; i++)
        middle = vec_add_scaled(middle, manifold->points[i].position, 1.0 / manifold->count);
    for (int side = 0; side < 2; side++) {
        const struct collider *collider = collision->colliders[side];
        dvec3 arm =
            vec_sub(middle, arc_pose(&collision->before.arcs[side], collision->touch_time).center);
        if (survey_at(collision->survey, collision->meeting->frame, collider->body)->free &&
            collision->survey->context->model->dynamics[collider->body].rotates &&
            vec_length(vec_reject(arm, collision->normal)) > 0.1 * collider->reach)
            return false;
    }
    return true;
}

/* With no orientation recorded, a shape is known only until its body first has cause to turn. */
static bool knows_shapes(const struct collision *collision, bool central)
{
    const struct survey *survey = collision->survey;
    for (int side = 0; side < 2; side++) {
        const struct collider *collider = collision->colliders[side];
        if (survey_hides_rotation(survey, collider->body) && !collider_is_round(collider) &&
            (!central ||
             survey->context->bodies[collider->body].rotates_from + 3 < collision->meeting->frame))
            return false;
    }
    return true;
}

/* What the restitution may have lost by an impulse that came `lead` seconds before the touch. */
static double early_loss(const struct collision *collision, double speed, double lead)
{
    bool are_balls = collision->colliders[0]->geometry->kind == GEOMETRY_BALL &&
                     collision->colliders[1]->geometry->kind == GEOMETRY_BALL;
    return !are_balls && lead > 0 && speed * lead < early_reach * collision->colliders[0]->reach
               ? lead / collision->step
               : 0;
}

/* The first frame at which the two have left each other, or 0 if they stay together. While the gap
 * grows, it waits for a spinning shape's corners to be clear too. */
static size_t find_parting(const struct collision *collision, double *depth)
{
    const struct survey *survey = collision->survey;
    const struct meeting *meeting = collision->meeting;
    double last_gap = -INFINITY;
    for (size_t frame = meeting->frame; is_clear(collision, frame, false); frame++) {
        double since = collision->time[frame + 1] - collision->touch_time;
        if (meeting)
            meeting = survey_meeting(survey, meeting->later);
        double gap = meeting ? meeting->gap : INFINITY;
        *depth = scalar_max(*depth, -gap);
        if (since >= collision->step && gap > collision->skin) {
            if (gap < last_gap)
                break;
            if (!meeting || !may_close(survey, meeting, frame + 1))
                return frame + 1;
            last_gap = gap;
        } else if (isfinite(last_gap) || since > longest_contact) {
            break;
        }
    }
    return 0;
}

/* Where the rebound is too small to fit, the fastest parting that follows still bounds it. */
static bool bound_rebound(const struct collision *collision, double depth, struct impact *impact)
{
    const struct survey *survey = collision->survey;
    const struct meeting *meeting = collision->meeting;
    double fastest = 0, free_fastest = 0, rate = -INFINITY, longest = 0, turning;
    size_t frame = meeting->frame;
    for (; frame < meeting->frame + 4 ||
           collision->time[frame] < collision->touch_time + longest_contact;
         frame++) {
        if (!is_clear(collision, frame, false))
            break;
        rate = gap_rate(survey, meeting, frame, &turning);
        fastest = scalar_max(fastest, rate + turning);
        longest = scalar_max(longest, audit_context_duration(survey->context, frame));
        if (meeting_separation(survey, meeting, frame + 1, collision->skin).gap > collision->skin)
            free_fastest = scalar_max(free_fastest, rate);
    }
    if (frame < meeting->frame + 4 ||
        collision->time[frame] < collision->touch_time + longest_contact / 2 ||
        rate < -impact->speed / 4)
        return false;
    double rounding =
        audit_context_rounding(survey->context, collision->before.arcs[0].pose.center);
    double unseen = 1.5 * pressing(survey, meeting) * longest + 4 * rounding / longest;
    double lead = fmod(collision->touch_time - collision->time[meeting->frame], collision->step);
    if (depth < impact->speed * collision->step / 2)
        unseen += impact->speed * early_loss(collision, impact->speed, lead);
    impact->last_frame = meeting->frame + 1;
    impact->restitution =
        (struct estimate){free_fastest / impact->speed, 0, (fastest + unseen) / impact->speed};
    return true;
}

/* The time at which the paths before and after meet along the normal. */
static double find_kink(const struct collision *collision, dvec3 point, size_t last_frame)
{
    double time = collision->touch_time;
    for (int i = 0; i < 3; i++) {
        double apart = 0;
        for (int side = 0; side < 2; side++) {
            const struct arc *before = &collision->before.arcs[side],
                             *after = &collision->after.arcs[side];
            struct pose from = arc_pose(before, time), to = arc_pose(after, time);
            struct spatial shift = {vec_sub(to.center, from.center)};
            if (!collider_is_round(collision->colliders[side]))
                shift.angular = quat_difference(from.orientation, to.orientation);
            apart += (side ? -1 : 1) *
                     vec_dot(point_velocity(shift, vec_sub(point, from.center)), collision->normal);
        }
        double jump = parting_speed(collision, &collision->after, time, point, collision->normal) -
                      parting_speed(collision, &collision->before, time, point, collision->normal);
        if (jump > 0)
            time = scalar_clamp(time - apart / jump, collision->touch_time - collision->step,
                                collision->time[last_frame]);
    }
    return time;
}

static void widen(struct estimate *estimate, double value)
{
    estimate->low = scalar_min(estimate->low, value);
    estimate->high = scalar_max(estimate->high, value);
}

static double ratio_at(const struct collision *collision, double in_time, double out_time,
                       dvec3 point, dvec3 normal)
{
    double in = -parting_speed(collision, &collision->before, in_time, point, normal);
    return in > 0 ? parting_speed(collision, &collision->after, out_time, point, normal) / in
                  : INFINITY;
}

/* rad/s^2: how a free body's spin changes by Euler's equations, which not every engine follows. */
static dvec3 tumbling_of(const struct dynamics *dynamics, const struct arc *arc)
{
    if (!dynamics->rotates || dynamics->isotropic)
        return vec_zero();
    dquat axes = quat_mul(arc->pose.orientation, dynamics->principal);
    dvec3 spin = quat_unrotate(axes, arc->velocity.angular);
    dvec3 change = vec_cross(vec_mul(dynamics->moments, spin), spin);
    for (int axis = 0; axis < 3; axis++)
        change.at[axis] /= dynamics->moments.at[axis];
    return quat_rotate(axes, change);
}

/* m/s: how far a spinning shape's speed at the point may be off. The point turns for the step that
 * is in doubt and while the contact `lasts`, and the spin changes until the frames that give it. */
static double spin_error(const struct collision *collision, const struct flight *flight,
                         dvec3 point, double lasts)
{
    const struct audit_context *context = collision->survey->context;
    double error = 0, interval = audit_context_duration(context, collision->meeting->frame);
    for (int side = 0; side < 2; side++) {
        const struct collider *collider = collision->colliders[side];
        const struct arc *arc = &flight->arcs[side], *before = &collision->before.arcs[side];
        double spin = vec_length(arc->velocity.angular);
        if (spin == 0)
            continue;
        double turn = vec_length(before->velocity.angular) * collision->step + 2 * spin * lasts;
        double age = fabs(arc->time - collision->touch_time) + interval / 2;
        dvec3 tumbling = tumbling_of(&context->model->dynamics[collider->body], arc);
        dvec3 arm = vec_sub(point, arc_pose(before, collision->touch_time).center);
        error += collider->sweep * spin * (turn + vec_length(tumbling) * age * age / 2) +
                 fabs(vec_dot(vec_cross(tumbling, arm), collision->normal)) * age;
    }
    return error;
}

/* m/s: no impact changes a kinematic body's path. So where its two parabolas differ, they show how
 * poorly they follow it. */
static double platform_error(const struct collision *collision, double time)
{
    double error = 0;
    for (int side = 0; side < 2; side++) {
        const struct arc *before = &collision->before.arcs[side],
                         *after = &collision->after.arcs[side];
        if (survey_at(collision->survey, collision->meeting->frame,
                      collision->colliders[side]->body)
                ->free)
            continue;
        dvec3 jump = vec_sub(arc_velocity(after, time), arc_velocity(before, time));
        error +=
            fabs(vec_dot(jump, collision->normal)) +
            fabs(vec_dot(vec_sub(after->acceleration, before->acceleration), collision->normal)) *
                (after->time - before->time);
    }
    return error;
}

/* Engines find a shape's corners one step after another, and a rebound then goes partly into spin.
 * More of it may hide there if the spin is not recorded. */
static double corner_loss(const struct collision *collision)
{
    double loss = 0;
    for (int side = 0; side < 2; side++) {
        const struct collider *collider = collision->colliders[side];
        if (survey_at(collision->survey, collision->meeting->frame, collider->body)->free &&
            !collider_is_round(collider))
            loss = scalar_max(loss,
                              survey_hides_rotation(collision->survey, collider->body) ? 0.2 : 0.1);
    }
    return loss;
}

/* m^2/s: the angular momentum of each kilogram. */
static dvec3 arc_momentum(const struct dynamics *dynamics, const struct arc *arc)
{
    dquat axes = quat_mul(arc->pose.orientation, dynamics->principal);
    dvec3 spin = quat_unrotate(axes, arc->velocity.angular);
    return vec_scale(quat_rotate(axes, vec_mul(dynamics->moments, spin)), 1 / dynamics->mass);
}

/* m: how far from the point the impulse acted, as the change in a shape's spin shows. It is
 * infinite if none does. */
static double impulse_offset(const struct collision *collision, dvec3 point)
{
    const struct survey *survey = collision->survey;
    double offset = INFINITY, time = collision->touch_time;
    for (int side = 0; side < 2; side++) {
        uint32_t body = collision->colliders[side]->body;
        const struct dynamics *dynamics = &survey->context->model->dynamics[body];
        const struct sighting *sighting = survey_at(survey, collision->meeting->frame, body);
        if (!sighting->free || sighting->jointed || !dynamics->rotates || dynamics->locks ||
            survey_hides_rotation(survey, body) || collider_is_round(collision->colliders[side]))
            continue;
        const struct arc *before = &collision->before.arcs[side],
                         *after = &collision->after.arcs[side];
        dvec3 kick = vec_sub(arc_velocity(after, time), arc_velocity(before, time));
        dvec3 twist = vec_sub(arc_momentum(dynamics, after), arc_momentum(dynamics, before));
        dvec3 arm = vec_sub(point, arc_pose(before, time).center);
        double miss = vec_length(vec_sub(twist, vec_cross(arm, kick)));
        if (miss < offset * vec_length(kick))
            offset = miss / vec_length(kick);
    }
    return offset;
}

/* A tumbling shape may always be about to touch again, for all that its gap says. It has flown
 * nonetheless over three frames that are apart, and in which it accelerates as it did before. */
static bool find_short_flight(struct collision *collision, const struct separation *touch,
                              struct impact *impact)
{
    const struct survey *survey = collision->survey;
    const double *time = collision->time;
    size_t apart = 0;
    for (size_t frame = collision->meeting->frame + 1;
         is_clear(collision, frame - 1, false) &&
         (apart > 0 || time[frame] < collision->touch_time + longest_fit) && apart < 4;
         frame++) {
        bool is_apart =
            time[frame] > collision->touch_time &&
            meeting_separation(survey, collision->meeting, frame, collision->skin).gap > 0;
        apart = is_apart ? apart + 1 : 0;
        if (apart < 3)
            continue;
        size_t frames[] = {frame - 2, frame - 1, frame};
        double span = time[frame] - time[frame - 2];
        struct flight *after = &collision->after;
        after->noise = 16 * pair_rounding(collision, frame) / span;
        for (int side = 0; side < 2; side++) {
            struct arc *arc = &after->arcs[side];
            *arc = fit_arc(collision, collision->colliders[side]->body, frames);
            after->noise += span * vec_length(vec_sub(arc->acceleration,
                                                      collision->before.arcs[side].acceleration));
        }
        if (after->noise < 0.05 * impact->speed) {
            impact->last_frame = frames[0];
            return impulse_offset(collision, nearest_point(touch)) <
                   same_corner * meeting_size(survey, collision->meeting);
        }
    }
    return false;
}

static bool compare_flights(const struct collision *collision, const struct separation *touch,
                            double depth, struct impact *impact)
{
    dvec3 point = nearest_point(touch), normal = collision->normal;
    double step = collision->step, speed = impact->speed;
    double kink = find_kink(collision, point, impact->last_frame);
    double value = ratio_at(collision, kink, kink, point, normal);
    struct estimate estimate = {value, value, value};

    /* A soft contact's rebound may be taken where it leaves the surface. */
    double lasts = scalar_max(kink - collision->touch_time, 0);
    widen(&estimate,
          ratio_at(collision, collision->touch_time,
                   scalar_min(kink + lasts, collision->time[impact->last_frame]), point, normal));
    /* An engine takes the normal at a step, up to one before or after the touch. */
    for (int sign = -1; sign <= 1; sign += 2) {
        struct separation near =
            flight_separation(collision, &collision->before, collision->touch_time + sign * step,
                              4 * speed * step + collision->skin);
        if (isfinite(near.gap) && vec_dot(near.manifold.normal, normal) > 0)
            widen(&estimate, ratio_at(collision, kink, kink, point, near.manifold.normal));
    }
    /* Any other corner that is within reach may have struck too, at once or in turn. */
    double window = collision->time[impact->last_frame] - collision->touch_time;
    double offset = impulse_offset(collision, point);
    for (int i = 0; i < touch->manifold.count; i++) {
        const struct manifold_point *other = &touch->manifold.points[i];
        double closing =
            -scalar_min(parting_speed(collision, &collision->before, kink, other->position, normal),
                        parting_speed(collision, &collision->after, kink, other->position, normal));
        if (other->gap - touch->gap > scalar_max(closing, speed) * window ||
            offset < same_corner * vec_length(vec_sub(other->position, point)))
            continue;
        if (other->gap - touch->gap > speed * step / 4)
            return false;
        widen(&estimate, ratio_at(collision, kink, kink, other->position, normal));
    }

    double in_error = collision->before.noise +
                      spin_error(collision, &collision->before, point, lasts) +
                      flight_pressing(collision, &collision->before) * step;
    double out_error = collision->after.noise +
                       spin_error(collision, &collision->after, point, lasts) +
                       flight_pressing(collision, &collision->after) * step;
    double error =
        (out_error + fabs(value) * in_error + (1 + fabs(value)) * platform_error(collision, kink)) /
        speed;
    double overlap = scalar_min(scalar_max(depth / speed, lasts) / step, 1);
    double lift = slip_lift(collision, kink, point) / speed;
    double high = estimate.high + error +
                  early_loss(collision, speed, collision->touch_time - kink) +
                  corner_loss(collision);
    double low = lift > 0.6 * value ? 0 : estimate.low - error - recovery * overlap;
    impact->restitution = (struct estimate){scalar_max(value, 0), scalar_max(low, 0), high};
    return isfinite(impact->restitution.high) && value > -0.1;
}

bool impact_measure(const struct survey *survey, const struct meeting *meeting,
                    struct impact *impact)
{
    const struct audit_context *context = survey->context;
    struct collision collision = {
        survey,
        meeting,
        {meeting_collider(survey, meeting, 0), meeting_collider(survey, meeting, 1)},
        context->time,
        context->model->settings.dt,
        meeting_skin(survey, meeting),
        .normal = meeting_normal(meeting)};
    size_t frame = meeting->frame;
    if (frame < 2 || frame + 1 == context->recording->frame_count)
        return false;
    double turning, rate = gap_rate(survey, meeting, frame - 1, &turning);
    double wanted = 0.01 * (fabs(rate) + turning), depth = 0;
    double margin = fabs((double)meeting->gap) + collision.skin + collision.colliders[0]->reach +
                    (fabs(rate) + turning) * audit_context_duration(context, frame);
    struct separation touch;
    if (!fit_flight(&collision, frame, false, wanted, &collision.before) ||
        !find_touch(&collision, margin, &touch) ||
        collision.touch_time >
            context->time[frame] + longest_fit + 2 * audit_context_duration(context, frame))
        return false;
    collision.parting = find_parting(&collision, &depth);
    *impact = (struct impact){meeting, collision.parting,
                              -parting_speed(&collision, &collision.before, collision.touch_time,
                                             nearest_point(&touch), collision.normal)};
    struct separation patch =
        flight_separation(&collision, &collision.before, collision.touch_time, collision.skin);
    bool central = isfinite(patch.gap) && is_central(&collision, &patch.manifold);
    if (!knows_shapes(&collision, central))
        return false;
    if (!central && find_short_flight(&collision, &touch, impact))
        return compare_flights(&collision, &touch, depth, impact);
    impact->last_frame = collision.parting;
    if (impact->last_frame &&
        fit_flight(&collision, impact->last_frame, true, wanted, &collision.after))
        return compare_flights(&collision, &touch, depth, impact);
    return central && bound_rebound(&collision, depth, impact);
}
