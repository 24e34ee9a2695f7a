#include "sim/dynamics/sleep.h"

#include "sim/integrate/kick.h"

static const double seconds_to_sleep = 0.5;
/* Still is slower than this many radii of gyration a second, or this share of one step's fall. */
static const double still_rate = 0.01, still_fall = 0.02;
/* The share by which a load must change to wake a body. */
static const double load_change = 1e-3;

void sleep_create(struct world *world)
{
    uint32_t count = world->model->settings.sleep ? world->model->body_count : 0;
    world->sleep.still = ARENA_NEW(&world->arena, double, count);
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
            load_change * load_size(dynamics, was))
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

static bool is_still(const struct world *world, uint32_t body)
{
    const struct dynamics *dynamics = &world->model->dynamics[body];
    double fall =
        vec_size(world->loading.net[body].linear) / dynamics->mass * world->constraints.step.length;
    /* With nothing to hold it up, a body is still only if nothing pulls it. */
    if (world->constraints.islands.island[body] == NO_INDEX &&
        fall > 1e-3 * still_rate * dynamics->gyration)
        return false;
    return model_body(world->model, body)->can_sleep &&
           body_speed(dynamics, kinematics_velocity(&world->state.bodies, body)) <=
               still_rate * dynamics->gyration + still_fall * fall;
}

static bool is_weary(const struct world *world, uint32_t body)
{
    return world->sleep.still[body] >= seconds_to_sleep;
}

/* One that rides on a moving anchor would be woken at once. */
static void share_the_least_wait(struct world *world, const struct island *island)
{
    double least = INFINITY;
    for (uint32_t i = 0; i < island->bodies.count; i++)
        least = scalar_min(least,
                           world->sleep.still[island_body(&world->constraints.islands, island, i)]);
    for (uint32_t i = 0; i < island->bodies.count; i++)
        world->sleep.still[island_body(&world->constraints.islands, island, i)] =
            island->driven ? 0 : least;
}

void sleep_settle(struct world *world)
{
    struct state *state = &world->state;
    uint32_t count = world->model->settings.sleep ? world->model->body_count : 0;
    if (count == 0)
        return;
    for (uint32_t body = 0; body < count; body++)
        if (state->status[body] == STATUS_AWAKE)
            world->sleep.still[body] =
                state_is_free(state, body) && is_still(world, body)
                    ? world->sleep.still[body] + world->constraints.step.length
                    : 0;
    ARRAY_EACH(const struct island, island, world->constraints.islands.list)
        if (island->awake)
            share_the_least_wait(world, island);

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
