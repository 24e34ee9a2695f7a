/* The shapes of a 2D world, whose wet areas all have closed forms. */
#ifndef OHAOSIM_SIM_GEOMETRY_FLUID_FLAT_H
#define OHAOSIM_SIM_GEOMETRY_FLUID_FLAT_H

#include "sim/geometry/fluid/pool.h"

/* For a shape that has a thickness. A round bound is a circle. The waterline runs through the
 * thickness, wherever the outline meets the surface. */
struct immersion flat_immerse(const struct pool *pool, const struct shape *shape);

/* Adds one side's term to sums that hold once an anticlockwise outline is closed. The pool has been
 * narrowed. A seam lies within a solid, and has no waterline. */
void flat_immerse_side(const struct pool *near, dvec3 from, dvec3 to, bool is_seam,
                       struct immersion *sum);

#endif
