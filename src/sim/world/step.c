/* The tick. */
#include "sim/world/step.h"

#include "sim/model/angles.h"
#include "sim/dynamics/touches.h"
#include "sim/sensing/sense.h"
#include "sim/dynamics/stepping/stepping.h"
#include "sim/dynamics/totals.h"

bool step_schedule_forces(struct world *world)
{
    struct loading *loading = &world->loading;
    bool changed = loading_schedule(loading, world->state.tick);
    /* What initial() reads is settled only after the forces' first evaluation. */
    if (changed || (loading->reads & (READS_BOOKS | (world->state.tick ? 0 : READS_MODEL)))) {
        /* Switching a potential on or off is no error of the method. */
        double held = loading->potential - loading->idle_potential;
        loading_evaluate(loading, &world->state.bodies, world_time(world));
        world->state.ledger.supplied_energy += loading->potential - loading->idle_potential - held;
    }
    return changed;
}

void step_stop(struct world *world, enum stop_reason reason)
{
    world->stop = reason;
    diagnose_finish(world);
    readings_finish(world);
}

static void take_readings(struct world *world)
{
    readings_take(world);
    if (readings_call_for_stop(world))
        step_stop(world, STOP_CONDITION);
    else if (world->state.tick == world->model->settings.ticks)
        step_stop(world, STOP_END);
}

void step_observe(struct world *world)
{
    diagnose_tick(world);
    take_readings(world);
}

/* The run ends at its last finite state. */
static void undo_tick(struct world *world, uint32_t culprit)
{
    state_copy(&world->state, &world->before, world->model, world->machine.threads);
    double end = settings_time_of(&world->model->settings, world->state.tick + 1);
    loading_evaluate(&world->loading, &world->state.bodies,
                     end); /* a law may fail with time alone */
    diagnose_divergence(world, culprit);
    loading_evaluate(&world->loading, &world->state.bodies, world_time(world));
    step_stop(world, STOP_DIVERGED);
}

struct interval step_interval(const struct world *world)
{
    const struct settings *settings = &world->model->settings;
    return (struct interval){world_time(world), settings_time_of(settings, world->state.tick + 1),
                             settings->dt};
}

static bool repeat_tick(struct world *world)
{
    standstill_repeat(world);
    diagnose_repeat(world);
    take_readings(world);
    return !world_out_of_memory(world);
}

bool world_step(struct world *world)
{
    struct state *state = &world->state;
    world->script.happenings.count = 0;
    bool changed = step_schedule_forces(world);
    bool scripted = script_run(world);
    world->constraints.jolted = scripted || state->tick == 0;
    state_copy(&world->before, state, world->model, world->machine.threads);
    if (changed || scripted)
        diagnose_forces(world);
    else if (world->standstill.reached)
        return repeat_tick(world);

    world->touches.count = 0;
    ledger_begin_tick(&state->ledger);
    stepping_advance(world, step_interval(world), changed);
    state->tick++;
    angles_finish_tick(state, &world->before, world->model);
    joint_states_finish_tick(world);
    standstill_notice(world);

    if (totals_measure(world)) {
        touches_measure(world);
        sensing_measure(world);
        step_observe(world);
    } else {
        undo_tick(world, totals_find_runaway(world));
    }
    return !world_out_of_memory(world);
}
