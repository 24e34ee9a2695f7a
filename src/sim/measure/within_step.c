/* The interpolant only brackets an extremum or a crossing. Each value that is kept comes from a
 * step of the integrator itself, and so is as accurate as one at a tick. */
#include "sim/measure/within_step.h"

#include <assert.h>

#include "sim/dynamics/integrators/dense_output.h"
#include "sim/dynamics/stepping/stepping.h"
#include "sim/expr/inspect.h"
#include "sim/expr/live_totals.h"
#include "sim/measure/one_reading.h"

/* Fractions of the step. The two next to its ends give the sign of the slope there. */
static const double sample_points[] = {0, 0.001, 0.25, 0.5, 0.75, 0.999, 1};
enum { LAST_SAMPLE = COUNT_OF(sample_points) - 1, GOLDEN_ITERATIONS = 32, BISECTIONS = 48 };

struct peak_search {
    struct stepper *stepper;
    struct dense_output *dense;
    const struct expr *expr;
    double sign;    /* sign * value is maximised */
    bool of_margin; /* the value is by how much a condition holds */
    const struct readings *readings;
};

/* Of the present bodies, which are at this share of the step. */
static double value_here(const struct peak_search *search, double share)
{
    struct stepper *stepper = search->stepper;
    struct expr_context context = stepper_context(stepper, &stepper->state);
    struct live_totals live_totals;
    context.time = interval_at(search->dense->step, share);
    context.mid_tick = true;
    context.metrics = search->readings->known;
    if (expr_reads(search->expr) & READS_TOTALS) {
        dense_output_forces(stepper, search->dense, share);
        live_totals_measure(&live_totals, stepper->model, &stepper->state, context.bodies);
        live_totals.potential = stepper->accumulator.potential;
        context.live_totals = &live_totals;
    }
    return search->of_margin ? expr_margin(search->expr, &context)
                             : search->sign * expr_number(search->expr, &context);
}

static double interpolated_value(const struct peak_search *search, double share)
{
    dense_output_interpolate(search->stepper, search->dense, share);
    return value_here(search, share);
}

static double exact_value(const struct peak_search *search, double share)
{
    dense_output_integrate(search->stepper, search->dense, share);
    return value_here(search, share);
}

struct peak {
    double share, value;
};

