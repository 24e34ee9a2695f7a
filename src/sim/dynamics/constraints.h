/* What contacts and joints add to a step of the world:
 *
 *     constraints_survey  find the islands
 *     constraints_begin
 *     (the opening kick)
 *     constraints_open    each island goes through the step by itself, under the loads of its start
 *     (the drift, which lands their bodies, and the closing kick with the loads of the end)
 *     constraints_close   impulses that make the velocities obey the constraints again
 *
 * An Euler step has one whole kick, and no impulses at its close. */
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
    struct screw velocity; /* before the world's closing kick */
    struct screw mean;     /* over the tick */
    struct screw kick;     /* a guess at what the close will add to the velocity */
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
    bool possible; /* in this scene */
    bool active;   /* in this step */
    bool jolted;   /* it is the first, or follows an event */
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

/* These leave a failure set in the world's arena. */
void constraints_create(struct world *world);
void constraints_free(struct world *world);
/* Finds the contacts and the islands of a step from the present state. */
void constraints_survey(struct world *world, struct interval step);
/* Finds the islands again from the same contacts, when other bodies wait than did. */
void constraints_regroup(struct world *world);
void constraints_begin(struct world *world);
void constraints_open(struct world *world, bool whole_kick);
void constraints_close(struct world *world);

/* For booking a kick of `h` seconds. An island's body has felt its load all along its path, so this
 * sets its pace to the mean over that, and returns each body's mean position. */
const dvec3 *constraints_place_kick(struct world *world, double h);
/* The drift of a body that an island has advanced. */
void constraints_land(const struct world *world, uint32_t body, struct kinematics *bodies,
                      double h);

#endif
