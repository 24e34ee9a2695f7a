/* The interpreter: a recursive walk over a compiled expression. */
#include <string.h>
#include <xxhash.h>

#include "sim/expr/aggregate.h"
#include "sim/expr/node.h"
#include "sim/math/random.h"
#include "sim/model/state.h"

static dvec3 number(double value)
{
    return vec(value, 0, 0);
}

double expr_min(double a, double b)
{
    return b < a || isnan(b) ? b : a;
}

double expr_max(double a, double b)
{
    return b > a || isnan(b) ? b : a;
}

bool expr_holds(const struct expr *condition, const struct expr_context *context)
{
    double value = expr_number(condition, context);
    return value < 0 || value > 0;
}

double expr_truth(const struct expr *node, double value)
{
    return node->strict && isnan(value) ? value : value < 0 || value > 0;
}

static double truth_of(const struct expr *expr, size_t operand, const struct expr_context *context)
{
    return expr_truth(expr, expr_number(expr->operands[operand], context));
}

/* Kleene's logic: one operand that is `deciding` settles it, even if the other is NaN. */
static double evaluate_logic(const struct expr *expr, double deciding,
                             const struct expr_context *context)
{
    double first = truth_of(expr, 0, context);
    if (first == deciding)
        return deciding;
    double second = truth_of(expr, 1, context);
    return second == deciding || !isnan(first) ? second : first;
}

static dvec3 evaluate_if(const struct expr *expr, const struct expr_context *context)
{
    double truth = truth_of(expr, 0, context);
    return isnan(truth) ? vec_all(NAN) : expr_evaluate(expr->operands[truth != 0 ? 1 : 2], context);
}

static double compare(const struct expr *expr, double a, double b)
{
    if (expr->strict && (isnan(a) || isnan(b)))
        return NAN;
    switch (expr->op) {
    case OP_LESS:
        return a < b;
    case OP_LESS_EQUAL:
        return a <= b;
    case OP_GREATER:
        return a > b;
    case OP_GREATER_EQUAL:
        return a >= b;
    case OP_EQUAL:
        return a == b;
    default:
        return a != b;
    }
}

static double fold(const struct expr *expr, const struct expr_context *context)
{
    double result = expr_number(expr->operands[0], context);
    for (size_t i = 1; i < expr->count; i++)
        result = expr->binary(result, expr_number(expr->operands[i], context));
    return result;
}

static double argmax(const struct expr *expr, const struct expr_context *context)
{
    double best = -INFINITY, index = 0;
    for (size_t i = 0; i < expr->count; i++) {
        double value = expr_number(expr->operands[i], context);
        if (isnan(value))
            return NAN;
        if (value > best) {
            best = value;
            index = (double)i;
        }
    }
    return index;
}

static dvec3 at_tick_zero(const struct expr *expr, struct expr_context context)
{
    context.state = context.initial;
    context.bodies = &context.initial->bodies;
    context.time = 0;
    context.live_totals = NULL;
    context.state_lead = 0;
    context.model = context.model->original ? context.model->original : context.model;
    return expr_evaluate(expr, &context);
}

static uint32_t body_of(uint32_t index, const struct expr_context *context)
{
    return index == INDEX_OF_IT ? context->it : index;
}

/* A body named explicitly keeps its own mass, even while it is `it`. */
static dvec3 read_quantity(const struct expr *expr, const struct expr_context *context)
{
    const struct quantity *quantity = expr->quantity;
    if (!context->it_is_whole || expr->index != context->it)
        return quantity->read(context, body_of(expr->index, context), quantity->detail);
    struct expr_context alone = *context;
    alone.it_is_whole = false;
    return quantity->read(&alone, expr->index, quantity->detail);
}

static bool stands_for(const struct model *model, uint32_t index, uint32_t body)
{
    return index == body || index == model_whole(model, body);
}

static bool touching(const struct expr_context *context, uint32_t a, uint32_t b)
{
    const struct state *state = context->state;
    const struct model *model = context->model;
    if (!index_is_soft(a) && !index_is_soft(b))
        return state_has_touching(state, a, b);
    for (size_t i = 0; i < state->touching.count; i++) {
        uint32_t low = (uint32_t)(state->touching.items[i] >> 32);
        uint32_t high = (uint32_t)state->touching.items[i];
        if ((stands_for(model, a, low) && stands_for(model, b, high)) ||
            (stands_for(model, a, high) && stands_for(model, b, low)))
            return true;
    }
    return false;
}

