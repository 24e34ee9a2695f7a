#include "sim/dynamics/steady_state.h"

#include <string.h>

#include "sim/world/world.h"

/* Each island was held in equilibrium all through the tick. */
static bool nothing_was_solved(const struct world *world)
{
    return world->constraints.report.any_held && !world->constraints.report.any_solved;
}

static bool is_timeless(const struct world *world)
{
    const struct model *model = world->model;
    if (model->joints.count || world->soft || world->sensing || model->settings.sleep ||
        model->tampering.deliver || (world->loading.reads & (READS_TIME | READS_BOOKS)))
        return false;
    for (size_t entry = 0; entry < world->loading.count; entry++) {
        const struct force_output *output = &world->loading.outputs[entry];
        if (output->duty > 0 && output->force->type->kind == FORCE_GUSTY)
            return false;
    }
    return true;
}

static bool nothing_moves(const struct world *world)
{
    const struct kinematics *now = &world->state.bodies;
    for (uint32_t body = 0; body < world->model->body_count; body++)
        if (!vec_is_zero(now->velocity[body]) || !vec_is_zero(now->angular_velocity[body]) ||
            model_body(world->model, body)->motion)
            return false;
    return memcmp(now->values, world->before.bodies.values, now->value_count * sizeof(double)) == 0;
}

void standstill_notice(struct world *world)
{
    struct standstill *standstill = &world->standstill;
    const struct ledger *now = &world->state.ledger, *before = &world->before.ledger;
    standstill->reached = nothing_was_solved(world) && nothing_moves(world) && is_timeless(world) &&
                          ARRAY_RESIZE(&world->arena, standstill->deliveries, now->source_count);
    if (!standstill->reached)
        return;
    for (size_t source = 0; source < now->source_count; source++) {
        struct account *delivery = &standstill->deliveries.items[source];
        *delivery = now->accounts[source];
        account_add_scaled(delivery, &before->accounts[source], -1);
        delivery->work = 0;
    }
    standstill->gross_impulse = now->gross_impulse - before->gross_impulse;
}

void standstill_repeat(struct world *world)
{
    struct ledger *ledger = &world->state.ledger;
    for (size_t source = 0; source < ledger->source_count; source++)
        account_merge(&ledger->accounts[source], &world->standstill.deliveries.items[source]);
    ledger->gross_impulse += world->standstill.gross_impulse;
    world->state.tick++;
    world->loading.view.time = world_time(world);
}
