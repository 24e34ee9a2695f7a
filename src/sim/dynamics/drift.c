#include "sim/dynamics/drift.h"

#include "sim/base/parallel.h"
#include "sim/dynamics/kinematic.h"
#include "sim/model/inertia.h"

struct drifting {
    const struct stepper *stepper;
    struct kinematics *bodies;
    double h;
    dvec3 *held; /* by part: the angular momentum that locks gave */
};

__attribute__((flatten)) static void drift(void *context, struct work_range span)
{
    const struct drifting *drifting = context;
    const struct stepper *stepper = drifting->stepper;
    struct kinematics *bodies = drifting->bodies;
    dvec3 held = vec_zero();
    for (uint32_t i = (uint32_t)span.first; i < span.end; i++) {
        if (!state_is_free(&stepper->state, i))
            continue;
        if (stepper_is_advanced(stepper, i)) {
            constraints_land(stepper, i, bodies, drifting->h);
            continue;
        }
        const struct dynamics *body = &stepper->model->dynamics[i];
        bool rigid = i < stepper->model->rigid_count;
        double h = rigid ? drifting->h * body->time_scale : drifting->h;
        bodies->position[i] = vec_add_scaled(bodies->position[i], bodies->velocity[i], h);
        if (!rigid)
            continue;
        dquat *orientation = &bodies->orientation[i];
        dvec3 *spin = &bodies->angular_velocity[i];
        bool locked = body->locks & LOCKS_ANGULAR;
        dvec3 momentum = locked ? inertia_apply(body, *orientation, *spin) : vec_zero();
        drift_rotation(body, orientation, spin, h);
        if (locked)
            held = vec_add(held, vec_sub(inertia_apply(body, *orientation, *spin), momentum));
    }
    drifting->held[span.block] = held;
}

void drift_bodies(struct stepper *stepper, struct kinematics *bodies, struct interval interval)
{
    dvec3 held[MAX_PARTS];
    size_t parts = parallel_parts(stepper->machine.threads, stepper->model->body_count, drift,
                                  &(struct drifting){stepper, bodies, interval.length, held});
    for (size_t part = 0; bodies == &stepper->state.bodies && part < parts; part++)
        account_add(&stepper->state.ledger.accounts[SOURCE_LOCKS], vec_zero(), vec_zero(),
                    held[part]);
    if (stepper->constraints.landing && (stepper->accumulator.reads & READS_JOINTS))
        joint_states_land(stepper);
    stepper->constraints.landing = false;
    kinematic_place(stepper, bodies, interval.end);
}
