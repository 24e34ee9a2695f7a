/* The flat piece of a convex form that it turns toward a direction. */
#ifndef OHAOSIM_SIM_GEOMETRY_NARROW_SUPPORT_FACE_H
#define OHAOSIM_SIM_GEOMETRY_NARROW_SUPPORT_FACE_H

#include "sim/geometry/narrow/reduction.h"
#include "sim/geometry/narrow/support.h"

enum { MOST_PATCH_CORNERS = 64 };

/* A point, a segment, a polygon or a disc. It always holds the summit. */
struct patch {
    dvec3 normal;  /* of a polygon or a disc, else zero */
    double skin;   /* the surface lies this much farther along the direction */
    dvec3 centre;  /* of a disc */
    double radius; /* of a disc, else 0 */
    int count;
    /* Anticlockwise about the normal. A disc has some points of its rim here, in no order. */
    dvec3 corners[MOST_PATCH_CORNERS];
};

void patch_toward(const struct placed *placed, dvec3 direction, const struct summit *summit,
                  struct patch *patch);

/* Turns the four points of a disc that lies flat, so that one is nearest to the load. */
void patch_follow_load(struct patch *patch, struct candidates *candidates);

/* A straight piece of a surface, as a segment under a skin. */
struct line {
    dvec3 from, along;
    double skin;
};

/* The summit's edge. A cylinder's is taken at its axis, so that it keeps its curve. */
struct line line_toward(const struct placed *placed, dvec3 direction, const struct summit *summit);

#endif
