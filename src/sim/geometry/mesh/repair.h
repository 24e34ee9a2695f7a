/* Repairs triangles as modelling tools write them. weld.c merges vertices and drops degenerate and
 * repeated triangles, and winding.c orients the rest outward. The result belongs to the caller's
 * arena. */
#ifndef OHAOSIM_SIM_GEOMETRY_MESH_REPAIR_H
#define OHAOSIM_SIM_GEOMETRY_MESH_REPAIR_H

#include "sim/geometry/mesh/triangle_mesh.h"

/* What was found, and done. */
struct repair_report {
    uint32_t without_area, repeated; /* triangles that were dropped */
    uint32_t reversed;

    bool is_closed;
    uint32_t open_edges; /* with an odd number of triangles. A one-sided surface may have none */
    dvec3 fault[2];      /* the ends of an edge at which it is not closed */
};

/* The surface has its adjacency but no BVH, and only the vertices that it uses. It may be empty.
 * False when memory ran out. */
bool mesh_repair(struct arena *arena, const struct raw_mesh *raw, struct surface *surface,
                 struct repair_report *repairs);

/* A mesh under repair. */
struct working_mesh {
    struct arena *scratch;
    const dvec3 *vertices;
    struct triangle *triangles;
    uint32_t vertex_count, count;
    struct repair_report *repairs;
};

/* Winds each shell one way; if it is closed, so that it faces away from the solid. */
bool working_mesh_orient(struct working_mesh *mesh);

#endif
