#ifndef OHAOSIM_SIM_GEOMETRY_NARROW_TRIANGLE_H
#define OHAOSIM_SIM_GEOMETRY_NARROW_TRIANGLE_H

#include "sim/geometry/geometry.h"

/* A triangle as a polytope without thickness. It points into itself, and to the corners. */
struct plate {
    struct polytope_face faces[2];
    struct polytope polytope;
    struct geometry geometry;
    struct placed placed;
};

static inline void plate_of(const dvec3 vertices[3], dvec3 normal, struct plate *plate)
{
    static const struct polytope_edge edges[3] = {
        {{0, 1}, {0, 1}}, {{1, 2}, {0, 1}}, {{2, 0}, {0, 1}}};
    static const uint32_t corners[6] = {0, 1, 2, 2, 1, 0};
    double offset = vec_dot(normal, vertices[0]), reach = 0;
    for (int i = 0; i < 3; i++)
        reach = scalar_max(reach, vec_length_squared(vertices[i]));
    plate->faces[0] = (struct polytope_face){normal, offset, 0, 3};
    plate->faces[1] = (struct polytope_face){vec_negate(normal), -offset, 3, 3};
    plate->polytope = (struct polytope){3, 2, 3, vertices, plate->faces, edges, corners};
    plate->geometry = (struct geometry){GEOMETRY_POLYTOPE, .polytope = &plate->polytope,
                                        .outer_radius = sqrt(reach)};
    plate->placed = (struct placed){&plate->geometry, vec_zero(), mat_scalar(1)};
}

#endif
