/* The angles of the bodies of a 2D world, which count whole turns as an orientation cannot. */
#ifndef OHAOSIM_SIM_MODEL_ANGLES_H
#define OHAOSIM_SIM_MODEL_ANGLES_H

#include "sim/model/state.h"

/* How many the state keeps: none in 3D. */
static inline uint32_t angles_count(const struct model *model)
{
    return settings_are_flat(&model->settings) ? model->rigid_count : 0;
}

/* Counts from the body's orientation afresh, which tells angles apart up to a turn either way. */
void angles_restart(struct state *state, const struct model *model, uint32_t body);

/* Brings them up to the state's orientations, from `before`, which was this many seconds ago. */
void angles_follow(struct state *state, const struct state *before, const struct model *model,
                   double seconds);

/* After each of several steps in a tick, whose ends alone could miscount the turns. */
void angles_catch_up(struct state *state, const struct model *model, double time);
void angles_finish_tick(struct state *state, const struct state *before, const struct model *model);

/* At a moment of the tick that follows the state, with the bodies as they are then. */
double angles_read(const struct state *state, const struct kinematics *bodies,
                   const struct model *model, double time, uint32_t body);

#endif
