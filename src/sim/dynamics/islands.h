/* The constraint graph: the sets of bodies that joints and linked contacts tie together for a step
 * of the world. Anchors tie nothing. */
#ifndef OHAOSIM_SIM_DYNAMICS_ISLANDS_H
#define OHAOSIM_SIM_DYNAMICS_ISLANDS_H

#include "sim/base/names.h"

struct stepper;

/* Part of one of the lists in `islands`. */
struct slice {
    uint32_t first, count;
};

struct island {
    /* Its contacts are all that lie within it or against an anchor, linked or not: an impact may
     * close any of them. */
    struct slice bodies, contacts, joints;
    bool driven; /* by an anchor that moves */
    bool awake;  /* for that, or for a body that is */
};

struct islands {
    ARRAY_OF(struct island) list;
    ARRAY_OF(uint32_t) bodies, contacts, joints; /* by island, each in ascending order */
    ARRAY_OF(uint32_t) solved;                   /* all the joints that islands have */
    size_t awake_count;

    /* By body. */
    uint32_t *island; /* NO_INDEX for one that is in none */
    uint32_t *node;   /* its place in its island */
};

static inline uint32_t island_of(const struct islands *islands, uint32_t body)
{
    return body == NO_INDEX ? NO_INDEX : islands->island[body];
}

static inline uint32_t island_body(const struct islands *islands, const struct island *island,
                                   uint32_t index)
{
    return islands->bodies.items[island->bodies.first + index];
}

static inline uint32_t island_joint(const struct islands *islands, const struct island *island,
                                    uint32_t index)
{
    return islands->joints.items[island->joints.first + index];
}

/* These leave a failure set in the stepper's arena. */
void islands_create(struct stepper *stepper);
/* Call when a body or a joint has been disturbed. */
void islands_list_joints(struct stepper *stepper);
/* Wakes each island that something stirs. */
void islands_build(struct stepper *stepper);

#endif
