#include "sim/dynamics/drift.h"

#include "sim/base/parallel.h"
#include "sim/model/inertia.h"
#include "sim/dynamics/kinematic.h"

struct drifting {
    const struct world *world;
    struct kinematics *bodies;
    double h;
    dvec3 *held; /* by part: the angular momentum that locks gave */
};

__attribute__((flatten)) static void drift(void *context, struct span_of_work span)
{
    const struct drifting *drifting = context;
    const struct world *world = drifting->world;
    struct kinematics *bodies = drifting->bodies;
    dvec3 held = vec_zero();
    for (uint32_t i = (uint32_t)span.first; i < span.end; i++) {
        if (!state_is_free(&world->state, i))
            continue;
        if (world_is_advanced(world, i)) {
            constraints_land(world, i, bodies, drifting->h);
            continue;
        }
        const struct dynamics *body = &world->model->dynamics[i];
        bool rigid = i < world->model->rigid_count;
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

void drift_bodies(struct world *world, struct kinematics *bodies, struct interval interval)
{
    dvec3 held[MOST_PARTS];
    size_t parts = parallel_parts(world->machine.threads, world->model->body_count, drift,
                                  &(struct drifting){world, bodies, interval.length, held});
    for (size_t part = 0; bodies == &world->state.bodies && part < parts; part++)
        account_add(&world->state.ledger.accounts[SOURCE_LOCKS], vec_zero(), vec_zero(),
                    held[part]);
    if (world->constraints.landing && (world->loading.reads & READS_JOINTS))
        joint_states_land(world);
    world->constraints.landing = false;
    driven_place(world, bodies, interval.end);
}
