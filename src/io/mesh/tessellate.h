/* Triangles to show a shape with, in its body's frame. They run anticlockwise, seen from outside.
 * A shape in a 2D world is its section in the XY plane, and faces +Z. */
#ifndef OHAOSIM_IO_MESH_TESSELLATE_H
#define OHAOSIM_IO_MESH_TESSELLATE_H

#include "sim/geometry/shapes/shape.h"

/* Faces that meet at an angle share no vertices, so each normal is the true one. */
struct tessellation {
    uint32_t vertex_count, triangle_count;
    vec3 *positions, *normals;
    uint32_t (*triangles)[3];
    dvec3 *points; /* the positions, before they were rounded to floats */
    bool closed;   /* it encloses a volume; anything else may be seen from behind */
};

struct tessellation_detail {
    uint32_t segments; /* to a full circle; rounded up to a multiple of 4 */
    /* m. A plane is a square that reaches this far each way from its point nearest the shape's
     * origin. In 2D it is a strip as long, and a tenth of this deep. */
    double plane_extent;
};

/* In the arena. False when memory ran out. */
bool tessellate(const struct shape *shape, struct tessellation_detail detail, struct arena *arena,
                struct tessellation *mesh);

/* The edge of a shape in a 2D world, anticlockwise. Only a polygon may have more pieces than piece
 * 0. It has no items when memory ran out. */
struct point_array tessellate_outline(const struct shape *shape, uint32_t piece,
                                      struct tessellation_detail detail, struct arena *arena);

#endif
