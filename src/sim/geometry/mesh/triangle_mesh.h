/* Adjacency, scaling and integrals of the triangles of a hull, a mesh or a heightfield. Results
 * belong to the arena that is passed in, or to the setup's. A function that gives NULL or false has
 * run out of memory, or has said why through its `setup`. */
#ifndef OHAOSIM_SIM_GEOMETRY_MESH_TRIANGLE_MESH_H
#define OHAOSIM_SIM_GEOMETRY_MESH_TRIANGLE_MESH_H

#include "sim/geometry/geometry.h"
#include "sim/keys/keys.h"

/* Identifies an undirected edge. */
static inline uint64_t edge_key(uint32_t a, uint32_t b)
{
    return a < b ? (uint64_t)a << 32 | b : (uint64_t)b << 32 | a;
}

/* For each side of a face, the next side on the same edge, in ascending order and round again. So a
 * side on its own leads to itself, and each edge has one side with ring[side] <= side. */
uint32_t *edge_rings(struct arena *arena, const uint64_t *keys, uint32_t count);

/* The other side on an edge that has exactly two, or NO_INDEX. */
static inline uint32_t ring_twin(const uint32_t *ring, uint32_t side)
{
    return ring[side] != side && ring[ring[side]] == side ? ring[side] : NO_INDEX;
}

static inline uint32_t ring_length(const uint32_t *ring, uint32_t side)
{
    uint32_t length = 1;
    for (uint32_t at = ring[side]; at != side; at = ring[at])
        length++;
    return length;
}

/* Side 3t + i runs from corner i of triangle t. */
uint32_t *triangle_rings(struct arena *arena, const struct triangle *triangles, uint32_t count);

/* Step 0 is where the side starts, 1 where it ends, and 2 the corner across from it. */
static inline uint32_t side_corner(const struct triangle *triangles, uint32_t side, uint32_t step)
{
    return triangles[side / 3].corners[(side + step) % 3];
}

/* The cross product of two sides: along the normal, and twice as long as the area. */
static inline dvec3 triangle_area_vector(const dvec3 *vertices, const struct triangle *triangle)
{
    dvec3 a = vertices[triangle->corners[0]];
    return vec_cross(vec_sub(vertices[triangle->corners[1]], a),
                     vec_sub(vertices[triangle->corners[2]], a));
}

/* Whether its area is more than rounding error. */
bool triangle_has_area(const dvec3 *vertices, const struct triangle *triangle);

/* Turns it to face the other way. */
void triangle_reverse(struct triangle *triangle);

/* Fills in `opposite`. */
bool triangles_link(struct arena *arena, struct triangle *triangles, uint32_t count);

/* With the normal spreads. */
bool surface_build_bvh(struct arena *arena, struct surface *surface);

static inline bool scale_mirrors(dvec3 scale)
{
    return (scale.x < 0) ^ (scale.y < 0) ^ (scale.z < 0);
}

/* In place. The surface still faces outward if it did, and has no BVH. */
bool surface_scale(struct setup *setup, struct surface *surface, dvec3 scale);

/* Refuses a surface in which some triangle's area overflows or underflows. */
bool surface_check_range(struct setup *setup, const char *key, const struct surface *surface);

double surface_area(const struct surface *surface);

/* The distance from the origin to its farthest vertex. */
double surface_outer_radius(const struct surface *surface);

/* The mass properties of the solid within a closed surface, at a density of 1. */
struct mass_properties surface_mass_properties(const struct surface *surface);

/* The projected area along a unit direction, ignoring occlusion. Exact for a convex surface. */
double surface_projected_area(const struct surface *surface, dvec3 direction);

#endif
