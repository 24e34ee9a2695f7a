/* The submerged areas of 2D shapes, all in closed form. Nothing is allocated. */
#ifndef OHAOSIM_SIM_GEOMETRY_FLUID_FLAT_H
#define OHAOSIM_SIM_GEOMETRY_FLUID_FLAT_H

#include "sim/geometry/fluid/pool.h"

/* For a shape that has a thickness. A spherical boundary is a circle here. The waterline runs
 * through the thickness, wherever the outline meets the surface. */
struct immersion flat_immerse(const struct fluid_pool *pool, const struct shape *shape);

/* Adds one side's term of the line integrals, which are valid once every side of an anticlockwise
 * outline has been added. The pool has been through pool_cull. A seam lies within a solid, and has
 * no waterline. */
void flat_immerse_side(const struct fluid_pool *culled, dvec3 from, dvec3 to, bool is_seam,
                       struct immersion *sum);

#endif
