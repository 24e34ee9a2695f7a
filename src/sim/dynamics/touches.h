/* What the contacts came to in a tick: their count and depth, and if the scene asks, each touch. */
#ifndef OHAOSIM_SIM_DYNAMICS_TOUCHES_H
#define OHAOSIM_SIM_DYNAMICS_TOUCHES_H

#include "sim/world/world.h"

/* These leave a failure set in the world's arena. */

void touches_note_impact(struct world *world, const struct impact_record *record);
/* After totals_measure. */
void touches_measure(struct world *world);

#endif
