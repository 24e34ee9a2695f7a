#include "sim/measure/measurement.h"

#include <string.h>

#include "sim/base/limits.h"
#include "sim/measure/one_reading.h"

const char *const reduction_names[] = {"max", "min", "mean", "count", NULL};

/* A window's end that misses a tick by rounding alone includes it. */
static const double slack = 1e-9;

int64_t measurement_sample_tick(const struct measurement *measurement,
                                const struct settings *settings, size_t sample)
{
    return settings_tick_at(settings,
                            given_or(measurement->from, 0) + (double)sample * measurement->every);
}

bool measurement_covers(const struct measurement *measurement, const struct settings *settings,
                        double time)
{
    double margin = slack * settings->dt + 4 * DBL_EPSILON * time;
    return !(time < measurement->from - margin) && !(time > measurement->to + margin);
}

double measurement_count_samples(const struct measurement *measurement,
                                 const struct settings *settings, int64_t ticks)
{
    double end = scalar_min(settings_time_of(settings, ticks), given_or(measurement->to, INFINITY));
    return scalar_max(
        floor((end - given_or(measurement->from, 0)) / measurement->every + slack) + 1, 0);
}

static bool count_samples(struct measurement *measurement, struct setup *setup)
{
    const struct settings *settings = setup->settings;
    if (measurement->every < settings->dt * (1 - slack))
        return setup_fail(setup, "every",
                          "\"every\" is in seconds, and cannot be less than dt (%g s)",
                          settings->dt);
    double count = measurement_count_samples(measurement, settings, settings->ticks);
    if (count > LIMIT_SAMPLES)
        return setup_fail(setup, "every", "a series is limited to %d samples, and this has %.0f",
                          LIMIT_SAMPLES, count);
    measurement->sample_count = (size_t)count;
    return true;
}

/* A count needs no value, but all that reads a measurement expects one. */
static bool prepare_count(struct measurement *measurement, struct setup *setup)
{
    if (!measurement->each.text)
        return setup_fail(setup, "over", "\"over: count\" counts crossings, and so needs \"each\"");
    if (measurement->value.text)
        return true;
    measurement->value = (struct formula){"1", expr_constant(setup->arena, 1)};
    return measurement->value.expr != NULL;
}

static bool prepare_measurement(void *entry, struct setup *setup)
{
    struct measurement *measurement = entry;
    const struct settings *settings = setup->settings;
    bool at = is_given(measurement->at), series = is_given(measurement->every);
    bool each = measurement->each.text != NULL;
    int modes = at + series + (measurement->when.text != NULL) +
                (each || measurement->over != ABSENT_CHOICE);
    if (modes > 1)
        return setup_fail(
            setup, NULL,
            "a measurement takes only one of \"at\", \"when\", \"over\" and \"every\"%s",
            each ? ", and with \"each\" only \"over\"" : "");
    if (measurement->over == OVER_COUNT && !prepare_count(measurement, setup))
        return false;
    setup->model->logs_impacts |= each;
    if ((at || modes == 0) && (is_given(measurement->from) || is_given(measurement->to)))
        return setup_fail(setup, is_given(measurement->from) ? "from" : "to",
                          "\"from\" and \"to\" narrow a measurement with \"when\", \"each\", "
                          "\"over\" or \"every\"");
    if (measurement->to < measurement->from)
        return setup_fail(setup, "to", "\"to\" is before \"from\"");

    measurement->first_tick =
        settings_tick_at(settings, given_or(measurement->from, 0) + (0.5 - slack) * settings->dt);
    measurement->last_tick = settings_tick_at(settings, given_or(measurement->to, INFINITY) -
                                                            (0.5 - slack) * settings->dt);
    if (at)
        measurement->first_tick = measurement->last_tick =
            settings_tick_at(settings, measurement->at);
    return !series || count_samples(measurement, setup);
}

static const struct key measurement_keys[] = {
    {KEY(KEY_NUMBER, struct measurement, at), .unit = "s", .range = RANGE_NOT_NEGATIVE,
     .absent = "the end", .help = "Take it at the nearest tick to this time"},
    {KEY(KEY_FORMULA, struct measurement, when), .absent = "none",
     .help = "Take it as this first turns true; a comparison's crossing is interpolated"},
    {KEY(KEY_FORMULA, struct measurement, each), .absent = "none",
     .help =
         "Take a series, each time that this turns true; for touching(), just before each impact"},
    {KEY(KEY_CHOICE, struct measurement, over), .choices = reduction_names, .absent = "none",
     .help = "Take it at every tick, or as each says, and keep this"},
    {KEY(KEY_NUMBER, struct measurement, every), .unit = "s", .range = RANGE_POSITIVE,
     .absent = "none", .help = "Take a series, each sample at its nearest tick"},
    {KEY(KEY_NUMBER, struct measurement, from), .unit = "s", .range = RANGE_NOT_NEGATIVE,
     .absent = "the start", .help = "Narrows when, each, over and every"},
    {KEY(KEY_NUMBER, struct measurement, to), .unit = "s", .range = RANGE_NOT_NEGATIVE,
     .no_limit = 1, .absent = "the end", .help = "Narrows when, each, over and every"},
    {0},
};

