/* Cutting a region of the XY plane into trapezoids with level tops and bottoms. The region may have
 * holes and several pieces, which may touch. */
#ifndef OHAOSIM_IO_MESH_TRAPEZOIDS_H
#define OHAOSIM_IO_MESH_TRAPEZOIDS_H

#include <stdint.h>

#include "sim/base/arena.h"
#include "sim/math/vec.h"

struct boundary_edge {
    dvec3 from, to;
};

/* Its corners run anticlockwise. A triangle has three. */
struct trapezoid {
    uint32_t count;
    struct edge_point {
        uint32_t edge;
        double share; /* of the way along it */
    } corners[4];
};

/* Appends trapezoids that cover what the edges wind about, which are closed loops in any order. It
 * appends none if a point is not finite. False when memory ran out. */
bool trapezoids_cover(const struct boundary_edge *edges, uint32_t count, struct arena *arena,
                      struct list *trapezoids);

#endif
