/* Chains: the rigid and the very stiff springs of ropes and rings, and the joints on particles.
 * They are solved together, by one sparse Cholesky factorisation at each stage. So a rope carries a
 * load of any mass without stretching, which Gauss-Seidel passes over its links could not achieve.
 *
 * The arrays are in the stepper's arena. */
#ifndef OHAOSIM_SIM_DYNAMICS_SOFT_CHAINS_H
#define OHAOSIM_SIM_DYNAMICS_SOFT_CHAINS_H

#include "sim/dynamics/soft/batch.h"
#include "sim/linalg/cholesky.h"
#include "sim/math/spatial.h"
#include "sim/model/ledger.h"

struct soft_instance;
struct soft_solver;

/* A joint in the chains' system, for one step. It is either an attachment, which has a particle at
 * one end, or a support: a joint of the rigid mechanism that an attachment pulls on. A support acts
 * only on the proxies, since the rigid solver applies it to the bodies themselves. */
struct chain_joint {
    uint32_t joint;
    bool is_support;
    bool is_anchor; /* it only holds a particle to the world, and so needs no rows */
    dvec3 held;     /* an anchor's impulse in this stage */
    struct account account;
    struct spatial impulse; /* on a */
};

struct chain_row {
    uint32_t body[2], node[2];       /* among the world's bodies, and in the matrix; or NO_INDEX */
    struct spatial jacobian[2];      /* the row's Jacobian, for each body */
    struct six weighted_jacobian[2]; /* the same, times M^-1/2 */
    double bias, gain;               /* its impulse must equal bias - gain * rate */
    double impulse, increment;
    double gap_rate;            /* the rate at which a gap in it is being closed */
    double geometric_stiffness; /* T h^2 / (m L) per unit of impulse: see `tension` */
    uint32_t joint_slot;        /* its index in `step_joints`, or NO_INDEX for a spring */
    bool one_sided, slack, is_support;

    struct soft_instance *instance; /* of a particle at an end; NULL for a support */
    double error, size;             /* m */
    double energy; /* J times its time_scale, if it is a spring; NaN if it is rigid */
};

/* A gap that an event opens in a rigid row is closed gradually, since closing it at once would
 * throw its ends. */
struct chain_gap {
    double allowed;    /* of the row's error, the part that is still allowed */
    double last_error; /* the error at the last stage */
};

struct chains {
    ARRAY_OF(uint32_t) joints; /* every one with a particle at an end */
    ARRAY_OF(struct chain_joint) step_joints;
    ARRAY_OF(uint32_t) bodies; /* by node */
    uint32_t *nodes;           /* by body, or NO_INDEX */
    ARRAY_OF(struct chain_row) rows;
    ARRAY_OF(struct six) vector;
    struct cholesky matrix;
    /* By chained spring, then by row of each joint: at the step's start, and in the present
     * attempt. */
    struct chain_gap *gaps, *trial_gaps;
    size_t gap_count;

    /* The greatest T h^2 / (m L) in this step. A link of length L under the tension T has the
     * transverse stiffness T / L. That is integrated explicitly, which is stable while this is
     * below 1. */
    double tension;
    bool capped; /* the sub-steps are at their limit, so impulses are scaled down instead */
};

/* These leave a failure set in the stepper's arena. */
void chains_create(struct soft_solver *solver);
void chains_begin_step(struct soft_solver *solver);
void chains_prepare(struct soft_solver *solver);
void chains_solve(struct soft_solver *solver);
void chains_credit(struct soft_solver *solver);
/* Keeps the step's gaps, and adds the attachments' impulses to their joints' caches. */
void chains_post(struct soft_solver *solver);

#endif
