#include "sim/dynamics/stepping/passes.h"

#include <string.h>

#include "sim/model/angles.h"
#include "sim/dynamics/kinematic.h"
#include "sim/sensing/sense.h"
#include "sim/dynamics/stepping/near_pass.h"
#include "sim/dynamics/stepping/needs.h"
#include "sim/dynamics/totals.h"

static void advance(struct world *world, struct interval interval, int depth);

/* Between constraints_begin and constraints_close. */
static void integrate_constrained(struct world *world, struct interval step)
{
    const struct integrator *integrator = integrator_of(&world->model->settings);
    if (world->soft ? integrator != &verlet_integrator : !integrator->takes_constraints) {
        diagnose_fallback(world);
        integrator = &verlet_integrator;
    }
    integrator->advance(world, step);
}

static void read_odometers(struct world *world, double h)
{
    const struct constraints *constraints = &world->constraints;
    for (uint32_t body = 0; body < world->model->rigid_count; body++) {
        if (!world_can_push(world, body))
            continue;
        struct odometer *odometer = &world->stepping->odometers[body];
        const struct body_path *path = &constraints->results[body].path;
        bool in_island = constraints->results[body].outcome != NO_INDEX;
        dvec3 shift =
            vec_sub(world->state.bodies.position[body], constraints->start.position[body]);
        dvec3 reach = in_island ? vec_max(vec_abs(path->low), vec_abs(path->high)) : vec_zero();
        odometer->distance += vec_length(vec_max(vec_abs(shift), reach));
        odometer->angle +=
            in_island ? path->turn : h * vec_length(world_velocity(world, body).angular);
    }
}

static void take_step(struct world *world, const struct plan *plan, struct interval step)
{
    struct constraints *constraints = &world->constraints;
    const struct integrator *integrator = integrator_of(&world->model->settings);
    bool is_free = plan->current >= PASS_FREE;
    sensing_begin_step(world, (step.start - world_time(world)) / world->model->settings.dt);
    constraints->step = step;
    if (!is_free && plan->current != PASS_PLAIN)
        constraints_survey(world, step);
    constraints_begin(world);
    kinematics_copy(&constraints->start, &world->state.bodies);
    if (is_free) {
        constraints->active = false;
        integrator->advance(world, step);
        if (integrator != &adaptive_integrator) /* which checks each step of its own */
            near_pass_check_step(world, &constraints->start, step);
    } else {
        integrate_constrained(world, step);
        read_odometers(world, step.length);
    }
    constraints_close(world);
    angles_catch_up(&world->state, world->model, step.end);
}

static void take_pass(struct world *world, struct plan *plan)
{
    driven_aim(world, plan->interval);
    constraints_regroup(world);
    if (plan->current >= PASS_FREE)
        near_pass_begin_trial(world, plan);
    int steps = plan->current == PASS_SPLIT
                    ? 2
                    : 1 << (plan->current - (plan->current < PASS_FREE ? PASS_PLAIN : PASS_FREE));
    for (int i = 0; i < steps && !plan->spoilt && !world_out_of_memory(world) &&
                    (i == 0 || !totals_are_lost(world));
         i++) {
        struct interval step =
            interval_part(plan->interval, (double)i / steps, (double)(i + 1) / steps);
        if (plan->current == PASS_SPLIT)
            advance(world, step, plan->depth + 1);
        else
            take_step(world, plan, step);
    }
    world->stepping->trial = NULL;
}

static void copy_body(struct kinematics *to, const struct kinematics *from, uint32_t body)
{
    to->position[body] = from->position[body];
    to->orientation[body] = from->orientation[body];
    kinematics_set_velocity(to, body, kinematics_velocity(from, body));
}

static bool waits(const struct plan *plan, uint32_t body)
{
    return plan->pass[body] != NO_PASS && plan->pass[body] != plan->current;
}

/* Kinematic bodies go through the interval in every pass. */
static void take_pass_among_others(struct world *world, struct plan *plan)
{
    struct state *state = &world->state;
    struct stepping *stepping = world->stepping;
    size_t waiting = stepping->waiting;
    kinematics_copy(&state->bodies, &plan->start);
    for (uint32_t body = 0; body < world->model->body_count; body++) {
        plan->status[body] = state->status[body];
        state->status[body] = waits(plan, body) ? STATUS_WAITING : state->status[body];
        stepping->waiting += waits(plan, body);
        if (plan->pass[body] == NO_PASS && body < angles_count(world->model))
            state->angles[body] = plan->angles[body];
    }
    loading_evaluate(&world->loading, &state->bodies, plan->interval.start);
    take_pass(world, plan);
    if (plan->current < PASS_FREE && (plan->passes & ((1U << plan->current) - 1)))
        near_pass_check_groups(world, plan);
    for (uint32_t body = 0; body < world->model->body_count; body++) {
        if (waits(plan, body))
            state->status[body] = plan->status[body];
        else
            copy_body(&plan->end, &state->bodies, body);
    }
    stepping->waiting = waiting;
}

