/* What a stepper keeps of its contacts and joints. islands/pipeline.h has the stages that use it.
 */
#ifndef OHAOSIM_SIM_DYNAMICS_CONSTRAINTS_H
#define OHAOSIM_SIM_DYNAMICS_CONSTRAINTS_H

#include "sim/dynamics/islands.h"
#include "sim/dynamics/joint_states.h"
#include "sim/solver/results.h"

/* How an island's tick went. */
struct island_outcome {
    struct ledger_delta delta;
    struct solver_error error;
    bool unconverged;  /* the error is more than is allowed, or its constraints contradict */
    bool held;         /* at rest, with nothing solved */
    bool substepped;   /* at the end of the tick */
    bool displaced;    /* its bodies have felt their loads in more than one place */
    bool lossy_impact; /* in its last step */
    bool discarded;    /* it is done again */
    double last_step;  /* s */
    int64_t substeps;  /* a direct step counts as one */
    int thread;        /* whose workspace has its impact records */
    struct slice records;
};

struct body_result {
    uint32_t outcome; /* NO_INDEX unless an island has advanced it in this step of the world */
    dvec3 position;
    dquat orientation;
    struct spatial velocity; /* before the world's closing kick */
    struct spatial mean;     /* over the tick */
    struct spatial kick;     /* a guess at what the close will add to the velocity */
    struct body_path path;
    double work; /* that its island has taken in this step, in all its tries */
    bool redone; /* this was not the first of those */
};

/* Over the islands of a tick. A tick that repeats the last, at a standstill, keeps its report. */
struct solver_report {
    struct solver_error worst;
    struct solver_error unconverged; /* the worst of those that were */
    bool any_unconverged;
    bool any_solved, any_held; /* see island_outcome */
    int64_t substeps;          /* the most that any took, summed over the world's steps */
    double stored;             /* J, after the last of those: see ledger_delta */
};

struct constraints {
    bool possible;       /* in this scene */
    bool active;         /* in this step */
    bool velocity_reset; /* it is the first, or follows an event */
    struct interval step;
    bool whole_kick;

    struct islands islands;
    struct body_cache *bodies;  /* by body */
    struct joint_cache *joints; /* by joint */
    uint32_t *joint_order; /* by first body, so that a thread's joints are those of its bodies */
    double widest_gap, worst_strain; /* of the joints, as last measured */
    struct solver_report report;

    /* Within a step. */
    struct island_workspace *workspaces; /* by thread */
    ARRAY_OF(uint32_t) pending;          /* the islands that are to be worked on */
    ARRAY_OF(struct island_outcome) outcomes;
    struct body_result *results;        /* by body */
    struct joint_result *joint_results; /* by joint */
    bool *strayed;                      /* by rigid body: from its expected path */
    dvec3 *centers;                     /* by body: see constraints_place_kick */
    struct kinematics start;
    bool landing; /* the islands' bodies have yet to be put where their results say */
};

/* For booking a kick of `h` seconds. An island's body has felt its load all along its path, so this
 * sets its pace to the mean over that, and returns each body's mean position. */
const dvec3 *constraints_place_kick(struct stepper *stepper, double h);
/* The drift of a body that an island has advanced. */
void constraints_land(const struct stepper *stepper, uint32_t body, struct kinematics *bodies,
                      double h);

#endif
