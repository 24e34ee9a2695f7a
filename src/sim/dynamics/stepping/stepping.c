#include "sim/dynamics/stepping/stepping.h"

#include <assert.h>
#include <stdlib.h>

#include "sim/dynamics/integrators/integrator.h"
#include "sim/dynamics/islands/pipeline.h"
#include "sim/dynamics/soft/solver.h"
#include "sim/dynamics/soft_graph.h"
#include "sim/dynamics/stepping/force_steps.h"
#include "sim/dynamics/stepping/passes.h"
#include "sim/dynamics/stepping/soft_group.h"
#include "sim/dynamics/totals.h"
#include "sim/model/angles.h"

static void create_stepping(struct stepper *stepper)
{
    struct arena *arena = &stepper->arena;
    uint32_t count = stepper->model->body_count;
    if (!stepper->constraints.possible ||
        !(stepper->stepping = ARENA_NEW(arena, struct stepping, 1)))
        return;
    struct stepping *stepping = stepper->stepping;
    stepping->needs = ARENA_NEW(arena, struct step_need, count);
    stepping->engaged = ARENA_NEW(arena, bool, count);
    stepping->system = ARENA_NEW(arena, uint32_t, count);
    stepping->marks = ARENA_NEW(arena, uint8_t, count);
    stepping->travel_bounds = ARENA_NEW(arena, struct travel_bound, stepper->model->rigid_count);
    stepping->soft_paths = ARENA_NEW(arena, struct bounds, stepper->model->soft_bodies.count);
    stepping->wet_shares =
        ARENA_NEW(arena, double, stepper->model->rigid_count * stepper->accumulator.inertial_count);
    stepping->plain = true;
}

struct stepper *stepper_create(const struct model *model, struct machine machine)
{
    struct stepper *stepper = malloc(sizeof *stepper);
    if (!stepper)
        return NULL;
    *stepper = (struct stepper){.model = model, .machine = machine, .max_threads = machine.threads};
    struct arena *arena = &stepper->arena;
    state_allocate(&stepper->state, arena, model);
    state_allocate(&stepper->before, arena, model);
    state_allocate(&stepper->initial, arena, model);
    accumulator_create(&stepper->accumulator, arena,
                       (struct force_view){.model = model,
                                           .state = &stepper->state,
                                           .initial = &stepper->initial,
                                           .machine = machine});
    stepper->base = ARENA_NEW(arena, struct spatial, model->body_count);
    stepper->kick = ARENA_NEW(arena, struct spatial, model->body_count);
    stepper->mid_velocity = ARENA_NEW(arena, struct spatial, model->body_count);
    stepper->state_base = ARENA_NEW(arena, double, model->states.count);
    kinematics_allocate(&stepper->jacobian.trial, arena, model);
    ledger_allocate(&stepper->stage_ledger, arena, model->sources.count, model->acting.count);
    constraints_create(stepper);
    create_stepping(stepper);
    soft_create(stepper);
    const struct integrator *integrator = integrator_of(&model->settings);
    if (integrator == &adaptive_integrator)
        stepper->state.carry = ARENA_NEW(arena, double, stepper->state.bodies.value_count);
    if (integrator->create_workspace)
        stepper->workspace = integrator->create_workspace(arena, model);
    return stepper;
}

void stepper_free(struct stepper *stepper)
{
    if (!stepper)
        return;
    constraints_free(stepper);
    jacobian_free(&stepper->jacobian);
    arena_free(&stepper->scratch);
    arena_free(&stepper->arena);
    free(stepper);
}

/* The steps that the whole world shares. Soft bodies take the scene's sub-steps by themselves,
 * which costs much less, so the tick is left whole unless an island or another group needs them. */
static int64_t count_shared_steps(struct stepper *stepper, struct interval tick)
{
    int64_t asked = stepping_requested_steps(stepper);
    if (asked == 1 || !stepper->soft || stepper->constraints.islands.awake_count)
        return asked;
    soft_graph_find(stepper, tick.length);
    return soft_group_has_all(stepper) ? 1 : asked;
}

void stepping_advance(struct stepper *stepper, struct interval tick, bool forces_changed)
{
    struct stepping *stepping = stepper->stepping;
    if (stepping) {
        stepping->forces_changed = forces_changed || stepper->constraints.velocity_reset;
        stepping->plain = true;
        stepping->soft_steps = soft_needed_steps(stepper, forces_changed);
    }
    int64_t steps = stepper->steps = count_shared_steps(stepper, tick);
    assert(steps >= 1);
    stepper->constraints.report = (struct solver_report){0};
    stepper->touches.list.count = stepper->bounces.count = stepper->broken_joints.count = 0;
    stepper->impact_log.count = 0;
    stepper->fell_back = false;
    for (int64_t i = 0; i < steps && (i == 0 || !state_has_diverged(stepper)); i++) {
        struct interval step =
            interval_part(tick, (double)i / (double)steps, (double)(i + 1) / (double)steps);
        stepper->step_start = (double)i / (double)steps;
        if (stepping)
            passes_advance(stepper, step);
        else
            integrator_of(&stepper->model->settings)->advance(stepper, step);
        if (steps > 1)
            angles_advance_to(&stepper->state, stepper->model, step.end);
    }
}

bool stepping_took_one_step(const struct stepper *stepper, uint32_t body)
{
    assert(body < stepper->model->body_count);
    const struct stepping *stepping = stepper->stepping;
    if (stepper->steps > 1 || !stepping || stepping->plain)
        return stepper->steps <= 1;
    const struct step_plan *plan = stepping->plans[0];
    uint8_t pass = plan->pass[body];
    return pass == PASS_SOFT ? plan->soft_steps == 1 : pass == PASS_PLAIN || pass == PASS_FREE;
}
