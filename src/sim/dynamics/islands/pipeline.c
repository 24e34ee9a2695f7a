#include "sim/dynamics/islands/pipeline.h"

#include <string.h>

#include "sim/dynamics/actuators.h"
#include "sim/dynamics/displacements.h"
#include "sim/dynamics/islands/missed_contacts.h"
#include "sim/dynamics/islands/step_control.h"
#include "sim/dynamics/kick.h"
#include "sim/dynamics/kinematic.h"
#include "sim/dynamics/motors.h"
#include "sim/dynamics/soft/solver.h"
#include "sim/dynamics/soft_graph.h"
#include "sim/dynamics/soft_sleep.h"
#include "sim/dynamics/states.h"
#include "sim/dynamics/touches.h"
#include "sim/solver/relief.h"

/* Threads share out the islands, BODIES_PER_TASK bodies at a time, if there are MIN_SHARED_BODIES
 * besides those of the largest. They all work together on an island that is well over one thread's
 * share, and has more than MAX_SERIAL_BODIES. */
enum { BODIES_PER_TASK = 16, MIN_SHARED_BODIES = 32, MAX_SERIAL_BODIES = 256 };

static void create_workspace(struct stepper *stepper, struct island_workspace *workspace)
{
    struct solver_island *island = &workspace->island;
    island->model = stepper->model;
    island->store = &stepper->contacts;
    island->system.arena = island->system.matrix.arena = &island->arena;
    island->system.matrix.avx2 = stepper->machine.avx2;
    workspace->anchor_nodes = ARENA_NEW(&stepper->arena, uint32_t, stepper->model->rigid_count + 1);
}

void constraints_create(struct stepper *stepper)
{
    const struct model *model = stepper->model;
    struct constraints *constraints = &stepper->constraints;
    struct arena *arena = &stepper->arena;
    constraints->possible = model->colliders.count > 0 || model->joints.count > 0 ||
                            model->soft_bodies.count > 0 || model->settings.sleep ||
                            stepper->accumulator.in_fluid;
    if (!constraints->possible)
        return;
    contacts_create(&stepper->contacts, arena, model, &stepper->state, &stepper->machine);
    islands_create(stepper);
    joint_states_create(stepper);
    soft_graph_create(stepper);
    sleep_create(stepper);
    kinematics_allocate(&constraints->start, arena, model);
    constraints->bodies = ARENA_NEW(arena, struct body_cache, model->rigid_count);
    constraints->results = ARENA_NEW(arena, struct body_result, model->rigid_count);
    constraints->joint_results = ARENA_NEW(arena, struct joint_result, model->joints.count);
    constraints->drive_starts = ARENA_NEW(arena, struct drive_cache,
                                          model->joint_index.may_drive ? model->joints.count : 0);
    constraints->strayed = ARENA_NEW(arena, bool, model->rigid_count);
    constraints->centers = ARENA_NEW(arena, dvec3, model->body_count);
    constraints->workspaces =
        ARENA_NEW(arena, struct island_workspace, (size_t)stepper->machine.threads);
    for (int i = 0; !arena->failed && i < stepper->machine.threads; i++)
        create_workspace(stepper, &constraints->workspaces[i]);
    for (uint32_t body = 0; !arena->failed && body < model->rigid_count; body++) {
        constraints->bodies[body].velocity_reset = true;
        constraints->results[body].outcome = NO_INDEX;
    }
}

void constraints_free(struct stepper *stepper)
{
    contacts_free(&stepper->contacts);
    for (int i = 0; stepper->constraints.workspaces && i < stepper->max_threads; i++)
        arena_free(&stepper->constraints.workspaces[i].island.arena);
}

void constraints_find_islands(struct stepper *stepper, struct interval step)
{
    stepper->constraints.step = step;
    kinematic_set_mean_velocities(stepper, step);
    if (stepper->contacts.any_disturbed) {
        joint_states_update(stepper, 0);
        islands_list_joints(stepper);
    }
    motors_set_targets(stepper);
    drives_prepare_step(stepper);
    sleep_wake_changed(stepper);
    displacements_predict(stepper, step.length);
    bool soft_may_sleep = constraints_include_soft(stepper) && stepper->sleep.soft;
    if (constraints_include_soft(stepper))
        soft_graph_find(stepper, step.length);
    if (soft_may_sleep)
        soft_sleep_wake_disturbed(stepper);
    contacts_predict(&stepper->contacts);
    islands_build(stepper);
    if (soft_may_sleep && soft_sleep_wake_clusters(stepper))
        islands_build(stepper);
}

