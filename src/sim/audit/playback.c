#include "sim/audit/playback.h"

#include "sim/dynamics/totals.h"
#include "sim/joints/rows.h"
#include "sim/math/random.h"
#include "sim/model/angles.h"
#include "sim/sensing/sensing.h"

/* The frame to go from, and the middle one of the three that give its derivatives. */
struct footing {
    size_t frame, middle;
};

static struct footing choose_footing(const struct playback *playback, double time)
{
    const double *times = playback->context->time;
    size_t last = playback->context->recording->frame_count - 1, frame = playback->frame;
    double past = time - times[frame];
    if (frame < last && past > 1e-6 * playback->context->model->settings.dt)
        frame += playback->rendition == RENDITION_AHEAD ||
                 (playback->rendition != RENDITION_BEHIND && past > times[frame + 1] - time);
    if (last < 2)
        return (struct footing){frame, frame};
    size_t middle = frame < 1 ? 1 : frame > last - 1 ? last - 1 : frame;
    if (last < 3 ||
        (playback->rendition != RENDITION_BEHIND && playback->rendition != RENDITION_AHEAD))
        return (struct footing){frame, middle};
    /* At an end there is only one side to go to, but the parabola must still be another. */
    bool goes_back = playback->rendition == RENDITION_BEHIND ? middle > 1 : middle == last - 1;
    if (middle != frame && goes_back != (playback->rendition == RENDITION_AHEAD))
        return (struct footing){frame, middle};
    return (struct footing){frame, goes_back ? middle - 1 : middle + 1};
}

/* The first pattern is all of one sign, and the others are random. */
static dvec3 draw_signs(const struct playback *playback, uint64_t *stream)
{
    dvec3 signs = vec_all(1);
    for (int axis = 0; playback->rendition > RENDITION_ROUNDED && axis < 3; axis++)
        signs.at[axis] = random_uniform(stream) < 0.5 ? -1 : 1;
    return signs;
}

/* A velocity that comes from positions has their rounding. It may also be half a step's
 * acceleration from the engine's own, as under any first-order method. The uncertainty is twice
 * what is added here. */
static void add_rounding(const struct playback *playback, struct footing footing, uint32_t body,
                         bool has_velocity, struct local_motion *motion)
{
    const struct audit_context *context = playback->context;
    const struct audited_body *audited = &context->bodies[body];
    uint64_t stream = random_mix(random_mix((uint64_t)playback->rendition, footing.frame), body);
    double span =
        footing.middle > 0 ? audit_context_duration(context, footing.middle - 1) : INFINITY;
    double shift = audit_context_rounding(context, motion->center),
           turn = 2 * audit_context_rounding(context, vec(1, 0, 0));
    struct spatial *velocity = &motion->velocity;
    double slip = has_velocity ? audit_context_rounding(context, velocity->linear) : shift / span;
    double spin =
        audited->has_spin ? audit_context_rounding(context, velocity->angular) : turn / span;
    double lag = (playback->rendition % 2 ? 0.3 : -0.3) * context->model->settings.dt;
    motion->center = vec_add(motion->center, vec_scale(draw_signs(playback, &stream), shift));
    velocity->linear = vec_add(velocity->linear, vec_scale(draw_signs(playback, &stream), slip));
    if (!has_velocity)
        velocity->linear = vec_add(velocity->linear, vec_scale(motion->acceleration.linear, lag));
    if (audited->oriented)
        motion->orientation =
            quat_integrate(motion->orientation, vec_scale(draw_signs(playback, &stream), turn));
    if (audited->oriented || audited->has_spin)
        velocity->angular =
            vec_add(velocity->angular, vec_scale(draw_signs(playback, &stream), spin));
    if (!audited->has_spin)
        velocity->angular =
            vec_add(velocity->angular, vec_scale(motion->acceleration.angular, lag));
}

static struct local_motion find_motion(const struct playback *playback, struct footing footing,
                                       uint32_t body)
{
    const struct audit_context *context = playback->context;
    struct local_motion motion = track_motion(context, footing.frame, body);
    if (!motion.known)
        return motion;
    if (footing.middle != footing.frame) {
        struct local_motion middle = track_motion(context, footing.middle, body);
        struct spatial velocity =
            spatial_add_scaled(middle.velocity, middle.acceleration,
                               context->time[footing.frame] - context->time[footing.middle]);
        motion.acceleration = middle.acceleration;
        motion.velocity.linear = velocity.linear;
        if (!context->bodies[body].has_spin)
            motion.velocity.angular = velocity.angular;
    }
    bool has_velocity = track_velocity(context, footing.frame, body, &motion.velocity.linear);
    if (playback->rendition >= RENDITION_ROUNDED)
        add_rounding(playback, footing, body, has_velocity, &motion);
    return motion;
}

static void measure_joints(struct world *world)
{
    struct state *state = world->state;
    for (uint32_t i = 0; i < world->model->joints.count; i++) {
        const struct joint *joint = state->joints[i];
        struct joint_state *own = &state->joint_states[i];
        struct joint_pose pose = joint_pose_in(joint, world->model, &state->bodies, own->value);
        struct joint_rows rows;
        joint_find_rows(joint, &pose, &rows);
        uint32_t ends[] = {joint->a, joint->b};
        struct spatial velocities[2] = {0};
        for (int side = 0; side < 2 && ends[side] != NO_INDEX; side++)
            velocities[side] = spatial_scale(kinematics_velocity(&state->bodies, ends[side]),
                                             world->model->dynamics[ends[side]].time_scale);
        own->value = rows.coordinate.error;
        own->rate = joint_row_rate(&rows.coordinate, pose.apart, velocities[0], velocities[1]);
    }
}

void playback_go_to(struct playback *playback, int64_t tick)
{
    struct audit_context *context = playback->context;
    struct world *world = context->world;
    struct stepper *stepper = world->stepper;
    const struct settings *settings = &context->model->settings;
    double time = settings_time_of(settings, tick), since = world_time(world);
    while (playback->frame + 1 < context->recording->frame_count &&
           context->time[playback->frame + 1] <= time + 1e-6 * settings->dt)
        playback->frame++;

    state_copy(&stepper->before, world->state, world->model, 1);
    world->log.entries.count = 0;
    if (tick > 0) {
        world->state->tick = tick - 1;
        accumulator_schedule(&stepper->accumulator, tick - 1);
        script_run(&world->script);
    }
    world->state->tick = tick;
    struct footing footing = choose_footing(playback, time);
    context->frame = footing.frame;
    for (uint32_t body = 0; body < context->model->body_count; body++)
        context->motions[body] = find_motion(playback, footing, body);
    replay_pose(context, time - context->time[footing.frame], time - context->time[footing.frame]);

    angles_advance(world->state, &stepper->before, world->model, time - since);
    if (playback->reads & (READS_JOINTS | READS_TOTALS))
        measure_joints(world);
    if (playback->reads & READS_TOTALS) {
        accumulator_evaluate(&stepper->accumulator, &world->state->bodies, time);
        totals_measure(stepper);
    }
    if ((playback->reads & READS_SENSES) && world->sensing)
        sensing_measure(world->sensing);
}
