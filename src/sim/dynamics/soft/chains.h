/* Chains: the stiff springs of ropes and rings, and the joints that tie particles, solved together
 * by one sparse factorisation at each stage. So a rope carries a load of any mass without
 * stretching, which no number of passes over its links could do. */
#ifndef OHAOSIM_SIM_DYNAMICS_SOFT_CHAINS_H
#define OHAOSIM_SIM_DYNAMICS_SOFT_CHAINS_H

#include "sim/dynamics/soft/batch.h"
#include "sim/linalg/cholesky.h"
#include "sim/math/screw.h"
#include "sim/model/ledger.h"

struct soft_solver;

/* A joint with a particle at an end, in a step. Or a brace: a joint of the mechanism that such a
 * one pulls on, which holds the guests here, while the rigid solver holds the bodies themselves. */
struct particle_tie {
    uint32_t joint;
    bool braces;
    struct account account;
    struct spatial impulse; /* on a */
};

struct chain_row {
    uint32_t body[2], node[2]; /* among the world's bodies, and in the matrix; or NO_INDEX */
    struct spatial along[2];   /* a unit of its impulse, on each */
    struct six weighed[2];
    double push, give; /* its impulse is to be push - give * rate */
    double impulse, more;
    double easing;              /* the rate at which a gap in it is being closed */
    double geometric_stiffness; /* what a unit of impulse adds to the tension: see `chains` */
    uint32_t tie;               /* or NO_INDEX */
    bool one_sided, slack, braces;
};

/* A gap that an event opens in a rigid row is closed gently, since at once it would throw its ends.
 */
struct chain_gap {
    double left; /* of the row's error, the part that is still allowed */
    double seen; /* the error at the last stage */
};

struct chains {
    ARRAY_OF(uint32_t) joints; /* every one with a particle at an end */
    ARRAY_OF(struct particle_tie) ties;
    ARRAY_OF(uint32_t) bodies; /* by node */
    uint32_t *nodes;           /* by body, or NO_INDEX */
    ARRAY_OF(struct chain_row) rows;
    ARRAY_OF(struct six) vector;
    struct cholesky matrix;
    /* By chained spring, then by row of each joint: as the step began, and as it is played. */
    struct chain_gap *gaps, *trial_gaps;
    size_t gap_count;

    struct elastic energy; /* in this stage */
    /* The greatest in this step of T h^2 / m L. Tension stiffens a chain sideways, which is taken
     * explicitly, and is stable while this is below 1. */
    double tension;
    bool capped; /* more sub-steps are not to be had, so impulses are cut down to keep it there */
};

/* These leave a failure set in the stepper's arena. */
void chains_create(struct soft_solver *solver);
void chains_begin_step(struct soft_solver *solver);
void chains_prepare(struct soft_solver *solver);
void chains_solve(struct soft_solver *solver);
void chains_credit(struct soft_solver *solver);
/* Hands what the ties delivered to their links. */
void chains_post(struct soft_solver *solver);

#endif
