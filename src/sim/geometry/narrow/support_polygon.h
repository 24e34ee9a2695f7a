/* A footing: the outline of the few points that stand in for a flat region.
 *
 * They bear a load only if its centre of pressure lies among them, and four points cover 64% of a
 * disc. So they follow the load. A solve that finds them too narrow leaves the centre on a side,
 * the next choice has room around that place, and so on until the load is inside or at the true
 * edge. That is column generation: each choice still holds the last solution, so none is worse. */
#ifndef OHAOSIM_SIM_GEOMETRY_NARROW_SUPPORT_POLYGON_H
#define OHAOSIM_SIM_GEOMETRY_NARROW_SUPPORT_POLYGON_H

#include "sim/geometry/narrow/narrow.h"

/* A share of the size: a load that is this near the edge of the region is at it. */
#define AT_EDGE 1e-5

struct candidates;

struct support_polygon {
    dvec3 normal;
    int count;
    dvec3 corners[MAX_POINTS]; /* anticlockwise about the normal */
};

struct support_polygon support_polygon_of_manifold(const struct manifold *manifold);
dvec3 support_polygon_middle(const struct support_polygon *polygon);

/* How far a point is inside the nearest side, seen along the normal. Negative outside. */
double support_polygon_clearance(const struct support_polygon *polygon, dvec3 point);

/* The shares of a load at a point that the corners take. False if the outline has no area. */
bool support_polygon_share(const struct support_polygon *polygon, dvec3 point,
                           double shares[MAX_POINTS]);

/* Keeps a manifold's first point, and adds the candidates that leave a load most room. */
void support_polygon_surround(const struct candidates *candidates, dvec3 load,
                              struct manifold *manifold);

#endif
