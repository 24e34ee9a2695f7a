#include "sim/model/angles.h"

static double angle_of(dquat orientation)
{
    return 2 * scalar_atan2(orientation.z, orientation.w);
}

/* The orientation gives the angle, and the angular velocity only the number of turns, so no error
 * adds up. */
static double angle_after(const struct state *start, const struct kinematics *now,
                          const struct model *model, uint32_t body, double seconds)
{
    double spin = (start->bodies.angular_velocity[body].z + now->angular_velocity[body].z) / 2;
    double expected = start->angles[body] + spin * seconds * model->dynamics[body].time_scale;
    double angle = angle_of(now->orientation[body]);
    return angle + 2 * PI * round((expected - angle) / (2 * PI));
}

void angles_restart(struct state *state, const struct model *model, uint32_t body)
{
    if (body < angles_count(model))
        state->angles[body] = angle_of(state->bodies.orientation[body]);
}

void angles_advance(struct state *state, const struct state *before, const struct model *model,
                    double seconds)
{
    for (uint32_t i = 0; i < angles_count(model); i++)
        if (state->status[i] != STATUS_WAITING)
            state->angles[i] = angle_after(before, &state->bodies, model, i, seconds);
}

void angles_advance_to(struct state *state, const struct model *model, double time)
{
    double lead = time - settings_time_of(&model->settings, state->tick);
    angles_advance(state, state, model, lead - state->angles_lead);
    state->angles_lead = lead;
}

void angles_finish_tick(struct state *state, const struct state *before, const struct model *model)
{
    if (state->angles_lead == 0)
        angles_advance(state, before, model, model->settings.dt);
    state->angles_lead = 0;
}

double angles_read(const struct state *state, const struct kinematics *bodies,
                   const struct model *model, double time, uint32_t body)
{
    const struct settings *settings = &model->settings;
    if (body >= angles_count(model))
        return 0;
    double elapsed = time - settings_time_of(settings, state->tick);
    return angle_after(state, bodies, model, body,
                       scalar_clamp(elapsed, 0, settings->dt) - state->angles_lead);
}
