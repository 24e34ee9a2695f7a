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

struct footing {
    dvec3 normal;
    int count;
    dvec3 corners[MOST_POINTS]; /* anticlockwise about the normal */
};

struct footing footing_of_manifold(const struct manifold *manifold);
dvec3 footing_middle(const struct footing *footing);

/* How far a point is inside the nearest side, seen along the normal. Negative outside. */
double footing_clearance(const struct footing *footing, dvec3 point);

/* The shares of a load at a point that the corners take. False if the outline has no area. */
bool footing_share(const struct footing *footing, dvec3 point, double shares[MOST_POINTS]);

/* Keeps a manifold's first point, and adds the candidates that leave a load most room. */
void footing_surround(const struct candidates *candidates, dvec3 load, struct manifold *manifold);

#endif
