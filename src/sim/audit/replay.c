/* A world that is posed as the recording says, so that the scene's own laws and events can be asked
 * what should act there. */
#include "sim/audit/context.h"
#include "sim/dynamics/kinematic.h"
#include "sim/model/angles.h"

bool replay_restart(struct inquiry *inquiry)
{
    world_free(inquiry->world);
    inquiry->world = world_create(inquiry->model, inquiry->request.machine);
    return inquiry->world != NULL;
}

void replay_pose(struct inquiry *inquiry, double later, double moving)
{
    struct kinematics *bodies = &inquiry->world->state->bodies;
    driven_place(inquiry->world->stepper, bodies, inquiry->time[inquiry->frame] + later);
    for (uint32_t body = 0; body < inquiry->model->body_count; body++) {
        const struct path *path = &inquiry->paths[body];
        if (!path->known)
            continue;
        double time_scale = inquiry->model->dynamics[body].time_scale;
        struct screw move =
            screw_scale(screw_add_scaled(path->velocity, path->acceleration, later / 2), later);
        bodies->position[body] = vec_add(path->center, move.linear);
        bodies->orientation[body] = vec_is_zero(move.angular)
                                        ? path->orientation
                                        : quat_turn(path->orientation, move.angular);
        kinematics_set_velocity(
            bodies, body,
            screw_scale(screw_add_scaled(path->velocity, path->acceleration, moving),
                        time_scale > 0 ? 1 / time_scale : 0));
    }
}

/* An event's condition saw the engine's own velocities. */
static void take_recorded_velocities(struct inquiry *inquiry)
{
    for (uint32_t body = 0; body < inquiry->model->body_count; body++) {
        double time_scale = inquiry->model->dynamics[body].time_scale;
        dvec3 velocity;
        if (inquiry->paths[body].known && time_scale > 0 &&
            track_velocity(inquiry, inquiry->frame, body, &velocity))
            inquiry->world->state->bodies.velocity[body] = vec_scale(velocity, 1 / time_scale);
    }
}

void replay_visit(struct inquiry *inquiry, size_t frame)
{
    const struct settings *settings = &inquiry->model->settings;
    struct world *world = inquiry->world;
    inquiry->frame = frame;
    for (uint32_t body = 0; body < inquiry->model->body_count; body++)
        inquiry->paths[body] = track_path(inquiry, frame, body);
    if (inquiry->model->events.count) {
        replay_pose(inquiry, 0, 0);
        take_recorded_velocities(inquiry);
        world->state->tick = settings_tick_at(settings, inquiry->time[frame + 1]) - 1;
        script_run(&world->script);
    }
    world->state->tick = settings_tick_at(settings, inquiry->time[frame]);
    loading_schedule(&world->stepper->loading, world->state->tick);
    replay_pose(inquiry, 0, 0);
    angles_follow(world->state, world->state, inquiry->model,
                  frame ? inquiry->time[frame] - inquiry->time[frame - 1] : 0);
}

static bool follows_others(const struct motion *motion)
{
    return motion &&
           (vector_formula_reads(&motion->position) | formula_reads(&motion->orientation.number) |
            vector_formula_reads(&motion->orientation.vector)) &
               READS_STATE;
}

bool replay_has_lost(const struct inquiry *inquiry, uint32_t body)
{
    const struct state *state = inquiry->world->state;
    const struct body *declared = model_body(inquiry->model, body);
    if (state->status[body] == STATUS_DISABLED ||
        (inquiry->paths[body].known && track_has(inquiry, inquiry->frame + 1, body)))
        return false;
    if (state->type[body] == BODY_KINEMATIC)
        return inquiry->subjects[body].scripted || follows_others(declared->motion);
    return state->type[body] == BODY_DYNAMIC || declared->type != BODY_STATIC;
}
