/* Simple polygons. outline.c validates one, convex_decomposition.c cuts it into convex parts, and
 * prism.c makes a polytope of each part. Results belong to the model's arena. */
#ifndef OHAOSIM_SIM_GEOMETRY_MESH_OUTLINE_H
#define OHAOSIM_SIM_GEOMETRY_MESH_OUTLINE_H

#include "sim/geometry/geometry.h"
#include "sim/keys/keys.h"

/* Positive if the way from a through b to c turns left: twice the area of their triangle. */
static inline double outline_turn(dvec3 a, dvec3 b, dvec3 c)
{
    return vec_cross(vec_sub(b, a), vec_sub(c, b)).z;
}

/* The same polygon anticlockwise, without points that repeat or lie on a straight side, in the
 * model's arena. False after setup_fail at this key if it meets itself or encloses nothing. */
bool outline_simplify(struct setup *setup, const char *key, struct point_array points,
                      struct point_array *outline);

/* The mass properties of an anticlockwise outline that is 1 m thick, at a density of 1. */
struct mass_properties outline_mass_properties(struct point_array outline);

/* The convex parts of a simplified outline. NULL after setup_fail, or when memory ran out. */
const struct convex_part *outline_decompose(struct setup *setup, const char *key,
                                            struct point_array outline, uint32_t *count);

/* The part whose corners have these indices in the outline. False when memory ran out. */
bool prism_create(struct arena *arena, struct point_array outline, const uint32_t *indices,
                  uint32_t count, struct convex_part *part);

#endif
