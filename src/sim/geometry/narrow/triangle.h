/* A triangle as a polytope of no thickness, for the convex routines. */
#ifndef OHAOSIM_SIM_GEOMETRY_NARROW_TRIANGLE_H
#define OHAOSIM_SIM_GEOMETRY_NARROW_TRIANGLE_H

#include "sim/geometry/geometry.h"

/* It points into itself and to the caller's vertices, so it must not be copied. */
struct triangle_geometry {
    struct polytope_face faces[2];
    struct polytope polytope;
    struct geometry geometry;
    struct placed_geometry placed;
};

static inline void triangle_geometry_init(const dvec3 vertices[3], dvec3 normal,
                                          struct triangle_geometry *triangle)
{
    static const struct polytope_edge edges[3] = {
        {{0, 1}, {0, 1}}, {{1, 2}, {0, 1}}, {{2, 0}, {0, 1}}};
    static const uint32_t corners[6] = {0, 1, 2, 2, 1, 0};
    double offset = vec_dot(normal, vertices[0]), reach = 0;
    for (int i = 0; i < 3; i++)
        reach = scalar_max(reach, vec_length_squared(vertices[i]));
    triangle->faces[0] = (struct polytope_face){normal, offset, 0, 3};
    triangle->faces[1] = (struct polytope_face){vec_negate(normal), -offset, 3, 3};
    triangle->polytope = (struct polytope){3, 2, 3, vertices, triangle->faces, edges, corners};
    triangle->geometry = (struct geometry){GEOMETRY_POLYTOPE, .polytope = &triangle->polytope,
                                           .outer_radius = sqrt(reach)};
    triangle->placed = (struct placed_geometry){&triangle->geometry, vec_zero(), mat_scalar(1)};
}

#endif
