/* Removing overlaps, and the gaps of joints, by moving the bodies, since an impulse that did it
 * would leave them flying apart. The move is the least that does, weighed by mass, so it keeps the
 * centre of mass. */
#ifndef OHAOSIM_SIM_SOLVER_DEPENETRATION_H
#define OHAOSIM_SIM_SOLVER_DEPENETRATION_H

#include "sim/solver/island.h"

/* Before a step: takes a little of what the scene or an event put out of place, and in a direct
 * island all that the last step left. True if it moved anything. */
bool island_depenetrate(struct solver_island *island);
bool island_needs_depenetration(const struct solver_island *island);

/* After a sub-stepped step: wherever the error is more than this, moves the bodies that are near,
 * so as to bring it to half. Returns the energy that this gave them, which is not booked. */
double island_repair(struct solver_island *island, struct solver_error most, bool exactly);

#endif
