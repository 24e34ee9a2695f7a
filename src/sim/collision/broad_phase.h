/* The broad phase: a fat (padded) box around each collider's path, and which of those overlap.
 *
 * A box changes only when its collider is about to leave it, so bodies at rest cost no search. The
 * pairs found depend on the boxes alone, and not on the shape of the tree that holds them.
 *
 * Boxes alone would pair many shapes that only face each other's corners. So each collider has a
 * fat sphere too, which is renewed with its box, and a pair is near only if both overlap.
 *
 * The tree rounds the boxes outward to floats, about an origin that depends on the whole scene. So
 * each candidate pair is confirmed on its own boxes, in double.
 *
 * All memory is in the arena that broad_phase_create is given. */
#ifndef OHAOSIM_SIM_COLLISION_BROAD_PHASE_H
#define OHAOSIM_SIM_COLLISION_BROAD_PHASE_H

#include "sim/collision/contact.h"

struct aabb {
    dvec3 low, high;
};

struct bounding_sphere {
    dvec3 center;
    double radius;
};

struct broad_phase {
    struct aabb *exact;              /* by collider; a plane's is empty */
    struct bounding_sphere *spheres; /* by collider, but for a plane */
    struct bounds *boxes;            /* `exact` in floats, for the tree */
    bool *moved; /* by collider: its box has changed since the last search for its pairs */
    struct bvh tree;
    size_t moves; /* box changes since the tree was built */
};

/* What a search needs to know of the world. */
struct broad_phase_view {
    const struct model *model;
    const struct state *state;
    const struct displacement *displacements; /* by body, for the coming step */
};

/* Sets arena->failed if memory runs out. */
void broad_phase_create(struct broad_phase *broad_phase, struct arena *arena,
                        const struct model *model);
/* Gives the collider a new box if its displacement leaves the old one, and then returns true. */
bool broad_phase_fit(struct broad_phase *broad_phase, const struct broad_phase_view *view,
                     uint32_t index);
/* Moves these colliders' boxes in the tree, or rebuilds it once enough have moved. */
void broad_phase_update_tree(struct broad_phase *broad_phase, const uint32_t *colliders,
                             size_t count);
/* Whether the two are close enough for a contact. */
bool broad_phase_are_near(const struct broad_phase *broad_phase,
                          const struct broad_phase_view *view, uint32_t collider, uint32_t other);

/* Iterates over the colliders that may be near one, itself included, in no fixed order. Each call
 * of broad_phase_search_next that returns true sets `found`. */
struct broad_phase_search {
    const struct broad_phase *broad_phase;
    const struct broad_phase_view *view;
    uint32_t collider, found;
    struct bvh_walk walk;
    uint32_t tried; /* pairs with a plane tested so far: planes are not in the tree */
};

struct broad_phase_search broad_phase_search(const struct broad_phase *broad_phase,
                                             const struct broad_phase_view *view,
                                             uint32_t collider);
bool broad_phase_search_next(struct broad_phase_search *search);

#endif
