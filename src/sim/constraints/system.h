/* A system: some bodies, and rows that constrain their velocities.
 *
 * A row asks that its rate, J v + bias, be zero, as far as an impulse within its block's bounds can
 * make it so. The impulse acts equal and opposite at one shared point, so it keeps both momenta. */
#ifndef OHAOSIM_SIM_CONSTRAINTS_SYSTEM_H
#define OHAOSIM_SIM_CONSTRAINTS_SYSTEM_H

#include "sim/linalg/cholesky.h"
#include "sim/model/inertia.h"
#include "sim/model/state.h"

/* A body as a constraint sees it. Velocities are by the world's clock. */
struct body_ref {
    uint32_t node; /* among the bodies; NO_INDEX for one that no impulse moves */
    struct spatial velocity;
};

struct solver_body {
    uint32_t owner; /* the caller's number for it */
    const struct dynamics *dynamics;
    dvec3 center;
    dquat orientation;
    struct spatial velocity; /* before the impulses */
    struct mobility mobility;
    struct spatial impulse, change; /* from system_respond; the change is by the body's own clock */
};

struct row {
    dvec3 linear, turn[2]; /* the impulse on the first end, and its moment about each centre */
    double impulse;
    double free;        /* the rate with no impulse */
    double anchor_rate; /* the part of J v that is an anchor's */
    /* J times the root of the inverse mass, in which coordinates the mass is the identity. */
    struct six scaled[2];
    double rate, trial, projected, best; /* the solvers' */
};

/* What a joint has delivered. */
struct joint_ledger {
    struct spatial impulse; /* on a, about its point */
    struct account account;
};

static inline void joint_ledger_merge(struct joint_ledger *booked, const struct joint_ledger *more)
{
    booked->impulse = spatial_add_scaled(booked->impulse, more->impulse, 1);
    account_merge(&booked->account, &more->account);
}

/* One row between bounds, or two or three whose impulses stay within a ball. */
struct block {
    uint32_t first, size;
    uint32_t node[2];
    uint32_t source;
    struct joint_ledger *joint; /* NULL for a contact's */
    dvec3 point;                /* a joint's, from the first centre */
    bool drives;                /* it may do work, as a motor does */
    bool dissipates;            /* by its law, so its work is not the method's error */

    double low, high;
    /* The ball's radius is the coefficient times the impulses of these rows. Once it slips, the
     * coefficient falls to the second. */
    uint32_t first_load, load_count;
    double coefficient, sliding_coefficient;
    uint32_t first_peer, peer_count; /* the loads of all the points of its patch */

    /* Where its results are kept. Each may be NULL. */
    double *kept_size;
    dvec3 *kept_vector;
    bool *kept_sliding;
    dvec3 *kept_impulse; /* added to */

    double weight, radius; /* the solvers' */
};

/* Zeroed but for the two arenas, it is empty. After memory ran out it does nothing, safely. */
struct system {
    struct arena *arena;
    ARRAY_OF(struct solver_body) bodies;
    ARRAY_OF(struct row) rows;
    ARRAY_OF(struct block) blocks;

    /* Of the block that rows are being added to. */
    struct body_ref ends[2];
    dvec3 apart;
    struct spatial anchor_mid_velocity[2];
    bool grounded;     /* the second end is an anchor at rest, and rows keep nothing for it */
    struct block lost; /* stands in for one that there was no memory for */

    struct cholesky matrix;
    ARRAY_OF(struct six) vectors;
    ARRAY_OF(struct convex_set) sets;
    double error;        /* m/s, that the last solve left */
    double work, budget; /* so far, and the most: see solver/tuning.h */
};

void system_clear(struct system *system);
void system_clear_rows(struct system *system);
void system_add_body(struct system *system, uint32_t owner, const struct dynamics *dynamics,
                     dvec3 center, dquat orientation, struct spatial velocity);

/* The blocks that follow are between these two, the first centre being `apart` from the second. */
void system_set_ends(struct system *system, struct body_ref a, struct body_ref b, dvec3 apart);
/* Books the work of anchors at these velocities, in place of their ends'. */
void system_mid_velocity_anchors(struct system *system, struct spatial a, struct spatial b);
/* Its rows are the ones added next. The caller fills in its bounds, and where results are kept. */
struct block *system_add_block(struct system *system, uint32_t source);
/* For an impulse along `linear` with the moment `turn` about the first centre. */
void system_add_row(struct system *system, dvec3 linear, dvec3 turn, double bias, double guess);

/* Sums the rows' impulses on each body, and finds what they do to it. */
void system_respond(struct system *system);
/* Adds an impulse, given about the first end's centre, to those of the present ends. */
void system_add_impulse(struct system *system, struct spatial impulse);
/* Finds what the impulse that is summed on a body does to it. */
void solver_body_respond(struct solver_body *body);
/* With the impulses, by the world's clock. */
struct spatial solver_body_velocity(const struct solver_body *body);
/* Keeps each block's impulse as a force over this time. */
void system_keep_forces(const struct system *system, double seconds);
/* Keeps whether each block slips faster than this, and so dissipates, and adds up its impulse. */
void system_keep_outcome(struct system *system, double min_slip);

static inline bool block_bears_any(const struct system *system, const struct block *block)
{
    for (uint32_t i = block->first; i < block->first + block->size; i++)
        if (system->rows.items[i].impulse != 0)
            return true;
    return false;
}

static inline bool system_is_over_budget(const struct system *system)
{
    return system->work > system->budget;
}

/* These two take a vector by body, in the coordinates where the mass is the identity. */
static inline double row_times(const struct row *row, const uint32_t node[2],
                               const struct six *vector)
{
    return (node[0] == NO_INDEX ? 0 : six_dot(&row->scaled[0], &vector[node[0]])) +
           (node[1] == NO_INDEX ? 0 : six_dot(&row->scaled[1], &vector[node[1]]));
}

static inline void add_row_times(struct six *vector, const struct row *row,
                                 const struct block *block, double scale)
{
    if (scale != 0 && block->node[0] != NO_INDEX)
        six_add_scaled(&vector[block->node[0]], &row->scaled[0], scale);
    if (scale != 0 && block->node[1] != NO_INDEX)
        six_add_scaled(&vector[block->node[1]], &row->scaled[1], scale);
}

static inline double block_radius(const struct system *system, const struct block *block)
{
    double load = 0;
    for (uint32_t i = 0; i < block->load_count; i++)
        load += system->rows.items[block->first_load + i].impulse;
    return block->coefficient * load;
}

/* With stiffnesses in this proportion, the points of a patch take up friction as they bear the
 * load, and reach their bounds together. */
static inline double block_share_of_load(const struct system *system, const struct block *block)
{
    const struct row *rows = system->rows.items;
    double most = 0;
    for (uint32_t i = 0; i < block->peer_count; i++)
        most = scalar_max(most, rows[block->first_peer + i].impulse);
    return most > 0 ? scalar_max(rows[block->first_load].impulse / most, 1e-3) : 1;
}

/* What a block gave its bodies, whose velocities halfway through are `pace`. */
struct delivery {
    struct account account;
    struct spatial impulse; /* on the first end */
    double relative_work; /* with the anchors' motion taken off: what a passive block dissipates */
};

struct delivery system_delivery(const struct system *system, const struct block *block,
                                const struct spatial *mid_velocity);

#endif
