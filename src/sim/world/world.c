#include "sim/world/world.h"

#include <stdlib.h>

#include "sim/model/angles.h"
#include "sim/dynamics/touches.h"
#include "sim/dynamics/kinematic.h"
#include "sim/dynamics/integrators/integrator.h"
#include "sim/sensing/sense.h"
#include "sim/world/step.h"
#include "sim/dynamics/stepping/stepping.h"
#include "sim/dynamics/totals.h"

#if defined(HAVE_AVX2_KERNELS) && __has_include(<sys/platform/x86.h>)
#include <sys/platform/x86.h>
#define CPU_HAS_AVX2 CPU_FEATURE_ACTIVE(AVX2) /* which GLIBC_TUNABLES can mask */
#elif defined(HAVE_AVX2_KERNELS)
#define CPU_HAS_AVX2 __builtin_cpu_supports("avx2")
#else
#define CPU_HAS_AVX2 false
#endif

const char *const stop_reason_names[] = {"running", "end", "stop_when", "diverged"};

struct machine machine_detect(int threads)
{
    return (struct machine){.threads = threads, .avx2 = CPU_HAS_AVX2};
}

static bool allocate(struct world *world)
{
    const struct model *model = world->model;
    struct arena *arena = &world->arena;
    state_allocate(&world->state, arena, model);
    state_allocate(&world->before, arena, model);
    state_allocate(&world->initial, arena, model);
    loading_create(&world->loading, arena,
                   (struct force_view){.model = model,
                                       .state = &world->state,
                                       .initial = &world->initial,
                                       .machine = world->machine});
    world->base = ARENA_NEW(arena, struct screw, model->body_count);
    world->kick = ARENA_NEW(arena, struct screw, model->body_count);
    world->pace = ARENA_NEW(arena, struct screw, model->body_count);
    kinematics_allocate(&world->jacobian.trial, arena, model->body_count);
    ledger_allocate(&world->foreseen, arena, model->sources.count, model->acting.count);
    diagnosis_create(&world->diagnosis, arena, model);
    readings_create(&world->readings, arena, model);
    script_create(world);
    sensing_create(world);
    constraints_create(world);
    stepping_create(world);
    soft_create(world);
    const struct integrator *integrator = integrator_of(&model->settings);
    if (integrator == &adaptive_integrator)
        world->state.carry = ARENA_NEW(arena, double, world->state.bodies.value_count);
    if (integrator->create_workspace)
        world->workspace = integrator->create_workspace(arena, model);
    return !arena->failed;
}

static void remember_start(struct world *world)
{
    state_copy(&world->initial, &world->state, world->model, 1);
    state_copy(&world->before, &world->state, world->model, 1);
}

/* Each stage may read, as initial(), what those before it have settled. */
static void start(struct world *world)
{
    struct state *state = &world->state;
    state_start(state, world->model);
    remember_start(world);
    driven_place(world, &state->bodies, 0);
    for (uint32_t i = 0; i < angles_count(world->model); i++)
        angles_restart(state, world->model, i);
    uint32_t runaway = totals_measure(world) ? NO_INDEX : totals_find_runaway(world);
    if (runaway != NO_INDEX)
        state_copy(state, &world->before, world->model, 1);
    remember_start(world);
    sensing_measure(world);
    remember_start(world);

    loading_schedule(&world->loading, 0);
    loading_evaluate(&world->loading, &state->bodies, 0);
    if (world->constraints.possible && runaway == NO_INDEX) {
        constraints_survey(world, step_interval(world));
        contacts_tally_start(world);
        soft_survey(world);
        joint_states_finish_tick(world);
    }
    totals_measure(world);
    touches_measure(world);
    remember_start(world);

    diagnose_scene(world);
    if (runaway != NO_INDEX) {
        diagnose_divergence(world, runaway);
        step_stop(world, STOP_DIVERGED);
        return;
    }
    diagnose_forces(world);
    step_observe(world);
}

struct world *world_create(const struct model *model, struct machine machine)
{
    struct world *world = malloc(sizeof *world);
    if (!world)
        return NULL;
    *world = (struct world){.model = model, .machine = machine, .most_threads = machine.threads};
    if (allocate(world))
        start(world);
    if (!world_out_of_memory(world))
        return world;
    world_free(world);
    return NULL;
}

void world_use_threads(struct world *world, int threads)
{
    world->machine.threads = world->loading.view.machine.threads = threads;
}

void world_free(struct world *world)
{
    if (!world)
        return;
    constraints_free(world);
    jacobian_free(&world->jacobian);
    arena_free(&world->scratch);
    arena_free(&world->arena);
    free(world);
}

/* The first tick after this one that some force begins with, or the end of the run. */
static int64_t next_opening(const struct model *model, int64_t tick)
{
    int64_t next = model->settings.ticks;
    for (size_t i = 0; i < model->forces.count; i++) {
        const struct force *force = model->forces.items[i];
        int64_t opening =
            settings_tick_at(&model->settings, force->start + 0.499 * model->settings.dt);
        if (opening > tick && opening < next)
            next = opening;
    }
    return next;
}

/* Tries the forces that begin later on the bodies as they start. */
bool world_foresee(struct world *world)
{
    enum { MOST_OPENINGS = 64 };
    for (int i = 0; i < MOST_OPENINGS && world->stop == STOP_RUNNING; i++) {
        world->state.tick = next_opening(world->model, world->state.tick);
        if (world->state.tick == world->model->settings.ticks)
            break;
        step_schedule_forces(world);
        diagnose_forces(world);
    }
    return !world_out_of_memory(world);
}

const struct kinematics *world_read_back(const struct world *world, const struct kinematics *bodies,
                                         struct kinematics *spare, struct arena *arena)
{
    const struct model *model = world->model;
    if (!world_records_a_copy(world))
        return bodies;
    kinematics_allocate(spare, arena, model->body_count);
    if (arena->failed)
        return bodies;
    kinematics_copy(spare, bodies);
    model->tampering.read_back(spare, model->body_count);
    return spare;
}
