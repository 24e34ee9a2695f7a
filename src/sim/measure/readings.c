#include "sim/measure/readings.h"

#include "sim/base/limits.h"
#include "sim/dynamics/stepper.h"
#include "sim/measure/crossings.h"
#include "sim/measure/one_reading.h"
#include "sim/measure/within_step.h"

static void start_list(struct metric_reading *readings, struct arena *arena,
                       const struct list *measurements, bool keep_samples)
{
    for (size_t i = 0; i < measurements->count; i++) {
        const struct measurement *measurement = measurements->items[i];
        readings[i].value = measurement->over == OVER_COUNT ? 0 : NAN;
        if (keep_samples && measurement_lists_crossings(measurement))
            readings[i].crossings = ARENA_NEW(arena, struct crossing_series, 1);
        if (keep_samples && is_given(measurement->every))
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
    readings->known = ARENA_NEW(&stepper->arena, double, model->metrics.count);
    readings->path = crossings_create_path(stepper);
    stepper->observer =
        (struct step_observer){readings_observe_step, readings, all, count * sizeof *all};
}

/* The sign of a NaN depends on the CPU, and would reach the result file. */
static double canonical(double value)
{
    return isnan(value) ? NAN : value;
}

static double value_so_far(const struct stepper *stepper, const struct measurement *metric,
                           const struct metric_reading *reading)
{
    if (metric->when.expr)
        return reading->settled ? reading->value : NAN;
    if (metric->over == ABSENT_CHOICE)
        return reading->value;
    int64_t tick = stepper->state.tick;
    const struct settings *settings = &stepper->model->settings;
    bool between_ticks = metric->each.expr && tick == metric->last_tick &&
                         metric->to - stepper_time(stepper) > 1e-9 * settings->dt;
    if (tick < metric->last_tick || between_ticks)
        return NAN;
    return metric->over == OVER_MEAN ? reading->value / (double)reading->count : reading->value;
}

void readings_recall(const struct readings *readings, const struct measurement *measurement)
{
    const struct stepper *stepper = readings->stepper;
    ARRAY_EACH(const uint32_t, used, measurement->uses)
        readings->known[*used] = measurement_is_at_end(measurement)
                                     ? readings->metrics[*used].value
                                     : value_so_far(stepper, stepper->model->metrics.items[*used],
                                                    &readings->metrics[*used]);
}

static struct expr_context context_of(const struct readings *readings, const struct state *state)
{
    struct expr_context context = stepper_context(readings->stepper, state);
    context.metrics = readings->known;
    return context;
}

static double value_in(const struct readings *readings, const struct state *state,
                       const struct measurement *measurement)
{
    struct expr_context context = context_of(readings, state);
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

static size_t count_kept(const struct measurement *metric, size_t taken)
{
    size_t room = metric->max_values == ABSENT_INTEGER ? LIMIT_SAMPLES : (size_t)metric->max_values;
    return taken < room ? taken : room;
}

void reading_add_crossing(const struct readings *readings, const struct measurement *measurement,
                          struct metric_reading *reading, double time, double value)
{
    struct stepper *stepper = readings->stepper;
    struct crossing_series *series = reading->crossings;
    if (reading->settled || !measurement_covers(measurement, &stepper->model->settings, time))
        return;
    value = canonical(value);
    if (measurement->over == OVER_COUNT) {
        reading->value = (double)++reading->count;
    } else if (measurement->over != ABSENT_CHOICE) {
        reduce(reading, measurement->over, value);
    } else if (!series) { /* An expectation begins with its measurement. */
        reading->value = value;
        reading->settled = !expectation_accepts((const struct expectation *)measurement, value);
    } else if (count_kept(measurement, reading->count + 1) > reading->count) {
        series->values.count = series->times.count = reading->count;
        reading->count += ARRAY_APPEND(&stepper->arena, series->values, value) &&
                          ARRAY_APPEND(&stepper->arena, series->times, time);
    } else {
        reading->count++;
    }
}

struct metric_values readings_values(const struct readings *readings, size_t metric)
{
    const struct measurement *measurement = readings->stepper->model->metrics.items[metric];
    const struct metric_reading *reading = &readings->metrics[metric];
    if (reading->crossings && reading->count > 0)
        return (struct metric_values){reading->crossings->values.items,
                                      count_kept(measurement, reading->count),
                                      reading->crossings->times.items};
    return (struct metric_values){reading->samples ? reading->samples : &reading->value,
                                  measurement_is_series(measurement) ? measurement->sample_count
                                                                     : 1};
}

/* `when` triggers on a rising edge. If the condition already holds as the window opens, the
 * value there is only provisional, and the first rising edge replaces it. So a ball that is
 * thrown from the ground is measured when it lands. */
static void watch(const struct readings *readings, const struct measurement *measurement,
                  struct metric_reading *reading)
{
    const struct stepper *stepper = readings->stepper;
    struct expr_context now = context_of(readings, &stepper->state),
                        before = context_of(readings, &stepper->before);
    bool held = reading->held;
    reading->held = expr_holds(measurement->when.expr, &now);
    if (reading->count++ == 0) {
        if (reading->held)
            reading->value = value_in(readings, &stepper->state, measurement);
    } else if (reading->held && !held) {
        double share = expr_crossing(measurement->when.expr, &before, &now);
        double from = value_in(readings, &stepper->before, measurement),
               to = value_in(readings, &stepper->state, measurement);
        reading->value = share == 1 ? to : canonical(from + share * (to - from));
        reading->settled = true;
    }
}

static void sample(const struct readings *readings, const struct measurement *measurement,
                   struct metric_reading *reading, const struct expectation *expectation)
{
    const struct stepper *stepper = readings->stepper;
    while (reading->count < measurement->sample_count && !reading->settled &&
           measurement_sample_tick(measurement, &stepper->model->settings, reading->count) <=
               stepper->state.tick) {
        reading->value = value_in(readings, &stepper->state, measurement);
        if (expectation)
            reading->settled = !expectation_accepts(expectation, reading->value);
        else
            reading->samples[reading->count] = reading->value;
        reading->count++;
    }
}

void reading_take(const struct readings *readings, const struct measurement *measurement,
                  struct metric_reading *reading, const struct expectation *expectation)
{
    const struct stepper *stepper = readings->stepper;
    int64_t tick = stepper->state.tick;
    readings_recall(readings, measurement);
    if (measurement->each.expr)
        crossings_find(readings, measurement, reading);
    else if (measurement_is_series(measurement))
        sample(readings, measurement, reading, expectation);
    else if (reading->settled || tick < measurement->first_tick || tick > measurement->last_tick)
        return;
    else if (measurement->when.expr)
        watch(readings, measurement, reading);
    else if (measurement->over != ABSENT_CHOICE)
        reduce(reading, measurement->over, value_in(readings, &stepper->state, measurement));
    else if (is_given(measurement->at))
        reading->value = value_in(readings, &stepper->state, measurement);
}

void readings_begin_tick(struct readings *readings, bool disturbed)
{
    const struct model *model = readings->stepper->model;
    if (!readings->path)
        return;
    tick_path_begin(readings->path);
    for (size_t i = 0; i < model->metrics.count; i++) {
        uint32_t index = model->metric_order[i];
        crossings_begin_tick(readings, model->metrics.items[index], &readings->metrics[index],
                             disturbed);
    }
    for (size_t i = 0; i < model->expectations.count; i++)
        crossings_begin_tick(readings, model->expectations.items[i], &readings->expectations[i],
                             disturbed);
}

void readings_take(struct readings *readings)
{
    const struct model *model = readings->stepper->model;
    if (readings->path)
        tick_path_end(readings->path);
    for (size_t i = 0; i < model->metrics.count; i++) {
        uint32_t index = model->metric_order[i];
        reading_take(readings, model->metrics.items[index], &readings->metrics[index], NULL);
    }
    for (size_t i = 0; i < model->expectations.count; i++) {
        const struct expectation *expectation = model->expectations.items[i];
        reading_take(readings, &expectation->measurement, &readings->expectations[i], expectation);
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

void reading_finish(const struct readings *readings, const struct measurement *measurement,
                    struct metric_reading *reading, bool diverged)
{
    const struct stepper *stepper = readings->stepper;
    readings_recall(readings, measurement);
    /* A run that diverged has no end. */
    if (measurement_is_at_end(measurement) && !diverged)
        reading->value = value_in(readings, &stepper->state, measurement);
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
    return is_given(measurement->every) && reading->count == 1 && !reading->settled &&
           measurement_sample_tick(measurement, &stepper->model->settings, 0) == 0;
}

void readings_finish(struct readings *readings, bool diverged)
{
    struct stepper *stepper = readings->stepper;
    const struct model *model = stepper->model;
    for (size_t i = 0; i < model->metrics.count; i++) {
        uint32_t index = model->metric_order[i];
        reading_finish(readings, model->metrics.items[index], &readings->metrics[index], diverged);
    }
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
            reading_finish(readings, &expectation->measurement, reading, diverged);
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
