/* contact_force(A, B): the sum of the contact forces on the bodies of A from those of B. */
#include "sim/expr/node.h"
#include "sim/model/state.h"
#include "sim/model/targets.h"

/* A set, or if that is NULL, a run of consecutive bodies. */
struct members {
    const struct body_set *set;
    uint32_t first, count;
};

static struct members members_of(struct contact_party party, const struct expr_context *context)
{
    if (party.set)
        return (struct members){party.set, .count = party.set->count};
    const struct model *model = context->model;
    uint32_t body = party.body != INDEX_OF_IT ? party.body
                    : context->it_is_whole    ? model_whole(model, context->it)
                                              : context->it;
    return (struct members){NULL, model_first_body(model, body),
                            index_is_soft(body) ? model_soft(model, body - FIRST_SOFT_INDEX)->count
                                                : 1};
}

static bool is_member(struct members members, uint32_t body)
{
    return members.set ? body_set_find(members.set, body) != NO_INDEX
                       : body >= members.first && body - members.first < members.count;
}

static dvec3 sum_forces(const struct state *state, struct members on, struct members from)
{
    const struct pair_force *pairs = state->pair_forces.items;
    dvec3 sum = vec_zero();
    for (uint32_t i = 0; i < on.count; i++) {
        uint32_t body = on.set ? on.set->bodies[i] : on.first + i;
        /* The forces between two bodies that are both in both cancel. */
        bool in_both = is_member(from, body);
        for (size_t k = state_first_pair_force(state, body);
             k < state->pair_forces.count && pairs[k].body == body; k++)
            if (is_member(from, pairs[k].other) && !(in_both && is_member(on, pairs[k].other)))
                sum = vec_add(sum, pairs[k].force);
    }
    return sum;
}

dvec3 contact_force_evaluate(const struct expr *expr, const struct expr_context *context)
{
    struct members a = members_of(expr->parties[0], context),
                   b = members_of(expr->parties[1], context);
    if (expr->strict && (a.count == 0 || b.count == 0))
        return vec_all(NAN);
    /* From the smaller side, so that contact_force(grains, it) does not cost a pass for each. */
    return a.count <= b.count ? sum_forces(context->state, a, b)
                              : vec_sub(vec_zero(), sum_forces(context->state, b, a));
}
