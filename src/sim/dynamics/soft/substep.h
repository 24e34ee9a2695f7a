/* The soft solver's working state, and the stages of a step. Its memory is the stepper's.
 *
 * A step of n sub-steps is leapfrog, with n + 1 stages. Each applies, at fixed positions:
 *
 *     the external forces, and the explicit force of every spring, hinge and matched shape
 *     the impulses of the hard rows: volumes, chains and contacts
 *     a relaxation impulse on each spring, hinge and shape, against its rate
 *     the hard rows again
 *
 * With explicit forces, static equilibrium is exact at any sub-step, but they are stable only up to
 * a limit on k h^2 / m. Beyond it the stiffness is split, and a growing part acts implicitly in the
 * relaxation pass, as in XPBD (Macklin, Mueller and Chentanez, 2016). That part is softer than it
 * should be. The pass also damps the explicit part, the more so the nearer it is to the limit.
 *
 * Every impulse is along its constraint's gradient at the present positions, so linear and angular
 * momentum are conserved to rounding. */
#ifndef OHAOSIM_SIM_DYNAMICS_SOFT_SUBSTEP_H
#define OHAOSIM_SIM_DYNAMICS_SOFT_SUBSTEP_H

#include "sim/dynamics/soft/chains.h"
#include "sim/dynamics/soft/contacts.h"
#include "sim/dynamics/soft/layout.h"
#include "sim/dynamics/soft/rigid_proxies.h"
#include "sim/dynamics/stepper.h"

/* What a soft body carries from one step to the next. */
struct soft_memory {
    dquat rotation; /* that best fits its rest shape */
    double age;     /* s: how long it has been enabled */
    double initial_volume;
};

/* A soft body in a step. */
struct soft_instance {
    const struct soft_body *soft;
    uint32_t first; /* of its particles, among the solver's */
    bool moves;     /* some particle can move */
    bool anchored;  /* some particle cannot move */
    struct soft_memory memory;

    struct account received;      /* in the position and velocity stages */
    struct account outside;       /* what other sources delivered in the sub-steps */
    struct account own;           /* the part of that which its fixed target gave */
    struct elastic_energy energy; /* of its volume and shape */

    /* In this stage. */
    dvec3 center, origin; /* of its mass, and of its matched shape */
    double volume_mobility, volume_error, volume_impulse;
};

/* What a step's sources gave. */
struct soft_ledger {
    struct account contact, friction, speed_limit;
    double driven_work;   /* by moving anchors, and by pumping up a volume */
    double energy[2];     /* J: elastic, at the start and at the end */
    double hidden_energy; /* J: a bound on the greatest */
    double work;          /* of the position and velocity stages */
};

struct soft_solver {
    struct stepper *stepper;
    const struct soft_kernels *kernels;
    struct soft_particles particles;
    ARRAY_OF(union padded_vec) nodes; /* the memory of those */
    union padded_vec *gradients;      /* by particle: of its body's volume */
    dvec3 *final_change;              /* by particle: the change in the velocity stage */

    uint32_t instance_count;
    struct soft_instance *instances;
    struct batch_layout layout;
    struct rigid_proxies proxies;
    struct chains chains;
    struct soft_contacts contacts;
    struct soft_ledger booked;

    /* The present stage, from 0 to `substeps`. */
    int stage, substeps;
    struct stage_timing timing;
    bool measure_only; /* only the first stage is run, to measure the start */

    /* Kept from step to step. */
    struct soft_memory *memories; /* by soft body */
    int substep_factor;           /* the factor on the sub-steps that tension calls for */
    int64_t steps_for_forces;
    double max_hidden; /* J */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): its first argument is a name. */
#define EACH_INSTANCE(instance, solver)                                                            \
    for (struct soft_instance *instance = (solver)->instances;                                     \
         instance < (solver)->instances + (solver)->instance_count; instance++)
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
                                 double scale)
{
    dvec3 *velocity = particle_velocity(solver, particle);
    *velocity = vec_add_scaled(*velocity, impulse, scale * solver->particles.mobility[particle]);
}

static inline uint32_t particle_body(const struct soft_solver *solver, uint32_t particle)
{
    return solver->stepper->model->rigid_count + particle;
}

static inline struct soft_instance *particle_instance(const struct soft_solver *solver,
                                                      uint32_t particle)
{
    return &solver->instances[solver->stepper->model->owners[particle]];
}

/* Books an impulse that a source gave a soft body, at a point with this midpoint velocity. */
static inline void instance_credit(struct soft_instance *instance, struct account *source,
                                   dvec3 point, dvec3 impulse, dvec3 mid_velocity)
{
    struct account delivery = {vec_dot(impulse, mid_velocity), impulse, vec_cross(point, impulse)};
    account_merge(source, &delivery);
    account_merge(&instance->outside, &delivery);
}

/* substep.c: simulates the step on the solver's copy of the state, which itself is not changed. */
void soft_run_substeps(struct soft_solver *solver);

/* volume.c */
void volume_prepare(struct soft_solver *solver, struct soft_instance *instance);
void volume_solve(struct soft_solver *solver, struct soft_instance *instance);
void volume_credit(struct soft_solver *solver, const struct soft_instance *instance);

/* shape_matching.c */
void shape_kick(struct soft_solver *solver, struct soft_instance *instance);
void shape_relax(struct soft_solver *solver, struct soft_instance *instance);
/* Its squared frequency, which is infinite if it is rigid. */
double shape_frequency_squared(const struct soft_body *soft);

#endif
