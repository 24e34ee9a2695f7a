/* The constraint graph and its connected components, the islands. Its nodes are the bodies that an
 * impulse can move, and its edges are joints and linked contacts. An anchor (a static or kinematic
 * body, or the world) is not a node, so it connects nothing.
 *
 * The islands are rebuilt for each step, in the stepper's arena. */
#ifndef OHAOSIM_SIM_DYNAMICS_CONSTRAINT_GRAPH_H
#define OHAOSIM_SIM_DYNAMICS_CONSTRAINT_GRAPH_H

#include <assert.h>

#include "sim/base/names.h"

struct stepper;

/* Part of one of the lists in `islands`. */
struct slice {
    uint32_t first, count;
};

struct island {
    /* Its contacts are all those within it or against an anchor, linked or not, because an impact
     * may close any of them. */
    struct slice bodies, contacts, joints;
    bool driven; /* by an anchor that moves */
    bool awake;  /* it is driven, or has a body that is awake */
};

/* What the search reads of a contact, since it passes over them several times. */
struct graph_edge {
    uint32_t body[2];
    uint32_t island; /* or NO_INDEX */
    bool linked;
};

struct islands {
    ARRAY_OF(struct island) list;
    ARRAY_OF(uint32_t) bodies, contacts, joints; /* by island, each in ascending order */
    ARRAY_OF(uint32_t) solved;                   /* all the joints that islands have */
    ARRAY_OF(struct graph_edge) edges;           /* by contact */
    size_t awake_count;

    /* By body. */
    uint32_t *island; /* NO_INDEX for one that is in none */
    uint32_t *node;   /* its index within its island */
};

static inline uint32_t island_of(const struct islands *islands, uint32_t body)
{
    return body == NO_INDEX ? NO_INDEX : islands->island[body];
}

static inline uint32_t island_body(const struct islands *islands, const struct island *island,
                                   uint32_t index)
{
    assert(index < island->bodies.count);
    return islands->bodies.items[island->bodies.first + index];
}

static inline uint32_t island_joint(const struct islands *islands, const struct island *island,
                                    uint32_t index)
{
    assert(index < island->joints.count);
    return islands->joints.items[island->joints.first + index];
}

/* These leave a failure set in the stepper's arena. */
void islands_create(struct stepper *stepper);
/* Call when a body or a joint has been disturbed. */
void islands_list_joints(struct stepper *stepper);
/* Finds the islands, and wakes all the bodies of each that is driven or has one awake. */
void islands_build(struct stepper *stepper);

#endif
