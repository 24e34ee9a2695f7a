/* How a soft body meets a fluid. In 2D it is one metre deep. */
#ifndef OHAOSIM_SIM_FORCES_SOFT_FLUID_H
#define OHAOSIM_SIM_FORCES_SOFT_FLUID_H

#include "sim/forces/force.h"
#include "sim/geometry/fluid/pool.h"

/* Of a particle's own ball, or disc. Moments are about the particle. */
struct immersion particle_immersion(const struct pool *pool, const struct force_view *view,
                                    uint32_t particle);
double particle_shadow(const struct model *model, uint32_t particle);

/* The sum of the shadows of its elements, each along the stream that it meets. The sides of a
 * closed body shade one another as a convex one's do. */
double soft_shadow(const struct soft_body *soft, const struct force_view *view, dvec3 flow);

/* Of the volume that it encloses. Moments are about `center`. */
struct immersion soft_immersion(const struct soft_body *soft, const struct pool *pool,
                                const struct force_view *view, dvec3 center);

/* Lists the lift on each particle of a closed body in `loads`, unless it is dry. The liquid's
 * surface is the pool's first bound, and `weight` is that of a unit of its volume. */
bool soft_lift(const struct soft_body *soft, const struct pool *pool, const struct force_view *view,
               dvec3 weight, struct load *loads);

#endif
