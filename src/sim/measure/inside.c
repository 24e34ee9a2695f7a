/* An interpolant tells where to look. Each value that is kept comes from a step of the method
 * itself, and so is as exact as one at a tick. */
#include "sim/measure/inside.h"

#include "sim/dynamics/integrators/dense_output.h"
#include "sim/dynamics/stepping/stepping.h"
#include "sim/expr/inspect.h"
#include "sim/expr/present.h"
#include "sim/measure/readings.h"

/* Shares of the step. Those beside its ends tell which way a value goes there. */
static const double marks[] = {0, 0.001, 0.25, 0.5, 0.75, 0.999, 1};
enum { LAST_MARK = COUNT_OF(marks) - 1, GOLDEN_CUTS = 32, HALVINGS = 48 };

struct search {
    struct stepper *stepper;
    struct dense_output *dense;
    const struct expr *expr;
    double sign;    /* the greatest of the value times this is sought */
    bool of_margin; /* the value is by how much a condition holds */
};

/* Of the present bodies, which are at this share of the step. */
static double value_here(const struct search *search, double share)
{
    struct stepper *stepper = search->stepper;
    struct expr_context context = stepper_context(stepper, &stepper->state);
    struct present present;
    context.time = interval_at(search->dense->step, share);
    context.mid_tick = true;
    if (expr_reads(search->expr) & READS_TOTALS) {
        dense_output_forces(stepper, search->dense, share);
        present_measure(&present, stepper->model, &stepper->state, context.bodies);
        present.potential = stepper->accumulator.potential;
        context.present = &present;
    }
    return search->of_margin ? expr_margin(search->expr, &context)
                             : search->sign * expr_number(search->expr, &context);
}

static double rough_value(const struct search *search, double share)
{
    dense_output_roughly(search->stepper, search->dense, share);
    return value_here(search, share);
}

static double exact_value(const struct search *search, double share)
{
    dense_output_exactly(search->stepper, search->dense, share);
    return value_here(search, share);
}

struct peak {
    double share, value;
};

/* Golden-section search, from a point that is higher than both ends. */
static struct peak climb(const struct search *search, double low, struct peak peak, double high)
{
    for (int i = 0; i < GOLDEN_CUTS; i++) {
        bool above = high - peak.share > peak.share - low;
        double share = peak.share + 0.381966 * ((above ? high : low) - peak.share);
        struct peak tried = {share, exact_value(search, share)};
        if (tried.value > peak.value) {
            *(above ? &low : &high) = peak.share;
            peak = tried;
        } else {
            *(above ? &high : &low) = share;
        }
    }
    return peak;
}

/* The highest point of the step. It is found precisely only if it may pass the record. */
static struct peak find_peak(const struct search *search, double record)
{
    double values[LAST_MARK + 1];
    int best = 0;
    for (int i = 0; i <= LAST_MARK; i++) {
        values[i] = rough_value(search, marks[i]);
        best = values[i] > values[best] ? i : best;
    }
    struct peak end = values[LAST_MARK] > values[0] ? (struct peak){1, values[LAST_MARK]}
                                                    : (struct peak){0, values[0]};
    if (best == 0 || best == LAST_MARK)
        return end;
    double lowest = scalar_min(values[0], values[LAST_MARK]);
    if (2 * values[best] - lowest < record)
        return end;
    struct peak peak = {marks[best], exact_value(search, marks[best])};
    if (!(peak.value > end.value))
        return end;
    return 2 * peak.value - lowest < record ? peak : climb(search, 0, peak, 1);
}

static void reduce(struct search search, const struct measurement *measurement,
                   struct reading *reading)
{
    search.expr = measurement->value.expr;
    search.sign = measurement->over == OVER_MAX ? 1 : -1;
    double record = search.sign * reading->value, peak = find_peak(&search, record).value;
    if (peak > record)
        reading->value = search.sign * peak;
}

static bool is_true(double value)
{
    return value < 0 || value > 0;
}

/* A share at which a condition that is false at every mark comes nearest to holding; or 0. */
static double find_closest_call(struct search search)
{
    search.of_margin = true;
    struct peak peak = find_peak(&search, 0);
    return peak.value >= 0 ? peak.share : 0;
}

static void settle(struct search search, const struct measurement *measurement,
                   struct reading *reading, double before, double after)
{
    for (int i = 0; i < HALVINGS; i++) {
        double share = (before + after) / 2;
        *(is_true(exact_value(&search, share)) ? &after : &before) = share;
    }
    search.expr = measurement->value.expr;
    double value = exact_value(&search, after);
    reading->value = isnan(value) ? NAN : value;
    reading->settled = true;
}

static void watch(struct search search, const struct measurement *measurement,
                  struct reading *reading)
{
    search.expr = measurement->when.expr;
    bool held = is_true(rough_value(&search, 0));
    if (held && !reading->held) /* it turned true before this step, which the tick's end sees */
        return;
    double since = 0; /* it has been false */
    for (int i = 1; i <= LAST_MARK; i++) {
        if (is_true(rough_value(&search, marks[i])) == held ||
            (i < LAST_MARK && is_true(exact_value(&search, marks[i])) == held))
            continue;
        held = !held;
        if (held) {
            settle(search, measurement, reading, since, marks[i]);
            return;
        }
        since = marks[i];
    }
    reading->held = held;
    double share = held || since > 0 ? 0 : find_closest_call(search);
    if (share > 0 && is_true(exact_value(&search, share)))
        settle(search, measurement, reading, 0, share);
}

struct roll_call {
    const struct state *state;
    bool any_waits;
};

static void call_need(void *owner, enum expr_need need, uint32_t index)
{
    struct roll_call *call = owner;
    const struct state *state = call->state;
    if (need == NEED_BODY)
        call->any_waits |= state->status[index] == STATUS_WAITING;
    else if (need == NEED_JOINT_COORDINATE)
        call->any_waits |=
            state_pair_waits(state, state->joints[index]->a, state->joints[index]->b);
}

/* Whether all that it reads is known at every moment of the step. */
static bool is_known_inside(const struct stepper *stepper, const struct expr *expr)
{
    if (expr_reads(expr) & (READS_RECORDS | READS_SENSES | READS_LEDGER))
        return false;
    if (!stepper->stepping || stepper->stepping->waiting == 0)
        return true;
    struct roll_call call = {&stepper->state, expr_reads(expr) & READS_TOTALS};
    expr_visit_needs(expr, call_need, &call);
    return !call.any_waits;
}

static void take(struct search search, const struct measurement *measurement,
                 struct reading *reading)
{
    const struct stepper *stepper = search.stepper;
    const struct expr *when = measurement->when.expr;
    if ((!when && measurement->over != OVER_MAX && measurement->over != OVER_MIN) ||
        reading->settled || stepper->state.tick < measurement->first_tick ||
        stepper->state.tick >= measurement->last_tick ||
        !is_known_inside(stepper, measurement->value.expr))
        return;
    if (!when)
        reduce(search, measurement, reading);
    else if (is_known_inside(stepper, when))
        watch(search, measurement, reading);
}

void readings_take_inside(void *context, struct dense_output *dense)
{
    struct readings *readings = context;
    struct stepper *stepper = readings->stepper;
    const struct model *model = stepper->model;
    struct search search = {stepper, dense, .sign = 1};
    for (size_t i = 0; i < model->metrics.count; i++)
        take(search, model->metrics.items[i], &readings->metrics[i]);
    for (size_t i = 0; i < model->expectations.count; i++)
        take(search, model->expectations.items[i], &readings->expectations[i]);
    dense_output_leave(stepper, dense);
}
