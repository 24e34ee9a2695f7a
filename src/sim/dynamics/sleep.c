#include "sim/dynamics/sleep.h"

#include "sim/dynamics/kick.h"

static const double seconds_to_sleep = 0.5;

void sleep_create(struct world *world)
{
    uint32_t count = world->model->settings.sleep ? world->model->body_count : 0;
    world->sleep.still = ARENA_NEW(&world->arena, double, count);
    world->sleep.drift = ARENA_NEW(&world->arena, struct screw, count);
    world->sleep.load = ARENA_NEW(&world->arena, struct screw, count);
}

void sleep_wake(struct world *world, uint32_t body)
{
    if (!world->model->settings.sleep)
        return;
    world->sleep.still[body] = 0;
    if (world->state.status[body] == STATUS_ASLEEP) {
        world->state.status[body] = STATUS_AWAKE;
        world->sleep.count--;
    }
}

static double load_size(const struct dynamics *body, struct screw load)
{
    return vec_size(load.linear) + (body->rotates ? vec_size(load.angular) / body->gyration : 0);
}

void sleep_notice_changes(struct world *world)
{
    const struct contacts *contacts = &world->contacts;
    for (uint32_t body = 0; world->sleep.count && body < world->model->body_count; body++) {
        if (world->state.status[body] != STATUS_ASLEEP)
            continue;
        const struct dynamics *dynamics = &world->model->dynamics[body];
        struct screw was = world->sleep.load[body];
        if (load_size(dynamics, screw_add_scaled(world->loading.net[body], was, -1)) >
            world->model->settings.solver.tolerance * load_size(dynamics, was))
            sleep_wake(world, body);
    }
    for (size_t i = 0; world->sleep.count && contacts->any_disturbed && i < contacts->list.count;
         i++) {
        const struct contact *contact = &contacts->list.items[i];
        for (int side = 0; contact->linked && side < 2; side++)
            if (contacts->disturbed[contact->body[side]])
                sleep_wake(world, contact->body[!side]);
    }
}

static void stop(struct world *world, uint32_t body, enum kick_order order, struct account *account)
{
    struct screw change = screw_scale(kinematics_velocity(&world->state.bodies, body), -1);
    kick_deliver(world, body, change, order, account);
}

void sleep_hold(struct world *world, enum kick_order order)
{
    struct account held = {0};
    for (uint32_t body = 0; world->sleep.count && body < world->model->body_count; body++)
        if (world->state.status[body] == STATUS_ASLEEP)
            stop(world, body, order, &held);
    ledger_post_supply(&world->state.ledger, SOURCE_SLEEP, &held, 1);
}

static double fall_of(const struct world *world, uint32_t body)
{
    const struct dynamics *dynamics = &world->model->dynamics[body];
    return load_size(dynamics, world->loading.net[body]) / dynamics->mass *
           world->constraints.step.length;
}

static void wait_if(struct world *world, uint32_t body, bool still)
{
    world->sleep.still[body] = still && model_body(world->model, body)->can_sleep
                                   ? world->sleep.still[body] + world->constraints.step.length
                                   : 0;
}

/* With nothing to hold it, a body is in equilibrium only if it has no speed and no net load. */
static void watch_free_body(struct world *world, uint32_t body)
{
    wait_if(world, body,
            state_is_free(&world->state, body) &&
                screw_is_zero(kinematics_velocity(&world->state.bodies, body)) &&
                fall_of(world, body) == 0);
}

/* Soft rows never come to exact rest. They hold a body that stays in its place to the accuracy. */
static bool stays_put(struct world *world, uint32_t body)
{
    const struct kinematics *from = &world->constraints.start, *to = &world->state.bodies;
    const struct dynamics *dynamics = &world->model->dynamics[body];
    struct stride stride = stride_between(from->position[body], from->orientation[body],
                                          to->position[body], to->orientation[body]);
    struct screw *drift = &world->sleep.drift[body];
    *drift = screw_add_scaled((struct screw){stride.shift, stride.turn}, *drift,
                              world->sleep.still[body] > 0);
    return body_speed(dynamics, *drift) <=
           2 * dynamics->gyration * world->model->settings.solver.accuracy;
}

/* It is held if what speed it has is its method's noise: more may be the start of a fall, or a roll
 * that nothing will stop. One that rides on a moving anchor would be woken at once. */
static void watch_island(struct world *world, const struct island *island)
{
    const struct islands *islands = &world->constraints.islands;
    double tolerance = world->model->settings.solver.tolerance, fall = 0, least_wait = INFINITY;
    for (uint32_t i = 0; i < island->bodies.count; i++)
        fall = scalar_max(fall, fall_of(world, island_body(islands, island, i)));
    for (uint32_t i = 0; i < island->bodies.count; i++) {
        uint32_t body = island_body(islands, island, i);
        double speed = body_speed(&world->model->dynamics[body],
                                  kinematics_velocity(&world->state.bodies, body));
        bool still = world->constraints.bodies[body].memory.substepped
                         ? speed <= fall && stays_put(world, body)
                         : speed <= tolerance * fall * island->bodies.count;
        wait_if(world, body, still && !island->driven);
        least_wait = scalar_min(least_wait, world->sleep.still[body]);
    }
    for (uint32_t i = 0; i < island->bodies.count; i++)
        world->sleep.still[island_body(islands, island, i)] = least_wait;
}

static bool is_weary(const struct world *world, uint32_t body)
{
    return world->sleep.still[body] >= seconds_to_sleep;
}

void sleep_settle(struct world *world)
{
    struct state *state = &world->state;
    uint32_t count = world->model->settings.sleep ? world->model->body_count : 0;
    if (count == 0)
        return;
    for (uint32_t body = 0; body < count; body++)
        if (state->status[body] == STATUS_AWAKE &&
            world->constraints.islands.island[body] == NO_INDEX)
            watch_free_body(world, body);
    ARRAY_EACH(const struct island, island, world->constraints.islands.list)
        if (island->awake)
            watch_island(world, island);

    struct account stopped = {0};
    bool any = false;
    for (uint32_t body = 0; body < count; body++) {
        if (state->status[body] == STATUS_AWAKE && is_weary(world, body)) {
            stop(world, body, AFTER_KICK, &stopped);
            any = true;
        }
    }
    if (!any)
        return;
    ledger_post_supply(&state->ledger, SOURCE_SLEEP, &stopped, 1);
    loading_update(&world->loading, &state->bodies);
    for (uint32_t body = 0; body < count; body++) {
        if (state->status[body] == STATUS_AWAKE && is_weary(world, body)) {
            state->status[body] = STATUS_ASLEEP;
            world->sleep.load[body] = world->loading.net[body];
            world->sleep.count++;
        }
    }
}
