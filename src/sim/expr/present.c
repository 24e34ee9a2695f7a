#include "sim/expr/present.h"

void present_measure(struct present *present, const struct model *model, const struct state *state,
                     const struct kinematics *bodies)
{
    present->bodies = bodies;
    present->momenta = (struct account){0};
    present->potential = state->totals.potential;
    for (uint32_t body = 0; body < model->body_count; body++) {
        if (state_is_free(state, body)) {
            struct account momenta = kinematics_momenta(bodies, model, body);
            account_merge(&present->momenta, &momenta);
        }
    }
}

struct totals present_totals(const struct expr_context *context)
{
    const struct present *present = context->present;
    struct totals totals = context->state->totals;
    if (!present)
        return totals;
    struct account sum = present->momenta;
    /* A finite difference has nudged `it`. */
    if (context->bodies != present->bodies && context->it != NO_INDEX) {
        struct account change = kinematics_momenta(context->bodies, context->model, context->it),
                       was = kinematics_momenta(present->bodies, context->model, context->it);
        account_add_scaled(&change, &was, -1);
        account_merge(&sum, &change);
    }
    totals.kinetic = sum.work;
    totals.potential = present->potential;
    totals.momentum = sum.impulse;
    totals.angular_momentum = sum.angular_impulse;
    return totals;
}
