/* The nearest points of particles, segments and triangles. */
#ifndef OHAOSIM_SIM_DYNAMICS_SOFT_NEAREST_H
#define OHAOSIM_SIM_DYNAMICS_SOFT_NEAREST_H

#include <stdint.h>

#include "sim/math/vec.h"

/* Of one, two or three corners. */
struct simplex {
    uint32_t count;
    dvec3 corners[3];
};

/* Each gives the weights of the corners at the nearest point. */
dvec3 nearest_to_point(const struct simplex *simplex, dvec3 point);
/* For two segments. False if they are nearest at an end of either. */
bool nearest_of_segments(const struct simplex *a, const struct simplex *b, dvec3 weights[2]);

static inline dvec3 simplex_point(const struct simplex *simplex, dvec3 weights)
{
    dvec3 point = simplex->corners[0];
    for (uint32_t i = 1; i < simplex->count; i++)
        point =
            vec_add_scaled(point, vec_sub(simplex->corners[i], simplex->corners[0]), weights.at[i]);
    return point;
}

/* Of a triangle that runs anticlockwise seen from outside, or of such an outline's segment. It is
 * not of unit length. */
static inline dvec3 simplex_outward(const struct simplex *simplex)
{
    const dvec3 *at = simplex->corners;
    return vec_cross(vec_sub(at[1], at[0]),
                     simplex->count == 2 ? vec_axis(2) : vec_sub(at[2], at[0]));
}

#endif
