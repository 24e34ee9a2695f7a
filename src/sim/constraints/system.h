/* A constraint system: some bodies, and rows that constrain their velocities.
 *
 * A row asks that its rate, J v + bias, be zero, as far as an impulse within its block's bounds can
 * make it so. A compliant row adds compliance (impulse - preload) to that rate. The impulse acts
 * equal and opposite at one shared point, so it conserves linear and angular momentum. An anchor is
 * a body that no impulse moves: static, kinematic or the world.
 *
 * The arrays live in the caller's arena, and are reused from solve to solve. */
#ifndef OHAOSIM_SIM_CONSTRAINTS_SYSTEM_H
#define OHAOSIM_SIM_CONSTRAINTS_SYSTEM_H

#include <assert.h>

#include "sim/linalg/cholesky.h"
#include "sim/model/inertia.h"
#include "sim/model/state.h"

/* A body as a constraint sees it. Velocities are by the world's clock. */
struct body_ref {
    uint32_t node; /* its index in the system, or NO_INDEX for an anchor */
    struct spatial velocity;
};

struct solver_body {
    uint32_t owner; /* the caller's index for it */
    const struct dynamics *dynamics;
    dvec3 center;
    dquat orientation;
    struct spatial velocity; /* before the impulses */
    struct mobility mobility;
    struct spatial impulse, change; /* see system_apply_impulses; by the body's own clock */

    /* For a body with ballast: see solver/ballast.h. The caller sets `kick`, the change of velocity
     * that the body has had in this stage already, by its own clock. */
    struct spatial kick, relief;
    struct spatial unrelieved, best_relief; /* scratch for the solvers */
};

/* M^-1/2 p */
static inline struct spatial solver_body_weigh(const struct solver_body *body,
                                               struct spatial impulse)
{
    return body->dynamics->added ? laden_weigh(body->dynamics, body->orientation, impulse)
                                 : mobility_apply_transposed(&body->mobility, impulse);
}

struct constraint_row {
    dvec3 linear, turn[2]; /* the Jacobian: a direction, and its moment about each centre */
    double impulse;
    double free_rate;   /* the rate with no impulse */
    double anchor_rate; /* the part of J v that is an anchor's */
    /* J M^-1/2, for each body. In these coordinates the mass matrix is the identity. */
    struct six scaled[2];
    double rate, trial, projected, best; /* scratch for the solvers */
};

/* What a joint has delivered. */
struct joint_ledger {
    struct spatial impulse; /* on body a, about its attachment point */
    struct account account;
    double effort; /* the impulse along its coordinate: see joint_state */
};

static inline void joint_ledger_merge(struct joint_ledger *booked, const struct joint_ledger *more)
{
    booked->impulse = spatial_add_scaled(booked->impulse, more->impulse, 1);
    account_merge(&booked->account, &more->account);
    booked->effort += more->effort;
}

/* A row on four bodies is two blocks in a row, with one rate and one impulse between them. */
enum pairing { UNPAIRED, PAIR_FIRST, PAIR_SECOND };

/* One row whose impulse lies in [low, high], or two or three friction rows whose impulse lies in a
 * ball. */
struct constraint_block {
    uint32_t first, size;
    uint32_t node[2];
    uint32_t source;
    struct joint_ledger *joint; /* NULL for a contact's */
    dvec3 point;                /* a joint's attachment point, from the first centre */
    bool drives;                /* it may do work, as a motor does */
    bool dissipates;            /* its law dissipates energy, so its work is not numerical error */
    bool of_drive, is_effort;   /* it is a drive's; its impulse counts in the joint's effort */
    enum pairing pairing;

    double low, high;
    double compliance, preload;
    /* A rotor is a body with one coordinate and the mass 1 / compliance. Booking sets its rate. */
    double *rotor_rate, rotor_start;
    /* The ball's radius is `coefficient` times the sum of these normal rows' impulses. Once the
     * block slips, `coefficient` falls to `sliding_coefficient`. */
    uint32_t first_normal, normal_count;
    double coefficient, sliding_coefficient;
    uint32_t first_peer, peer_count; /* all the normal rows of its manifold */

    /* Where its results are stored. Each may be NULL. */
    double *force_out;
    dvec3 *vector_out;
    bool *sliding_out;
    dvec3 *impulse_out; /* accumulated */

    double weight, radius; /* scratch for the solvers; the weight is its rows' largest J M^-1 J^T */
};

/* Zeroed, with `arena` and `matrix.arena` set, it is empty. After memory has run out, every
 * operation does nothing. */
struct system {
    struct arena *arena;
    ARRAY_OF(struct solver_body) bodies;
    ARRAY_OF(struct constraint_row) rows;
    ARRAY_OF(struct constraint_block) blocks;

    bool ballasted;    /* some body has a ballast, which the solve is to cancel */
    double unrelieved; /* m/s: the part of `error` that is the ballasts' */

    /* The pair of bodies that new blocks act on. */
    struct body_ref ends[2];
    dvec3 apart;
    struct spatial anchor_mid_velocity[2];
    bool grounded; /* the second is an anchor at rest, so rows store nothing for it */
    struct constraint_block spare_block; /* returned in place of a block when memory has run out */

    struct cholesky matrix;
    ARRAY_OF(struct six) vectors;
    ARRAY_OF(struct convex_set) sets;
    double error;        /* m/s: the residual of the last solve */
    double work, budget; /* in visits to a row, so far and at most: see solver/tuning.h */
};

