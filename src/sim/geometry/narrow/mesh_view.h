/* Queries on the triangles of a surface, in its axes and about an origin near the contact. A view
 * borrows the surface. */
#ifndef OHAOSIM_SIM_GEOMETRY_NARROW_MESH_VIEW_H
#define OHAOSIM_SIM_GEOMETRY_NARROW_MESH_VIEW_H

#include "sim/geometry/narrow/pair.h"

/* Slopes below this are level. */
#define LEVEL_SLOPE 1e-8

struct mesh_view {
    const struct surface *surface;
    dvec3 origin; /* in the surface's frame */
    double tolerance;
};

static inline dvec3 mesh_vertex(const struct mesh_view *mesh, uint32_t index)
{
    return vec_sub(mesh->surface->vertices[index], mesh->origin);
}

/* A triangle, with its corners relative to the view's origin. */
struct mesh_triangle {
    const struct triangle *source;
    dvec3 corners[3];
    dvec3 normal; /* by its winding */
};

struct mesh_triangle mesh_triangle_at(const struct mesh_view *mesh, uint32_t index);

/* Over the triangles that may lie in a box. */
struct bvh_walk mesh_walk(const struct mesh_view *mesh, dvec3 low, dvec3 high);

/* A bit for each active edge: one on the boundary, or convex as seen from the side that `up` points
 * to. */
unsigned triangle_active_edges(const struct mesh_view *mesh, const struct mesh_triangle *triangle,
                               dvec3 up);

/* Whether a direction is in the normal cone of the whole surface at the triangle's support edge or
 * corner, so that no neighbour there reaches farther. Along an active edge it may tilt by the slope
 * `lean`. */
bool triangle_owns_normal(const struct mesh_view *mesh, const struct mesh_triangle *triangle,
                          unsigned active_edges, dvec3 normal, double lean);

/* Whether another triangle lies between the eye and a point of this one. */
bool triangle_is_occluded(const struct mesh_view *mesh, const struct mesh_triangle *triangle,
                          dvec3 point, dvec3 eye);

dvec3 triangle_closest_point(const struct mesh_triangle *triangle, dvec3 point);

/* Whether any triangle that is visible from the eye comes within a distance of the point. */
bool mesh_is_within(const struct mesh_view *mesh, dvec3 point, double distance, dvec3 eye);

/* Whether a point behind the triangle's plane lies past a concave edge: behind the neighbour there,
 * or with no other triangle nearer. */
bool triangle_covers_concave_edge(const struct mesh_view *mesh,
                                  const struct mesh_triangle *triangle, unsigned active_edges,
                                  dvec3 up, dvec3 point);

/* Finds a triangle that lies straight above a point, along an axis that they all face. */
bool mesh_is_above(const struct mesh_view *mesh, dvec3 point, int up,
                   struct mesh_triangle *triangle);

#endif
