#include "sim/dynamics/stepping/stepping.h"

#include "sim/model/angles.h"
#include "sim/dynamics/integrators/integrator.h"
#include "sim/sensing/sense.h"
#include "sim/dynamics/stepping/needs.h"
#include "sim/dynamics/stepping/passes.h"
#include "sim/dynamics/totals.h"

void stepping_create(struct world *world)
{
    struct arena *arena = &world->arena;
    uint32_t count = world->model->body_count;
    if (!world->constraints.possible || !(world->stepping = ARENA_NEW(arena, struct stepping, 1)))
        return;
    struct stepping *stepping = world->stepping;
    stepping->needs = ARENA_NEW(arena, struct step_need, count);
    stepping->engaged = ARENA_NEW(arena, bool, count);
    stepping->system = ARENA_NEW(arena, uint32_t, count);
    stepping->marks = ARENA_NEW(arena, uint8_t, count);
    stepping->odometers = ARENA_NEW(arena, struct odometer, count);
    stepping->plain = true;
}

static int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* The steps that the whole world shares. With soft bodies it is one group. */
static int64_t count_shared_steps(struct world *world, bool forces_changed)
{
    int64_t asked = needs_asked_steps(world);
    if (!world->soft)
        return asked;
    int64_t steps = larger(soft_needed_steps(world, forces_changed), needs_of_all(world));
    /* Soft bodies take the scene's sub-steps by themselves, which costs much less. */
    return world->constraints.islands.awake_count ? larger(steps, asked) : steps;
}

void stepping_advance(struct world *world, struct interval tick, bool forces_changed)
{
    struct stepping *stepping = world->stepping;
    if (stepping) {
        stepping->forces_changed = forces_changed || world->constraints.jolted;
        stepping->plain = true;
    }
    int64_t steps = world->steps = count_shared_steps(world, forces_changed);
    world->constraints.report = (struct solver_report){0};
    for (int64_t i = 0; i < steps && (i == 0 || !totals_are_lost(world)); i++) {
        struct interval step =
            interval_part(tick, (double)i / (double)steps, (double)(i + 1) / (double)steps);
        sensing_begin_step(world, (double)i / (double)steps);
        if (stepping)
            passes_advance(world, step);
        else
            integrator_of(&world->model->settings)->advance(world, step);
        if (steps > 1)
            angles_catch_up(&world->state, world->model, step.end);
    }
}

bool stepping_took_one_step(const struct world *world, uint32_t body)
{
    const struct stepping *stepping = world->stepping;
    if (world->steps > 1 || !stepping || stepping->plain)
        return world->steps <= 1;
    uint8_t pass = stepping->plans[0]->pass[body];
    return pass == PASS_PLAIN || pass == PASS_FREE;
}
