/* Each measurement is taken by the code that takes it in a run, once for each rendition of the
 * recording. An expectation fails only if it misses by more than the renditions differ. */
#include "sim/audit/expectations.h"

#include <string.h>

#include "sim/audit/measurable.h"
#include "sim/audit/playback.h"
#include "sim/base/limits.h"
#include "sim/measure/one_reading.h"

/* An extremum or a crossing is sought at so many ticks from one frame to the next. */
enum { VISITS_PER_INTERVAL = 4 };

/* The renditions are a few samples of the error, and no bound on it. */
static const double safety_factor = 2;

static const char too_sparse[] = "the frames are too far apart to tell whether it happens";

/* A measurement that the recording holds the quantities for. */
struct gauge {
    const struct measurement *measurement;
    const struct expectation *expectation; /* NULL for a metric */
    struct audit_reading *result;
    struct metric_reading reading, best; /* in the present rendition, and in the centred one */
    int dissents;   /* of the two one-sided renditions, those whose value at an instant fails */
    double *spread; /* by sample of a series, or one: the most that another rendition differs */
};

struct judging {
    struct audit_context *context;
    ARRAY_OF(struct gauge) gauges;
    unsigned reads;
    int64_t first, last; /* the ticks that the recording reaches */
    int64_t end;         /* of the scene */
};

static void skip(struct audit_context *context, struct audit_reading *result, const char *format,
                 ...) PRINTF_LIKE(3, 4);

