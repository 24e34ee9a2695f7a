/* The distance between two cores, from their support points alone: Gilbert, Johnson and Keerthi
 * (1988). It is the distance from the origin to the Minkowski difference a - b. Nothing is
 * allocated. */
#ifndef OHAOSIM_SIM_GEOMETRY_NARROW_GJK_H
#define OHAOSIM_SIM_GEOMETRY_NARROW_GJK_H

#include "sim/geometry/narrow/support.h"

/* A point of the Minkowski difference, and its witness point on a. */
struct minkowski_point {
    dvec3 point, on_a;
};

struct gjk_simplex {
    int count;
    struct minkowski_point corners[4];
};

/* The support point of the Minkowski difference. */
struct minkowski_point minkowski_support(const struct geometry_pair *pair, dvec3 direction);

/* The point nearest the origin of a simplex of up to three corners. Drops the corners that it does
 * not need. */
struct minkowski_point simplex_nearest(struct gjk_simplex *simplex);

/* Twice the area, along the normal, with the least rounding that a sliver allows. */
static inline dvec3 triangle_cross(dvec3 a, dvec3 b, dvec3 c)
{
    dvec3 sides[3] = {vec_sub(b, a), vec_sub(c, b), vec_sub(a, c)};
    int longest = greatest_axis(vec(vec_norm1(sides[0]), vec_norm1(sides[1]), vec_norm1(sides[2])));
    return vec_cross(sides[longest == 2 ? 0 : longest + 1], sides[longest ? longest - 1 : 2]);
}

enum gjk_result {
    GJK_FAR,     /* the cores are more than `reach` apart */
    GJK_APART,   /* `cores` is set */
    GJK_OVERLAP, /* or touch: the simplex holds the origin, within tolerance */
};

enum gjk_result gjk(const struct geometry_pair *pair, double reach, struct gjk_simplex *simplex,
                    struct separation *cores);

#endif
