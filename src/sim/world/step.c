/* The tick. */
#include "sim/world/step.h"

#include "sim/dynamics/soft/solver.h"
#include "sim/dynamics/states.h"
#include "sim/dynamics/stepping/stepping.h"
#include "sim/dynamics/totals.h"
#include "sim/dynamics/touches.h"
#include "sim/expr/control.h"
#include "sim/model/angles.h"
#include "sim/model/torn_mesh.h"
#include "sim/sensing/sensing.h"
#include "sim/world/edit.h"

#include <assert.h>

/* Switching a potential on or off is no error of the method. */
void step_refresh_forces(struct stepper *stepper)
{
    struct accumulator *accumulator = &stepper->accumulator;
    double held = accumulator->potential - accumulator->idle_potential;
    accumulator_evaluate(accumulator, &stepper->state.bodies, stepper_time(stepper));
    stepper->state.ledger.supplied_energy +=
        accumulator->potential - accumulator->idle_potential - held;
}

bool step_schedule_forces(struct stepper *stepper)
{
    int64_t tick = stepper->state.tick;
    bool changed = accumulator_schedule(&stepper->accumulator, tick);
    /* What initial() reads is settled only after the forces' first evaluation. */
    if (changed || (stepper->accumulator.reads & (READS_RESULTS | (tick ? 0 : READS_MODEL))))
        step_refresh_forces(stepper);
    return changed;
}

/* True if any was due. */
static bool run_events(struct world *world)
{
    if (!script_run(&world->script))
        return false;
    ARRAY_EACH(const struct given_impulse, given, world->script.impulses)
        diagnose_impulse(&world->diagnosis, given->body, given->asked, given->received);
    return true;
}

static void advance(struct world *world, bool forces_changed)
{
    struct stepper *stepper = world->stepper;
    ledger_begin_tick(&stepper->state.ledger);
    stepping_advance(stepper, stepper_interval(stepper), forces_changed);
    if (stepper->fell_back)
        diagnose_fallback(&world->diagnosis);
    stepper->state.tick++;
    angles_finish_tick(&stepper->state, &stepper->before, world->model);
}

void step_finish_joints(struct world *world)
{
    joint_states_finish_tick(world->stepper);
    ARRAY_EACH(const uint32_t, index, world->stepper->broken_joints) {
        const struct joint *joint = world->state->joints[*index];
        event_log_add(&world->log, world->state->tick, "break", joint->name,
                      model_body(world->model, joint->a)->name);
    }
}

/* One entry for each body that tore, however many of its springs did. */
static void log_tears(struct world *world)
{
    const struct tears *now = &world->state->tears, *before = &world->before->tears;
    for (uint32_t i = 0;
         now->list.count > before->list.count && i < world->model->soft_bodies.count; i++) {
        const struct soft_body *soft = model_soft(world->model, i);
        if (soft_torn_count(soft, now) > soft_torn_count(soft, before))
            event_log_add(&world->log, world->state->tick, "tear", soft->body.name, "");
    }
}

void step_measure_contacts(struct stepper *stepper)
{
    soft_count_contacts(stepper);
    touches_measure(stepper);
}

void step_stop(struct world *world, enum stop_reason reason)
{
    world->stop = reason;
    for (size_t i = 0; i < world->model->metrics.count; i++) {
        const struct measurement *metric = world->model->metrics.items[i];
        if (measurement_lists_crossings(metric))
            diagnose_series(&world->diagnosis, metric->name, world->readings.metrics[i].count,
                            readings_values(&world->readings, i).count);
    }
    diagnose_finish(&world->diagnosis);
    readings_finish(&world->readings, reason == STOP_DIVERGED);
}

static void take_readings(struct world *world)
{
    readings_take(&world->readings);
    if (readings_should_stop(&world->readings))
        step_stop(world, STOP_CONDITION);
    else if (world->state->tick == world->model->settings.ticks && !world->model->interactive)
        step_stop(world, STOP_END);
}

void step_observe(struct world *world)
{
    diagnose_tick(&world->diagnosis);
    take_readings(world);
}

void step_diagnose_state(struct world *world, uint32_t index)
{
    char cause[FINDING_TEXT_SIZE];
    FINDING_SAY(cause, "The state \"%s\" is not finite after that.",
                model_state(world->model, index)->name);
    diagnose_bad_value(&world->diagnosis, cause);
}

/* The run ends at its last finite state. */
static void undo_tick(struct world *world, uint32_t culprit)
{
    struct stepper *stepper = world->stepper;
    struct state *state = &stepper->state;
    uint32_t bad_state = states_find_runaway(stepper);
    state_copy(state, &stepper->before, world->model, stepper->machine.threads);
    /* A law may fail with time alone. */
    accumulator_evaluate(&stepper->accumulator, &state->bodies, stepper_interval(stepper).end);
    if (bad_state != NO_INDEX)
        step_diagnose_state(world, bad_state);
    else
        diagnose_divergence(&world->diagnosis, culprit);
    accumulator_evaluate(&stepper->accumulator, &state->bodies, stepper_time(stepper));
    step_stop(world, STOP_DIVERGED);
}

static void stop_at_fault(struct world *world)
{
    diagnose_bad_value(&world->diagnosis, world->script.fault);
    step_stop(world, STOP_DIVERGED);
}

static void repeat_tick(struct world *world)
{
    steady_state_repeat(world->stepper);
    diagnose_repeat(&world->diagnosis);
    take_readings(world);
}

static void take_tick(struct world *world, bool forces_changed)
{
    struct stepper *stepper = world->stepper;
    advance(world, forces_changed);
    step_finish_joints(world);
    log_tears(world);
    steady_state_detect(stepper);
    if (!totals_measure(stepper) || states_find_runaway(stepper) != NO_INDEX) {
        undo_tick(world, state_find_runaway(stepper));
        return;
    }
    step_measure_contacts(stepper);
    if (world->sensing)
        sensing_measure(world->sensing);
    step_observe(world);
}

bool world_step(struct world *world)
{
    assert(world->stop == STOP_RUNNING);
    struct stepper *stepper = world->stepper;
    world->log.entries.count = 0;
    bool edited = world->edits && edits_begin_tick(world);
    bool forces_changed = step_schedule_forces(stepper);
    bool scripted = run_events(world) || edited;
    stepper->constraints.velocity_reset = scripted || stepper->state.tick == 0;
    state_copy(&stepper->before, &stepper->state, world->model, stepper->machine.threads);
    states_find_rates(stepper, stepper_time(stepper), stepper->before.state_rates);
    readings_begin_tick(&world->readings, scripted);
    if (forces_changed || scripted)
        diagnose_forces(&world->diagnosis);

    if (world->script.fault[0])
        stop_at_fault(world);
    else if (stepper->steady_state.reached && !forces_changed && !scripted)
        repeat_tick(world);
    else
        take_tick(world, forces_changed);
    if (world->edits)
        edits_end_tick(world);
    return !stepper_out_of_memory(stepper);
}
