#include "sim/solve/constraints.h"

#include <string.h>

#include "sim/base/parallel.h"
#include "sim/integrate/driven.h"
#include "sim/integrate/kick.h"
#include "sim/solve/exact.h"
#include "sim/solve/overlap.h"

enum { ISLAND_GRAIN = 16 };

/* A reaction is cut down to this many times the body's own loads. */
static const double most_reaction = 4;

void constraints_create(struct world *world)
{
    const struct model *model = world->model;
    struct constraints *constraints = &world->constraints;
    struct arena *arena = &world->arena;
    constraints->possible = model->colliders.count > 0 || model->joints.count > 0 ||
                            model->soft_bodies.count > 0 || model->settings.sleep;
    if (!constraints->possible)
        return;
    contacts_create(world);
    islands_create(world);
    links_create(world);
    impacts_create(world);
    sleep_create(world);
    kinematics_allocate(&constraints->start, arena, model->body_count);
    constraints->reaction = ARENA_NEW(arena, struct screw, model->body_count);
    constraints->surprises = ARENA_NEW(arena, struct surprises, model->rigid_count);
    world->shift = ARENA_NEW(arena, struct screw, model->body_count);
    constraints->benches = ARENA_NEW(arena, struct bench, (size_t)world->machine.threads);
    for (int i = 0; constraints->benches && i < world->machine.threads; i++) {
        struct bench *bench = &constraints->benches[i];
        bench->system.arena = bench->system.matrix.arena = &bench->arena;
    }
}

void constraints_free(struct world *world)
{
    contacts_free(world);
    for (int i = 0; world->constraints.benches && i < world->most_threads; i++)
        arena_free(&world->constraints.benches[i].arena);
}

void takings_add(struct takings *takings, const struct block *block, struct delivery delivery)
{
    struct link *link = block->link;
    if (link) {
        struct screw impulse = delivery.impulse;
        impulse.angular = vec_sub(impulse.angular, vec_cross(block->point, impulse.linear));
        link->impulse = screw_add_scaled(link->impulse, impulse, 1);
    }
    account_merge(link                              ? &link->account
                  : block->source == SOURCE_CONTACT ? &takings->contact
                                                    : &takings->friction,
                  &delivery.account);
    double passive = block->drives ? 0 : delivery.relative_work;
    takings->passive_work += passive;
    takings->driven_work += delivery.account.work - passive;
}

void takings_post(const struct takings *takings, struct ledger *ledger)
{
    account_merge(&ledger->accounts[SOURCE_CONTACT], &takings->contact);
    account_merge(&ledger->accounts[SOURCE_FRICTION], &takings->friction);
    account_merge(&ledger->accounts[SOURCE_LOCKS], &takings->locks);
    ledger->supplied_energy += takings->driven_work;
    ledger->gross_impulse += vec_size(takings->contact.impulse);
    ledger_post_dissipation(ledger, takings->passive_work);
}

struct island_jobs {
    struct world *world;
    island_job job;
};

static void solve_block(void *context, struct span_of_work span)
{
    const struct island_jobs *jobs = context;
    struct constraints *constraints = &jobs->world->constraints;
    const struct islands *islands = &constraints->islands;
    struct takings *takings = &constraints->takings.items[span.block];
    *takings = (struct takings){0};
    for (size_t i = span.first; i < span.end; i++)
        jobs->job(jobs->world, &constraints->benches[span.thread],
                  &islands->list.items[islands->exact.items[i]], takings);
}

void constraints_solve_islands(struct world *world, island_job job)
{
    struct constraints *constraints = &world->constraints;
    size_t count = constraints->islands.exact.count;
    /* Beside a crowd the threads are awake already, and even a few islands are worth sharing. */
    size_t grain = constraints->islands.crowds.count && count < (size_t)ISLAND_GRAIN * ISLAND_GRAIN
                       ? 1
                       : ISLAND_GRAIN;
    if (!ARRAY_RESIZE(&world->arena, constraints->takings, (count + grain - 1) / grain))
        return;
    parallel_blocks(world->machine.threads, count, grain, solve_block,
                    &(struct island_jobs){world, job});
    ARRAY_EACH(const struct takings, takings, constraints->takings)
        takings_post(takings, &world->state.ledger);
}

struct account constraints_displace(struct world *world, uint32_t body, struct screw move,
                                    dquat orientation, struct screw velocity)
{
    struct kinematics *bodies = &world->state.bodies;
    struct account held = kinematics_holdings(bodies, world->model, body);
    dvec3 from = bodies->position[body];
    bodies->position[body] = vec_add(from, move.linear);
    bodies->orientation[body] = orientation;
    kinematics_set_velocity(bodies, body, velocity);
    world->shift[body] = screw_add_scaled(world->shift[body], move, 1);

    struct account gain = kinematics_holdings(bodies, world->model, body);
    account_add_scaled(&gain, &held, -1);
    gain.work -= screw_dot(world->loading.net[body], move);
    return gain;
}

