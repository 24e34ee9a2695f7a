/* All the contacts of a world, kept from tick to tick in the order of their colliders.
 *
 * pairs.c decides which there are, tracking.c keeps the patches of one up to date, and contacts.c
 * does that for those that no island does. */
#ifndef OHAOSIM_SIM_COLLISION_CONTACTS_H
#define OHAOSIM_SIM_COLLISION_CONTACTS_H

#include "sim/collision/broad_phase.h"

struct machine;

/* What one thread has found. */
struct pair_finder {
    struct arena arena;
    ARRAY_OF(uint64_t) keys;
};

enum { CONTACT_GRAIN = 256 };

/* Sums over a block of contacts, taken while it is in the cache. */
struct contact_tally {
    uint32_t touches;
    uint32_t deepest; /* the contact that has sunk most for its size, or NO_INDEX */
    double worst;     /* that share */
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
    size_t ordered_manifolds; /* how many lie in their contacts' order */
    size_t max_manifolds;     /* that there can be before the next pairing */
    uint32_t *first;          /* by collider, and one more: the contacts that it leads */

    struct displacement *displacements; /* by body */
    bool *disturbed;                    /* by body: something other than a step has changed it */
    bool any_disturbed;
    bool *passing_through; /* by body, as the step begins; NULL if no body is one-way */

    ARRAY_OF(struct contact_tally) tallies; /* by block */

    ARRAY_OF(uint32_t) moved;
    struct pair_finder *finders; /* by thread */
    int finder_count;
};

static inline struct contact_manifold *contact_manifolds(const struct contacts *contacts,
                                                         const struct contact *contact)
{
    return &contacts->manifolds.items[contact->first_manifold];
}

/* Most contacts never have a patch, so each gets room for its patches with the first. */
enum { NO_MANIFOLD };
struct contact_manifold *contact_claim_manifolds(const struct contacts *contacts,
                                                 struct contact *contact);

/* In newtons, as last solved. */
static inline double contact_load(const struct contacts *contacts, const struct contact *contact)
{
    return contact->manifold_count
               ? manifolds_load(contact_manifolds(contacts, contact), contact->manifold_count)
               : 0;
}

/* These two leave a failure set in the arena. What the first is given must outlive the contacts. */
void contacts_create(struct contacts *contacts, struct arena *arena, const struct model *model,
                     const struct state *state, const struct machine *machine);
/* Adds the contacts that the strides may close, and drops those that are far apart. True if that
 * may have moved any in the list. */
bool contacts_pair_up(struct contacts *contacts);
void contacts_free(struct contacts *contacts);

/* Call when a body is put somewhere else, or changes its type, its status or its joints. */
void contacts_disturb(struct contacts *contacts, uint32_t body);

/* The margin that the narrow phase is run with: the contact's approach, and some room beyond. */
double contact_margin(const struct contact *contact);
/* Runs the narrow phase. */
void contact_refresh(const struct contacts *contacts, struct contact *contact,
                     const struct relative_pose *pose);
/* Before a step with these strides: finds every point that they may close, and sets `live`. */
void contact_predict(const struct contacts *contacts, struct contact *contact,
                     const struct relative_pose *pose, const struct displacement *a,
                     const struct displacement *b);
/* After a step with these strides: brings the patches to the encounter. */
void contact_follow(const struct contacts *contacts, struct contact *contact,
                    const struct relative_pose *pose, const struct displacement *a,
                    const struct displacement *b);

/* Before a step of the world, with its expected strides: pairs the colliders up, and links the
 * contacts that may close. */
void contacts_predict(struct contacts *contacts);
/* After it, with the strides that were taken: follows those that no island has advanced, and takes
 * the tallies. */
void contacts_follow(struct contacts *contacts);
/* Takes the tallies at the start, when overlaps that the scene made count too. */
void contacts_tally_start(struct contacts *contacts);

#endif
