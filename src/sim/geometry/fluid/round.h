/* Balls, capsules and cylinders about the origin, cut by a single bound. */
#ifndef OHAOSIM_SIM_GEOMETRY_FLUID_ROUND_H
#define OHAOSIM_SIM_GEOMETRY_FLUID_ROUND_H

#include "sim/geometry/fluid/pool.h"

/* The bound may be round. */
struct immersion round_ball(const struct bound *bound, double radius);

/* The form is a capsule or a cylinder. */
struct immersion round_rod(const struct bound *plane, const struct geometry *geometry);

#endif
