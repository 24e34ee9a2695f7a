#include "sim/dynamics/constraints.h"

#include <assert.h>
#include <string.h>

#include "sim/dynamics/touches.h"
#include "sim/dynamics/islands/missed_contacts.h"
#include "sim/dynamics/motors.h"
#include "sim/dynamics/islands/step_control.h"
#include "sim/dynamics/kinematic.h"
#include "sim/dynamics/kick.h"
#include "sim/sensing/sense.h"

/* Threads share out the small islands, so many bodies' worth at a time. They take each island of
 * more bodies than the second together. */
enum { BODIES_FOR_A_THREAD = 16, BODIES_FOR_A_TEAM = 256 };

static void create_workspace(struct world *world, struct island_workspace *workspace)
{
    struct solver_island *island = &workspace->island;
    island->model = world->model;
    island->store = &world->contacts;
    island->system.arena = island->system.matrix.arena = &island->arena;
    island->system.matrix.avx2 = world->machine.avx2;
    workspace->anchor_nodes = ARENA_NEW(&world->arena, uint32_t, world->model->rigid_count + 1);
}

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
    joint_states_create(world);
    sleep_create(world);
    kinematics_allocate(&constraints->start, arena, model->body_count);
    constraints->bodies = ARENA_NEW(arena, struct body_cache, model->rigid_count);
    constraints->results = ARENA_NEW(arena, struct body_result, model->rigid_count);
    constraints->joint_results = ARENA_NEW(arena, struct joint_result, model->joints.count);
    constraints->strayed = ARENA_NEW(arena, bool, model->rigid_count);
    constraints->centers = ARENA_NEW(arena, dvec3, model->body_count);
    constraints->workspaces =
        ARENA_NEW(arena, struct island_workspace, (size_t)world->machine.threads);
    for (int i = 0; !arena->failed && i < world->machine.threads; i++)
        create_workspace(world, &constraints->workspaces[i]);
    for (uint32_t body = 0; !arena->failed && body < model->rigid_count; body++) {
        constraints->bodies[body].jolted = true;
        constraints->results[body].outcome = NO_INDEX;
    }
}

void constraints_free(struct world *world)
{
    contacts_free(world);
    for (int i = 0; world->constraints.workspaces && i < world->most_threads; i++)
        arena_free(&world->constraints.workspaces[i].island.arena);
}

void constraints_survey(struct world *world, struct interval step)
{
    world->constraints.step = step;
    driven_aim(world, step);
    if (world->contacts.any_disturbed) {
        joint_states_follow(world, 0);
        islands_list_joints(world);
    }
    motors_aim(world);
    sleep_notice_changes(world);
    contacts_anticipate(world, step.length);
    islands_build(world);
}

void constraints_regroup(struct world *world)
{
    islands_list_joints(world);
    islands_build(world);
}

void constraints_begin(struct world *world)
{
    struct constraints *constraints = &world->constraints;
    constraints->report.stored = 0;
    constraints->active = constraints->islands.awake_count || world->sleep.count ||
                          world->model->joint_index.any_balanced || world->soft;
    if (world->contacts.list.count || constraints->islands.awake_count)
        kinematics_copy_on(&constraints->start, &world->state.bodies, world->machine.threads);
}

typedef void (*island_job)(struct world *world, struct island_workspace *workspace,
                           const struct island *island, size_t place);

struct island_jobs {
    struct world *world;
    island_job job;
};

static const struct island *pending_island(const struct world *world, size_t place)
{
    return &world->constraints.islands.list.items[world->constraints.pending.items[place]];
}

static void work_on_small_islands(void *context, struct span_of_work span)
{
    const struct island_jobs *jobs = context;
    struct island_workspace *workspace = &jobs->world->constraints.workspaces[span.thread];
    workspace->island.machine = (struct machine){1, jobs->world->machine.avx2};
    for (size_t place = span.first; place < span.end; place++)
        if (pending_island(jobs->world, place)->bodies.count <= BODIES_FOR_A_TEAM)
            jobs->job(jobs->world, workspace, pending_island(jobs->world, place), place);
}

