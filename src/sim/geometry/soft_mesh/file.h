/* What a file for a soft mesh or a polygon holds. It belongs to the arena that the file was read
 * into. */
#ifndef OHAOSIM_SIM_GEOMETRY_SOFT_MESH_FILE_H
#define OHAOSIM_SIM_GEOMETRY_SOFT_MESH_FILE_H

#include "sim/geometry/soft_mesh/mesh.h"

/* One mesh of a .qmesh file, put in its place, with Y up. Its indices are in range. */
struct qmesh_part {
    const struct soft_particle *particles;
    uint32_t count;
    struct tuples springs, internal_springs;
    struct indices outline;
};

/* The field of a KEY_SOFT_FILE. It has the parts of a .qmesh file, or triangles. */
struct soft_file {
    const char *path, *text; /* as a resolved scene shows it; the path may be NULL */
    struct list qmesh_parts;
    struct raw_mesh raw;
};

/* Lays out a whole mesh. `key` is where the file was named. */
bool mesh_from_file(struct soft_mesh *mesh, struct setup *setup, const char *key,
                    const struct soft_file *file, struct variable scale);

#endif