static double read_state(uint32_t index, const struct expr_context *context)
{
    double value = context->bodies->states[index];
    return context->state_lead == 0
               ? value
               : value + context->state_lead * context->state->state_rates[index];
}

/* The body's name picks the number, so that adding a body changes no other's. */
static double draw_for_it(const struct expr *expr, const struct expr_context *context)
{
    const char *name = model_name(context->model, context->it);
    return expr_draw(expr->index, expr_number(expr->operands[0], context),
                     expr_number(expr->operands[1], context),
                     random_mix(expr->stream, XXH3_64bits(name, strlen(name))));
}

dvec3 expr_evaluate(const struct expr *expr, const struct expr_context *context)
{
    const struct expr **in = expr->operands;
    switch (expr->op) {
    case OP_CONSTANT:
        return expr->constant;
    case OP_QUANTITY:
        return read_quantity(expr, context);
    case OP_ADD:
        return vec_add(expr_evaluate(in[0], context), expr_evaluate(in[1], context));
    case OP_SUBTRACT:
        return vec_sub(expr_evaluate(in[0], context), expr_evaluate(in[1], context));
    case OP_MULTIPLY:
        return vec_scale(expr_evaluate(in[0], context), expr_number(in[1], context));
    case OP_DIVIDE: {
        dvec3 top = expr_evaluate(in[0], context);
        double bottom = expr_number(in[1], context);
        return vec(top.x / bottom, top.y / bottom, top.z / bottom);
    }
    case OP_NEGATE:
        return vec_negate(expr_evaluate(in[0], context));
    case OP_LESS:
    case OP_LESS_EQUAL:
    case OP_GREATER:
    case OP_GREATER_EQUAL:
    case OP_EQUAL:
    case OP_NOT_EQUAL:
        return number(compare(expr, expr_number(in[0], context), expr_number(in[1], context)));
    case OP_AND:
        return number(evaluate_logic(expr, 0, context));
    case OP_OR:
        return number(evaluate_logic(expr, 1, context));
    case OP_NOT:
        return number(1 - truth_of(expr, 0, context));
    case OP_IF:
        return evaluate_if(expr, context);
    case OP_VECTOR:
        return vec(expr_number(in[0], context), expr_number(in[1], context),
                   expr_number(in[2], context));
    case OP_COMPONENT:
        return number(expr_evaluate(in[0], context).at[expr->index]);
    case OP_UNARY:
        return number(expr->unary(expr_number(in[0], context)));
    case OP_BINARY:
        return number(fold(expr, context));
    case OP_ARGMAX:
        return number(argmax(expr, context));
    case OP_DOT:
        return number(vec_dot(expr_evaluate(in[0], context), expr_evaluate(in[1], context)));
    case OP_CROSS:
        return vec_cross(expr_evaluate(in[0], context), expr_evaluate(in[1], context));
    case OP_CONTACT_FORCE:
        return contact_force_evaluate(expr, context);
    case OP_METRIC:
        return number(context->metrics[expr->index]);
    case OP_NORM:
        return number(vec_length(expr_evaluate(in[0], context)));
    case OP_TOUCHING:
        return number(touching(context, body_of(expr->bodies[0], context),
                               body_of(expr->bodies[1], context)));
    case OP_INITIAL:
        return at_tick_zero(in[0], *context);
    case OP_STATE:
        return number(read_state(expr->index, context));
    case OP_INTERP:
        return number(curve_at(expr->curve, expr_number(in[0], context)));
    case OP_DEFINITION:
        return definition_evaluate(expr, context);
    case OP_DRAW:
        return number(draw_for_it(expr, context));
    case OP_SUM_OF:
    case OP_MEAN_OF:
    case OP_MIN_OF:
    case OP_MAX_OF:
    case OP_COUNT_OF:
        return aggregate_evaluate(expr, context);
    }
    return number(NAN);
}

static inline double number_of(const struct expr *expr, size_t index,
                               const struct expr_context *context)
{
    const struct expr *in = expr->operands[index];
    return in->op == OP_CONSTANT ? in->constant.x : expr_number(in, context);
}

