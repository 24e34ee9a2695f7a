#include "sim/dynamics/drift.h"

#include <assert.h>

#include "sim/base/parallel.h"
#include "sim/dynamics/kinematic.h"
#include "sim/model/inertia.h"

struct drift_job {
    const struct stepper *stepper;
    struct kinematics *bodies;
    double h;
    dvec3 *lock_momentum; /* by part: the angular momentum that locks gave */
};

__attribute__((flatten)) static void drift(void *context, struct work_range span)
{
    const struct drift_job *job = context;
    const struct stepper *stepper = job->stepper;
    struct kinematics *bodies = job->bodies;
    dvec3 lock_momentum = vec_zero();
    for (uint32_t i = (uint32_t)span.first; i < span.end; i++) {
        if (!state_is_free(&stepper->state, i))
            continue;
        if (stepper_is_advanced(stepper, i)) {
            constraints_apply_result(stepper, i, bodies, job->h);
            continue;
        }
        const struct dynamics *body = &stepper->model->dynamics[i];
        double h = job->h * body->time_scale;
        bodies->position[i] = vec_add_scaled(bodies->position[i], bodies->velocity[i], h);
        if (i >= stepper->model->rigid_count)
            continue;
        dquat *orientation = &bodies->orientation[i];
        dvec3 *spin = &bodies->angular_velocity[i];
        bool locked = body->locks & LOCKS_ANGULAR;
        dvec3 momentum = locked ? inertia_apply(body, *orientation, *spin) : vec_zero();
        drift_rotation(body, orientation, spin, h);
        if (locked)
            lock_momentum =
                vec_add(lock_momentum, vec_sub(inertia_apply(body, *orientation, *spin), momentum));
    }
    job->lock_momentum[span.block] = lock_momentum;
}

void drift_bodies(struct stepper *stepper, struct kinematics *bodies, struct interval interval)
{
    assert(bodies->value_count == stepper->state.bodies.value_count);
    dvec3 lock_momentum[MAX_PARTS];
    size_t parts =
        parallel_parts(stepper->machine.threads, stepper->model->body_count, drift,
                       &(struct drift_job){stepper, bodies, interval.length, lock_momentum});
    for (size_t part = 0; bodies == &stepper->state.bodies && part < parts; part++)
        account_add(&stepper->state.ledger.accounts[SOURCE_LOCKS], vec_zero(), vec_zero(),
                    lock_momentum[part]);
    if (stepper->constraints.results_pending && (stepper->accumulator.reads & READS_JOINTS))
        joint_states_apply_results(stepper);
    stepper->constraints.results_pending = false;
    kinematic_place(stepper, bodies, interval.end);
}
