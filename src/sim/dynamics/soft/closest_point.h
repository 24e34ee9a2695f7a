/* Closest points between points, segments and triangles, as barycentric weights. Nothing
 * allocates. */
#ifndef OHAOSIM_SIM_DYNAMICS_SOFT_CLOSEST_POINT_H
#define OHAOSIM_SIM_DYNAMICS_SOFT_CLOSEST_POINT_H

#include <stdint.h>

#include "sim/math/vec.h"

/* A point, a segment or a triangle. */
struct soft_simplex {
    uint32_t count;
    dvec3 corners[3];
};

/* The weights of the simplex's point that is closest to `point`. */
dvec3 closest_to_point(const struct soft_simplex *simplex, dvec3 point);
/* The same for two segments. False if a closest point is at an end of either. */
bool closest_between_segments(const struct soft_simplex *a, const struct soft_simplex *b,
                              dvec3 weights[2]);

static inline dvec3 simplex_point(const struct soft_simplex *simplex, dvec3 weights)
{
    dvec3 point = simplex->corners[0];
    for (uint32_t i = 1; i < simplex->count; i++)
        point =
            vec_add_scaled(point, vec_sub(simplex->corners[i], simplex->corners[0]), weights.at[i]);
    return point;
}

/* The outward normal, not of unit length, of a triangle that runs anticlockwise seen from outside,
 * or of a segment of an anticlockwise outline. */
static inline dvec3 simplex_outward(const struct soft_simplex *simplex)
{
    const dvec3 *at = simplex->corners;
    return vec_cross(vec_sub(at[1], at[0]),
                     simplex->count == 2 ? vec_axis(2) : vec_sub(at[2], at[0]));
}

#endif