static const struct key_table measurement_table = {.keys = measurement_keys,
                                                   .prepare = prepare_measurement};

static bool prepare_metric(void *entry, struct setup *setup)
{
    const struct measurement *metric = entry;
    if (!metric->value.text)
        return setup_fail(setup, NULL, "a metric needs \"value\"");
    if (metric->max_values != ABSENT_INTEGER && !measurement_lists_crossings(metric))
        return setup_fail(setup, "max_values", "\"max_values\" needs \"each\", and no \"over\"");
    if (metric->max_values > LIMIT_SAMPLES)
        return setup_fail(setup, "max_values", "a series is limited to %d samples", LIMIT_SAMPLES);
    if (strpbrk(metric->name, "/."))
        return setup_fail(
            setup, NULL,
            "a metric's name is part of an HDF5 path, so it cannot hold \"/\" or \".\"");
    struct model *model = setup->model;
    return names_set(&model->metric_names, &model->arena, metric->name,
                     (uint32_t)model->metrics.count);
}

static const struct key metric_keys[] = {
    {KEY(KEY_FORMULA, struct measurement, value), .absent = "none, with over: count",
     .help = "What to measure"},
    {KEY(KEY_INTEGER, struct measurement, max_values), .range = RANGE_POSITIVE,
     .maximum = LIMIT_SAMPLES, .absent = "10000000; in a sweep 1000, or more for a long run",
     .help = "The room for the values of each; more of them give series-cut"},
    {0},
};

const struct key_table metric_table = {
    .name = "metric",
    .summary = "A named measurement. One that never happens is NaN.",
    .example = "{value: ball.position.x, when: ball.position.y < 0}",
    .size = sizeof(struct measurement),
    .keys = metric_keys,
    .base = &measurement_table,
    .shorthand = "value",
    .prepare = prepare_metric,
};

bool expectation_accepts(const struct expectation *expectation, double value)
{
    return isfinite(value) && !(value >= expectation->below) && !(value <= expectation->above) &&
           !(fabs(value - expectation->equals) > given_or(expectation->within, 0));
}

static bool prepare_expectation(void *entry, struct setup *setup)
{
    const struct expectation *expectation = entry;
    const struct measurement *measurement = &expectation->measurement;
    bool bounded = is_given(expectation->equals) || is_given(expectation->below) ||
                   is_given(expectation->above);
    bool timed = !measurement_is_at_end(measurement);
    if ((measurement->value.text != NULL) + (expectation->finding != ABSENT_CHOICE) +
            (expectation->findings != ABSENT_CHOICE) !=
        1)
        return setup_fail(
            setup, NULL,
            "an expectation needs exactly one of \"value\", \"finding\" and \"findings\"");
    if (is_given(expectation->within) && !is_given(expectation->equals))
        return setup_fail(setup, "within", "\"within\" needs \"equals\"");
    if (!measurement->value.text)
        return !(bounded || timed) ||
               setup_fail(setup, NULL, "an expectation about findings takes no other key");
    return bounded ||
           setup_fail(setup, NULL,
                      "this expects nothing of its value; add \"equals\", \"below\" or \"above\"");
}

static const struct key expectation_keys[] = {
    {KEY(KEY_FORMULA, struct measurement, value), .absent = "none",
     .help = "What to measure; every sample of a series must pass, and one must be after tick 0"},
    {KEY(KEY_NUMBER, struct expectation, equals), .absent = "none", .help = "The value wanted"},
    {KEY(KEY_NUMBER, struct expectation, within), .range = RANGE_NOT_NEGATIVE, .absent = "0",
     .help = "How far it may be from equals"},
    {KEY(KEY_NUMBER, struct expectation, below), .no_limit = 1, .absent = "none",
     .help = "It must be less than this"},
    {KEY(KEY_NUMBER, struct expectation, above), .no_limit = -1, .absent = "none",
     .help = "It must be more than this"},
    {KEY(KEY_CHOICE, struct expectation, finding), .choices = finding_names, .absent = "none",
     .help = "A finding that must occur, and then does not fail the run"},
    {KEY(KEY_CHOICE, struct expectation, findings), .choices = (const char *const[]){"none", NULL},
     .absent = "any", .help = "There must be no warning and no error"},
    {0},
};

const struct key_table expectation_table = {
    .name = "expect",
    .summary = "Something that must hold, or the run fails.",
    .example = "{value: abs(energy.residual), over: max, below: 1.0e-6}",
    .size = sizeof(struct expectation),
    .keys = expectation_keys,
    .base = &measurement_table,
    .prepare = prepare_expectation,
};

static const struct key stop_rule_keys[] = {
    {KEY(KEY_FORMULA, struct stop_rule, when), .required = true, .help = "Tested after every tick"},
    {.name = "for",
     .type = KEY_NUMBER,
     .offset = offsetof(struct stop_rule, seconds),
     .unit = "s",
     .range = RANGE_NOT_NEGATIVE,
     .help = "How long it must have held without a break"},
    {0},
};

const struct key_table stop_rule_table = {
    .name = "stop_when",
    .summary = "Ends the run early.",
    .example = "{when: energy.kinetic < 1.0e-6, for: 0.5}",
    .size = sizeof(struct stop_rule),
    .keys = stop_rule_keys,
    .shorthand = "when",
};
