/* Clipping a closed surface to a pool, one triangle at a time and with no memory. */
#ifndef OHAOSIM_SIM_GEOMETRY_FLUID_CLIP_H
#define OHAOSIM_SIM_GEOMETRY_FLUID_CLIP_H

#include "sim/geometry/fluid/pool.h"

/* Adds one triangle's term to sums that hold once the surface is closed. The pool has been
 * narrowed. */
void clip_triangle(const struct pool *pool, dvec3 a, dvec3 b, dvec3 c, struct immersion *sum);

#endif
