/* The solvers' results and persistent state: all that the layers above see of them. These are plain
 * values, which own no memory. */
#ifndef OHAOSIM_SIM_SOLVER_RESULTS_H
#define OHAOSIM_SIM_SOLVER_RESULTS_H

#include "sim/collision/contact.h"
#include "sim/constraints/joint_cache.h"
#include "sim/model/solver_error.h"

/* What an island's controller remembers from earlier ticks. Each body keeps a copy, and an island
 * takes the most demanding values, so islands can merge and split freely. */
struct step_memory {
    double debt;           /* the direct method's excess work, in budgets of a tick */
    double savings_needed; /* 1 - debt must reach this before the direct method is tried again */
    double steps;          /* direct steps per tick that the energy error has recently needed */
    double kinetic;        /* J: the recent peak of its kinetic energy in direct steps */
    double substeps;       /* sub-steps per tick that it last needed */
    double allowance;      /* the error that a recent impact allows, in units of `accuracy` */
    double tolerance;      /* the error above which it is unconverged, in the same units */
    double stored;         /* J: the recent peak of ledger_delta's `stored` */
    double lost;           /* J: the soft rows' unexplained loss, not yet acted on */
    double impact_loss;    /* J: recently booked as lost in impacts on soft rows */
    bool substepped;       /* in its last tick */
    bool rebounded;        /* in its last step, soft rows rebounded from an impact */
    bool was_infeasible;   /* its constraints contradicted each other in that step */
};

/* What the solver keeps of a body from tick to tick. */
struct body_cache {
    struct spatial reaction; /* the acceleration that constraints last gave it, impacts left out */
    /* The last two position stages' results minus their warm starts, as velocities. */
    struct spatial correction, earlier_correction;
    struct step_memory memory;
    bool velocity_reset; /* the scene or an event has just set its velocity */
};

/* Where a body has been since the tick began, measured from where it began. */
struct body_path {
    dvec3 low, high; /* bounds on its centre */
    double turn;     /* rad, in all */
    /* Integrals over time, from which the ledger gets the work and the moment of its loads. */
    struct spatial velocities;
    dvec3 positions;
};

/* A joint's results for one tick. */
struct joint_result {
    struct joint_measure measure;
    struct joint_ledger booked;
};

/* What an island's constraints delivered, kept apart so that threads need not share the ledger.
 * Joints keep their own accounts. */
struct ledger_delta {
    struct account contact, friction, locks, speed_limit;
    struct account fluid;  /* the reaction of added mass to the constraints' impulses */
    uint32_t fluid_source; /* that it is booked to, or 0 if there is none */
    double supplied;       /* J: by motors, moving anchors and speed limits */
    double dissipated;     /* J: the work that the laws explain, which should not be positive */
    double displaced; /* J: the magnitude of the energy change from removing initial violations */
    double stored;    /* J: in the overlaps and gaps of soft rows, at the end */
};

/* What an impact does to one body. Its velocities are by its own clock. */
struct velocity_jump {
    dvec3 center;
    dquat orientation;
    struct spatial before, after;
};

/* One manifold of an impact, for contact reports and sensors. If the model logs impacts, the
 * manifolds are followed by a record of each body's `jump`, whose second body is NO_INDEX. */
struct impact_record {
    uint32_t body[2];
    double time;                      /* s, into the step of the world */
    dvec3 center[2];                  /* of the bodies, then */
    struct contact_manifold manifold; /* its forces hold impulses */
    bool is_first;                    /* of its impact */
    bool collides;                    /* the two were closing fast, and not merely touching */
    bool rebounds;                    /* with some restitution */
    struct velocity_jump jump;
};

#endif
