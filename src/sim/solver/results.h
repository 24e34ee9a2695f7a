/* What the solvers leave behind: all of them that the rest of the engine sees. */
#ifndef OHAOSIM_SIM_SOLVER_RESULTS_H
#define OHAOSIM_SIM_SOLVER_RESULTS_H

#include "sim/collision/contact.h"
#include "sim/constraints/joint_cache.h"
#include "sim/model/solver_error.h"

/* What an island's controller knows from earlier ticks. Each of its bodies keeps a copy, and an
 * island goes by the most demanding, so islands can merge and split freely. */
struct step_memory {
    double debt;           /* of the direct method's work, as a share of a tick's budget */
    double savings_needed; /* before that is tried again, as the same share */
    double steps;          /* direct ones to a tick, that its energy has needed of late */
    double kinetic;        /* J: the most that it has had in those, of late */
    double substeps;       /* to a tick, that it last needed */
    double allowance;      /* how many times the accuracy a passing impact lets the error be */
    double tolerance;      /* the same, before the island is called unconverged */
    double stored;         /* J: the most, of late: see ledger_delta */
    double lost;           /* J: by soft rows, unexplained and not yet acted on */
    double arrested;       /* J: what blows on soft rows have been booked as taking, of late */
    bool substepped;       /* in its last tick */
    bool rebounded;        /* its last step's soft rows gave a blow back */
    bool was_infeasible;   /* its constraints contradicted each other then */
};

/* What the solver keeps of a body from tick to tick. */
struct body_cache {
    struct spatial reaction; /* the acceleration that constraints last gave it, impacts left out */
    /* By how much its last two position stages differed from what the kept forces gave. */
    struct spatial correction, earlier_correction;
    struct step_memory memory;
    bool velocity_reset; /* the scene or an event has just set its velocity */
};

/* Where a body has been since the tick began, measured from where it began. */
struct body_path {
    dvec3 low, high; /* bounds on its centre */
    double turn;     /* rad, in all */
    /* Integrals over time. The ledger books its loads along the first, and at the second. */
    struct spatial velocities;
    dvec3 positions;
};

/* What a tick makes of a joint. */
struct joint_result {
    struct joint_measure measure;
    struct joint_ledger booked;
};

/* What an island's constraints delivered, kept apart so that threads need not share the ledger.
 * Joints keep their own accounts. */
struct ledger_delta {
    struct account contact, friction, locks, speed_limit;
    double supplied;   /* J: by motors, moving anchors and speed limits */
    double dissipated; /* J: the work that the laws explain, which should not be positive */
    double displaced;  /* J: the size of the energy that easing what was put there changed */
    double stored;     /* J: in the overlaps and gaps of soft rows, at the end */
};

/* One patch of an impact, for those who watch contacts and for sensors. */
struct impact_record {
    uint32_t body[2];
    double time;                      /* s, into the step of the world */
    dvec3 center[2];                  /* of the bodies, then */
    struct contact_manifold manifold; /* with impulses for forces */
};

#endif
