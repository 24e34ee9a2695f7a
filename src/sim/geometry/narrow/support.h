/* Support mappings of convex geometries. Nothing is allocated.
 *
 * A geometry is a core grown by a convex radius. The core of a ball is a point and that of a
 * capsule is a segment. An ellipsoid's convex radius is half its least radius of curvature, which
 * leaves a smooth convex core, so that a shallow overlap needs no EPA. The other kinds have a
 * convex radius of 0. */
#ifndef OHAOSIM_SIM_GEOMETRY_NARROW_SUPPORT_H
#define OHAOSIM_SIM_GEOMETRY_NARROW_SUPPORT_H

#include "sim/geometry/narrow/pair.h"

static inline double geometry_convex_radius(const struct geometry *geometry)
{
    if (geometry->kind == GEOMETRY_ELLIPSOID)
        return geometry->inner_radius * geometry->inner_radius / (2 * geometry->outer_radius);
    return geometry->kind <= GEOMETRY_CAPSULE ? geometry->radius : 0;
}

/* Whether it has no straight line, so that it touches a convex geometry at one point. */
static inline bool geometry_is_strictly_convex(const struct geometry *geometry)
{
    return geometry->kind == GEOMETRY_BALL || geometry->kind == GEOMETRY_ELLIPSOID;
}

static inline double pair_convex_radii(const struct geometry_pair *pair)
{
    return geometry_convex_radius(pair->a->geometry) + geometry_convex_radius(pair->b->geometry);
}

/* Half the least width of the cores' Minkowski difference is at least this. */
static inline double pair_core_thickness(const struct geometry_pair *pair)
{
    double inner = pair->a->geometry->inner_radius + pair->b->geometry->inner_radius;
    return scalar_max(inner - pair_convex_radii(pair), 0);
}

/* Between cores that are nearer than this fraction of the pair's size, the direction from one
 * nearest point to the other has too few digits to be a normal. */
#define MIN_CLEAR_GAP 1e-3

/* An overlap of depth d at a flat part of the Minkowski difference, w inside its outline, is at
 * least d cos t + w sin t deep along a normal that is turned by t. So with w > SHALLOW_RATIO d,
 * only the far side could be shallower. */
#define SHALLOW_RATIO 8

/* That test for two edges or rims that cross, each with at least `length` on either side. */
static inline bool crossing_is_shallowest(double depth, double length, double sine_squared,
                                          double thickness)
{
    return SHALLOW_RATIO * depth < scalar_min(length * sine_squared, thickness);
}

/* The direction may have any length. */
dvec3 core_support(const struct placed_geometry *placed, dvec3 direction);

/* How far a lies beyond b along a unit vector. The true gap is the greatest of these. */
double gap_along(const struct geometry_pair *pair, dvec3 normal);

/* A core's support point, with the edge there that is most nearly perpendicular to the direction,
 * and the face whose normal is nearest to it. */
struct support_feature {
    dvec3 point;
    dvec3 edge;        /* from the point to the other end; zero for a ball or an ellipsoid */
    dvec3 face_normal; /* zero for those, and for a capsule */
    uint32_t face;     /* of a polytope; the axis of a box */
};

struct support_feature core_feature(const struct placed_geometry *placed, dvec3 direction);

#endif