void constraints_regroup(struct stepper *stepper)
{
    islands_list_joints(stepper);
    islands_build(stepper);
}

bool constraints_any_particle_awake(const struct stepper *stepper)
{
    const struct model *model = stepper->model;
    return memchr(stepper->state.status + model->rigid_count, STATUS_AWAKE,
                  model->body_count - model->rigid_count) != NULL;
}

void constraints_begin(struct stepper *stepper)
{
    struct constraints *constraints = &stepper->constraints;
    constraints->report.stored = 0;
    /* After an event that disables the last soft body, one more step books its elastic energy. */
    constraints->soft_active =
        constraints_include_soft(stepper) &&
        (constraints_any_particle_awake(stepper) || constraints->velocity_reset);
    constraints->active = constraints->islands.awake_count || stepper->sleep.count ||
                          stepper->model->joint_index.any_balanced || constraints->soft_active;
    if (stepper->contacts.list.count || constraints->islands.awake_count ||
        (constraints->soft_active && stepper->sleep.soft))
        kinematics_copy_on(&constraints->start, &stepper->state.bodies, stepper->machine.threads);
}

typedef void (*island_job)(struct stepper *stepper, struct island_workspace *workspace,
                           const struct island *island, size_t place);

struct island_jobs {
    struct stepper *stepper;
    island_job job;
    size_t max_bodies; /* of an island that one thread takes */
};

static const struct island *pending_island(const struct stepper *stepper, size_t place)
{
    return &stepper->constraints.islands.list.items[stepper->constraints.pending.items[place]];
}

