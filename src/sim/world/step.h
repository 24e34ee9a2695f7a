/* The stages of a tick that tick 0 needs too. */
#ifndef OHAOSIM_SIM_WORLD_STEP_H
#define OHAOSIM_SIM_WORLD_STEP_H

#include "sim/world/world.h"

/* Of the coming tick. */
struct interval step_interval(const struct world *world);
/* Opens and closes the forces' time windows for the coming tick. True if any did. */
bool step_schedule_forces(struct world *world);

/* Diagnoses and measures the state that was just reached, and ends the run if it is the last. */
void step_observe(struct world *world);

/* Ends the run. */
void step_stop(struct world *world, enum stop_reason reason);

#endif
