/* The soft solver's working state, and the stages of a step.
 *
 * A step of n sub-steps is leapfrog, with n + 1 stages. Each gives, at fixed positions:
 *
 *     the forces, and the elastic pull of every spring, hinge and matched shape
 *     the impulses of the firm rows: volumes, chains and ties, and contacts
 *     a relaxing impulse on each spring, hinge and shape, against its rate
 *     the firm rows again
 *
 * The pull is explicit, so a body rests just where its stiffnesses say, whatever the sub-step. That
 * is stable only up to a bound. Beyond it the stiffness is parted, and as it grows more and more of
 * it acts in the relaxing pass, as in XPBD (Macklin, Mueller and Chentanez, 2016), where it is
 * softer than it should be. That pass also steadies the exact part, the more the nearer it is to
 * the bound.
 *
 * Every impulse is along a slope at the present positions, so both momenta are kept to rounding. */
#ifndef OHAOSIM_SIM_DYNAMICS_SOFT_SUBSTEP_H
#define OHAOSIM_SIM_DYNAMICS_SOFT_SUBSTEP_H

#include "sim/dynamics/soft/chains.h"
#include "sim/dynamics/soft/contacts.h"
#include "sim/dynamics/soft/layout.h"
#include "sim/dynamics/soft/rigid_proxies.h"
#include "sim/dynamics/stepper.h"

/* What a soft body carries from one step to the next. */
struct soft_memory {
    dquat turn; /* that best fits its rest shape */
    double age; /* s: how long it has been enabled */
    double first_volume;
};

/* A soft body in a step. */
struct soft_member {
    const struct soft_body *soft;
    uint32_t first; /* of its particles, among the solver's */
    bool moves;     /* some particle can */
    bool anchored;  /* some particle cannot */
    struct soft_memory memory;

    struct account received; /* from the opening and closing impulses */
    struct account outside;  /* what was credited to it */
    struct account own;      /* the part of that which its fixed target gave */
    struct elastic energy;   /* of its volume and shape */

    /* In this stage. */
    dvec3 center, origin; /* of its mass, and of its matched shape */
    double volume_mobility, volume_error, volume_push;
};

/* What a step's sources gave. */
struct soft_ledger {
    struct account contact, friction, speed_limit;
    double driven_work;   /* by moving anchors, and by pumping up a volume */
    double energy[2];     /* J: elastic, at the start and at the end */
    double hidden_energy; /* J: a bound on the greatest */
    double work;          /* of the opening and closing impulses */
};

struct soft_solver {
    struct stepper *stepper;
    const struct soft_kernels *kernels;
    struct particles particles;
    ARRAY_OF(union node) nodes; /* the memory of those */
    union node *slopes;         /* by particle: of its body's volume */
    dvec3 *closing;             /* by particle: the change of velocity that soft_close makes */

    uint32_t member_count;
    struct soft_member *members;
    struct layout layout;
    struct rigid_proxies proxies;
    struct chains chains;
    struct soft_contacts contacts;
    struct soft_ledger booked;

    /* The present stage, from 0 to `substeps`. */
    int stage, substeps;
    struct beat beat;
    bool surveying; /* only the first stage is played, to measure the start */

    /* Kept from step to step. */
    struct soft_memory *memories; /* by soft body */
    int boost;                    /* what tension multiplies the sub-steps by */
    int64_t steps_for_forces;
    double max_hidden; /* J */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): its first argument is a name. */
#define EACH_MEMBER(member, solver)                                                                \
    for (struct soft_member *member = (solver)->members;                                           \
         member < (solver)->members + (solver)->member_count; member++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline dvec3 *particle_velocity(const struct soft_solver *solver, uint32_t particle)
{
    return &solver->particles.velocity[particle].at;
}

static inline dvec3 particle_position(const struct soft_solver *solver, uint32_t particle)
{
    return solver->particles.position[particle].at;
}

/* The velocity at which the work of this stage's impulses is counted. */
static inline dvec3 particle_mid_velocity(const struct soft_solver *solver, uint32_t particle)
{
    return vec_midpoint(solver->particles.before[particle].at,
                        *particle_velocity(solver, particle));
}

static inline void particle_push(const struct soft_solver *solver, uint32_t particle, dvec3 impulse,
                                 double share)
{
    dvec3 *velocity = particle_velocity(solver, particle);
    *velocity = vec_add_scaled(*velocity, impulse, share * solver->particles.mobility[particle]);
}

static inline uint32_t particle_body(const struct soft_solver *solver, uint32_t particle)
{
    return solver->stepper->model->rigid_count + particle;
}

static inline struct soft_member *particle_member(const struct soft_solver *solver,
                                                  uint32_t particle)
{
    return &solver->members[solver->stepper->model->owners[particle]];
}

/* Notes that a source gave a soft body an impulse, at a point that moved at this pace. */
static inline void member_credit(struct soft_member *member, struct account *source, dvec3 point,
                                 dvec3 impulse, dvec3 mid_velocity)
{
    struct account delivery = {vec_dot(impulse, mid_velocity), impulse, vec_cross(point, impulse)};
    account_merge(source, &delivery);
    account_merge(&member->outside, &delivery);
}

/* stage.c: plays the step out from the state, leaving the state as it is. */
void soft_play(struct soft_solver *solver);

/* volume.c */
void volume_prepare(struct soft_solver *solver, struct soft_member *member);
void volume_solve(struct soft_solver *solver, struct soft_member *member);
void volume_credit(struct soft_solver *solver, const struct soft_member *member);

/* shape.c */
void shape_pull(struct soft_solver *solver, struct soft_member *member);
void shape_relax(struct soft_solver *solver, struct soft_member *member);
/* Its squared frequency, which is infinite if it is rigid. */
double shape_rate_squared(const struct soft_body *soft);

#endif
