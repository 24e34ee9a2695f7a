/* The direct method: RATTLE (Andersen, J. Comput. Phys. 52, 1983), with each of its two stages
 * solved to a tolerance by factorisation.
 *
 *     half a kick
 *     position stage   impulses that make the constraints hold at the step's end
 *     the drift, and half a kick
 *     velocity stage   impulses that make the velocities obey them
 *
 * An Euler step has one whole kick, and no velocity stage. */
#ifndef OHAOSIM_SIM_SOLVER_DIRECT_H
#define OHAOSIM_SIM_SOLVER_DIRECT_H

#include "sim/constraints/contact_rows.h"
#include "sim/solver/infeasible.h"
#include "sim/solver/island.h"

/* Where a body's present velocity takes it in the step. */
struct prediction {
    struct spatial velocity;
    struct displacement displacement;
    bool turned; /* so that the next two are known */
    dquat orientation;
    dvec3 spin;
};

/* A contact at the end of the step, as far as that is known. */
struct trial {
    uint32_t first_manifold; /* in the workspace */
    int manifold_count;
    bool ahead; /* the patches are no longer those of the start */
    bool passing;
    struct spatial seen[2]; /* the shifts and turns that the patches are for */
    double travel;          /* m: since the narrow phase made them */
};

/* What the constraints give one body. */
struct support {
    struct spatial normal, friction, joints;
};

/* Zeroed, it is empty. Its memory is the island's. */
struct direct_workspace {
    ARRAY_OF(struct spatial) means;          /* by body: its velocity halfway through an impulse */
    ARRAY_OF(struct prediction) predictions; /* by node */
    ARRAY_OF(struct trial) trials;           /* by contact */
    ARRAY_OF(struct contact_manifold) manifolds;
    ARRAY_OF(struct support) supports; /* by body */
};

/* Each follows its kick. When the budget runs out, they leave the best impulses that they found. */
void direct_position_stage(struct solver_island *island, struct direct_workspace *workspace);
void direct_velocity_stage(struct solver_island *island, struct direct_workspace *workspace,
                           bool may_rest);

/* After the position stage: the work of the rows whose laws explain none, at the bodies' mean
 * velocities from before the kick until now. It is of second order, and the velocity stage takes
 * nearly all of it back. Contacts that stop an approach may be counted too. */
double direct_ideal_work(const struct solver_island *island, struct direct_workspace *workspace,
                         bool with_arrests);

/* Follows a kick. If the island was at rest and its kept forces hold it there, delivers them and
 * returns true. */
bool equilibrium_hold(struct solver_island *island, struct direct_workspace *workspace,
                      enum kick_order order);

/* The rest is for those stages. */

/* For a velocity stage's system that has responded: whether it leaves no motion but rounding. It
 * may solve the system more closely. */
bool equilibrium_approach(struct solver_island *island);
/* Once that is delivered: stops the bodies, and keeps the forces that balance their loads alone. */
void equilibrium_enter(struct solver_island *island);

/* Makes the island's bodies the system's, as they are now. False when memory ran out. */
bool direct_begin_system(struct solver_island *island);
/* Sets the system's ends, at their velocities over the step. */
void direct_set_ends(struct solver_island *island, const uint32_t node[2]);

/* The speeds that matter in a system. */
struct speeds {
    double kick, body;
    double tolerance;
};

struct speeds direct_speeds(const struct solver_island *island);
struct effort direct_effort(const struct solver_island *island, struct speeds speeds);
/* Whether soft rows should take over: the solve has left more error than a kick, or loops that
 * nothing drives, and so cannot jam, have come to a singular pose. */
bool direct_is_unsolved(const struct solver_island *island, enum solution solution,
                        struct speeds speeds);
struct row_terms direct_row_terms(const struct solver_island *island,
                                  const struct island_contact *edge, struct speeds speeds);
/* Gives the bodies their impulses, and books them in this order with the kick. */
void direct_deliver(struct solver_island *island, struct direct_workspace *workspace,
                    enum kick_order order);

#endif
