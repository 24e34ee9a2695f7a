/* All the contacts of a world, kept from tick to tick and sorted by their colliders.
 *
 * pairs.c adds and removes contacts, tracking.c updates the manifolds of one, and contacts.c runs
 * the passes over all of them. The memory is in the caller's arena, except for each thread's
 * pair_finder, which contacts_free releases. */
#ifndef OHAOSIM_SIM_COLLISION_CONTACTS_H
#define OHAOSIM_SIM_COLLISION_CONTACTS_H

#include "sim/collision/broad_phase.h"

struct machine;

/* What one thread has found: the keys of new pairs, each first collider << 32 | second; and the
 * indices of stale contacts. */
enum { FOUND_NEW, FOUND_STALE, FOUND_KINDS };

struct pair_finder {
    struct arena arena;
    ARRAY_OF(uint64_t) found[FOUND_KINDS];
};

enum { CONTACT_GRAIN = 256 };

/* Sums over a block of contacts, taken while it is in the cache. */
struct contact_tally {
    uint32_t touches;
    uint32_t deepest; /* the contact with the greatest depth / size, or NO_INDEX */
    double worst;     /* that ratio */
    double max_depth; /* m */
};

struct contacts {
    const struct model *model;
    const struct state *state;
    const struct machine *machine;
    struct arena *arena;

    struct broad_phase broad_phase;
    ARRAY_OF(struct contact) list;
    ARRAY_OF(struct contact_manifold) manifolds;
    size_t ordered_manifolds; /* the length of the array when it was last compacted */
    size_t max_manifolds;     /* the length that it can reach before the pairs are next updated */
    uint32_t *first;          /* by collider, and one more: where its contacts start in `list` */

    struct displacement *displacements; /* by body */
    bool *disturbed;                    /* by body: something other than a step has changed it */
    bool any_disturbed;
    bool *passing_through; /* by body, as the step begins; NULL if no body is one-way */

    ARRAY_OF(struct contact_tally) tallies; /* by block */

    ARRAY_OF(uint32_t) moved;
    ARRAY_OF(struct contact_run) runs; /* scratch for pairs.c */
    struct pair_finder *finders;       /* by thread */
    int finder_count;
};

static inline struct contact_manifold *contact_manifolds(const struct contacts *contacts,
                                                         const struct contact *contact)
{
    return &contacts->manifolds.items[contact->first_manifold];
}

/* Most contacts never have a manifold, so storage is claimed with the first. Threads may claim at
 * once, for different contacts. */
enum { NO_MANIFOLD };
struct contact_manifold *contact_claim_manifolds(const struct contacts *contacts,
                                                 struct contact *contact);

/* In newtons, as last solved. */
static inline double contact_normal_force(const struct contacts *contacts,
                                          const struct contact *contact)
{
    return contact->manifold_count ? manifolds_normal_force(contact_manifolds(contacts, contact),
                                                            contact->manifold_count)
                                   : 0;
}

/* These two set arena->failed if memory runs out. The arguments of contacts_create must outlive the
 * contacts. */
void contacts_create(struct contacts *contacts, struct arena *arena, const struct model *model,
                     const struct state *state, const struct machine *machine);
/* Adds the contacts that the displacements may close, and drops those that are far apart. Returns
 * true if pointers into the list may now be stale. */
bool contacts_update_pairs(struct contacts *contacts);
void contacts_free(struct contacts *contacts);

/* Call when a body is put somewhere else, or changes its type, its status or its joints. */
void contacts_disturb(struct contacts *contacts, uint32_t body);

/* Whether a collider is far from its body's centre of mass, for its size, as in a long compound. */
static inline bool collider_is_outlying(const struct collider *collider)
{
    return 9 * vec_length_squared(collider->offset) > scalar_square(collider->reach);
}

/* A bound on how much these displacements change the distance between a contact's shapes, from the
 * motion of the first one's centre relative to the second body. An end that is not `followed` is
 * taken to turn about any axis. */
double contact_relative_travel(const struct contact *contact, const struct model *model,
                               const struct relative_pose *pose, const struct displacement *a,
                               const struct displacement *b, const bool followed[2]);

/* The same bound at its least: `travel`, their contact_travel, or less if a shape is carried round
 * a distant axis. */
static inline double contact_closing(const struct contacts *contacts, const struct contact *contact,
                                     const struct relative_pose *pose, const struct displacement *a,
                                     const struct displacement *b, double travel)
{
    const struct collider *colliders = contacts->model->colliders.items;
    const bool followed[2] = {
        a->angle > 0 && collider_is_outlying(&colliders[contact->collider[0]]),
        b->angle > 0 && (collider_is_outlying(&colliders[contact->collider[1]]) ||
                         contacts->state->type[contact->body[1]] == BODY_KINEMATIC)};
    if (!followed[0] && !followed[1])
        return travel;
    return scalar_min(travel,
                      contact_relative_travel(contact, contacts->model, pose, a, b, followed));
}

/* The speculative margin for the narrow phase: the contact's approach, and some room beyond. */
double contact_margin(const struct contact *contact);
/* Runs the narrow phase. */
void contact_refresh(const struct contacts *contacts, struct contact *contact,
                     const struct relative_pose *pose);
/* Before a step with these displacements: finds every point that they may close, and sets
 * `live`. */
void contact_predict(const struct contacts *contacts, struct contact *contact,
                     const struct relative_pose *pose, const struct displacement *a,
                     const struct displacement *b);
/* After a step with these displacements: updates the manifolds to the new pose. */
void contact_update(const struct contacts *contacts, struct contact *contact,
                    const struct relative_pose *pose, const struct displacement *a,
                    const struct displacement *b);

/* Before a step of the world, from its expected displacements: updates the pairs, and links the
 * contacts that may close. */
void contacts_predict(struct contacts *contacts);
/* After that step, from the actual displacements: updates the contacts that no island has advanced,
 * and takes the tallies. */
void contacts_update(struct contacts *contacts);
/* Takes the tallies at the start, when overlaps that the scene made count too. */
void contacts_tally_start(struct contacts *contacts);

/* Combines each contact's materials again, after an event has changed some. */
void contacts_mix_surfaces(struct contacts *contacts);

#endif