/* Golden-section search, from a point that is higher than both ends. */
static struct peak golden_section(const struct peak_search *search, double low, struct peak peak,
                                  double high)
{
    assert(low < peak.share && peak.share < high);
    for (int i = 0; i < GOLDEN_ITERATIONS; i++) {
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

/* The maximum over the step. It is refined only if it may exceed `record`, the maximum so far. */
static struct peak find_peak(const struct peak_search *search, double record)
{
    double values[LAST_SAMPLE + 1];
    int best = 0;
    for (int i = 0; i <= LAST_SAMPLE; i++) {
        values[i] = interpolated_value(search, sample_points[i]);
        best = values[i] > values[best] ? i : best;
    }
    struct peak end = values[LAST_SAMPLE] > values[0] ? (struct peak){1, values[LAST_SAMPLE]}
                                                      : (struct peak){0, values[0]};
    if (best == 0 || best == LAST_SAMPLE)
        return end;
    double lowest = scalar_min(values[0], values[LAST_SAMPLE]);
    if (2 * values[best] - lowest < record)
        return end;
    struct peak peak = {sample_points[best], exact_value(search, sample_points[best])};
    if (!(peak.value > end.value))
        return end;
    return 2 * peak.value - lowest < record ? peak : golden_section(search, 0, peak, 1);
}

static void reduce(struct peak_search search, const struct measurement *measurement,
                   struct metric_reading *reading)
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

/* For a condition that is false at every sample: the fraction of the step at which its margin
 * peaks, if that peak is not negative; otherwise 0. */
static double find_max_margin(struct peak_search search)
{
    search.of_margin = true;
    struct peak peak = find_peak(&search, 0);
    return peak.value >= 0 ? peak.share : 0;
}

static void bisect_crossing(struct peak_search search, const struct measurement *measurement,
                            struct metric_reading *reading, double before, double after)
{
    assert(before < after);
    for (int i = 0; i < BISECTIONS; i++) {
        double share = (before + after) / 2;
        *(is_true(exact_value(&search, share)) ? &after : &before) = share;
    }
    search.expr = measurement->value.expr;
    double value = exact_value(&search, after);
    if (measurement->each.expr) {
        reading_add_crossing(search.readings, measurement, reading,
                             interval_at(search.dense->step, after), value);
        return;
    }
    reading->value = isnan(value) ? NAN : value;
    reading->settled = true;
}

static void find_crossing(struct peak_search search, const struct measurement *measurement,
                          struct metric_reading *reading)
{
    bool each = measurement->each.expr != NULL;
    search.expr = each ? measurement->each.expr : measurement->when.expr;
    /* Testing again at the step's start could find one crossing twice, by rounding. */
    bool held = each ? reading->held : is_true(interpolated_value(&search, 0));
    if (held && !reading->held) /* it turned true before this step, which the tick's end sees */
        return;
    double since = 0; /* it has been false */
    for (int i = 1; i <= LAST_SAMPLE; i++) {
        if (is_true(interpolated_value(&search, sample_points[i])) == held ||
            (i < LAST_SAMPLE && is_true(exact_value(&search, sample_points[i])) == held))
            continue;
        held = !held;
        if (held)
            bisect_crossing(search, measurement, reading, since, sample_points[i]);
        if (held && !each)
            return;
        since = sample_points[i];
    }
    reading->held = held;
    double share = held || since > 0 ? 0 : find_max_margin(search);
    if (share > 0 && is_true(exact_value(&search, share)))
        bisect_crossing(search, measurement, reading, 0, share);
}

struct waiting_check {
    const struct state *state;
    bool any_waits;
};

static void check_need(void *owner, enum expr_need need, uint32_t index)
{
    struct waiting_check *check = owner;
    const struct state *state = check->state;
    assert(!index_is_soft(index)); /* a world with soft bodies is stepped by verlet */
    if (need == NEED_BODY)
        check->any_waits |= state->status[index] == STATUS_WAITING;
    else if (need == NEED_STATE)
        check->any_waits = true;
    else if (need == NEED_JOINT_COORDINATE)
        check->any_waits |=
            state_pair_waits(state, state->joints[index]->a, state->joints[index]->b);
}

/* Whether all that it reads is known at every moment of the step. */
static bool is_known_within_step(const struct stepper *stepper, const struct expr *expr)
{
    if (expr_reads(expr) & (READS_RECORDS | READS_SENSES | READS_LEDGER))
        return false;
    if (!stepper->stepping || stepper->stepping->waiting == 0)
        return true;
    struct waiting_check check = {&stepper->state, expr_reads(expr) & READS_TOTALS};
    expr_visit_needs(expr, check_need, &check);
    return !check.any_waits;
}

/* From a step that cannot be watched on, the rest of the tick is left to crossings_find. */
static void take_each(struct peak_search search, const struct measurement *measurement,
                      struct metric_reading *reading)
{
    const struct stepper *stepper = search.stepper;
    struct interval tick = stepper_interval(stepper), step = search.dense->step;
    double rounding = 1e-9 * tick.length + 8 * DBL_EPSILON * tick.end;
    if (reading->settled || fabs(step.start - interval_at(tick, reading->watched)) > rounding ||
        !is_known_within_step(stepper, measurement->value.expr) ||
        !is_known_within_step(stepper, measurement->each.expr))
        return;
    find_crossing(search, measurement, reading);
    reading->watched = step.end >= tick.end ? 1 : (step.end - tick.start) / tick.length;
}

static void take(struct peak_search search, const struct measurement *measurement,
                 struct metric_reading *reading)
{
    const struct stepper *stepper = search.stepper;
    const struct expr *when = measurement->when.expr;
    readings_recall(search.readings, measurement);
    if (measurement->each.expr) {
        take_each(search, measurement, reading);
        return;
    }
    if ((!when && measurement->over != OVER_MAX && measurement->over != OVER_MIN) ||
        reading->settled || stepper->state.tick < measurement->first_tick ||
        stepper->state.tick >= measurement->last_tick ||
        !is_known_within_step(stepper, measurement->value.expr))
        return;
    if (!when)
        reduce(search, measurement, reading);
    else if (is_known_within_step(stepper, when))
        find_crossing(search, measurement, reading);
}

void readings_observe_step(void *context, struct dense_output *dense)
{
    struct readings *readings = context;
    struct stepper *stepper = readings->stepper;
    const struct model *model = stepper->model;
    struct peak_search search = {stepper, dense, .sign = 1, .readings = readings};
    for (size_t i = 0; i < model->metrics.count; i++) {
        uint32_t index = model->metric_order[i];
        take(search, model->metrics.items[index], &readings->metrics[index]);
    }
    for (size_t i = 0; i < model->expectations.count; i++)
        take(search, model->expectations.items[i], &readings->expectations[i]);
    dense_output_restore(stepper, dense);
}
