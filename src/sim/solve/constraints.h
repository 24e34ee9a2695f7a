/* What contacts and joints add to a step, which with them is RATTLE (Andersen, J. Comput. Phys. 52,
 * 1983):
 *
 *     constraints_begin   find the islands, ease overlaps apart, and play out the impacts
 *     (half a kick)
 *     constraints_open    impulses that make the constraints hold at the step's end
 *     (the drift, and half a kick)
 *     constraints_close   impulses that make the velocities obey them
 *
 * An Euler step has one whole kick, and no impulses at its close. */
#ifndef OHAOSIM_SIM_SOLVE_CONSTRAINTS_H
#define OHAOSIM_SIM_SOLVE_CONSTRAINTS_H

#include "sim/collide/contacts.h"
#include "sim/integrate/interval.h"
#include "sim/solve/crowd.h"
#include "sim/solve/impacts.h"
#include "sim/solve/islands.h"
#include "sim/solve/links.h"
#include "sim/solve/system.h"

/* What some constraints delivered, summed apart so that threads need not share the ledger. */
struct takings {
    struct account contact, friction, locks;
    struct account joints; /* which their links hold too, and post */
    double driven_work;    /* by motors, and by anchors that move */
    double passive_work;   /* the rest, which should not be positive */
    double eased_work;     /* the size of that of removing overlaps and gaps */
    double strain;         /* J: force times overlap, summed over soft rows */
};

/* One thread's working space. */
struct bench {
    struct arena arena;
    struct system system;
    ARRAY_OF(struct screw) paces;
    ARRAY_OF(struct course) courses; /* by member */
    ARRAY_OF(struct trial) trials;   /* by contact */
    ARRAY_OF(struct patch) patches;
    ARRAY_OF(struct support) supports; /* by member */
    bool used;                         /* to solve an island, in this tick */
};

/* By how much a body's opening velocity differed from what its kept forces gave. */
struct surprises {
    struct screw last, earlier;
};

struct constraints {
    bool possible; /* in this scene */
    bool active;   /* in this step */

    bool jolted; /* its velocities need not obey the joints: it is the first, or follows an event */
    bool eased;  /* it began by moving bodies out of each other */
    bool struck; /* it had an impact */
    struct interval step;
    double h; /* its length */
    bool whole_kick;

    ARRAY_OF(struct bond) live;   /* of the contacts */
    ARRAY_OF(struct bond) solved; /* of the joints */
    uint32_t *link_order; /* by first body, so that a thread's joints are those of its bodies */
    double widest_gap, worst_strain; /* of the links, as last measured */
    struct link *links;              /* by joint */
    struct islands islands;
    struct crowd crowd;
    struct impacts impacts;
    struct kinematics start; /* of the step */
    /* By body: the acceleration that constraints gave it in the last step, jolts left out. */
    struct screw *reaction;
    struct surprises *surprises; /* by body */

    struct bench *benches;            /* by thread */
    ARRAY_OF(struct takings) takings; /* by block of islands */
};

/* These leave a failure set in the world's arena. */
void constraints_create(struct world *world);
void constraints_free(struct world *world);
/* Finds the contacts and the islands of a step from the present state. */
void constraints_survey(struct world *world, struct interval step);
void constraints_begin(struct world *world, struct interval step);
void constraints_open(struct world *world, bool whole_kick);
void constraints_close(struct world *world);

/* For the stages above. */
void takings_add(struct takings *takings, const struct block *block, struct delivery delivery);
void takings_post(const struct takings *takings, struct ledger *ledger);
/* Runs a job on each exact island, on threads, and books what it delivers. */
typedef void (*island_job)(struct world *world, struct bench *bench, const struct island *island,
                           struct takings *takings);
void constraints_solve_islands(struct world *world, island_job job);
/* Puts a body elsewhere, with other velocities, as of the step's start. Its loads will be booked as
 * working over that move too. Returns what it gained, less that work. */
struct account constraints_displace(struct world *world, uint32_t body, struct screw move,
                                    dquat orientation, struct screw velocity);

#endif
