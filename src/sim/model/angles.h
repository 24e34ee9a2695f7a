/* The unwrapped angles of the bodies of a 2D world, which count whole turns as a quaternion
 * cannot. They are stored in the state. */
#ifndef OHAOSIM_SIM_MODEL_ANGLES_H
#define OHAOSIM_SIM_MODEL_ANGLES_H

#include "sim/model/state.h"

/* How many the state keeps: none in 3D. */
static inline uint32_t angles_count(const struct model *model)
{
    return settings_are_flat(&model->settings) ? model->rigid_count : 0;
}

/* Resets the angle from the body's quaternion, which determines it within (-2 pi, 2 pi]. */
void angles_restart(struct state *state, const struct model *model, uint32_t body);

/* Advances the angles to the state's orientations, from the state `before`, `seconds` earlier. */
void angles_advance(struct state *state, const struct state *before, const struct model *model,
                    double seconds);

/* Call after each of several steps in a tick. The tick's two ends alone could miscount the
 * turns. */
void angles_advance_to(struct state *state, const struct model *model, double time);
void angles_finish_tick(struct state *state, const struct state *before, const struct model *model);

/* The angle at a time within the tick that follows `state`, given the bodies at that time. */
double angles_read(const struct state *state, const struct kinematics *bodies,
                   const struct model *model, double time, uint32_t body);

#endif
