/* Questions about the triangles of a surface, in its axes and about an origin nearby. */
#ifndef OHAOSIM_SIM_GEOMETRY_NARROW_MESH_H
#define OHAOSIM_SIM_GEOMETRY_NARROW_MESH_H

#include "sim/geometry/narrow/pair.h"

/* Slopes below this are level. */
#define LEVEL 1e-8

struct mesh_view {
    const struct surface *surface;
    dvec3 origin; /* in the surface's frame */
    double tie;
};

static inline dvec3 mesh_vertex(const struct mesh_view *mesh, uint32_t index)
{
    return vec_sub(mesh->surface->vertices[index], mesh->origin);
}

/* A triangle in view. */
struct tile {
    const struct triangle *triangle;
    dvec3 corners[3];
    dvec3 normal; /* by its winding */
};

struct tile mesh_tile(const struct mesh_view *mesh, uint32_t index);

/* Over the triangles that may lie in a box. */
struct bvh_walk mesh_walk(const struct mesh_view *mesh, dvec3 low, dvec3 high);

/* A bit for each edge that is a border, or convex as seen from the side that `up` points to. */
unsigned tile_ridges(const struct mesh_view *mesh, const struct tile *tile, dvec3 up);

/* Whether a direction is a normal of the whole surface at the tile's farthest edge or corner along
 * it: whether no neighbour there reaches farther. It may lean by a slope along a ridge. */
bool tile_owns_normal(const struct mesh_view *mesh, const struct tile *tile, unsigned ridges,
                      dvec3 normal, double lean);

/* Whether another triangle lies between the eye and a point of the tile. */
bool tile_is_hidden(const struct mesh_view *mesh, const struct tile *tile, dvec3 point, dvec3 eye);

dvec3 tile_nearest(const struct tile *tile, dvec3 point);

/* Whether a tile that the eye can see is so near to the point. */
bool mesh_is_within(const struct mesh_view *mesh, dvec3 point, double distance, dvec3 eye);

/* Whether a point behind the tile's plane lies past a concave edge: behind the neighbour there, or
 * with no other tile nearer. */
bool tile_has_under_valley(const struct mesh_view *mesh, const struct tile *tile, unsigned ridges,
                           dvec3 up, dvec3 point);

/* Finds a triangle that lies straight above a point, along an axis that they all face. */
bool mesh_is_above(const struct mesh_view *mesh, dvec3 point, int up, struct tile *tile);

#endif
