/* From triangles as tools write them to a sound skin: weld.c joins and weeds them, and wind.c turns
 * them to face outward. */
#ifndef OHAOSIM_SIM_GEOMETRY_MESH_REPAIR_H
#define OHAOSIM_SIM_GEOMETRY_MESH_REPAIR_H

#include "sim/geometry/mesh/triangle_mesh.h"

/* What was found, and done. */
struct repairs {
    uint32_t without_area, repeated; /* triangles that were dropped */
    uint32_t reversed;

    bool is_closed;
    uint32_t open_edges; /* with an odd number of triangles. A one-sided surface may have none */
    dvec3 fault[2];      /* the ends of an edge at which it is not closed */
};

/* The skin has its links but no tree, and only the vertices that it uses. It may be empty. False
 * when memory ran out. */
bool mesh_repair(struct arena *arena, const struct raw_mesh *raw, struct surface *surface,
                 struct repairs *repairs);

/* A mesh on its way. */
struct draft {
    struct arena *scratch;
    const dvec3 *vertices;
    struct triangle *triangles;
    uint32_t vertex_count, count;
    struct repairs *repairs;
};

/* In a union-find forest of triangles, with path halving. */
static inline uint32_t forest_root(uint32_t *parents, uint32_t triangle)
{
    while (parents[triangle] != triangle)
        triangle = parents[triangle] = parents[parents[triangle]];
    return triangle;
}

/* Winds each shell one way; if it is closed, so that it faces away from the solid. */
bool draft_orient(struct draft *draft);

#endif
