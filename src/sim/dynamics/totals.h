/* Energy and momentum, measured from the state. */
#ifndef OHAOSIM_SIM_DYNAMICS_TOTALS_H
#define OHAOSIM_SIM_DYNAMICS_TOTALS_H

#include "sim/world/world.h"

/* Fills the state's totals; the forces must be those of the state. False if anything is not finite.
 */
bool totals_measure(struct world *world);

/* The first body whose state is not finite, or else the one that goes fastest. */
uint32_t totals_find_runaway(const struct world *world);

/* Whether the state of any body is not finite. */
bool totals_are_lost(const struct world *world);

#endif
