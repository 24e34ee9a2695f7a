/* A world that is posed as the recording says, so that the scene's own laws and events can be asked
 * what should act there. */
#include <assert.h>

#include "sim/audit/base/context.h"
#include "sim/dynamics/kinematic.h"
#include "sim/model/angles.h"

bool replay_restart(struct audit_context *context)
{
    world_free(context->world);
    context->world = world_create(context->model, context->request.machine);
    return context->world != NULL;
}

void replay_pose(struct audit_context *context, double later, double moving)
{
    struct kinematics *bodies = &context->world->state->bodies;
    kinematic_place(context->world->stepper, bodies, context->time[context->frame] + later);
    for (uint32_t body = 0; body < context->model->body_count; body++) {
        const struct local_motion *motion = &context->motions[body];
        if (!motion->known)
            continue;
        double time_scale = context->model->dynamics[body].time_scale;
        struct spatial move = spatial_scale(
            spatial_add_scaled(motion->velocity, motion->acceleration, later / 2), later);
        bodies->position[body] = vec_add(motion->center, move.linear);
        bodies->orientation[body] = vec_is_zero(move.angular)
                                        ? motion->orientation
                                        : quat_integrate(motion->orientation, move.angular);
        kinematics_set_velocity(
            bodies, body,
            spatial_scale(spatial_add_scaled(motion->velocity, motion->acceleration, moving),
                          time_scale > 0 ? 1 / time_scale : 0));
    }
}

/* An event's condition saw the engine's own velocities. */
static void take_recorded_velocities(struct audit_context *context)
{
    for (uint32_t body = 0; body < context->model->body_count; body++) {
        double time_scale = context->model->dynamics[body].time_scale;
        dvec3 velocity;
        if (context->motions[body].known && time_scale > 0 &&
            track_velocity(context, context->frame, body, &velocity))
            context->world->state->bodies.velocity[body] = vec_scale(velocity, 1 / time_scale);
    }
}

void replay_visit(struct audit_context *context, size_t frame)
{
    assert(frame + 1 < context->recording->frame_count);
    const struct settings *settings = &context->model->settings;
    struct world *world = context->world;
    context->frame = frame;
    for (uint32_t body = 0; body < context->model->body_count; body++)
        context->motions[body] = track_motion(context, frame, body);
    if (context->model->events.count) {
        replay_pose(context, 0, 0);
        take_recorded_velocities(context);
        world->state->tick = settings_tick_at(settings, context->time[frame + 1]) - 1;
        script_run(&world->script);
    }
    world->state->tick = settings_tick_at(settings, context->time[frame]);
    accumulator_schedule(&world->stepper->accumulator, world->state->tick);
    replay_pose(context, 0, 0);
    angles_advance(world->state, world->state, context->model,
                   frame ? context->time[frame] - context->time[frame - 1] : 0);
}

static bool follows_others(const struct motion *motion)
{
    return motion &&
           (vector_formula_reads(&motion->position) | formula_reads(&motion->orientation.number) |
            vector_formula_reads(&motion->orientation.vector)) &
               READS_STATE;
}

bool replay_is_untracked(const struct audit_context *context, uint32_t body)
{
    const struct state *state = context->world->state;
    const struct body *declared = model_body(context->model, body);
    if (state->status[body] == STATUS_DISABLED ||
        (context->motions[body].known && track_has(context, context->frame + 1, body)))
        return false;
    if (state->type[body] == BODY_KINEMATIC)
        return context->bodies[body].scripted || follows_others(declared->motion);
    return state->type[body] == BODY_DYNAMIC || declared->type != BODY_STATIC;
}
