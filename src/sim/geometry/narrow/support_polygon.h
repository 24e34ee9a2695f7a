/* The support polygon: the outline of the few points that stand in for a flat contact region.
 * Nothing is allocated.
 *
 * The points carry a load only if its centre of pressure lies among them, and four points cover 64%
 * of a disc. So they follow the load. A solve that finds them too narrow leaves the centre on a
 * side, the next choice surrounds that place, and so on until the load is inside or at the true
 * edge. That is column generation: each choice still holds the last solution, so none is worse. */
#ifndef OHAOSIM_SIM_GEOMETRY_NARROW_SUPPORT_POLYGON_H
#define OHAOSIM_SIM_GEOMETRY_NARROW_SUPPORT_POLYGON_H

#include "sim/geometry/narrow/narrow.h"

/* A fraction of the pair's size: a load this near the edge of the region is on it. */
#define EDGE_TOLERANCE 1e-5

struct candidates;

struct support_polygon {
    dvec3 normal;
    int count;
    dvec3 corners[MAX_POINTS]; /* anticlockwise about the normal */
};

struct support_polygon support_polygon_of_manifold(const struct manifold *manifold);
dvec3 support_polygon_center(const struct support_polygon *polygon);

/* How far a point is inside the nearest side, seen along the normal. Negative outside. */
double support_polygon_clearance(const struct support_polygon *polygon, dvec3 point);

/* The fraction of a load at a point that each corner carries. False if the polygon has no area. */
bool support_polygon_weights(const struct support_polygon *polygon, dvec3 point,
                             double weights[MAX_POINTS]);

/* Keeps a manifold's first point, and adds the candidates that leave a load most room. */
void support_polygon_surround(const struct candidates *candidates, dvec3 load,
                              struct manifold *manifold);

#endif
