/* Comparing a finished run with its baseline. */
#include <inttypes.h>
#include <string.h>

#include "io/regression/baseline.h"

struct check {
    const struct baseline *baseline;
    const struct world *world;
    struct tolerance tolerance;
    struct failures *failures;
};

static void check_frames(struct check check, const struct trajectory *frames)
{
    const struct trajectory *old = &check.baseline->frames;
    if (frames->dt != old->dt) {
        failures_add(check.failures, failure_of("length", "dt"),
                     "dt is %.15g s, and the baseline's is %.15g s, so no frame was compared",
                     frames->dt, old->dt);
        return;
    }
    struct comparison comparison = {.sides = {frames, old}};
    for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++)
        comparison.tolerances[quantity] = check.tolerance;
    comparison_run(&comparison, check.failures);
    struct gap largest = comparison.largest[comparison.first.quantity];
    if (comparison.parted && isfinite(largest.size) && largest.size > comparison.first.size) {
        struct failure failure = comparison_locate(&comparison, largest);
        failures_add(check.failures, failure, "%s differs most for \"%s\", by %.3g %s at %s",
                     failure.quantity, failure.body, largest.size,
                     quantity_kinds[largest.quantity].unit,
                     describe_tick(failure.tick, failure.time).text);
    }

    size_t last = old->recording.frame_count - 1;
    struct failure end = failure_of("length", "time");
    end.tick = check.world->state->tick;
    end.time = world_time(check.world);
    end.difference = fabs(end.time - old->recording.time[last]);
    if (!tolerance_accepts(check.tolerance, end.time, old->recording.time[last]))
        failures_add(check.failures, end, "the run ends at %s, and the baseline at %s",
                     describe_tick(end.tick, end.time).text,
                     describe_tick(old->ticks[last], old->recording.time[last]).text);
}

struct number_text {
    char text[32];
};

static struct number_text describe_number(double number, double gap)
{
    struct number_text result = {"none"};
    if (isfinite(number))
        format_into(result.text, sizeof result.text, "%.*g", gap < 1e-6 * fabs(number) ? 17 : 9,
                    number);
    return result;
}

/* `failure` says which metric, and of a series, when. */
static bool check_value(struct check check, struct failure failure, double got,
                        const struct node *node)
{
    double old = baseline_number(node);
    if (tolerance_accepts(check.tolerance, got, old))
        return true;
    char amount[32] = "", when[sizeof(struct tick_text) + 8] = "";
    failure.difference = fabs(got - old);
    if (isfinite(failure.difference))
        format_into(amount, sizeof amount, " by %.3g", failure.difference);
    if (failure.tick != NO_TICK)
        format_into(when, sizeof when, " from %s", describe_tick(failure.tick, failure.time).text);
    failures_add(check.failures, failure,
                 "the metric \"%s\" differs%s%s: %s, and in the baseline %s", failure.quantity,
                 amount, when, describe_number(got, failure.difference).text,
                 describe_number(old, failure.difference).text);
    return false;
}

static void check_metric(struct check check, const struct measurement *metric,
                         struct metric_values taken)
{
    const struct settings *settings = &check.world->model->settings;
    const struct node *old = node_find(check.baseline->metrics, metric->name);
    struct failure failure = failure_of("metric", metric->name);
    bool is_series = measurement_is_series(metric);
    if (!old) {
        failures_add(check.failures, failure, "only this run has the metric \"%s\"", metric->name);
    } else if (is_series != (old->kind == NODE_LIST) || (is_series && old->count != taken.count)) {
        failures_add(check.failures, failure,
                     "the metric \"%s\" has another number of samples in the baseline",
                     metric->name);
    } else if (!is_series) {
        check_value(check, failure, *taken.values, old);
    } else {
        for (size_t i = 0; i < old->count; i++) {
            failure.tick = taken.times ? settings_tick_at(settings, taken.times[i])
                                       : measurement_sample_tick(metric, settings, i);
            failure.time = settings_time_of(settings, failure.tick);
            if (!check_value(check, failure, taken.values[i], old->items[i]))
                break;
        }
    }
}

static void check_metrics(struct check check)
{
    const struct list *metrics = &check.world->model->metrics;
    for (size_t i = 0; i < metrics->count; i++)
        check_metric(check, metrics->items[i], readings_values(&check.world->readings, i));
    for (size_t i = 0; i < check.baseline->metrics->count; i++) {
        const char *name = node_key(check.baseline->metrics, i)->text;
        bool kept = false;
        for (size_t j = 0; !kept && j < metrics->count; j++)
            kept = strcmp(((const struct measurement *)metrics->items[j])->name, name) == 0;
        if (!kept)
            failures_add(check.failures, failure_of("metric", name),
                         "only the baseline has the metric \"%s\"", name);
    }
}

static void check_findings(struct check check)
{
    const struct finding *findings = check.world->diagnosis.findings;
    bool known[FINDING_COUNT] = {0};
    for (size_t i = 0; i < check.baseline->findings->count; i++) {
        const char *name = check.baseline->findings->items[i]->text;
        int code = choice_find(finding_names, name);
        if (code != ABSENT_CHOICE && findings[code].count)
            known[code] = true;
        else
            failures_add(check.failures, failure_of("finding", name),
                         "only the baseline has the finding %s", name);
    }
    for (int code = 0; code < FINDING_COUNT; code++) {
        struct failure failure = failure_of("finding", finding_names[code]);
        failure.tick = findings[code].tick;
        if (findings[code].count && !known[code])
            failures_add(check.failures, failure,
                         "only this run has the finding %s, from tick %" PRId64, failure.quantity,
                         failure.tick);
    }
}

static void check_hash(struct check check)
{
    char hash[sizeof "0123456789abcdef"];
    format_into(hash, sizeof hash, "%016" PRIx64,
                state_hash(check.world->state, check.world->model));
    if (strcmp(hash, check.baseline->state_hash) != 0)
        failures_add(
            check.failures, failure_of("state", "state_hash"),
            "the final state hash is %s, and the baseline's is %s, though its frames agree", hash,
            check.baseline->state_hash);
}

void baseline_check(const struct baseline *baseline, const struct world *world,
                    const struct trajectory *frames, struct tolerance tolerance,
                    struct failures *failures)
{
    struct check check = {baseline, world, tolerance, failures};
    size_t before = failures->list.count;
    check_frames(check, frames);
    if (failures->list.count == before && tolerance_is_exact(tolerance))
        check_hash(check);
    check_metrics(check);
    check_findings(check);
    if (failures->list.count > before && strcmp(baseline->version, PACKAGE_VERSION) != 0)
        failures_add(failures, failure_of("baseline", "ohaosim_version"),
                     "ohaosim %s wrote the baseline, and this is " PACKAGE_VERSION
                     "; its NEWS says whether results changed",
                     baseline->version);
}
