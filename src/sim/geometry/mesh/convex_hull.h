/* Convex hulls: facets.c asks qhull which points make which facets, faces.c merges those that are
 * coplanar, and convex.c makes a solid of them. */
#ifndef OHAOSIM_SIM_GEOMETRY_MESH_CONVEX_HULL_H
#define OHAOSIM_SIM_GEOMETRY_MESH_CONVEX_HULL_H

#include "sim/geometry/mesh/triangle_mesh.h"

struct convex {
    struct polytope polytope;
    struct surface surface; /* with no tree */
    struct mass_properties solid;
    struct geometry geometry;
    double volume_doubt; /* the share of the volume that merging its faces may have moved */
};

/* In the model's arena. NULL after setup_fail at this key, or when memory ran out. */
const struct convex *convex_around(struct setup *setup, const char *key, struct point_array points);
const struct convex *convex_scaled(struct setup *setup, const struct convex *convex, dvec3 scale);

/* A hull on its way. Its corners are indices of `points`. */
struct wrapping {
    struct arena *scratch;
    struct point_array points;
    struct polytope_face *faces;
    uint32_t *corners;
    uint32_t face_count, corner_count;

    /* By corner, for the side that starts there. */
    uint32_t *face_of, *end_of, *twin;
};

/* Fills in the corners of each facet. If qhull fails, `complaint` has its words. */
bool wrapping_find_facets(struct wrapping *wrapping, char *complaint, size_t size);

/* Gives each face its plane, and joins facets that lie within a distance of one plane. The result
 * is linked, and in an order that does not depend on qhull's. False unless it is a closed surface.
 */
bool wrapping_merge(struct wrapping *wrapping, double tolerance);

#endif
