#include "sim/expr/live_totals.h"

void live_totals_measure(struct live_totals *live_totals, const struct model *model,
                         const struct state *state, const struct kinematics *bodies)
{
    live_totals->bodies = bodies;
    live_totals->momenta = (struct account){0};
    live_totals->potential = state->totals.potential;
    for (uint32_t body = 0; body < model->body_count; body++) {
        if (state_is_free(state, body)) {
            struct account momenta = kinematics_momenta(bodies, model, body);
            account_merge(&live_totals->momenta, &momenta);
        }
    }
}

struct totals expr_totals(const struct expr_context *context)
{
    const struct live_totals *live_totals = context->live_totals;
    struct totals totals = context->state->totals;
    if (!live_totals)
        return totals;
    struct account sum = live_totals->momenta;
    /* Under a finite difference, only the contribution of `it` has changed. */
    if (context->bodies != live_totals->bodies && context->it != NO_INDEX) {
        struct account change = kinematics_momenta(context->bodies, context->model, context->it),
                       was = kinematics_momenta(live_totals->bodies, context->model, context->it);
        account_add_scaled(&change, &was, -1);
        account_merge(&sum, &change);
    }
    totals.kinetic = sum.work;
    totals.potential = live_totals->potential;
    totals.momentum = sum.impulse;
    totals.angular_momentum = sum.angular_impulse;
    return totals;
}
