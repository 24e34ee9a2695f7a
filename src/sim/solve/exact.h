/* Islands that are solved to a tolerance: opening.c, closing.c and equilibrium.c, and
 * what they share in exact.c. */
#ifndef OHAOSIM_SIM_SOLVE_EXACT_H
#define OHAOSIM_SIM_SOLVE_EXACT_H

#include "sim/integrate/kick.h"
#include "sim/solve/contact_rows.h"
#include "sim/solve/jam.h"

/* Where a body's present velocity takes it in the step. */
struct course {
    struct screw velocity;
    struct stride stride;
    bool turned; /* so that the next two are known */
    dquat orientation;
    dvec3 spin;
};

/* A contact at the end of the step, as far as that is known. */
struct trial {
    uint32_t first_patch; /* in the bench */
    int patch_count;
    bool ahead; /* the patches are no longer those of the start */
    bool passing;
    struct screw seen[2]; /* the shifts and turns that the patches are for */
    double travel;        /* m: since the narrow phase made them */
};

void exact_open(struct world *world, struct bench *bench, const struct island *island,
                struct takings *takings);
void exact_close(struct world *world, struct bench *bench, const struct island *island,
                 struct takings *takings);

/* If the island was at rest and its kept forces hold it there, delivers them and returns true. */
bool equilibrium_hold(struct world *world, struct bench *bench, const struct island *island,
                      enum kick_order order, struct takings *takings);
/* For a closing system that has responded: whether it leaves no motion but rounding. It may solve
 * the system more closely. */
bool equilibrium_approach(const struct world *world, struct system *system,
                          const struct island *island);
/* Once that is delivered: stops the bodies, and keeps the forces that balance their loads alone. */
void equilibrium_enter(struct world *world, struct system *system, const struct island *island);

/* Makes the island's bodies the system's members, as they are now. False when memory ran out. */
bool exact_enlist(const struct world *world, struct bench *bench, const struct island *island);
/* The speeds that matter in a system. */
struct speeds {
    double kick, body;
    double tolerance;
};
struct speeds exact_speeds(const struct world *world, const struct system *system);
struct effort exact_effort(const struct world *world, const struct island *island,
                           struct speeds speeds);
/* Gives the members their impulses, and books them in this order with the kick. */
void exact_deliver(struct world *world, struct bench *bench, const struct island *island,
                   enum kick_order order, struct takings *takings);

#endif