static void expect_strides(void *context, struct span_of_work span)
{
    struct world *world = context;
    for (size_t body = span.first; body < span.end; body++)
        contacts_expect_stride(world, (uint32_t)body, world->constraints.h);
}

static void find_islands(struct world *world)
{
    parallel_parts(world->machine.threads, world->model->rigid_count, expect_strides, world);
    contacts_anticipate(world);
    islands_build(world);
}

void constraints_survey(struct world *world, struct interval step)
{
    world->constraints.step = step;
    world->constraints.h = step.length;
    driven_aim(world, step);
    if (world->contacts.any_disturbed)
        links_follow(world, 0);
    links_aim_motors(world, interval_at(step, 0.5));
    sleep_notice_changes(world);
    find_islands(world);
}

void constraints_begin(struct world *world, struct interval step)
{
    struct constraints *constraints = &world->constraints;
    constraints_survey(world, step);
    constraints->eased = overlaps_ease(world);
    if (constraints->eased) {
        world->shifted = true;
        links_follow(world, 0);
        find_islands(world);
        overlaps_pass_on(world);
    }
    constraints->struck = impacts_play(world);
    if (constraints->struck) {
        world->shifted = true;
        kick_cap_speeds(world, AFTER_KICK);
        contacts_recount(world);
        islands_build(world);
    }
    world->loading.displaced = world->shifted;
    constraints->active = constraints->islands.exact.count || constraints->islands.crowds.count ||
                          world->shifted || world->sleep.count ||
                          world->model->joint_index.any_balanced || world->soft;
    if (!constraints->active)
        memset(constraints->reaction, 0, world->model->body_count * sizeof(struct screw));
    if (world->contacts.list.count)
        kinematics_copy_on(&constraints->start, &world->state.bodies, world->machine.threads);
}

__attribute__((flatten)) static void note_reactions(void *context, struct span_of_work span)
{
    struct world *world = context;
    const struct kinematics *bodies = &world->state.bodies;
    double seconds =
        world->constraints.whole_kick ? world->constraints.h : world->constraints.h / 2;
    for (uint32_t body = (uint32_t)span.first; body < span.end; body++) {
        struct screw *reaction = &world->constraints.reaction[body];
        if (world->constraints.islands.island[body] == NO_INDEX) {
            *reaction = (struct screw){0};
            continue;
        }
        const struct dynamics *dynamics = &world->model->dynamics[body];
        struct screw change =
            screw_add_scaled(kinematics_velocity(bodies, body), world->base[body], -1);
        struct screw kick = kick_of_body(world, body, seconds);
        change = screw_add_scaled(change, kick, -1);
        double size = body_speed(dynamics, change);
        double most = most_reaction * body_speed(dynamics, kick);
        *reaction = screw_scale(change, (size > most ? most / size : 1) / seconds);
    }
}

void constraints_open(struct world *world, bool whole_kick)
{
    struct constraints *constraints = &world->constraints;
    if (!constraints->active)
        return;
    constraints->whole_kick = whole_kick;
    sleep_hold(world, whole_kick ? WITH_KICK : BEFORE_KICK);
    soft_open(world);
    constraints_solve_islands(world, exact_open);
    crowd_open(world);
    links_balance(world, whole_kick ? WITH_KICK : BEFORE_KICK);
    soft_book_opening(world);
    parallel_parts(world->machine.threads, world->model->rigid_count, note_reactions, world);
}

void constraints_close(struct world *world)
{
    struct constraints *constraints = &world->constraints;
    contacts_follow(world);
    links_follow(world, constraints->h);
    if (constraints->active) {
        if (!constraints->whole_kick) {
            soft_close(world);
            sleep_hold(world, AFTER_KICK);
            links_aim_motors(world, constraints->step.end);
            constraints_solve_islands(world, exact_close);
            links_balance(world, AFTER_KICK);
        }
        crowd_close(world);
        soft_book_closing(world);
        if (world->model->caps_speeds)
            kick_cap_speeds(world, AFTER_KICK);
        loading_update(&world->loading, &world->state.bodies);
    }
    sleep_settle(world);
    constraints->active = constraints->jolted = false;
    for (int i = 0; i < world->machine.threads; i++)
        world->arena.failed |= constraints->benches[i].arena.failed;
}
