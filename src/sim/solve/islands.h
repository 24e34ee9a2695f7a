/* Islands: the sets of bodies that joints and live contacts tie together in a step, and how each is
 * solved.
 *
 * An island is solved exactly while a factorisation of it is cheap. Beyond that it is a crowd, and
 * gets a fixed budget. The choice rests on a count of operations, never on a clock. */
#ifndef OHAOSIM_SIM_SOLVE_ISLANDS_H
#define OHAOSIM_SIM_SOLVE_ISLANDS_H

#include "sim/base/names.h"
#include "sim/ledger.h"

struct world;

/* Part of one of the lists in `islands`. */
struct slice {
    uint32_t first, count;
};

struct island {
    struct slice bodies, contacts, joints;
    uint32_t patch_count;
    uint32_t first_slot; /* of its bodies among those of all crowds that are awake, or NO_INDEX */
    uint8_t locks;       /* of any of its bodies */
    bool anchored;       /* to something that no impulse moves */
    bool driven;         /* by an anchor that moves */
    bool stirred;        /* by that, or by a body that is awake */
    bool crowded;
};

struct anchor {
    uint32_t island, body;
};

/* They are made anew only when the bonds have changed. */
struct islands {
    ARRAY_OF(struct island) list;
    ARRAY_OF(uint32_t) bodies, contacts, joints; /* by island, each in ascending order */
    ARRAY_OF(uint32_t) exact, crowds;            /* the islands that are awake */
    ARRAY_OF(struct anchor) anchors;
    uint64_t disturbances; /* that the contacts had counted when the joints were listed */
    uint64_t edition;      /* rises whenever the crowds or their bonds change */

    /* By body. */
    uint32_t *island; /* NO_INDEX for one that is in none */
    uint32_t *node;   /* its place in its island */
    bool *crowded;    /* when it was last in an island that was awake */
};

static inline uint32_t island_of(const struct islands *islands, uint32_t body)
{
    return body == NO_INDEX ? NO_INDEX : islands->island[body];
}

/* That of a bond, of whose ends one may be an anchor. */
static inline struct island *island_between(const struct islands *islands, const uint32_t ends[2])
{
    return &islands->list.items[islands->island[ends[island_of(islands, ends[0]) == NO_INDEX]]];
}

/* These leave a failure set in the world's arena. */
void islands_create(struct world *world);
/* Wakes each island that something stirs. */
void islands_build(struct world *world);
/* If no anchor or lock holds the island, takes the momenta of this gain off it again as one rigid
 * motion, which disturbs no constraint. Adds that to the gain. */
void island_cancel_gain(struct world *world, const struct island *island, struct account *gained);

#endif
