#include "sim/dynamics/kick.h"

#include "sim/base/parallel.h"
#include "sim/model/inertia.h"

struct kicking {
    struct world *world;
    double h;
    struct account *locks, *pins; /* by part */
};

static void note_bases(void *context, struct span_of_work span)
{
    struct world *world = context;
    for (size_t i = span.first; i < span.end; i++) {
        world->base[i].linear = world->state.bodies.velocity[i];
        world->base[i].angular = world->state.bodies.angular_velocity[i];
    }
}

void kick_begin(struct world *world)
{
    parallel_parts(world->machine.threads, world->model->body_count, note_bases, world);
}

static struct screw net_impulse(const struct world *world, uint32_t body, double h)
{
    const struct screw *net = &world->loading.net[body];
    h *= world->model->dynamics[body].time_scale;
    return (struct screw){vec_scale(net->linear, h), vec_scale(net->angular, h)};
}

struct screw kick_of_body(const struct world *world, uint32_t body, double h)
{
    const struct dynamics *dynamics = &world->model->dynamics[body];
    struct screw impulse = net_impulse(world, body, h);
    if (!vec_is_zero(impulse.angular))
        impulse.angular =
            inertia_respond(dynamics, world->state.bodies.orientation[body], impulse.angular);
    return (struct screw){vec_mul(impulse.linear, dynamics->inverse_mass), impulse.angular};
}

static void add_kick(struct world *world, uint32_t body)
{
    struct kinematics *bodies = &world->state.bodies;
    bodies->velocity[body] = vec_add(world->base[body].linear, world->kick[body].linear);
    bodies->angular_velocity[body] = vec_add(world->base[body].angular, world->kick[body].angular);
}

/* Particles do not turn, and keep the world's clock, which spares them much. */
__attribute__((flatten)) static void apply(void *context, struct span_of_work span)
{
    const struct kicking *kicking = context;
    struct world *world = kicking->world;
    const struct model *model = world->model;
    double h = kicking->h;
    for (uint32_t i = (uint32_t)span.first; i < span.end; i++) {
        if (!state_is_free(&world->state, i))
            continue;
        if (i < model->rigid_count) {
            world->kick[i] = kick_of_body(world, i, h);
            add_kick(world, i);
        } else {
            dvec3 kick = vec_mul(vec_scale(world->loading.net[i].linear, h),
                                 model->dynamics[i].inverse_mass);
            world->kick[i].linear = kick;
            world->state.bodies.velocity[i] = vec_add(world->base[i].linear, kick);
        }
    }
}

void kick_apply(struct world *world, double h)
{
    parallel_parts(world->machine.threads, world->model->body_count, apply,
                   &(struct kicking){world, h});
}

void kick_include_amendments(struct world *world)
{
    for (uint32_t i = 0; i < world->model->body_count; i++)
        if (!world_is_advanced(world, i))
            world->kick[i] =
                screw_add_scaled(kinematics_velocity(&world->state.bodies, i), world->base[i], -1);
}

void kick_repeat(struct world *world)
{
    for (uint32_t i = 0; i < world->model->body_count; i++)
        if (state_is_free(&world->state, i))
            add_kick(world, i);
}

void kick_add_reaction(const struct world *world, uint32_t body, struct screw impulse,
                       dvec3 spin_change, struct account *locks)
{
    const struct kinematics *bodies = &world->state.bodies;
    struct screw held = body_lock_reaction(&world->model->dynamics[body], bodies->orientation[body],
                                           impulse, spin_change);
    account_add(locks, bodies->position[body], held.linear, held.angular);
}

static void pace_particle(struct world *world, uint32_t i, double h, struct account *locks,
                          struct account *pins)
{
    const struct dynamics *dynamics = &world->model->dynamics[i];
    world->pace[i].linear =
        vec_add_scaled(world->state.bodies.velocity[i], world->kick[i].linear, -0.5);
    if (dynamics->locks)
        kick_add_reaction(world, i, net_impulse(world, i, h), vec_zero(),
                          dynamics->inverse_mass.x == 0 ? pins : locks);
}

static void pace_body(struct world *world, uint32_t i, double h, struct account *locks)
{
    const struct dynamics *dynamics = &world->model->dynamics[i];
    world->pace[i] =
        screw_add_scaled(kinematics_velocity(&world->state.bodies, i), world->kick[i], -0.5);
    if (dynamics->locks)
        kick_add_reaction(world, i, net_impulse(world, i, h), kick_of_body(world, i, h).angular,
                          locks);
}

__attribute__((flatten)) static void pace(void *context, struct span_of_work span)
{
    struct kicking *kicking = context;
    struct world *world = kicking->world;
    struct account locks = {0}, pins = {0};
    for (uint32_t i = (uint32_t)span.first; i < span.end; i++) {
        if (!state_is_free(&world->state, i))
            continue;
        if (world_is_advanced(world, i))
            continue;
        if (i < world->model->rigid_count)
            pace_body(world, i, kicking->h, &locks);
        else
            pace_particle(world, i, kicking->h, &locks, &pins);
    }
    kicking->locks[span.block] = locks;
    kicking->pins[span.block] = pins;
}

void kick_book(struct world *world, double h)
{
    struct state *state = &world->state;
    struct account locks[MOST_PARTS], pins[MOST_PARTS];
    struct kicking kicking = {world, h, locks, pins};
    size_t parts = parallel_parts(world->machine.threads, world->model->body_count, pace, &kicking);
    for (size_t part = 0; part < parts; part++) {
        account_merge(&state->ledger.accounts[SOURCE_LOCKS], &locks[part]);
        if (!vec_is_zero(pins[part].impulse) || !vec_is_zero(pins[part].angular_impulse))
            account_merge(&state->ledger.accounts[world->model->pin_source], &pins[part]);
    }
    /* An implicit kick acts where its forces were found, unless constraints lead elsewhere. */
    const dvec3 *centers = world->constraints.active ? constraints_place_kick(world, h)
                                                     : world->loading.view.bodies->position;
    loading_book(&world->loading, &state->ledger, centers, world->pace, h);
}

void kick_cap_speeds(struct world *world, enum kick_order order)
{
    struct state *state = &world->state;
    struct account delivery = {0};
    for (uint32_t i = 0; world->model->caps_speeds && i < world->model->rigid_count; i++) {
        const struct dynamics *body = &world->model->dynamics[i];
        dvec3 velocity = state->bodies.velocity[i];
        /* An island gives its own kick, and so the cap that goes with it. */
        bool in_island = order == WITH_KICK && world->constraints.active
                             ? world->constraints.islands.island[i] != NO_INDEX
                             : world_is_advanced(world, i);
        if (!isinf(body->max_speed) && state_is_free(state, i) && !in_island)
            kick_deliver(world, i,
                         (struct screw){vec_sub(capped_velocity(body, velocity), velocity)}, order,
                         &delivery);
    }
    ledger_post_supply(&state->ledger, SOURCE_SPEED_LIMIT, &delivery, 1);
}