static bool is_between_passes(const struct plan *plan, const struct contact *contact)
{
    uint8_t a = plan->pass[contact->body[0]], b = plan->pass[contact->body[1]];
    return a != b && a != NO_PASS && b != NO_PASS;
}

/* Puts every body at its end, and brings up to date what lies between two passes. */
static void reunite(struct world *world, const struct plan *plan)
{
    kinematics_copy(&world->state.bodies, &plan->end);
    ARRAY_EACH(struct contact, contact, world->contacts.list) {
        if (is_between_passes(plan, contact)) {
            struct encounter encounter = encounter_now(contact, &world->state.bodies);
            contact_refresh(&world->contacts, contact, &encounter);
        }
    }
    joint_states_follow_loose(world);
    constraints_regroup(world);
    loading_evaluate(&world->loading, &world->state.bodies, plan->interval.end);
}

static void take_several_passes(struct world *world, struct plan *plan)
{
    struct state *state = &world->state;
    struct solver_report *report = &world->constraints.report;
    int64_t substeps_before = report->substeps, most_substeps = 0;
    double stored = 0, lead = state->angles_lead;
    kinematics_copy(&plan->start, &state->bodies);
    memcpy(plan->angles, state->angles, angles_count(world->model) * sizeof *plan->angles);
    for (plan->current = 0; plan->current < PASS_COUNT && !plan->spoilt; plan->current++) {
        if (!(plan->passes >> plan->current & 1))
            continue;
        report->substeps = 0;
        state->angles_lead = lead;
        take_pass_among_others(world, plan);
        most_substeps = report->substeps > most_substeps ? report->substeps : most_substeps;
        stored += report->stored;
    }
    report->substeps = substeps_before + most_substeps;
    report->stored = stored;
    if (!plan->spoilt)
        reunite(world, plan);
}

static bool has_several_passes(const struct plan *plan)
{
    return plan->passes & (plan->passes - 1);
}

static bool is_on_trial(const struct plan *plan, uint32_t body)
{
    return plan->pass[body] >= PASS_FREE && plan->pass[body] != NO_PASS;
}

static void try_plan(struct world *world, struct plan *plan)
{
    ARRAY_EACH(struct contact, contact, world->contacts.list)
        if (is_between_passes(plan, contact) || is_on_trial(plan, contact->body[0]) ||
            is_on_trial(plan, contact->body[1]))
            contact->linked = false;
    plan->spoilt = false;
    if (has_several_passes(plan)) {
        take_several_passes(world, plan);
    } else {
        plan->current = plan->passes ? __builtin_ctz(plan->passes) : PASS_FREE;
        take_pass(world, plan);
    }
}

static struct plan *begin_plan(struct world *world, struct interval interval, int depth)
{
    struct arena *arena = &world->arena;
    uint32_t count = world->model->body_count;
    struct plan *plan = world->stepping->plans[depth];
    if (!plan && (plan = world->stepping->plans[depth] = ARENA_NEW(arena, struct plan, 1))) {
        plan->pass = ARENA_NEW(arena, uint8_t, count);
        plan->group = ARENA_NEW(arena, uint32_t, count);
        plan->status = ARENA_NEW(arena, uint8_t, count);
        plan->angles = ARENA_NEW(arena, double, angles_count(world->model));
        kinematics_allocate(&plan->start, arena, count);
        kinematics_allocate(&plan->end, arena, count);
    }
    if (!plan || arena->failed)
        return NULL;
    plan->interval = interval;
    plan->depth = depth;
    plan->tries = 0;
    plan->touches.count = 0;
    groups_plan(world, plan);
    return plan;
}

static void carry_out(struct world *world, struct plan *plan)
{
    if (world->model->colliders.count > 1 &&
        (has_several_passes(plan) || plan->passes >> PASS_FREE))
        rewind_mark(&plan->rewind, world);
    for (try_plan(world, plan); plan->spoilt && !world_out_of_memory(world);
         try_plan(world, plan)) {
        rewind_return(&plan->rewind, world);
        loading_evaluate(&world->loading, &world->state.bodies, plan->interval.start);
        driven_aim(world, plan->interval);
        plan->tries++;
        groups_plan(world, plan);
    }
}

static void advance(struct world *world, struct interval interval, int depth)
{
    constraints_survey(world, interval);
    struct plan *plan = begin_plan(world, interval, depth);
    if (plan)
        carry_out(world, plan);
}

void passes_advance(struct world *world, struct interval step)
{
    struct stepping *stepping = world->stepping;
    constraints_survey(world, step);
    bool has_choices = !world->soft && (needs_apply(world) ||
                                        !integrator_of(&world->model->settings)->takes_constraints);
    struct plan *plan = has_choices ? begin_plan(world, step, 0) : NULL;
    if (plan && plan->passes != 1U << PASS_PLAIN) {
        stepping->plain = false;
        memset(stepping->odometers, 0, world->model->body_count * sizeof *stepping->odometers);
        carry_out(world, plan);
        return;
    }
    constraints_begin(world);
    integrate_constrained(world, step);
    constraints_close(world);
}