void system_clear(struct system *system);
void system_clear_rows(struct system *system);
void system_add_body(struct system *system, uint32_t owner, const struct dynamics *dynamics,
                     dvec3 center, dquat orientation, struct spatial velocity);

/* Anchors' work is booked at these velocities, in place of those given to system_set_pair. */
static inline void system_set_anchor_mid_velocities(struct system *system, struct spatial a,
                                                    struct spatial b)
{
    const struct body_ref *second = &system->ends[1];
    system->anchor_mid_velocity[0] = a;
    system->anchor_mid_velocity[1] = b;
    system->grounded =
        second->node == NO_INDEX && spatial_is_zero(second->velocity) && spatial_is_zero(b);
}

/* The blocks that follow act on a and b. `apart` is from b's centre to a's. */
static inline void system_set_pair(struct system *system, struct body_ref a, struct body_ref b,
                                   dvec3 apart)
{
    assert(a.node == NO_INDEX || a.node < system->bodies.count);
    assert(b.node == NO_INDEX || b.node < system->bodies.count);
    system->ends[0] = a;
    system->ends[1] = b;
    system->apart = apart;
    system_set_anchor_mid_velocities(system, a.velocity, b.velocity);
}

/* Starts a block, whose rows are the ones added next. The caller sets its bounds and outputs. */
struct constraint_block *system_add_block(struct system *system, uint32_t source);
/* Adds a row that pushes along `linear`, with the moment `turn` about the first centre. */
void system_add_row(struct system *system, dvec3 linear, dvec3 turn, double bias, double guess);

/* If the last two blocks are a pair, gives them their common weight. */
void system_couple_pair(struct system *system);

/* Sums the rows' impulses on each body, and sets its change of velocity. `velocity` is
 * unchanged. */
void system_apply_impulses(struct system *system);
/* Adds an impulse, given about the first centre, to the present pair, equal and opposite. */
void system_add_impulse(struct system *system, struct spatial impulse);
/* Sets change = M^-1 impulse, for the mass with no ballast. */
void solver_body_apply_impulse(struct solver_body *body);
/* Its velocity after the impulses, by the world's clock. */
struct spatial solver_body_velocity(const struct solver_body *body);
/* Stores each block's impulse / seconds in its outputs. */
void system_store_forces(const struct system *system, double seconds);
/* Stores whether each block slips faster than min_slip, and so dissipates, and accumulates its
 * impulse. */
void system_store_outcome(struct system *system, double min_slip);

static inline bool block_has_impulse(const struct system *system,
                                     const struct constraint_block *block)
{
    for (uint32_t i = block->first; i < block->first + block->size; i++)
        if (system->rows.items[i].impulse != 0)
            return true;
    return false;
}

/* The factor in a compliant row's stored rate. With it, rate / weight is the impulse that the row
 * lacks, as for a rigid one. */
static inline double block_rigidity(const struct constraint_block *block)
{
    return block->weight / (block->weight + block->compliance);
}

/* The kinetic energy that the block's impulse gives its rotor. */
static inline double block_rotor_work(const struct system *system,
                                      const struct constraint_block *block)
{
    double impulse = system->rows.items[block->first].impulse;
    return -impulse * (block->rotor_start - impulse * block->compliance / 2);
}

static inline bool system_is_over_budget(const struct system *system)
{
    return system->work > system->budget;
}

/* The products J x and x += scale J^T, for a vector x by body in mass-scaled coordinates. */
static inline double row_dot(const struct constraint_row *row, const uint32_t node[2],
                             const struct six *vector)
{
    return (node[0] == NO_INDEX ? 0 : six_dot(&row->scaled[0], &vector[node[0]])) +
           (node[1] == NO_INDEX ? 0 : six_dot(&row->scaled[1], &vector[node[1]]));
}

static inline void row_add_scaled(struct six *vector, const struct constraint_row *row,
                                  const struct constraint_block *block, double scale)
{
    if (scale != 0 && block->node[0] != NO_INDEX)
        six_add_scaled(&vector[block->node[0]], &row->scaled[0], scale);
    if (scale != 0 && block->node[1] != NO_INDEX)
        six_add_scaled(&vector[block->node[1]], &row->scaled[1], scale);
}

static inline double block_radius(const struct system *system, const struct constraint_block *block)
{
    double load = 0;
    for (uint32_t i = 0; i < block->normal_count; i++)
        load += system->rows.items[block->first_normal + i].impulse;
    return block->coefficient * load;
}

/* A friction block's normal impulse over the greatest in its manifold. With stiffnesses in this
 * proportion, the points share friction as they share the load, and reach their bounds together. */
static inline double block_load_fraction(const struct system *system,
                                         const struct constraint_block *block)
{
    const struct constraint_row *rows = system->rows.items;
    double max_impulse = 0;
    for (uint32_t i = 0; i < block->peer_count; i++)
        max_impulse = scalar_max(max_impulse, rows[block->first_peer + i].impulse);
    return max_impulse > 0 ? scalar_max(rows[block->first_normal].impulse / max_impulse, 1e-3) : 1;
}

/* The impulse and the work that a block gave its bodies, at their midpoint velocities. */
struct block_delivery {
    struct account account;
    struct spatial impulse; /* on the first body */
    double relative_work;   /* at the relative velocity: minus what a passive block dissipates */
};

struct block_delivery system_delivery(const struct system *system,
                                      const struct constraint_block *block,
                                      const struct spatial *mid_velocity);

#endif
