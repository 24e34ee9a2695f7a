/* All the contacts of a world, kept from tick to tick in the order of their colliders.
 *
 * pairs.c decides which there are, and contacts.c keeps their patches up to date. */
#ifndef OHAOSIM_SIM_COLLIDE_CONTACTS_H
#define OHAOSIM_SIM_COLLIDE_CONTACTS_H

#include "sim/collide/broad.h"

struct world;

/* What one thread has found. */
struct pair_finder {
    struct arena arena;
    ARRAY_OF(uint64_t) keys;
};

/* A live contact or a solved joint in brief: all that islands and colours are made from. It has no
 * padding, so two lists can be compared as bytes. */
struct bond {
    uint32_t index, body[2];
    uint32_t first_patch;
    uint32_t sorts; /* a contact's `point_counts`; or a joint's sort: see crowd.h */
    uint16_t patch_count;
    bool crowded;
    bool swift; /* it bounces, or is fast enough to go right through */
};

enum { CONTACT_GRAIN = 256 };

/* Sums over a block of contacts, taken while it is in the cache. */
struct contact_tally {
    uint32_t live; /* how many bonds it has */
    uint32_t touches;
    uint32_t deepest; /* the contact that has sunk most for its size, or NO_INDEX */
    double worst;     /* that share */
    double max_depth; /* m */
};

struct contacts {
    struct broad broad;
    ARRAY_OF(struct contact) list;
    ARRAY_OF(struct patch) patches;
    size_t ordered_patches; /* how many lie in their contacts' order */
    size_t most_patches;    /* that there can be before the next pairing */
    uint32_t *first;        /* by collider, and one more: the contacts that it leads */

    struct stride *strides; /* by body */
    bool *disturbed;        /* by body: something other than a step has changed it */
    bool any_disturbed;
    uint64_t disturbances; /* so far */

    ARRAY_OF(struct contact_tally) tallies; /* by block */
    ARRAY_OF(struct bond) bonds;            /* each block's start where its contacts do */

    ARRAY_OF(uint32_t) moved;
    struct pair_finder *finders; /* by thread */
};

static inline struct patch *contact_patches(const struct contacts *contacts,
                                            const struct contact *contact)
{
    return &contacts->patches.items[contact->first_patch];
}

/* Most contacts never have a patch, so each gets room for its patches with the first. */
enum { NO_PATCH };
struct patch *contact_claim_patches(const struct world *world, struct contact *contact);

/* In newtons, as last solved. */
static inline double contact_load(const struct contacts *contacts, const struct contact *contact)
{
    return contact->patch_count
               ? patches_load(contact_patches(contacts, contact), contact->patch_count)
               : 0;
}

/* These two leave a failure set in the world's arena. */
void contacts_create(struct world *world);
/* Adds the contacts that the strides may close, and drops those that are far apart. */
void contacts_pair_up(struct world *world);
void contacts_free(struct world *world);

struct scenery contacts_scenery(const struct world *world);
/* Whether the two could push on each other, as their bodies are now. */
bool colliders_interact(const struct world *world, uint32_t collider, uint32_t other);
/* For colliders in either order; NULL if they have none. */
struct contact *contacts_find(const struct world *world, uint32_t collider, uint32_t other);
/* Call when a body is put somewhere else, or changes its type, its status or its joints. */
void contacts_disturb(struct world *world, uint32_t body);

/* Sets the stride that a body is expected to take in `h` seconds. */
void contacts_expect_stride(struct world *world, uint32_t body, double h);
/* Before a step: finds every point that the strides may close, and marks the contacts that are
 * live.
 */
void contacts_anticipate(struct world *world);
/* Takes the tallies and the bonds anew: at the start, and after impacts. */
void contacts_recount(struct world *world);
/* Runs the narrow phase on a contact, with some room beyond its approach. */
void contacts_refresh(const struct world *world, struct contact *contact,
                      const struct encounter *encounter);
/* The margin that it uses. */
double contact_margin(const struct contact *contact);
/* Takes the patches for the true state of things: sets `sunk` and `touches`. */
void contacts_note_depth(const struct world *world, struct contact *contact);
/* How many steps a tick needs, for the bodies that are near to fall and turn little in each. */
int64_t contacts_needed_steps(const struct world *world);
/* After a step: brings the patches to the present poses. */
void contacts_follow(struct world *world);

#endif
