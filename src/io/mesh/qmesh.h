/* The .qmesh files of QuarkPhysics: JSON, in pixels and degrees, with Y pointing down. */
#ifndef OHAOSIM_IO_MESH_QMESH_H
#define OHAOSIM_IO_MESH_QMESH_H

#include "io/base/source.h"

/* Appends a struct qmesh_part for each of its meshes, all in `arena`. False after a problem. */
bool qmesh_parse(struct inputs *inputs, const struct source *source, struct arena *arena,
                 struct list *qmesh_parts);

#endif
