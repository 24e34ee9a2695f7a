#include "sim/measure/readings.h"

#include "sim/dynamics/stepper.h"
#include "sim/measure/one_reading.h"
#include "sim/measure/within_step.h"

static void start_list(struct metric_reading *readings, struct arena *arena,
                       const struct list *measurements, bool keep_samples)
{
    for (size_t i = 0; i < measurements->count; i++) {
        const struct measurement *measurement = measurements->items[i];
        readings[i].value = NAN;
        if (keep_samples && measurement_is_series(measurement))
            readings[i].samples = ARENA_NEW(arena, double, measurement->sample_count);
        for (size_t k = 0; readings[i].samples && k < measurement->sample_count; k++)
            readings[i].samples[k] = NAN;
    }
}

void readings_create(struct readings *readings, struct stepper *stepper,
                     const struct finding *findings)
{
    const struct model *model = stepper->model;
    size_t count = model->metrics.count + model->expectations.count;
    struct metric_reading *all = ARENA_NEW(&stepper->arena, struct metric_reading, count);
    if (!all)
        return;
    *readings = (struct readings){stepper, findings, all, all + model->metrics.count};
    start_list(readings->metrics, &stepper->arena, &model->metrics, true);
    start_list(readings->expectations, &stepper->arena, &model->expectations, false);
    stepper->observer =
        (struct step_observer){readings_observe_step, readings, all, count * sizeof *all};
}

/* The sign of a NaN depends on the CPU, and would reach the result file. */
static double canonical(double value)
{
    return isnan(value) ? NAN : value;
}

static double value_in(const struct stepper *stepper, const struct state *state,
                       const struct measurement *measurement)
{
    struct expr_context context = stepper_context(stepper, state);
    return canonical(expr_number(measurement->value.expr, &context));
}

/* A NaN at any tick stays to the end. The mean is summed with Kahan's compensation. */
static void reduce(struct metric_reading *reading, enum reduction over, double value)
{
    if (reading->count++ == 0 || isnan(value)) {
        reading->value = value;
    } else if (over == OVER_MEAN) {
        double term = value - reading->lost, sum = reading->value + term;
        reading->lost = (sum - reading->value) - term;
        reading->value = sum;
    } else {
        reading->value = (over == OVER_MAX ? scalar_max : scalar_min)(reading->value, value);
    }
}

/* `when` triggers on a rising edge. If the condition already holds as the window opens, the
 * value there is only provisional, and the first rising edge replaces it. So a ball that is
 * thrown from the ground is measured when it lands. */
static void watch(const struct stepper *stepper, const struct measurement *measurement,
                  struct metric_reading *reading)
{
    struct expr_context now = stepper_context(stepper, &stepper->state),
                        before = stepper_context(stepper, &stepper->before);
    bool held = reading->held;
    reading->held = expr_holds(measurement->when.expr, &now);
    if (reading->count++ == 0) {
        if (reading->held)
            reading->value = value_in(stepper, &stepper->state, measurement);
    } else if (reading->held && !held) {
        double share = expr_crossing(measurement->when.expr, &before, &now);
        double from = value_in(stepper, &stepper->before, measurement),
               to = value_in(stepper, &stepper->state, measurement);
        reading->value = share == 1 ? to : canonical(from + share * (to - from));
        reading->settled = true;
    }
}

static void sample(const struct stepper *stepper, const struct measurement *measurement,
                   struct metric_reading *reading, const struct expectation *expectation)
{
    while (reading->count < measurement->sample_count && !reading->settled &&
           measurement_sample_tick(measurement, &stepper->model->settings, reading->count) <=
               stepper->state.tick) {
        reading->value = value_in(stepper, &stepper->state, measurement);
        if (expectation)
            reading->settled = !expectation_accepts(expectation, reading->value);
        else
            reading->samples[reading->count] = reading->value;
        reading->count++;
    }
}

void reading_take(const struct stepper *stepper, const struct measurement *measurement,
                  struct metric_reading *reading, const struct expectation *expectation)
{
    int64_t tick = stepper->state.tick;
    if (measurement_is_series(measurement))
        sample(stepper, measurement, reading, expectation);
    else if (reading->settled || tick < measurement->first_tick || tick > measurement->last_tick)
        return;
    else if (measurement->when.expr)
        watch(stepper, measurement, reading);
    else if (measurement->over != ABSENT_CHOICE)
        reduce(reading, measurement->over, value_in(stepper, &stepper->state, measurement));
    else if (is_given(measurement->at))
        reading->value = value_in(stepper, &stepper->state, measurement);
}

