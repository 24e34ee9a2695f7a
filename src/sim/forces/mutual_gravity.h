/* What the diagnostics need to know of mutual_gravity. */
#ifndef OHAOSIM_SIM_FORCES_MUTUAL_GRAVITY_H
#define OHAOSIM_SIM_FORCES_MUTUAL_GRAVITY_H

#include "sim/forces/force.h"

/* The relative jump that a tree's potential may make as bodies change cells. Zero for the
 * direct sum, and for any other type of force. */
double mutual_gravity_potential_error(const struct force *force);

#endif
