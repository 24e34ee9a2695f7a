/* Tables that find a polytope's support vertex, and the edges at a vertex, without a scan. They
 * belong to the arena that polytope_index_create is given. */
#ifndef OHAOSIM_SIM_GEOMETRY_MESH_POLYTOPE_INDEX_H
#define OHAOSIM_SIM_GEOMETRY_MESH_POLYTOPE_INDEX_H

#include "sim/base/arena.h"
#include "sim/geometry/geometry.h"

/* An edge as seen from one of its vertices. */
struct polytope_spoke {
    uint32_t end;  /* its other vertex */
    uint32_t face; /* the one in which it leaves the vertex */
};

struct vertex_list {
    uint32_t first, count; /* in `candidates` */
};

struct polytope_index {
    /* A cube map of directions, with side x side cells on each face. A cell lists, in ascending
     * order, every vertex that may be farthest along one of its directions. So it gives the vertex
     * that a scan would, which climbing the edges does not where faces were merged. */
    int side;
    const struct vertex_list *cells;
    const uint32_t *candidates;

    const uint32_t *first_spoke; /* by vertex, and one more */
    const struct polytope_spoke *spokes;
};

/* NULL if memory runs out. */
const struct polytope_index *polytope_index_create(struct arena *arena,
                                                   const struct polytope *polytope);

/* The direction's 1-norm must be a normal number. */
static inline struct vertex_list polytope_index_cell(const struct polytope_index *index,
                                                     dvec3 direction)
{
    dvec3 size = vec_abs(direction);
    int axis = size.y > size.x;
    axis = size.z > size.at[axis] ? 2 : axis;
    int cell = 2 * axis + (direction.at[axis] < 0);
    for (int step = 1; step < 3; step++) {
        int at = (int)((direction.at[(axis + step) % 3] / size.at[axis] + 1) * (index->side / 2.0));
        cell = cell * index->side + (at < index->side ? at : index->side - 1);
    }
    return index->cells[cell];
}

#endif
