/* A system: some bodies, and rows that constrain their velocities. It is solved to a tolerance.
 *
 * A row asks that its rate, J v + bias, be zero, as far as an impulse within its block's bounds can
 * make it so. The impulse acts equal and opposite at one shared point, so it keeps both momenta. */
#ifndef OHAOSIM_SIM_SOLVE_SYSTEM_H
#define OHAOSIM_SIM_SOLVE_SYSTEM_H

#include "sim/inertia.h"
#include "sim/solve/cholesky.h"
#include "sim/state.h"

/* A point slips when it is faster than this many times the tolerance. */
#define SLIPPING 1000

/* A body as a constraint sees it. Velocities are by the world's clock. */
struct end {
    uint32_t body; /* NO_INDEX for the world */
    uint32_t node; /* among the members; NO_INDEX for one that no impulse moves */
    struct screw velocity;
};

struct member {
    uint32_t body;
    const struct dynamics *dynamics;
    dvec3 center;
    dquat orientation;
    struct screw velocity; /* before the impulses */
    struct mobility mobility;
    struct screw impulse, change; /* from system_respond; the change is by the body's own clock */
};

struct row {
    dvec3 linear, turn[2]; /* the impulse on the first end, and its moment about each centre */
    double impulse;
    double free;        /* the rate with no impulse */
    double anchor_rate; /* the part of J v that is an anchor's */
    /* J times the root of the inverse mass, in which coordinates the mass is the identity. */
    struct six scaled[2];
    double rate, trial, projected, slope, best; /* the solvers' */
};

/* One row between bounds, or two or three whose impulses stay within a ball. */
struct block {
    uint32_t first, size;
    uint32_t node[2];
    uint32_t source;
    struct link *link; /* NULL for a contact's */
    dvec3 point;       /* a joint's, from the first centre */
    bool drives;       /* it may do work, as a motor does */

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

    double weight, radius, penalty; /* the solvers' */
};

/* Zeroed but for the two arenas, it is empty. After memory ran out it does nothing, safely. */
struct system {
    struct arena *arena;
    ARRAY_OF(struct member) members;
    ARRAY_OF(struct row) rows;
    ARRAY_OF(struct block) blocks;

    /* Of the block that rows are being added to. */
    struct end ends[2];
    dvec3 apart;
    struct screw anchor_pace[2];
    bool grounded;     /* the second end is an anchor at rest, and rows keep nothing for it */
    struct block lost; /* stands in for one that there was no memory for */

    struct cholesky matrix;
    ARRAY_OF(struct six) vectors;
    double error; /* m/s, that the last solve left */
};

void system_clear(struct system *system);
void system_clear_rows(struct system *system);
void system_add_member(struct system *system, const struct model *model, uint32_t body,
                       dvec3 center, dquat orientation, struct screw velocity);

/* The blocks that follow are between these two, the first centre being `apart` from the second. */
void system_set_ends(struct system *system, struct end a, struct end b, dvec3 apart);
/* Books the work of anchors at these velocities, in place of their ends'. */
void system_pace_anchors(struct system *system, struct screw a, struct screw b);
/* Its rows are the ones added next. The caller fills in its bounds, and where results are kept. */
struct block *system_add_block(struct system *system, uint32_t source);
/* For an impulse along `linear` with the moment `turn` about the first centre. */
void system_add_row(struct system *system, dvec3 linear, dvec3 turn, double bias, double guess);

/* Until no row's rate is wrong by more than the tolerance. False if it stalled before that, leaving
 * the best that it found. */
bool system_solve(struct system *system, double tolerance);
/* For blocks of one row, with no guess: so many sweeps toward the solution. False when memory ran
 * out. */
bool system_relax(struct system *system, int sweeps);
/* Sums the rows' impulses on each member, and finds what they do to it. */
void system_respond(struct system *system);
/* Adds an impulse, given about the first body's centre, to those of two bodies that are members. */
void system_add_impulse(struct system *system, const uint32_t *node_of, const uint32_t body[2],
                        dvec3 apart, struct screw impulse);
/* Finds what the impulse that is summed on a member does to it. */
void member_respond(struct member *member);
/* With the impulses, by the world's clock. */
struct screw member_velocity(const struct member *member);
/* Keeps each block's impulse as a force over this time. */
void system_keep_forces(const struct system *system, double seconds);
/* Keeps whether each block slips faster than this, and adds up its impulse. */
void system_keep_outcome(const struct system *system, double least_slip);

static inline bool block_bears_any(const struct system *system, const struct block *block)
{
    for (uint32_t i = block->first; i < block->first + block->size; i++)
        if (system->rows.items[i].impulse != 0)
            return true;
    return false;
}

/* For newton.c, direct.c and relax.c. */

/* Sets the rates and the error, which it returns: the most by which a block misses its law. */
double system_measure(struct system *system);
/* From a measured system. False, with the system as it was, unless it is small, has friction, and
 * converges in a few steps. */
bool system_solve_directly(struct system *system, double tolerance);

/* These two take a vector by member, in the coordinates where the mass is the identity. */
static inline double row_times(const struct row *row, const struct block *block,
                               const struct six *vector)
{
    const uint32_t *node = block->node;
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

/* What a block gave its members, whose velocities halfway through are `pace`. */
struct delivery {
    struct account account;
    struct screw impulse; /* on the first end */
    double relative_work; /* with the anchors' motion taken off: what a passive block dissipates */
};

struct delivery system_delivery(const struct system *system, const struct block *block,
                                const struct screw *pace);

#endif
