/* Cheap proofs that a triangle of a mesh has no contact with a convex shape. The shape is the first
 * of the pair, at the origin of the mesh's view. Nothing is allocated.
 *
 * A true normal is one of the whole surface. Those of a triangle's edges and corners are within its
 * `spread` of its own: see struct surface. */
#ifndef OHAOSIM_SIM_GEOMETRY_NARROW_TRIANGLE_CULLING_H
#define OHAOSIM_SIM_GEOMETRY_NARROW_TRIANGLE_CULLING_H

#include "sim/geometry/narrow/mesh_view.h"
#include "sim/geometry/narrow/support_face.h"

enum { FENCE_PLANES = 8 };

/* Planes that each have the shape and its margin behind them. They form a shallow funnel toward the
 * mesh, and so leave out most of the triangles that are in the shape's bounding box. */
struct fence {
    double normals[3][FENCE_PLANES], offsets[FENCE_PLANES];
};

/* Toward a triangle that is near. */
void fence_build(struct fence *fence, const struct geometry_pair *pair,
                 const struct mesh_triangle *triangle);
bool fence_excludes(const struct fence *fence, const struct mesh_view *mesh, uint32_t triangle);

/* Whether the shape's bounding ball is beyond the margin, or outside the region that the triangle's
 * true normals sweep. */
bool triangle_is_out_of_reach(const struct geometry_pair *pair,
                              const struct mesh_triangle *triangle, double spread);

/* Whether the nearest points of the shape and the triangle can have a true normal. `lowest` is the
 * support point of the shape's core against `up`. */
bool triangle_may_have_true_normal(const struct geometry_pair *pair,
                                   const struct mesh_triangle *triangle, dvec3 up, double spread,
                                   dvec3 lowest);

/* Whether all of a polygon or a segment lies beyond one edge, seen along the triangle's normal. */
bool triangle_is_beside(const struct mesh_triangle *triangle, const struct support_face *face,
                        double slack);

#endif
