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
#include "sim/solver/tree.h"

/* Where a body's present velocity takes it in the step. */
struct prediction {
    struct spatial velocity;
    struct displacement displacement;
    bool has_orientation; /* `orientation` and `spin` have been computed */
    dquat orientation;
    dvec3 spin;
};

/* A contact at the predicted end of the step. */
struct trial_contact {
    uint32_t first_manifold; /* in the workspace */
    int manifold_count;
    bool at_end; /* the manifolds are no longer those of the start */
    bool passing;
    struct spatial displacement[2]; /* the displacements at which the manifolds were last updated */
    double travel;                  /* m: since the narrow phase made them */
};

/* The impulses that the constraints give one body. */
struct body_support {
    struct spatial normal, friction, joints;
};

/* Scratch for both stages, in the island's arena. Zeroed, it is empty. */
struct direct_workspace {
    ARRAY_OF(struct spatial) mid_velocities; /* by body: its velocity halfway through an impulse */
    ARRAY_OF(struct prediction) predictions; /* by node */
    ARRAY_OF(struct trial_contact) trials;   /* by contact */
    ARRAY_OF(struct contact_manifold) manifolds;
    ARRAY_OF(struct body_support) supports; /* by body */
    struct joint_tree tree;
};

/* Call each after its kick. If the budget runs out, they leave the best impulses that they
 * found. */
void direct_position_stage(struct solver_island *island, struct direct_workspace *workspace);
void direct_velocity_stage(struct solver_island *island, struct direct_workspace *workspace,
                           bool may_rest);

/* After the position stage: the work of the rows that should do none, at the bodies' mean
 * velocities over the stage. It is O(h^2) and measures RATTLE's energy error; the velocity stage
 * takes nearly all of it back. `with_stops` also counts contacts that stop an approach. */
double direct_ideal_work(const struct solver_island *island, struct direct_workspace *workspace,
                         bool with_stops);

/* Call after a kick. If the island was at rest and its stored forces still hold it, applies them
 * and returns true. */
bool equilibrium_hold(struct solver_island *island, struct direct_workspace *workspace,
                      enum kick_order order);

/* The rest is shared by those stages. */

/* After a velocity stage's solve: whether it leaves no motion beyond the tolerance. */
bool equilibrium_is_near(const struct solver_island *island);
/* Whether it leaves none beyond rounding. It may solve the system again, more closely. */
bool equilibrium_is_reached(struct solver_island *island);
/* Once those impulses are applied: stops the bodies, and stores the forces that balance the loads
 * alone. */
void equilibrium_enter(struct solver_island *island);

/* Loads the island's bodies into its system. False when memory ran out. */
bool direct_begin_system(struct solver_island *island);
/* Sets the system's pair of bodies, at their velocities over the step. */
void direct_set_pair(struct solver_island *island, const uint32_t node[2]);

/* In m/s: the largest change of velocity in the kick, the largest speed, and the tolerance that
 * follows from them. */
struct speed_scales {
    double kick, body;
    double tolerance;
};

struct speed_scales direct_speed_scales(const struct solver_island *island);
struct solve_options direct_solve_options(const struct solver_island *island,
                                          struct speed_scales speeds);
/* Whether the sub-stepped method should take over: the residual exceeds a kick, or closed loops
 * that nothing drives, and which therefore cannot be infeasible, are at a singular pose. */
bool direct_is_unsolved(const struct solver_island *island, enum solve_status status,
                        struct speed_scales speeds);
struct row_terms direct_row_terms(const struct solver_island *island,
                                  const struct island_contact *edge, struct speed_scales speeds);
/* Applies the system's impulses to the island's bodies, and books them in this order with the
 * kick. */
void direct_apply_impulses(struct solver_island *island, struct direct_workspace *workspace,
                           enum kick_order order);

#endif
