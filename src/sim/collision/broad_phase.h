/* The broad phase: a padded box around each collider's path, and which of those overlap.
 *
 * A box changes only when its collider is about to leave it, so what rests costs no search. What a
 * search finds depends on the boxes alone, and not on the shape of the tree that holds them.
 *
 * The tree rounds the boxes outward to floats, about an origin that depends on the whole scene. So
 * whether two colliders are near is decided by their own boxes, in double. */
#ifndef OHAOSIM_SIM_COLLISION_BROAD_PHASE_H
#define OHAOSIM_SIM_COLLISION_BROAD_PHASE_H

#include "sim/collision/contact.h"

struct aabb {
    dvec3 low, high;
};

struct broad_phase {
    struct aabb *exact;   /* by collider; a plane's is empty */
    struct bounds *boxes; /* the same, for the tree */
    bool *moved;          /* by collider: its neighbours have not been sought since it did */
    struct bvh tree;
    size_t moves; /* since the tree was built */
};

/* What a search needs to know of the world. */
struct broad_phase_view {
    const struct model *model;
    const struct state *state;
    const struct displacement *displacements; /* by body, for the coming step */
};

/* Leaves a failure set in the arena. */
void broad_phase_create(struct broad_phase *broad_phase, struct arena *arena,
                        const struct model *model);
/* Gives the collider a new box if its stride leaves the old one, and then returns true. */
bool broad_phase_fit(struct broad_phase *broad_phase, const struct broad_phase_view *view,
                     uint32_t index);
/* Brings the tree up to date with these colliders' boxes. */
void broad_phase_file(struct broad_phase *broad_phase, const uint32_t *colliders, size_t count);
/* Whether the two are close enough for a contact. */
bool broad_phase_are_near(const struct broad_phase *broad_phase,
                          const struct broad_phase_view *view, uint32_t collider, uint32_t other);

/* Finds the colliders that may be near one, itself among them, in no fixed order:
 *
 *     for (struct broad_phase_search search = broad_phase_search(broad, scenery, collider);
 * broad_phase_search_next(&search);)
 */
struct broad_phase_search {
    const struct broad_phase *broad_phase;
    const struct broad_phase_view *view;
    uint32_t collider, found;
    struct bvh_walk walk;
    uint32_t tried; /* of the planes, or for a plane, of all colliders */
};

struct broad_phase_search broad_phase_search(const struct broad_phase *broad_phase,
                                             const struct broad_phase_view *view,
                                             uint32_t collider);
bool broad_phase_search_next(struct broad_phase_search *search);

#endif
