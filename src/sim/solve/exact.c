#include "sim/solve/exact.h"

/* The share of an island's extent that a step may move it by, from rest, to close its gaps. */
static const double gentle_move = 1e-5;
/* A body that is held fast keeps a share of its speed from each solve. Without this floor the
 * tolerance would follow that down until its square underflowed. */
static const double least_speed = 1e-60;

bool exact_enlist(const struct world *world, struct bench *bench, const struct island *island)
{
    const struct kinematics *bodies = &world->state.bodies;
    bench->used = true;
    system_clear(&bench->system);
    for (uint32_t i = 0; i < island->bodies.count; i++) {
        uint32_t body = island_body(world, island, i);
        system_add_member(&bench->system, world->model, body, bodies->position[body],
                          bodies->orientation[body], world_velocity(world, body));
    }
    return ARRAY_RESIZE(&bench->arena, bench->paces, island->bodies.count) && !bench->arena.failed;
}

struct speeds exact_speeds(const struct world *world, const struct system *system)
{
    struct speeds speeds = {0};
    ARRAY_EACH(const struct member, member, system->members) {
        speeds.kick =
            scalar_max(speeds.kick, body_speed(member->dynamics, world->kick[member->body]));
        speeds.body = scalar_max(speeds.body, body_speed(member->dynamics, member->velocity));
    }
    speeds.tolerance =
        world->model->settings.solver.tolerance * (speeds.kick + 1e-3 * speeds.body) +
        64 * DBL_EPSILON * speeds.body + least_speed;
    return speeds;
}

struct effort exact_effort(const struct world *world, const struct island *island,
                           struct speeds speeds)
{
    return (struct effort){speeds.tolerance, world->constraints.h / world->model->settings.dt,
                           island->driven ||
                               (island->joints.count && world->model->joint_index.any_motor),
                           gentle_move / world->constraints.h};
}

void exact_deliver(struct world *world, struct bench *bench, const struct island *island,
                   enum kick_order order, struct takings *takings)
{
    struct system *system = &bench->system;
    for (size_t node = 0; node < system->members.count; node++) {
        const struct member *member = &system->members.items[node];
        bench->paces.items[node] = kick_amend(world, member->body, member->change, order);
        if (member->dynamics->locks)
            kick_add_reaction(world, member->body, member->impulse, member->change.angular,
                              &takings->locks);
    }

    /* Rigid rows alone dissipate nothing, so whatever work they do is the error of the method.
     * After an impact they finish its work. */
    bool may_dissipate = island->driven || order == WITH_KICK || world->constraints.struck;
    double before = takings->passive_work;
    ARRAY_EACH(const struct block, block, system->blocks) {
        if (block_bears_any(system, block))
            takings_add(takings, block, system_delivery(system, block, bench->paces.items));
        may_dissipate |= !block->link || ((block->drives || block->low == 0) &&
                                          system->rows.items[block->first].impulse != 0);
    }
    if (!may_dissipate &&
        !(world->constraints.jolted && order == BEFORE_KICK && takings->passive_work < before))
        takings->passive_work = before;
}