static void skip(struct audit_context *context, struct audit_reading *result, const char *format,
                 ...)
{
    char reason[FINDING_TEXT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    format_list_into(reason, sizeof reason, format, arguments);
    va_end(arguments);
    result->skipped = arena_copy_text(&context->audit->arena, reason, strlen(reason));
}

static size_t count_values(const struct measurement *measurement)
{
    return measurement_is_series(measurement) ? measurement->sample_count : 1;
}

static double *values_of(const struct gauge *gauge, struct metric_reading *reading)
{
    return measurement_is_series(gauge->measurement) ? reading->samples : &reading->value;
}

/* A series of a scene that gives no length goes on for as long as the recording. */
static const struct measurement *fit_series(const struct judging *judging,
                                            const struct measurement *measurement)
{
    struct audit_context *context = judging->context;
    if (!context->request.open_ended || !measurement_is_series(measurement))
        return measurement;
    struct measurement *fitted = arena_copy(&context->arena, measurement, 1, sizeof *measurement);
    if (!fitted)
        return measurement;
    double count = measurement_count_samples(measurement, &context->model->settings, judging->end);
    fitted->sample_count = (size_t)scalar_min(count, LIMIT_SAMPLES);
    return fitted;
}

/* True if it uses a metric that was skipped, and so is skipped too. */
static bool skip_for_uses(struct audit_context *context, const struct measurement *measurement,
                          struct audit_reading *result)
{
    ARRAY_EACH(const uint32_t, index, measurement->uses) {
        const struct measurement *used = context->model->metrics.items[*index];
        const char *reason = context->audit->metrics[*index].skipped;
        if (reason) {
            skip(context, result, "it uses the metric \"%s\", which is skipped: %s", used->name,
                 reason);
            return true;
        }
    }
    return false;
}

static void add_gauge(struct judging *judging, const struct measurement *measurement,
                      const struct expectation *expectation, struct audit_reading *result)
{
    struct audit_context *context = judging->context;
    const struct stop_rule *stop = context->model->stop_when;
    const struct formula *formulas[] = {&measurement->value, &measurement->when,
                                        stop ? &stop->when : &(struct formula){0}};
    result->value = NAN;
    if (measurement->each.text) {
        skip(context, result, "only a run gives \"each\", since crossings may lie between frames");
        return;
    }
    if (skip_for_uses(context, measurement, result))
        return;
    for (size_t i = 0; i < COUNT_OF(formulas); i++) {
        struct shortfall shortfall = measurable_check(context, formulas[i]);
        if (shortfall.reason[0]) {
            skip(context, result, "%s%s",
                 stop && formulas[i] == &stop->when ? "stop_when cannot be followed: " : "",
                 shortfall.reason);
            return;
        }
        judging->reads |= formula_reads(formulas[i]);
    }
    measurement = fit_series(judging, measurement);
    size_t count = result->sample_count = count_values(measurement);
    result->samples = ARENA_NEW(&context->audit->arena, double, count);
    struct gauge gauge = {measurement, expectation, result,
                          .reading.samples = ARENA_NEW(&context->arena, double, count),
                          .spread = ARENA_NEW(&context->arena, double, count)};
    ARRAY_APPEND(&context->arena, judging->gauges, gauge);
}

/* Logs often lack the row before the first step or after the last, so a recording reaches the
 * scene's start and end if it is one frame short of them. */
static void find_reach(struct judging *judging)
{
    const struct audit_context *context = judging->context;
    const struct settings *settings = &context->model->settings;
    size_t last = context->recording->frame_count - 1;
    judging->first = settings_tick_at(settings, context->time[0]);
    judging->last = settings_tick_at(settings, context->time[last]);
    judging->end = context->request.open_ended ? judging->last : settings->ticks;
    if (judging->first < 0 ||
        (last >= 2 &&
         settings_tick_at(settings, context->time[0] - audit_context_duration(context, 0)) <= 0))
        judging->first = 0;
    if (judging->last > judging->end ||
        (last >= 2 &&
         settings_tick_at(settings, context->time[last] +
                                        audit_context_duration(context, last - 1)) >= judging->end))
        judging->last = judging->end;
}

static int64_t sample_tick(const struct judging *judging, const struct gauge *gauge, size_t sample)
{
    return measurement_sample_tick(gauge->measurement, &judging->context->model->settings, sample);
}

static void restart_gauge(const struct judging *judging, struct gauge *gauge)
{
    struct metric_reading *reading = &gauge->reading;
    *reading = (struct metric_reading){NAN, reading->samples};
    for (size_t i = 0; i < gauge->measurement->sample_count; i++) {
        reading->samples[i] = NAN;
        reading->count += sample_tick(judging, gauge, i) < judging->first;
    }
}

/* The first tick after `tick` that some measurement names, or `next` if that is earlier. */
static int64_t find_appointment(const struct judging *judging, int64_t tick, int64_t next)
{
    ARRAY_EACH(const struct gauge, gauge, judging->gauges) {
        const struct measurement *measurement = gauge->measurement;
        int64_t named[] = {measurement->first_tick, measurement->last_tick};
        if (gauge->reading.count < measurement->sample_count)
            named[0] = sample_tick(judging, gauge, gauge->reading.count);
        for (size_t i = 0; i < COUNT_OF(named); i++)
            next = named[i] > tick && named[i] < next ? named[i] : next;
    }
    return next;
}

/* The tick of the first frame after `tick`, or the last that the recording reaches. */
static int64_t find_frame_tick(const struct judging *judging, size_t frame, int64_t tick)
{
    const struct audit_context *context = judging->context;
    for (; frame < context->recording->frame_count; frame++) {
        int64_t own = settings_tick_at(&context->model->settings, context->time[frame]);
        if (own > tick)
            return own < judging->last ? own : judging->last;
    }
    return judging->last;
}

/* Other measurements read a metric from the world. */
static void share_reading(const struct judging *judging, const struct gauge *gauge)
{
    const struct audit_context *context = judging->context;
    if (!gauge->expectation && !measurement_is_series(gauge->measurement))
        context->world->readings.metrics[gauge->result - context->audit->metrics] = gauge->reading;
}

/* A minimum, a maximum or a mean is of the frames themselves, where the rendition has no other
 * ticks to offer, and so gains nothing from the ticks that other measurements name. */
static void take_readings(struct judging *judging, bool is_regular)
{
    const struct world *world = judging->context->world;
    ARRAY_EACH(struct gauge, gauge, judging->gauges) {
        const struct measurement *measurement = gauge->measurement;
        if (is_regular || measurement->over == ABSENT_CHOICE ||
            world->state->tick == measurement->first_tick ||
            world->state->tick == measurement->last_tick)
            reading_take(&world->readings, measurement, &gauge->reading, NULL);
        share_reading(judging, gauge);
    }
}

/* Returns the tick at which stop_when ended it, or -1. */
static int64_t play(struct judging *judging, int rendition)
{
    struct playback playback = {judging->context, rendition, judging->reads};
    bool seeks = rendition == RENDITION_BEHIND || rendition == RENDITION_AHEAD;
    int64_t tick = judging->first, regular = tick, frame_tick = tick, stride = 1;
    while (tick <= judging->last) {
        playback_go_to(&playback, tick);
        take_readings(judging, tick == regular);
        if (readings_should_stop(&judging->context->world->readings))
            return tick;
        if (tick == judging->last)
            break;
        if (tick == frame_tick) {
            frame_tick = find_frame_tick(judging, playback.frame, tick);
            stride = seeks ? (frame_tick - tick - 1) / VISITS_PER_INTERVAL + 1 : frame_tick - tick;
        }
        if (tick == regular)
            regular = tick + stride < frame_tick ? tick + stride : frame_tick;
        tick = find_appointment(judging, tick, regular);
    }
    return -1;
}

static void keep_reading(struct gauge *gauge, int rendition)
{
    size_t count = count_values(gauge->measurement);
    const double *values = values_of(gauge, &gauge->reading);
    double *best = gauge->result->samples;
    if (rendition == RENDITION_CENTRED) {
        gauge->best = gauge->reading;
        memcpy(best, values, count * sizeof *values);
    }
    if ((rendition == RENDITION_BEHIND || rendition == RENDITION_AHEAD) && gauge->expectation &&
        gauge->measurement->over == ABSENT_CHOICE && !measurement_is_series(gauge->measurement))
        gauge->dissents += !expectation_accepts(gauge->expectation, values[0]);
    for (size_t i = 0; i < count; i++) {
        if (isfinite(values[i]) != isfinite(best[i]))
            gauge->spread[i] = INFINITY;
        else if (isfinite(best[i]))
            gauge->spread[i] = scalar_max(gauge->spread[i], fabs(values[i] - best[i]));
    }
}

static bool measure(struct judging *judging, int rendition)
{
    struct audit_context *context = judging->context;
    if (!replay_restart(context))
        return false;
    ARRAY_EACH(struct gauge, gauge, judging->gauges)
        restart_gauge(judging, gauge);
    int64_t stop = play(judging, rendition);
    if (stop >= 0 && rendition == RENDITION_CENTRED)
        judging->end = stop;
    ARRAY_EACH(struct gauge, gauge, judging->gauges) {
        reading_finish(&context->world->readings, gauge->measurement, &gauge->reading, false);
        share_reading(judging, gauge);
        keep_reading(gauge, rendition);
    }
    return !world_out_of_memory(context->world);
}

/* Whether the recording has all the ticks that the measurement would look at in a run. */
static bool is_within_reach(const struct judging *judging, const struct gauge *gauge)
{
    const struct measurement *measurement = gauge->measurement;
    bool has_end = judging->last >= judging->end;
    if (is_given(measurement->at))
        return measurement->first_tick >= judging->first &&
               measurement->first_tick <= judging->last;
    if (measurement_is_at_end(measurement))
        return has_end && judging->first <= judging->last;
    if (measurement->first_tick < judging->first || measurement->first_tick > judging->last)
        return false;
    return gauge->best.settled || measurement->last_tick <= judging->last ||
           (has_end && !(judging->context->request.open_ended && isfinite(measurement->to)));
}

/* Whether some value in this range would pass. */
static bool may_pass(const struct expectation *expectation, double low, double high)
{
    double within = given_or(expectation->within, 0);
    return !(low >= expectation->below) && !(high <= expectation->above) &&
           !(low > expectation->equals + within) && !(high < expectation->equals - within);
}

/* Whether the value fails however the recording is read, and whatever lies beyond its reach. */
static bool surely_fails(const struct judging *judging, const struct gauge *gauge, size_t index)
{
    const struct measurement *measurement = gauge->measurement;
    double value = gauge->result->samples[index], margin = safety_factor * gauge->spread[index];
    bool is_whole = measurement_is_series(measurement) || is_within_reach(judging, gauge);
    if (isinf(margin) ||
        (!is_whole && measurement->over != OVER_MAX && measurement->over != OVER_MIN))
        return false;
    if (!isfinite(value))
        return is_whole;
    return !may_pass(gauge->expectation,
                     is_whole || measurement->over == OVER_MAX ? value - margin : -DBL_MAX,
                     is_whole || measurement->over == OVER_MIN ? value + margin : DBL_MAX);
}

/* The value that decides an expectation: the first that surely fails, or else the first that is not
 * accepted, or else the last. SIZE_MAX for a series with no sample after tick 0. */
static size_t find_deciding_value(const struct judging *judging, const struct gauge *gauge)
{
    if (!measurement_is_series(gauge->measurement))
        return 0;
    size_t doubtful = SIZE_MAX, last = SIZE_MAX;
    for (size_t i = 0; i < gauge->best.count; i++) {
        int64_t tick = sample_tick(judging, gauge, i);
        if (tick < judging->first)
            continue;
        last = tick > 0 ? i : last;
        if (expectation_accepts(gauge->expectation, gauge->result->samples[i]))
            continue;
        if (surely_fails(judging, gauge, i))
            return i;
        doubtful = doubtful == SIZE_MAX ? i : doubtful;
    }
    return doubtful == SIZE_MAX ? last : doubtful;
}

static void skip_for_reach(const struct judging *judging, const struct gauge *gauge)
{
    const struct audit_context *context = judging->context;
    gauge->result->value = NAN;
    skip(judging->context, gauge->result,
         "it needs times outside the recording, which goes from %.6g s to %.6g s", context->time[0],
         context->time[context->recording->frame_count - 1]);
}

static void judge_value(const struct judging *judging, const struct gauge *gauge)
{
    struct audit_reading *result = gauge->result;
    size_t index = find_deciding_value(judging, gauge);
    result->value = index == SIZE_MAX ? NAN : result->samples[index];
    bool accepted = expectation_accepts(gauge->expectation, result->value);
    if (!accepted && index != SIZE_MAX && surely_fails(judging, gauge, index))
        return;
    if (!is_within_reach(judging, gauge))
        skip_for_reach(judging, gauge);
    else if ((accepted && gauge->dissents < 2) || index == SIZE_MAX)
        result->passed = accepted;
    else if (isinf(gauge->spread[index]))
        skip(judging->context, result, "%s", too_sparse);
    else
        skip(judging->context, result,
             "it is %.10g, but the recording's frames and digits give it only to within %.2g",
             result->value, safety_factor * gauge->spread[index]);
}

/* Rounding matters to a metric, and to an expectation that is missed. */
static bool needs_rounding(const struct judging *judging)
{
    ARRAY_EACH(const struct gauge, gauge, judging->gauges) {
        if (!gauge->expectation)
            return true;
        size_t index = find_deciding_value(judging, gauge);
        if (index != SIZE_MAX &&
            !expectation_accepts(gauge->expectation, gauge->result->samples[index]))
            return true;
    }
    return false;
}

/* A series is NaN where the recording does not reach. */
static void settle_metric(const struct judging *judging, const struct gauge *gauge)
{
    struct audit_reading *result = gauge->result;
    for (size_t i = 0; i < result->sample_count; i++)
        result->uncertainty = scalar_max(result->uncertainty, safety_factor * gauge->spread[i]);
    result->value = gauge->best.value;
    if (measurement_is_series(gauge->measurement))
        return;
    if (!is_within_reach(judging, gauge))
        skip_for_reach(judging, gauge);
    else if (isnan(result->value) && isinf(result->uncertainty))
        skip(judging->context, result, "%s", too_sparse);
}

static bool judge_values(struct judging *judging)
{
    for (int rendition = 0; rendition < RENDITION_COUNT; rendition++) {
        if (rendition == RENDITION_ROUNDED && !needs_rounding(judging))
            break;
        if (!measure(judging, rendition))
            return false;
    }
    ARRAY_EACH(const struct gauge, gauge, judging->gauges)
        if (!skip_for_uses(judging->context, gauge->measurement, gauge->result))
            (gauge->expectation ? judge_value : settle_metric)(judging, gauge);
    return true;
}

static bool audit_can_find(enum finding_code code)
{
    /* They are about ohaosim's own methods, or about the text of the scene. */
    bool is_of_method = code == FINDING_UNSTABLE_STEP || code == FINDING_FORCE_CLOCK ||
                        (code >= FINDING_STACKED_GRAVITY && code <= FINDING_INITIAL_OVERLAP);
    return !is_of_method && (code < FINDING_SOLVER_UNCONVERGED || code == FINDING_UNDECIDED);
}

static void judge_findings(struct audit_context *context, const struct expectation *expectation,
                           struct audit_reading *result)
{
    struct audit *audit = context->audit;
    bool wants_none = expectation->finding == ABSENT_CHOICE;
    ARRAY_EACH(const struct audit_finding, found, audit->findings)
        result->value += wants_none ? found->severity != SEVERITY_NOTE
                                    : (int)found->code == expectation->finding;
    result->passed = (result->value == 0) == wants_none;
    if (wants_none)
        return;
    audit->expected |= UINT64_C(1) << expectation->finding;
    if (!result->passed && !audit_can_find(expectation->finding))
        skip(context, result, "only a run can find that");
}

bool expectations_judge(struct audit_context *context)
{
    const struct model *model = context->model;
    struct audit *audit = context->audit;
    struct judging *judging = ARENA_NEW(&context->arena, struct judging, 1);
    audit->metrics = ARENA_NEW(&audit->arena, struct audit_reading, model->metrics.count);
    audit->expectations = ARENA_NEW(&audit->arena, struct audit_reading, model->expectations.count);
    if (!judging || audit->arena.failed)
        return false;
    judging->context = context;
    find_reach(judging);
    for (size_t i = 0; i < model->metrics.count; i++) {
        uint32_t index = model->metric_order[i];
        add_gauge(judging, model->metrics.items[index], NULL, &audit->metrics[index]);
    }
    for (size_t i = 0; i < model->expectations.count; i++) {
        const struct expectation *expectation = model->expectations.items[i];
        if (expectation->measurement.value.text)
            add_gauge(judging, &expectation->measurement, expectation, &audit->expectations[i]);
        else
            judge_findings(context, expectation, &audit->expectations[i]);
    }
    if (context->arena.failed || audit->arena.failed)
        return false;
    return judging->gauges.count == 0 || judge_values(judging);
}
