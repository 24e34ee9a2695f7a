/* The distance between two cores, from their support points alone: Gilbert, Johnson and Keerthi
 * (1988). It is the distance from the origin to the set of all differences a - b. */
#ifndef OHAOSIM_SIM_GEOMETRY_NARROW_GJK_H
#define OHAOSIM_SIM_GEOMETRY_NARROW_GJK_H

#include "sim/geometry/narrow/support.h"

/* A point of that set, and the point of a that it came from. */
struct difference {
    dvec3 point, on_a;
};

struct simplex {
    int count;
    struct difference corners[4];
};

/* The difference that is farthest along a direction. */
struct difference difference_support(const struct geometry_pair *pair, dvec3 direction);

/* The point nearest the origin of a simplex of up to three corners. Drops the corners that it does
 * not need. */
struct difference simplex_nearest(struct simplex *simplex);

/* Twice the area, along the normal, with the least rounding that a sliver allows. */
dvec3 triangle_area(dvec3 a, dvec3 b, dvec3 c);

enum gjk_result {
    GJK_FAR,     /* the cores are more than `reach` apart */
    GJK_APART,   /* `cores` is set */
    GJK_OVERLAP, /* or touch: the simplex holds the origin, to within a few ties */
};

enum gjk_result gjk(const struct geometry_pair *pair, double reach, struct simplex *simplex,
                    struct separation *cores);

#endif