/* Most formulas are arithmetic on numbers, which need not carry three components. */
double expr_number(const struct expr *expr, const struct expr_context *context)
{
    switch (expr->op) {
    case OP_QUANTITY:
        return read_quantity(expr, context).x;
    case OP_ADD:
        return number_of(expr, 0, context) + number_of(expr, 1, context);
    case OP_SUBTRACT:
        return number_of(expr, 0, context) - number_of(expr, 1, context);
    case OP_MULTIPLY:
        return number_of(expr, 0, context) * number_of(expr, 1, context);
    case OP_DIVIDE:
        return number_of(expr, 0, context) / number_of(expr, 1, context);
    case OP_UNARY:
        return expr->unary(number_of(expr, 0, context));
    case OP_CONSTANT:
        return expr->constant.x;
    default:
        return expr_evaluate(expr, context).x;
    }
}

static double margin(const struct expr *comparison, const struct expr_context *context)
{
    return expr_number(comparison->operands[0], context) -
           expr_number(comparison->operands[1], context);
}

double expr_margin(const struct expr *condition, const struct expr_context *context)
{
    condition = expr_written_out(condition);
    const struct expr **in = condition->operands;
    switch (condition->op) {
    case OP_LESS:
    case OP_LESS_EQUAL:
        return -margin(condition, context);
    case OP_GREATER:
    case OP_GREATER_EQUAL:
        return margin(condition, context);
    case OP_AND:
        return expr_min(expr_margin(in[0], context), expr_margin(in[1], context));
    case OP_OR:
        return expr_max(expr_margin(in[0], context), expr_margin(in[1], context));
    case OP_NOT:
        return -expr_margin(in[0], context);
    default:
        return expr_holds(condition, context) ? INFINITY : -INFINITY;
    }
}

double expr_crossing(const struct expr *condition, const struct expr_context *before,
                     const struct expr_context *after)
{
    condition = expr_written_out(condition);
    if (condition->op >= OP_LESS && condition->op <= OP_GREATER_EQUAL) {
        double from = margin(condition, before), share = from / (from - margin(condition, after));
        return share >= 0 && share <= 1 ? share : 1;
    }
    if (condition->op != OP_AND && condition->op != OP_OR && condition->op != OP_NOT)
        return 1;

    /* An `and` turns true with the last of its operands, and false with the first. */
    bool last = (condition->op == OP_AND) == expr_holds(condition, after);
    double crossing = last ? 0 : 1;
    for (size_t i = 0; i < condition->count; i++) {
        const struct expr *operand = condition->operands[i];
        if (expr_holds(operand, before) != expr_holds(operand, after))
            crossing =
                (last ? scalar_max : scalar_min)(crossing, expr_crossing(operand, before, after));
    }
    return crossing;
}

bool expr_is_vector(const struct expr *expr)
{
    return expr->is_vector;
}

bool expr_has_component(const struct expr *expr, int axis)
{
    while (expr->op == OP_DEFINITION)
        expr = expr->operands[0];
    if (expr->op == OP_VECTOR)
        return expr_has_component(expr->operands[axis], 0);
    static const struct expr_context unread;
    return expr->reads ? !expr->is_vector : expr_evaluate(expr, &unread).at[axis] != 0;
}

unsigned expr_reads(const struct expr *expr)
{
    return expr->reads;
}

bool expr_reads_it(const struct expr *expr)
{
    return expr->reads_it;
}

double expr_term_size(const struct expr *expr, const struct expr_context *context)
{
    expr = expr_written_out(expr);
    const struct expr *const *operands = expr->operands;
    switch (expr->op) {
    case OP_ADD:
    case OP_SUBTRACT:
        return expr_term_size(operands[0], context) + expr_term_size(operands[1], context);
    case OP_MULTIPLY:
        return expr_term_size(operands[0], context) * expr_term_size(operands[1], context);
    case OP_DIVIDE:
        return expr_term_size(operands[0], context) / fabs(expr_number(operands[1], context));
    case OP_NEGATE:
    case OP_NORM:
        return expr_term_size(operands[0], context);
    case OP_UNARY:
        if (expr->unary == fabs)
            return expr_term_size(operands[0], context);
        break;
    default:
        break;
    }
    dvec3 value = expr_evaluate(expr, context);
    return fabs(value.x) + (expr->is_vector ? fabs(value.y) + fabs(value.z) : 0);
}