static void work_on_pending(struct world *world, island_job job)
{
    struct constraints *constraints = &world->constraints;
    size_t count = constraints->pending.count, bodies = 1;
    for (size_t place = 0; place < count; place++) {
        const struct island *island = pending_island(world, place);
        if (island->bodies.count <= BODIES_FOR_A_TEAM) {
            bodies += island->bodies.count;
            continue;
        }
        constraints->workspaces->island.machine = world->machine;
        job(world, constraints->workspaces, island, place);
    }
    parallel_blocks(world->machine.threads, count, count * BODIES_FOR_A_THREAD / bodies + 1,
                    work_on_small_islands, &(struct island_jobs){world, job});
    for (int i = 0; i < world->machine.threads; i++)
        world->arena.failed |= constraints->workspaces[i].island.arena.failed;
}

static void keep_joint_results(const struct world *world, const struct solver_island *island)
{
    ARRAY_EACH(const struct island_joint, joint, island->joints)
        world->constraints.joint_results[joint->index] = joint->result;
}

/* A soft body books its push as if the body had stayed where it began. */
static void book_soft_moments(struct solver_island *island)
{
    EACH_BODY(body, island)
        if (!vec_is_zero(body->soft_load.linear))
            account_add(&island->delta.contact, vec_zero(), vec_zero(),
                        vec_scale(vec_cross(body->path.positions, body->soft_load.linear),
                                  body->dynamics->time_scale));
}

static void advance_island(struct world *world, struct island_workspace *workspace,
                           const struct island *from, size_t place)
{
    struct constraints *constraints = &world->constraints;
    struct solver_island *island = &workspace->island;
    size_t index = constraints->outcomes.count - constraints->pending.count + place;
    size_t first_record = workspace->impacts.records.count;
    struct island_outcome *outcome = &constraints->outcomes.items[index];
    workspace_load_opening(workspace, world, from);
    double spent = 0;
    EACH_BODY(body, island)
        spent = scalar_max(spent, constraints->results[body->index].work);
    island->system.work = spent;
    *outcome = island_advance(world, workspace);
    if (outcome->error.share == 0) /* no constraint stands out, so a body names the island */
        outcome->error = (struct solver_error){0, {island->bodies.items[0].index, NO_INDEX}};
    book_soft_moments(island);
    outcome->delta = island->delta;
    outcome->thread = (int)(workspace - constraints->workspaces);
    outcome->records = (struct slice){(uint32_t)first_record,
                                      (uint32_t)(workspace->impacts.records.count - first_record)};
    EACH_BODY(body, island)
        constraints->results[body->index] = (struct body_result){
            (uint32_t)index, body->position, body->orientation,   body->velocity,     body->base,
            body->kick,      body->path,     island->system.work, .redone = spent > 0};
    ARRAY_EACH(const struct island_contact, edge, island->contacts)
        edge->contact->advanced = !outcome->held;
    keep_joint_results(world, island);
}

static bool is_advanced(const struct world *world, const struct island *island)
{
    for (uint32_t i = 0; i < island->bodies.count; i++)
        if (!world_is_advanced(world, island_body(&world->constraints.islands, island, i)))
            return false;
    return true;
}

static void advance_islands(struct world *world)
{
    struct constraints *constraints = &world->constraints;
    constraints->outcomes.count = 0;
    constraints->landing = true;
    do {
        constraints->pending.count = 0;
        for (uint32_t i = 0; i < constraints->islands.list.count; i++) {
            const struct island *island = &constraints->islands.list.items[i];
            if (island->awake && !is_advanced(world, island))
                ARRAY_APPEND(&world->arena, constraints->pending, i);
        }
        if (!ARRAY_RESIZE(&world->arena, constraints->outcomes,
                          constraints->outcomes.count + constraints->pending.count))
            return;
        work_on_pending(world, advance_island);
    } while (!world->arena.failed && contacts_link_missed(world));
}

