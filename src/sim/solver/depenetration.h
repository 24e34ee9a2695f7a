/* Depenetration: removing overlaps and joint gaps by moving the bodies, since an impulse would
 * leave them flying apart. The move is the smallest in the metric of the mass, so it keeps the
 * centre of mass. It works in the island's system, and overwrites that. */
#ifndef OHAOSIM_SIM_SOLVER_DEPENETRATION_H
#define OHAOSIM_SIM_SOLVER_DEPENETRATION_H

#include "sim/solver/island.h"

/* Before a step: removes part of the violations that the scene or an event made, and in a direct
 * island also those that the last step left. True if it moved anything. */
bool island_depenetrate(struct solver_island *island);
bool island_needs_depenetration(const struct solver_island *island);

/* After a sub-stepped step: wherever the error exceeds `bound`, moves the nearby bodies to bring it
 * to half of that, by factorisation if `exactly`, or else by Gauss-Seidel. Returns the energy that
 * they gained, which is not booked. */
double island_repair(struct solver_island *island, struct solver_error bound, bool exactly);

#endif
