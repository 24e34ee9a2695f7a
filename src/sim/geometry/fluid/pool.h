/* A pool is the convex region that a liquid fills. These functions find the submerged volume and
 * the waterline of a solid in one, and allocate nothing. docs/fluids.md gives each method's
 * error. */
#ifndef OHAOSIM_SIM_GEOMETRY_FLUID_POOL_H
#define OHAOSIM_SIM_GEOMETRY_FLUID_POOL_H

#include "sim/geometry/shapes/shape.h"

/* The half-space normal . x <= offset, or if the radius is positive, a ball. */
struct pool_boundary {
    dvec3 normal, center;
    double offset, radius;
};

enum { MAX_POOL_BOUNDARIES = 7 }; /* a surface, and the six sides of a tank */

/* The intersection of its boundaries. */
struct fluid_pool {
    int count;
    struct pool_boundary boundaries[MAX_POOL_BOUNDARIES];
};

/* A volume, area or length, and its first moment. The centroid is moment / size. */
struct moments {
    double size;
    dvec3 moment;
};

struct immersion {
    struct moments volume;
    struct moments waterline; /* meaningful only in a pool with one planar boundary */
};

static inline void portion_add(struct moments *sum, double size, dvec3 centroid)
{
    sum->size += size;
    sum->moment = vec_add_scaled(sum->moment, centroid, size);
}

/* Adds a part that was measured in a frame at `origin`, turned by `rotation`. */
void immersion_add(struct immersion *sum, struct immersion part, dvec3 origin, dquat rotation);

/* The signed distance from the boundary, positive inside. */
double boundary_depth(const struct pool_boundary *boundary, dvec3 point);

/* The outward normal of the nearest part of its boundary. */
dvec3 boundary_normal(const struct pool_boundary *boundary, dvec3 point);

bool pool_contains(const struct fluid_pool *pool, dvec3 point);

/* The same pool in a frame at `origin`, turned by `rotation`. */
struct fluid_pool pool_in_frame(const struct fluid_pool *pool, dvec3 origin, dquat rotation);

/* Drops the boundaries that do not cut a ball of radius `reach` about the origin. At most one stays
 * spherical; the others become their tangent planes. False if the ball is dry. */
bool pool_cull(struct fluid_pool *pool, double reach);

/* In these, moments are about the origin of the frame that the pool is given in. */
struct immersion immerse_ball(const struct fluid_pool *pool, dvec3 center, double radius);

/* The triangles enclose a solid, and run anticlockwise seen from outside. */
struct immersion immerse_triangles(const struct fluid_pool *pool, const dvec3 *vertices,
                                   const struct triangle *triangles, uint32_t count);

/* The pool is in the shape's own frame. A shape that encloses nothing displaces nothing. */
struct immersion immerse_shape(const struct fluid_pool *pool, const struct shape *shape);

#endif