static void post_delta(struct world *world, const struct ledger_delta *delta)
{
    struct ledger *ledger = &world->state.ledger;
    account_merge(&ledger->accounts[SOURCE_CONTACT], &delta->contact);
    account_merge(&ledger->accounts[SOURCE_FRICTION], &delta->friction);
    account_merge(&ledger->accounts[SOURCE_LOCKS], &delta->locks);
    if (world->model->caps_speeds)
        account_merge(&ledger->accounts[SOURCE_SPEED_LIMIT], &delta->speed_limit);
    ledger->supplied_energy += delta->supplied;
    ledger->gross_impulse += vec_size(delta->contact.impulse);
    ledger_post_dissipation(ledger, delta->dissipated);
    world->diagnosis.eased_work += delta->displaced;
}

static void report_outcome(struct solver_report *report, const struct island_outcome *outcome)
{
    if (outcome->error.share > report->worst.share)
        report->worst = outcome->error;
    if (outcome->unconverged &&
        (!report->any_unconverged || outcome->error.share > report->unconverged.share))
        report->unconverged = outcome->error;
    report->any_unconverged |= outcome->unconverged;
    report->any_solved |= !outcome->held;
    report->any_held |= outcome->held;
}

static void take_outcomes(struct world *world)
{
    struct constraints *constraints = &world->constraints;
    struct solver_report *report = &constraints->report;
    int64_t substeps = 0;
    ARRAY_EACH(const struct island_outcome, outcome, constraints->outcomes) {
        if (outcome->discarded)
            continue;
        post_delta(world, &outcome->delta);
        report_outcome(report, outcome);
        report->stored += outcome->delta.stored;
        substeps = outcome->substeps > substeps ? outcome->substeps : substeps;
        world->loading.displaced |= outcome->displaced;
        const struct impacts *impacts = &constraints->workspaces[outcome->thread].impacts;
        for (uint32_t i = 0; i < outcome->records.count; i++) {
            touches_note_impact(world, &impacts->records.items[outcome->records.first + i]);
            sensing_note_impact(world, &impacts->records.items[outcome->records.first + i]);
        }
    }
    report->substeps += substeps;
    for (int i = 0; i < world->machine.threads; i++)
        constraints->workspaces[i].impacts.records.count = 0;
    for (uint32_t body = 0; body < world->model->rigid_count; body++)
        if (world_is_advanced(world, body))
            kinematics_set_velocity(&world->state.bodies, body, constraints->results[body].mean);
}

void constraints_open(struct world *world, bool whole_kick)
{
    struct constraints *constraints = &world->constraints;
    if (!constraints->active)
        return;
    constraints->whole_kick = whole_kick;
    sleep_hold(world, whole_kick ? WITH_KICK : BEFORE_KICK);
    soft_open(world);
    advance_islands(world);
    take_outcomes(world);
    joints_balance(world, whole_kick ? WITH_KICK : BEFORE_KICK);
    soft_book_opening(world);
}

/* What a balanced joint has added to a body's velocity since its island advanced it. */
static struct screw amendment_of(const struct world *world, uint32_t body)
{
    return screw_add_scaled(kinematics_velocity(&world->state.bodies, body),
                            world->constraints.results[body].mean, -1);
}

/* Both kicks work along the body's path, by the trapezoidal rule. The velocity halfway through a
 * kick would count what the constraints take back again, which for a small body on a long arm is
 * far more than the work itself. */
const dvec3 *constraints_place_kick(struct world *world, double h)
{
    struct constraints *constraints = &world->constraints;
    const dvec3 *position = world->state.bodies.position;
    double seconds = constraints->step.length;
    if (constraints->outcomes.count == 0)
        return position;
    memcpy(constraints->centers, position, world->model->body_count * sizeof *position);
    for (uint32_t body = 0; body < world->model->rigid_count; body++) {
        struct body_path *path = &constraints->results[body].path;
        if (constraints->results[body].outcome == NO_INDEX)
            continue;
        if (constraints->landing) {
            path->velocities =
                screw_add_scaled(path->velocities, amendment_of(world, body), seconds);
            constraints->centers[body] = vec_add_scaled(position[body], path->positions, 1 / h);
        }
        world->pace[body] = screw_scale(path->velocities, 1 / seconds);
    }
    return constraints->centers;
}

