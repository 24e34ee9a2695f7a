/* The support face: the face, edge or point that a convex geometry presents along a direction.
 * Nothing is allocated. */
#ifndef OHAOSIM_SIM_GEOMETRY_NARROW_SUPPORT_FACE_H
#define OHAOSIM_SIM_GEOMETRY_NARROW_SUPPORT_FACE_H

#include "sim/geometry/narrow/reduction.h"
#include "sim/geometry/narrow/support.h"

enum { MAX_FACE_CORNERS = 64 };

/* A point, a segment, a polygon or a disc. It always contains the support point. */
struct support_face {
    dvec3 normal;         /* of a polygon or a disc, else zero */
    double convex_radius; /* the surface lies this much farther along the direction */
    dvec3 center;         /* of a disc */
    double radius;        /* of a disc, else 0 */
    int count;
    /* Anticlockwise about the normal. A disc has some points of its rim here, in no order. */
    dvec3 corners[MAX_FACE_CORNERS];
};

void support_face_toward(const struct placed_geometry *placed, dvec3 direction,
                         const struct support_feature *feature, struct support_face *face);

/* Turns the four points of a disc that lies flat, so that one is nearest to the load. */
void support_face_follow_load(struct support_face *face, struct candidates *candidates);

/* A straight piece of a surface: a segment grown by a convex radius. */
struct rounded_segment {
    dvec3 from, along;
    double convex_radius;
};

/* The edge at the support point. A cylinder's is its axis grown by its radius, so that it keeps its
 * curve. */
struct rounded_segment support_segment(const struct placed_geometry *placed, dvec3 direction,
                                       const struct support_feature *feature);

#endif
