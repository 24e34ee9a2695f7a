/* The pair, its tolerances and the helpers that the narrow phase's routines share. A pair borrows
 * what it points to. */
#ifndef OHAOSIM_SIM_GEOMETRY_NARROW_PAIR_H
#define OHAOSIM_SIM_GEOMETRY_NARROW_PAIR_H

#include "sim/geometry/narrow/narrow.h"

/* Two geometries, and the tolerances between them, in m. */
struct geometry_pair {
    const struct placed_geometry *a, *b;
    double margin;
    double size;                       /* the smaller outer radius */
    double rounding;                   /* the error in a coordinate */
    double tolerance;                  /* gaps that differ by less are equal */
    const struct pressures *pressures; /* NULL if the points need not follow a load */
    dvec3 guess;                       /* a unit vector that may be near the normal; or zero */
};

/* The direction in which two convex geometries are farthest apart, or overlap least. */
struct separation {
    dvec3 normal; /* from b to a */
    double gap;
    dvec3 point; /* on a; the one on b is point - gap normal */
};

/* Edges and faces count as aligned while the sine of their angle is below this: about 8 degrees. */
#define ALIGNED_SINE 0.14
#define ALIGNED_COSINE 0.99

static inline struct geometry_pair geometry_pair(const struct placed_geometry *a,
                                                 const struct placed_geometry *b, double margin)
{
    double size = a->geometry->outer_radius, reach = size + vec_norm1(a->position);
    if (geometry_is_convex(b->geometry)) {
        size = scalar_min(size, b->geometry->outer_radius);
        reach += b->geometry->outer_radius;
    }
    double rounding = 4 * DBL_EPSILON * (reach + vec_norm1(b->position));
    return (struct geometry_pair){a, b, margin, size, rounding, rounding + 1e-12 * size};
}

static inline dvec3 placed_point(const struct placed_geometry *placed, dvec3 local)
{
    return vec_add(placed->position, mat_apply(placed->rotation, local));
}

static inline dvec3 placed_local(const struct placed_geometry *placed, dvec3 point)
{
    return mat_apply_transposed(placed->rotation, vec_sub(point, placed->position));
}

/* Of a capsule or a cylinder. */
static inline dvec3 placed_axis(const struct placed_geometry *placed)
{
    return mat_column(placed->rotation, 1);
}

static inline double sign_of(double x)
{
    return x < 0 ? -1 : 1;
}

static inline int greatest_axis(dvec3 v)
{
    int axis = v.y > v.x;
    return v.z > v.at[axis] ? 2 : axis;
}

static inline dvec3 any_perpendicular(dvec3 v)
{
    return vec_normalize(vec_cross(v, vec_axis(greatest_axis(vec_negate(vec_abs(v))))));
}

/* A manifold of one point. Like every routine that fills one, it returns how many it filled. */
static inline int manifold_of_point(struct separation separation, struct manifold *manifold)
{
    manifold->normal = separation.normal;
    manifold->count = 1;
    manifold->leeway = 0;
    manifold->points[0] = (struct manifold_point){separation.point, separation.gap};
    return 1;
}

/* The same contact, with a and b exchanged. */
static inline void manifold_flip(struct manifold *manifold)
{
    manifold->normal = vec_negate(manifold->normal);
    for (int i = 0; i < manifold->count; i++) {
        struct manifold_point *point = &manifold->points[i];
        point->position = vec_add_scaled(point->position, manifold->normal, point->gap);
    }
}

static inline void pressures_to_frame(struct pressures *pressures,
                                      const struct placed_geometry *frame)
{
    for (int i = 0; i < pressures->count; i++) {
        struct pressure *each = &pressures->items[i];
        *each = (struct pressure){mat_apply_transposed(frame->rotation, each->normal),
                                  placed_local(frame, each->center)};
    }
    pressures->last_normal = mat_apply_transposed(frame->rotation, pressures->last_normal);
    pressures->gravity = mat_apply_transposed(frame->rotation, pressures->gravity);
    for (int i = 0; i < 2; i++)
        pressures->mass_centers[i] = placed_local(frame, pressures->mass_centers[i]);
}

static inline void manifolds_from_frame(struct manifold *manifolds, int count,
                                        const struct placed_geometry *frame)
{
    for (struct manifold *manifold = manifolds; manifold < manifolds + count; manifold++) {
        manifold->normal = mat_apply(frame->rotation, manifold->normal);
        for (int i = 0; i < manifold->count; i++)
            manifold->points[i].position = placed_point(frame, manifold->points[i].position);
    }
}

#endif
