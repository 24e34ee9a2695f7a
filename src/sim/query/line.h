/* Where a straight line meets each kind of geometry, in closed form. */
#ifndef OHAOSIM_SIM_QUERY_LINE_H
#define OHAOSIM_SIM_QUERY_LINE_H

#include "sim/geometry/shapes/shape.h"

struct sightline {
    dvec3 origin, unit;
};

/* The distance is infinite for a miss, and negative behind the origin. */
struct piercing {
    double distance;
    dvec3 normal;
};

/* The part of a whole line that lies in a convex solid. */
struct chord {
    struct piercing entry;
    double exit;
};

static inline bool chord_holds_origin(struct chord chord)
{
    return chord.entry.distance < 0 && chord.exit > 0;
}

/* The convex hull of up to three balls. */
struct rounded {
    uint32_t count;
    dvec3 centers[3];
    double radii[3];
};

/* For any form but a surface, in its own frame. */
struct chord line_through_geometry(struct sightline line, const struct geometry *geometry);
struct chord line_through_rounded(struct sightline line, const struct rounded *rounded);

/* The normal is by the winding. No line slips between triangles that share their corners. */
struct piercing line_through_triangle(struct sightline line, const dvec3 corners[3]);
/* The nearest triangle ahead and within reach; of a heightfield, the nearest that faces the line.
 */
struct piercing line_to_surface(struct sightline line, const struct surface *surface, double reach);

/* Whether a point in the shape's frame lies in a closed mesh, or under a heightfield. */
bool surface_holds(const struct shape *shape, dvec3 point);

/* A direction that no grid or symmetry of a scene is likely to share. */
static inline dvec3 line_askew(void)
{
    return vec_normalize(vec(0.5377, 0.7133, 0.4493));
}

/* Finds the items of a tree along a line, roughly nearest first. Shorten `reach` to end early:
 *
 *     for (line_walk_start(&walk, tree, line, reach); line_walk_next(&walk);)
 */
struct line_walk {
    const struct bvh *tree;
    struct sightline line;
    dvec3 inverse;
    double reach;
    uint32_t item;
    int depth;
    struct {
        uint32_t node;
        double distance;
    } waiting[BVH_MAX_DEPTH];
};

void line_walk_start(struct line_walk *walk, const struct bvh *tree, struct sightline line,
                     double reach);
bool line_walk_next(struct line_walk *walk);

#endif