void readings_take(struct readings *readings)
{
    struct stepper *stepper = readings->stepper;
    const struct model *model = stepper->model;
    for (size_t i = 0; i < model->metrics.count; i++)
        reading_take(stepper, model->metrics.items[i], &readings->metrics[i], NULL);
    for (size_t i = 0; i < model->expectations.count; i++) {
        const struct expectation *expectation = model->expectations.items[i];
        reading_take(stepper, &expectation->measurement, &readings->expectations[i], expectation);
    }
}

bool readings_should_stop(struct readings *readings)
{
    struct stepper *stepper = readings->stepper;
    const struct stop_rule *rule = stepper->model->stop_when;
    int64_t *since = &readings->stop_held_since, tick = stepper->state.tick;
    if (!rule || tick == 0)
        return false;
    struct expr_context context = stepper_context(stepper, &stepper->state);
    if (!expr_holds(rule->when.expr, &context))
        *since = 0;
    else if (*since == 0)
        *since = tick;
    return *since > 0 &&
           tick - *since >= settings_tick_at(&stepper->model->settings, rule->seconds);
}

void reading_finish(const struct stepper *stepper, const struct measurement *measurement,
                    struct metric_reading *reading, bool diverged)
{
    bool at_end = !measurement_is_series(measurement) && !measurement->when.expr &&
                  measurement->over == ABSENT_CHOICE && !is_given(measurement->at);
    /* A run that diverged has no end. */
    if (at_end && !diverged)
        reading->value = value_in(stepper, &stepper->state, measurement);
    if (measurement->over == OVER_MEAN)
        reading->value = canonical(reading->value / (double)reading->count);
}

static size_t count_warnings_and_errors(const struct readings *readings)
{
    size_t count = 0;
    for (int code = 0; code < FINDING_COUNT; code++)
        count += readings->findings[code].count &&
                 finding_severity(code, &readings->stepper->model->diagnostics) != SEVERITY_NOTE;
    return count;
}

/* Such a series has checked what the scene gave, and nothing that the run did. */
static bool has_sampled_only_the_start(const struct stepper *stepper,
                                       const struct expectation *expectation,
                                       const struct metric_reading *reading)
{
    const struct measurement *measurement = &expectation->measurement;
    return measurement_is_series(measurement) && reading->count == 1 && !reading->settled &&
           measurement_sample_tick(measurement, &stepper->model->settings, 0) == 0;
}

void readings_finish(struct readings *readings, bool diverged)
{
    struct stepper *stepper = readings->stepper;
    const struct model *model = stepper->model;
    for (size_t i = 0; i < model->metrics.count; i++)
        reading_finish(stepper, model->metrics.items[i], &readings->metrics[i], diverged);
    for (size_t i = 0; i < model->expectations.count; i++) {
        const struct expectation *expectation = model->expectations.items[i];
        struct metric_reading *reading = &readings->expectations[i];
        if (expectation->finding != ABSENT_CHOICE) {
            reading->value = readings->findings[expectation->finding].count;
            reading->passed = reading->value > 0;
        } else if (expectation->findings != ABSENT_CHOICE) {
            reading->value = (double)count_warnings_and_errors(readings);
            reading->passed = reading->value == 0;
        } else {
            reading_finish(stepper, &expectation->measurement, reading, diverged);
            if (has_sampled_only_the_start(stepper, expectation, reading))
                reading->value = NAN;
            reading->passed = expectation_accepts(expectation, reading->value);
        }
    }
}

static bool is_expected(const struct model *model, int code)
{
    for (size_t i = 0; i < model->expectations.count; i++)
        if (((const struct expectation *)model->expectations.items[i])->finding == code)
            return true;
    return false;
}

bool findings_reach(const struct readings *readings, enum severity severity)
{
    for (int code = 0; code < FINDING_COUNT; code++)
        if (readings->findings[code].count && !is_expected(readings->stepper->model, code) &&
            finding_severity(code, &readings->stepper->model->diagnostics) >= severity)
            return true;
    return false;
}

bool run_has_failed(const struct readings *readings, enum severity severity)
{
    for (size_t i = 0;
         severity != SEVERITY_NEVER && i < readings->stepper->model->expectations.count; i++)
        if (!readings->expectations[i].passed)
            return true;
    return findings_reach(readings, severity);
}