/* The first pending island that starts at this place in the list of bodies, or after it. */
static size_t first_pending_from(const struct stepper *stepper, size_t body_place)
{
    size_t low = 0;
    for (size_t high = stepper->constraints.pending.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (pending_island(stepper, middle)->bodies.first < body_place)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Takes the islands that start in this part of the list of bodies. */
static void work_on_islands(void *context, struct work_range span)
{
    const struct island_jobs *jobs = context;
    struct stepper *stepper = jobs->stepper;
    struct island_workspace *workspace = &stepper->constraints.workspaces[span.thread];
    workspace->island.machine = (struct machine){1, stepper->machine.avx2};
    for (size_t place = first_pending_from(stepper, span.first);
         place < stepper->constraints.pending.count &&
         pending_island(stepper, place)->bodies.first < span.end;
         place++)
        if (pending_island(stepper, place)->bodies.count <= jobs->max_bodies)
            jobs->job(stepper, workspace, pending_island(stepper, place), place);
}

static size_t max_serial_bodies(const struct stepper *stepper)
{
    size_t bodies = 0;
    for (size_t place = 0; place < stepper->constraints.pending.count; place++)
        bodies += pending_island(stepper, place)->bodies.count;
    size_t share = (bodies + bodies / 8) / (size_t)stepper->machine.threads;
    return share > MAX_SERIAL_BODIES ? share : MAX_SERIAL_BODIES;
}

static void work_on_pending(struct stepper *stepper, island_job job)
{
    struct constraints *constraints = &stepper->constraints;
    int threads = stepper->machine.threads;
    struct island_jobs jobs = {stepper, job, threads > 1 ? max_serial_bodies(stepper) : SIZE_MAX};
    size_t shared = 0, largest = 0, all = constraints->islands.bodies.count;
    for (size_t place = 0; threads > 1 && place < constraints->pending.count; place++) {
        const struct island *island = pending_island(stepper, place);
        if (island->bodies.count <= jobs.max_bodies) {
            shared += island->bodies.count;
            largest = island->bodies.count > largest ? island->bodies.count : largest;
            continue;
        }
        constraints->workspaces->island.machine = stepper->machine;
        job(stepper, constraints->workspaces, island, place);
    }
    parallel_blocks(threads, all, shared - largest < MIN_SHARED_BODIES ? all : BODIES_PER_TASK,
                    work_on_islands, &jobs);
    for (int i = 0; i < stepper->machine.threads; i++)
        stepper->arena.failed |= constraints->workspaces[i].island.arena.failed;
}

/* A soft body books its force as if the rigid body had not moved. This adds the missing moment. */
static void book_soft_moments(struct solver_island *island)
{
    EACH_BODY(body, island)
        if (!vec_is_zero(body->soft_load.linear))
            account_add(&island->delta.contact, vec_zero(), vec_zero(),
                        vec_scale(vec_cross(body->path.positions, body->soft_load.linear),
                                  body->dynamics->time_scale));
}

struct finished_island {
    const struct constraints *constraints;
    const struct solver_island *island;
    uint32_t outcome;
    bool redone;
};

static void keep_body_results(void *context, struct work_range span)
{
    const struct finished_island *job = context;
    for (size_t node = span.first; node < span.end; node++) {
        const struct island_body *body = &job->island->bodies.items[node];
        job->constraints->results[body->index] = (struct body_result){
            job->outcome, body->position, body->orientation,        body->velocity, body->base,
            body->kick,   body->path,     job->island->system.work, job->redone};
    }
}

static void keep_joint_results(void *context, struct work_range span)
{
    const struct finished_island *job = context;
    for (size_t i = span.first; i < span.end; i++) {
        const struct island_joint *joint = &job->island->joints.items[i];
        job->constraints->joint_results[joint->index] = joint->result;
    }
}

static void mark_advanced(void *context, struct work_range span)
{
    const struct finished_island *job = context;
    bool advanced = !job->constraints->outcomes.items[job->outcome].held;
    for (size_t i = span.first; i < span.end; i++)
        job->island->contacts.items[i].contact->advanced = advanced;
}

static void advance_island(struct stepper *stepper, struct island_workspace *workspace,
                           const struct island *from, size_t place)
{
    struct constraints *constraints = &stepper->constraints;
    struct solver_island *island = &workspace->island;
    size_t index = constraints->outcomes.count - constraints->pending.count + place;
    size_t first_record = workspace->impacts.records.count;
    struct island_outcome *outcome = &constraints->outcomes.items[index];
    for (uint32_t i = 0; stepper->model->joint_index.may_drive && i < from->joints.count; i++) {
        uint32_t joint = island_joint(&constraints->islands, from, i);
        if (stepper->state.joints[joint]->has_drive)
            constraints->joints[joint].drive = constraints->drive_starts[joint];
    }
    workspace_load_opening(workspace, stepper, from);
    double spent = 0;
    EACH_BODY(body, island)
        spent = scalar_max(spent, constraints->results[body->index].work);
    island->system.work = spent;
    *outcome = island_advance(stepper, workspace);
    if (outcome->error.share == 0) /* no constraint stands out, so a body names the island */
        outcome->error = (struct solver_error){0, {island->bodies.items[0].index, NO_INDEX}};
    book_soft_moments(island);
    outcome->delta = island->delta;
    outcome->thread = (int)(workspace - constraints->workspaces);
    outcome->records = (struct slice){(uint32_t)first_record,
                                      (uint32_t)(workspace->impacts.records.count - first_record)};
    struct finished_island finished = {constraints, island, (uint32_t)index, spent > 0};
    parallel_parts(island->machine.threads, island->body_count, keep_body_results, &finished);
    parallel_parts(island->machine.threads, island->contacts.count, mark_advanced, &finished);
    parallel_parts(island->machine.threads, island->joints.count, keep_joint_results, &finished);
}

static bool is_advanced(const struct stepper *stepper, const struct island *island)
{
    for (uint32_t i = 0; i < island->bodies.count; i++)
        if (!stepper_is_advanced(stepper, island_body(&stepper->constraints.islands, island, i)))
            return false;
    return true;
}

static void advance_islands(struct stepper *stepper)
{
    struct constraints *constraints = &stepper->constraints;
    constraints->outcomes.count = 0;
    constraints->results_pending = true;
    for (uint32_t i = 0; stepper->model->joint_index.may_drive && i < stepper->model->joints.count;
         i++)
        if (stepper->state.joints[i]->has_drive)
            constraints->drive_starts[i] = constraints->joints[i].drive;
    do {
        constraints->pending.count = 0;
        for (uint32_t i = 0; i < constraints->islands.list.count; i++) {
            const struct island *island = &constraints->islands.list.items[i];
            if (island->awake && !is_advanced(stepper, island))
                ARRAY_APPEND(&stepper->arena, constraints->pending, i);
        }
        if (!ARRAY_RESIZE(&stepper->arena, constraints->outcomes,
                          constraints->outcomes.count + constraints->pending.count))
            return;
        work_on_pending(stepper, advance_island);
    } while (!stepper->arena.failed && contacts_link_missed(stepper));
}

static void post_delta(struct stepper *stepper, const struct ledger_delta *delta)
{
    struct ledger *ledger = &stepper->state.ledger;
    account_merge(&ledger->accounts[SOURCE_CONTACT], &delta->contact);
    account_merge(&ledger->accounts[SOURCE_FRICTION], &delta->friction);
    account_merge(&ledger->accounts[SOURCE_LOCKS], &delta->locks);
    if (stepper->model->caps_speeds)
        account_merge(&ledger->accounts[SOURCE_SPEED_LIMIT], &delta->speed_limit);
    if (delta->fluid_source)
        ledger_post_supply(ledger, delta->fluid_source, &delta->fluid, 1);
    ledger->supplied_energy += delta->supplied;
    ledger->gross_impulse += vec_norm1(delta->contact.impulse);
    ledger_post_dissipation(ledger, delta->dissipated);
    stepper->depenetration_work += delta->displaced;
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

static double share_of_tick(const struct stepper *stepper, const struct impact_record *record)
{
    return scalar_clamp(stepper->step_start + record->time / stepper->model->settings.dt, 0, 1);
}

/* Sensors follow a body from each of its impacts to the next. */
static void note_bounces(struct stepper *stepper, const struct impact_record *record)
{
    for (int side = 0; stepper->model->sensors.count && side < 2; side++) {
        struct bounce bounce = {record->body[side], (uint32_t)stepper->bounces.count,
                                share_of_tick(stepper, record), record->center[side]};
        if (state_is_free(&stepper->state, bounce.body))
            ARRAY_APPEND(&stepper->arena, stepper->bounces, bounce);
    }
}

static void note_impacts(struct stepper *stepper, const struct impact_record *records, size_t count)
{
    uint32_t impact = 0;
    for (const struct impact_record *record = records; record < records + count; record++) {
        uint32_t order = (uint32_t)stepper->impact_log.count;
        impact = record->is_first ? order : impact;
        bool is_jump = record->body[1] == NO_INDEX;
        double impulse = 0;
        for (int i = 0; i < record->manifold.count; i++)
            impulse += record->manifold.points[i].normal_force;
        if (!is_jump) {
            touches_note_impact(stepper, record);
            note_bounces(stepper, record);
        }
        struct impact_entry entry = {{record->body[0], record->body[1]},
                                     impact,
                                     order,
                                     share_of_tick(stepper, record),
                                     record->collides,
                                     record->rebounds,
                                     record->jump};
        if (stepper->model->logs_impacts &&
            (is_jump || touches_push(stepper, record->body, impulse)))
            ARRAY_APPEND(&stepper->arena, stepper->impact_log, entry);
    }
}

static void take_outcomes(struct stepper *stepper)
{
    struct constraints *constraints = &stepper->constraints;
    struct solver_report *report = &constraints->report;
    int64_t substeps = 0;
    ARRAY_EACH(const struct island_outcome, outcome, constraints->outcomes) {
        if (outcome->discarded)
            continue;
        post_delta(stepper, &outcome->delta);
        report_outcome(report, outcome);
        report->stored += outcome->delta.stored;
        substeps = outcome->substeps > substeps ? outcome->substeps : substeps;
        stepper->accumulator.displaced |= outcome->displaced;
        const struct impacts *impacts = &constraints->workspaces[outcome->thread].impacts;
        if (outcome->records.count)
            note_impacts(stepper, impacts->records.items + outcome->records.first,
                         outcome->records.count);
    }
    report->substeps += substeps;
    for (int i = 0; i < stepper->machine.threads; i++)
        constraints->workspaces[i].impacts.records.count = 0;
    for (uint32_t body = 0; body < stepper->model->rigid_count; body++)
        if (stepper_is_advanced(stepper, body))
            kinematics_set_velocity(&stepper->state.bodies, body, constraints->results[body].mean);
}

void constraints_advance(struct stepper *stepper, bool whole_kick)
{
    struct constraints *constraints = &stepper->constraints;
    if (!constraints->active)
        return;
    constraints->whole_kick = whole_kick;
    sleep_hold(stepper, whole_kick ? WITH_KICK : BEFORE_KICK);
    if (constraints->soft_active)
        soft_position_stage(stepper);
    advance_islands(stepper);
    take_outcomes(stepper);
    joints_balance(stepper, whole_kick ? WITH_KICK : BEFORE_KICK);
    if (constraints->soft_active)
        soft_book_position_stage(stepper);
}

static struct island_outcome *outcome_of(const struct stepper *stepper, const struct island *island)
{
    const struct constraints *constraints = &stepper->constraints;
    uint32_t index = constraints->results[island_body(&constraints->islands, island, 0)].outcome;
    return index == NO_INDEX ? NULL : &constraints->outcomes.items[index];
}

/* The closing kick has replaced the last half tick of the old loads by that of the new ones. */
static void relieve_closing_kick(const struct stepper *stepper, struct solver_island *island)
{
    EACH_BODY(body, island)
        body->kick = spatial_add_scaled(stepper->kick[body->index],
                                        stepper->constraints.results[body->index].kick, -1);
    island_relieve_kick(island);
}

static bool has_ballast(const struct stepper *stepper, const struct island *island)
{
    for (uint32_t i = 0; stepper->model->any_ballast && i < island->bodies.count; i++) {
        const struct body *body =
            model_body(stepper->model, island_body(&stepper->constraints.islands, island, i));
        if (body->ballast.moment > 0 || body->substep_ballast.moment > 0)
            return true;
    }
    return false;
}

static void close_island(struct stepper *stepper, struct island_workspace *workspace,
                         const struct island *island, size_t place)
{
    (void)place;
    struct island_outcome *outcome = outcome_of(stepper, island);
    workspace_load_closing(workspace, stepper, island, outcome->last_step);
    workspace->island.lossy_impact = outcome->lossy_impact;
    if (outcome->substepped)
        relieve_closing_kick(stepper, &workspace->island);
    else
        island_close(stepper, workspace, outcome);
    outcome->delta = workspace->island.delta;
    EACH_BODY(body, &workspace->island)
        kinematics_set_velocity(&stepper->state.bodies, body->index, body->velocity);
    ARRAY_EACH(const struct island_joint, joint, workspace->island.joints)
        joint_ledger_merge(&joint->cache->booked, &joint->result.booked);
}

/* A sub-stepped island has had its last velocity stage, and needs this only to cancel ballast. */
static void close_islands(struct stepper *stepper)
{
    struct constraints *constraints = &stepper->constraints;
    constraints->pending.count = 0;
    for (uint32_t i = 0; i < constraints->islands.list.count; i++) {
        const struct island *island = &constraints->islands.list.items[i];
        const struct island_outcome *outcome = outcome_of(stepper, island);
        if (outcome && (!outcome->substepped || has_ballast(stepper, island)))
            ARRAY_APPEND(&stepper->arena, constraints->pending, i);
    }
    work_on_pending(stepper, close_island);
    for (size_t place = 0; place < constraints->pending.count; place++) {
        const struct island_outcome *outcome = outcome_of(stepper, pending_island(stepper, place));
        post_delta(stepper, &outcome->delta);
        constraints->report.any_solved |= !outcome->held;
    }
}

static void reset_step(struct stepper *stepper)
{
    struct constraints *constraints = &stepper->constraints;
    for (uint32_t body = 0; body < stepper->model->rigid_count; body++) {
        struct body_cache *cache = &constraints->bodies[body];
        if (stepper->state.status[body] == STATUS_WAITING)
            continue;
        if (constraints->results[body].outcome == NO_INDEX)
            cache->reaction = (struct spatial){0};
        cache->velocity_reset = false;
        constraints->results[body].outcome = NO_INDEX;
        constraints->results[body].work = 0;
    }
    constraints->active = constraints->velocity_reset = false;
}

void constraints_finish(struct stepper *stepper)
{
    struct constraints *constraints = &stepper->constraints;
    /* A balanced joint may have moved a body on from where its island left its contacts. */
    for (size_t i = 0; stepper->model->joint_index.any_balanced && i < stepper->contacts.list.count;
         i++) {
        struct contact *contact = &stepper->contacts.list.items[i];
        contact->impacted |= !state_pair_waits(&stepper->state, contact->body[0], contact->body[1]);
        contact->advanced = false;
    }
    displacements_measure(stepper);
    contacts_update(&stepper->contacts);
    joint_states_update(stepper, constraints->step.length);
    if (constraints->active) {
        if (!constraints->whole_kick) {
            if (constraints->soft_active)
                soft_velocity_stage(stepper);
            sleep_hold(stepper, AFTER_KICK);
            close_islands(stepper);
            joints_balance(stepper, AFTER_KICK);
        }
        if (constraints->soft_active)
            soft_book_velocity_stage(stepper);
        if (stepper->model->caps_speeds)
            kick_cap_speeds(stepper, AFTER_KICK);
        if (!constraints->whole_kick)
            states_solve(stepper, &stepper->state.bodies, constraints->step.end,
                         constraints->step.length / 2);
        accumulator_update(&stepper->accumulator, &stepper->state.bodies);
    }
    motors_update_history(stepper);
    actuators_update_history(stepper);
    sleep_update(stepper);
    reset_step(stepper);
}