void constraints_land(const struct world *world, uint32_t body, struct kinematics *bodies, double h)
{
    assert(bodies == &world->state.bodies);
    const struct body_result *result = &world->constraints.results[body];
    struct screw amendment = amendment_of(world, body);
    bodies->position[body] = vec_add_scaled(result->position, amendment.linear,
                                            h * world->model->dynamics[body].time_scale);
    bodies->orientation[body] = result->orientation;
    kinematics_set_velocity(bodies, body, screw_add_scaled(result->velocity, amendment, 1));
    world->kick[body] = result->kick;
}

static struct island_outcome *outcome_of(const struct world *world, const struct island *island)
{
    const struct constraints *constraints = &world->constraints;
    uint32_t index = constraints->results[island_body(&constraints->islands, island, 0)].outcome;
    return index == NO_INDEX ? NULL : &constraints->outcomes.items[index];
}

static void close_island(struct world *world, struct island_workspace *workspace,
                         const struct island *island, size_t place)
{
    (void)place;
    struct island_outcome *outcome = outcome_of(world, island);
    workspace_load_closing(workspace, world, island, outcome->last_step);
    workspace->island.lossy_impact = outcome->lossy_impact;
    island_close(world, workspace, outcome);
    outcome->delta = workspace->island.delta;
    EACH_BODY(body, &workspace->island)
        kinematics_set_velocity(&world->state.bodies, body->index, body->velocity);
    ARRAY_EACH(const struct island_joint, joint, workspace->island.joints)
        joint_books_merge(&joint->cache->books, &joint->result.books);
}

/* Soft rows leave the velocities obeying them as well as they ever do. */
static void close_islands(struct world *world)
{
    struct constraints *constraints = &world->constraints;
    constraints->pending.count = 0;
    for (uint32_t i = 0; i < constraints->islands.list.count; i++) {
        const struct island_outcome *outcome =
            outcome_of(world, &constraints->islands.list.items[i]);
        if (outcome && !outcome->substepped)
            ARRAY_APPEND(&world->arena, constraints->pending, i);
    }
    work_on_pending(world, close_island);
    for (size_t place = 0; place < constraints->pending.count; place++) {
        const struct island_outcome *outcome = outcome_of(world, pending_island(world, place));
        post_delta(world, &outcome->delta);
        constraints->report.any_solved |= !outcome->held;
    }
}

static void forget_step(struct world *world)
{
    struct constraints *constraints = &world->constraints;
    for (uint32_t body = 0; body < world->model->rigid_count; body++) {
        struct body_cache *cache = &constraints->bodies[body];
        if (world->state.status[body] == STATUS_WAITING)
            continue;
        if (constraints->results[body].outcome == NO_INDEX)
            cache->reaction = (struct screw){0};
        cache->jolted = false;
        constraints->results[body].outcome = NO_INDEX;
        constraints->results[body].work = 0;
    }
    constraints->active = constraints->jolted = false;
}

void constraints_close(struct world *world)
{
    struct constraints *constraints = &world->constraints;
    /* A balanced joint may have moved a body on from where its island left its contacts. */
    for (size_t i = 0; world->model->joint_index.any_balanced && i < world->contacts.list.count;
         i++) {
        struct contact *contact = &world->contacts.list.items[i];
        contact->struck |= !state_pair_waits(&world->state, contact->body[0], contact->body[1]);
        contact->advanced = false;
    }
    contacts_follow(world);
    joint_states_follow(world, constraints->step.length);
    if (constraints->active) {
        if (!constraints->whole_kick) {
            soft_close(world);
            sleep_hold(world, AFTER_KICK);
            close_islands(world);
            joints_balance(world, AFTER_KICK);
        }
        soft_book_closing(world);
        if (world->model->caps_speeds)
            kick_cap_speeds(world, AFTER_KICK);
        loading_update(&world->loading, &world->state.bodies);
    }
    motors_follow(world);
    sleep_settle(world);
    forget_step(world);
}
