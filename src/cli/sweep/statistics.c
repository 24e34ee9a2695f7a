#include "cli/sweep/statistics.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/base/summary.h"
#include "cli/base/terminal.h"
#include "cli/sweep/sensitivity_report.h"
#include "io/sweep/quantiles.h"
#include "io/sweep/reader.h"
#include "io/sweep/runner.h"

enum { MINIMUM, MAXIMUM };
static const char *const extreme_names[] = {"min", "max"};

static const struct {
    double share;
    const char *name;
} levels[] = {{0.05, "0.05"}, {0.25, "0.25"}, {0.5, "0.5"}, {0.75, "0.75"}, {0.95, "0.95"}};

/* A series counts all its samples. `rows` holds the first row to reach each extreme. */
struct metric_statistics {
    int64_t measured, missing;
    double sum, extremes[2];
    struct text rows[2];
    double deviations, squares; /* sums of those from the mean, as shares of `unit` */
    double unit;
    struct quantile quantiles[COUNT_OF(levels)];
};

static size_t metric_count(const struct sweep_statistics *statistics)
{
    assert(statistics->layout->first_metric <= statistics->layout->field_count);
    return statistics->layout->field_count - statistics->layout->first_metric;
}

bool statistics_init(struct sweep_statistics *statistics, const struct sweep_layout *layout,
                     struct problems *problems)
{
    *statistics = (struct sweep_statistics){.layout = layout};
    statistics->metrics = calloc(metric_count(statistics) + 1, sizeof *statistics->metrics);
    return (statistics->metrics &&
            sensitivity_start(&statistics->sensitivity, layout, &statistics->arena)) ||
           problem_of_memory(problems);
}

static void keep_row(const struct sweep_statistics *statistics, struct text *copy,
                     const struct sweep_row *row)
{
    text_truncate(copy, 0);
    text_append(copy, (const char *)row, row_size(statistics->layout, row));
}

/* Where each run decides how long a series is, NaN fills the rest of its cell. A run with no values
 * at all counts as one that is missing. */
static size_t unpadded_width(const struct sweep_field *field, const double *numbers)
{
    size_t width = field->width;
    if (field->scale && strcmp(strrchr(field->axis, '.'), ".sample") == 0)
        while (width > 1 && isnan(numbers[width - 1]))
            width--;
    return width;
}

static void add_samples(const struct sweep_statistics *statistics, struct metric_statistics *metric,
                        const struct sweep_row *row, const double *numbers, size_t count)
{
    bool reached[2] = {false, false};
    for (const double *number = numbers; number < numbers + count; number++) {
        if (!isfinite(*number)) {
            metric->missing++;
            continue;
        }
        for (int end = MINIMUM; end <= MAXIMUM; end++) {
            if (metric->measured == 0 || (end == MINIMUM ? *number < metric->extremes[end]
                                                         : *number > metric->extremes[end])) {
                metric->extremes[end] = *number;
                reached[end] = true;
            }
        }
        metric->sum += *number;
        metric->measured++;
    }
    for (int end = MINIMUM; end <= MAXIMUM; end++)
        if (reached[end])
            keep_row(statistics, &metric->rows[end], row);
}

void statistics_add(struct sweep_statistics *statistics, const struct sweep_row *row)
{
    const struct sweep_layout *layout = statistics->layout;
    if (statistics->rows++ == 0)
        statistics->first_seed = row->seed;
    statistics->seeds_differ |= row->seed != statistics->first_seed;
    if (row->status != RUN_PASSED && statistics->failed++ == 0)
        keep_row(statistics, &statistics->first_failure, row);
    statistics->invalid += row->status == RUN_INVALID;
    const void *cell = row_cell(layout, row, layout->first_metric);
    for (size_t i = 0; i < metric_count(statistics); i++) {
        const struct sweep_field *field = &layout->fields[layout->first_metric + i];
        add_samples(statistics, &statistics->metrics[i], row, cell, unpadded_width(field, cell));
        cell = cell_after(field, cell);
    }
    sensitivity_add(&statistics->sensitivity, row);
}

/* Rounding, or a sum that overflowed, must not take it past an extreme. */
static double centre_of(const struct metric_statistics *metric)
{
    return fmin(fmax(metric->sum / (double)metric->measured, metric->extremes[MINIMUM]),
                metric->extremes[MAXIMUM]);
}

static double mean_of(const struct metric_statistics *metric)
{
    double centre = centre_of(metric), shift = metric->deviations / (double)metric->measured;
    return isfinite(metric->sum) ? centre : (centre / metric->unit + shift) * metric->unit;
}

/* The corrected two-pass formula of Chan, Golub and LeVeque 1983, with n - 1 degrees of freedom. */
static double deviation_of(const struct metric_statistics *metric)
{
    double count = (double)metric->measured;
    double squares = metric->squares - metric->deviations * metric->deviations / count;
    return count < 2 ? NAN : metric->unit * sqrt(fmax(squares, 0) / (count - 1));
}

static void revisit_row(struct sweep_statistics *statistics, const struct sweep_row *row, int pass)
{
    const struct sweep_layout *layout = statistics->layout;
    const double *cell = row_cell(layout, row, layout->first_metric);
    for (size_t i = 0; i < metric_count(statistics); i++) {
        const struct sweep_field *field = &layout->fields[layout->first_metric + i];
        struct metric_statistics *metric = &statistics->metrics[i];
        for (size_t k = 0; metric->measured && k < field->width; k++) {
            if (!isfinite(cell[k]))
                continue;
            for (size_t level = 0; level < COUNT_OF(levels); level++)
                quantile_add(&metric->quantiles[level], cell[k]);
            if (pass > 0)
                continue;
            double deviation = cell[k] / metric->unit - centre_of(metric) / metric->unit;
            metric->deviations += deviation;
            metric->squares += deviation * deviation;
        }
        cell = cell_after(field, cell);
    }
}

/* A part may have grown since the first pass, so this takes only as many rows. */
static void revisit_files(struct sweep_statistics *statistics, const char *const *paths,
                          size_t count, int pass, struct problems *problems)
{
    int64_t left = statistics->rows;
    for (size_t i = 0; i < count && problems->count == 0; i++) {
        struct sweep_reader reader;
        const struct sweep_row *row = NULL;
        if (sweep_reader_open(&reader, paths[i], problems) &&
            layouts_match(&reader.layout, statistics->layout))
            for (; left > 0 && (row = sweep_reader_next(&reader)); left--)
                revisit_row(statistics, row, pass);
        sweep_reader_close(&reader);
    }
    if (left > 0 && problems->count == 0)
        problem_at(problems, NOWHERE, "\"%s\" changed while it was read", paths[0]);
}

bool statistics_finish(struct sweep_statistics *statistics, const char *const *paths, size_t count,
                       struct problems *problems)
{
    bool found = true;
    for (size_t i = 0; i < metric_count(statistics); i++) {
        struct metric_statistics *metric = &statistics->metrics[i];
        double largest = fmax(-metric->extremes[MINIMUM], metric->extremes[MAXIMUM]);
        metric->unit = largest > 0 ? ldexp(1, ilogb(largest)) : 1;
        for (size_t level = 0; metric->measured && level < COUNT_OF(levels); level++) {
            quantile_start(&metric->quantiles[level], &statistics->arena, levels[level].share,
                           metric->measured, metric->extremes);
            found &= quantile_is_found(&metric->quantiles[level]);
        }
    }
    if (statistics->arena.failed ||
        !sensitivity_finish(&statistics->sensitivity, &statistics->arena))
        return problem_of_memory(problems);
    for (int pass = 0; !found && problems->count == 0; pass++) {
        revisit_files(statistics, paths, count, pass, problems);
        found = true;
        for (size_t i = 0; i < metric_count(statistics); i++) {
            for (size_t level = 0; level < COUNT_OF(levels); level++) {
                quantile_end_pass(&statistics->metrics[i].quantiles[level]);
                found &= quantile_is_found(&statistics->metrics[i].quantiles[level]);
            }
        }
    }
    return problems->count == 0;
}

/* "run", and under "set" what `run --set` takes to repeat it. */
static void add_run_settings(struct json *json, const struct sweep_statistics *statistics,
                             const struct sweep_row *row)
{
    const struct sweep_layout *layout = statistics->layout;
    json_integer(json, "run", row->run);
    json_open(json, "set", '[');
    struct text setting = {0};
    bool has_seed = false;
    for (size_t i = FIRST_PARAMETER; i < layout->first_metric; i++) {
        const struct sweep_field *field = &layout->fields[i];
        /* The row's seed includes its replicate, so it replaces the parameter. An invalid run has
         * only the parameter. */
        bool is_seed = strcmp(field_name(field), "world.seed") == 0;
        if (is_seed && statistics->seeds_differ && row->status != RUN_INVALID)
            continue;
        has_seed |= is_seed;
        text_format(&setting, "%s=", field_name(field));
        if (field->type == H5_TEXT)
            text_add(&setting, row_cell(layout, row, i));
        else
            text_add_numbers(&setting, row_cell(layout, row, i), field->width);
        json_string(json, NULL, text_string(&setting));
        text_truncate(&setting, 0);
    }
    if (!has_seed && (statistics->seeds_differ || layout->first_metric == FIRST_PARAMETER ||
                      layout->shard_count > 1)) {
        text_format(&setting, "world.seed=%" PRId64, row->seed);
        json_string(json, NULL, text_string(&setting));
    }
    json_close(json, ']');
    json->text.failed |= setting.failed;
    text_free(&setting);
}

static void add_metric(struct json *json, const struct sweep_statistics *statistics, size_t index)
{
    const struct metric_statistics *metric = &statistics->metrics[index];
    json_open(json,
              field_name(&statistics->layout->fields[statistics->layout->first_metric + index]),
              '{');
    json_integer(json, "measured", metric->measured);
    json_integer(json, "missing", metric->missing);
    json_number(json, "mean", metric->measured ? mean_of(metric) : NAN);
    json_number(json, "sd", deviation_of(metric));
    json_open(json, "quantiles", '{');
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        json_number(json, levels[i].name,
                    metric->measured ? quantile_value(&metric->quantiles[i]) : NAN);
    json_close(json, '}');
    json->text.failed |= metric->rows[MINIMUM].failed || metric->rows[MAXIMUM].failed;
    for (int end = MINIMUM; metric->measured && !json->text.failed && end <= MAXIMUM; end++) {
        json_open(json, extreme_names[end], '{');
        json_number(json, "value", metric->extremes[end]);
        add_run_settings(json, statistics, (const struct sweep_row *)metric->rows[end].bytes);
        json_close(json, '}');
    }
    json_close(json, '}');
}

static void add_first_failure(struct json *json, const struct sweep_statistics *statistics)
{
    json->text.failed |= statistics->first_failure.failed;
    if (statistics->failed == 0 || json->text.failed)
        return;
    const struct sweep_row *row = (const struct sweep_row *)statistics->first_failure.bytes;
    const char *findings = row_cell(statistics->layout, row, FIELD_FINDINGS);
    cJSON *parsed = cJSON_ParseWithOpts(findings, NULL, true);
    json_open(json, "first_failure", '{');
    add_run_settings(json, statistics, row);
    json_integer(json, "status", row->status);
    json_raw(json, "findings", cJSON_IsArray(parsed) ? findings : "null");
    json_close(json, '}');
    cJSON_Delete(parsed);
}

static void print_run_settings(const cJSON *place)
{
    printf("run %.0f:", json_member_number(place, "run"));
    const cJSON *setting = NULL;
    cJSON_ArrayForEach(setting, json_member(place, "set")) {
        printf(" ");
        print_padded(setting->valuestring, 0);
    }
    printf("\n");
}

static void print_quantiles(const cJSON *quantiles)
{
    printf("  quantiles");
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        printf("%s %.0f%% %.6g", i ? "," : "", 100 * levels[i].share,
               json_member_number(quantiles, levels[i].name));
    printf("\n");
}

static void print_table(const cJSON *summary, const char *path)
{
    double rows = json_member_number(summary, "runs"),
           planned = json_member_number(summary, "planned");
    printf("%s: %.0f run%s", path, rows, rows == 1 ? "" : "s");
    if (rows < planned)
        printf(" of %.0f (unfinished)", planned);
    if (json_member(summary, "shard"))
        printf(", shard %.0f of %.0f", json_member_number(summary, "shard"),
               json_member_number(summary, "shard_count"));
    printf("\n");
    const cJSON *metric = NULL;
    cJSON_ArrayForEach(metric, json_member(summary, "metrics")) {
        printf("\n");
        print_padded(metric->string, 0);
        if (json_member_number(metric, "measured") > 0)
            printf(": mean %.10g", json_member_number(metric, "mean"));
        if (json_member_number(metric, "measured") > 1)
            printf(", sd %.6g", json_member_number(metric, "sd"));
        if (json_member_number(metric, "missing") > 0)
            printf(" (%.0f without a value)", json_member_number(metric, "missing"));
        printf("\n");
        for (int end = MINIMUM; end <= MAXIMUM && json_member(metric, extreme_names[end]); end++) {
            const cJSON *extreme = json_member(metric, extreme_names[end]);
            printf("  %s %-17.10g ", extreme_names[end], json_member_number(extreme, "value"));
            print_run_settings(extreme);
        }
        if (json_member_number(metric, "measured") > 1)
            print_quantiles(json_member(metric, "quantiles"));
        sensitivity_print(summary, metric->string);
    }
}

static void print_failures(const cJSON *summary, bool quiet)
{
    const cJSON *first = json_member(summary, "first_failure"), *finding = NULL;
    if (!first)
        return;
    print_styled(stdout, STYLE_ERROR, "%s%.0f of %.0f runs failed", quiet ? "" : "\n",
                 json_member_number(summary, "failed"), json_member_number(summary, "runs"));
    if (json_member_number(summary, "invalid") > 0)
        printf(" (%.0f invalid)", json_member_number(summary, "invalid"));
    printf("; the first is ");
    print_run_settings(first);
    bool has_error = false;
    cJSON_ArrayForEach(finding, json_member(first, "findings")) {
        int severity = choice_find(severity_names, json_member_text(finding, "severity"));
        if (severity < SEVERITY_WARNING)
            continue;
        has_error |= severity == SEVERITY_ERROR;
        printf("  %s: ", severity_names[severity]);
        print_padded(json_member_text(finding, "code"), 0);
        printf("\n    ");
        print_wrapped(json_member_text(finding, "message"), 4);
    }
    if (!has_error)
        printf("  To see what it expected, give `ohaosim run` those values with --set.\n");
}

void statistics_show(const struct sweep_statistics *statistics, const char *path_key,
                     const char *path, const struct arguments *arguments, struct problems *problems)
{
    const struct sweep_layout *layout = statistics->layout;
    struct json json = {0};
    json_open(&json, NULL, '{');
    json_string(&json, path_key, path);
    json_string(&json, "format", SWEEP_FORMAT);
    json_string(&json, "ohaosim_version", layout->version);
    json_integer(&json, "runs", statistics->rows);
    json_integer(&json, "planned", layout_row_count(layout));
    if (layout->shard_count > 1) {
        json_integer(&json, "shard", layout->shard);
        json_integer(&json, "shard_count", layout->shard_count);
    }
    json_integer(&json, "failed", statistics->failed);
    json_integer(&json, "invalid", statistics->invalid);
    json_open(&json, "parameters", '[');
    for (size_t i = FIRST_PARAMETER; i < layout->first_metric; i++)
        json_string(&json, NULL, field_name(&layout->fields[i]));
    json_close(&json, ']');
    json_open(&json, "metrics", '{');
    for (size_t i = 0; i < metric_count(statistics); i++)
        add_metric(&json, statistics, i);
    json_close(&json, '}');
    sensitivity_write(&json, &statistics->sensitivity);
    add_first_failure(&json, statistics);
    json_close(&json, '}');
    if (arguments->values[OPTION_JSON]) {
        print_json(&json, problems);
        return;
    }
    cJSON *summary = json.text.failed ? NULL : cJSON_Parse(text_string(&json.text));
    text_free(&json.text);
    if (!summary)
        problem_of_memory(problems);
    else if (!arguments->values[OPTION_QUIET])
        print_table(summary, path);
    print_failures(summary, arguments->values[OPTION_QUIET]);
    cJSON_Delete(summary);
}

void statistics_free(struct sweep_statistics *statistics)
{
    for (size_t i = 0; statistics->metrics && i < metric_count(statistics); i++) {
        text_free(&statistics->metrics[i].rows[MINIMUM]);
        text_free(&statistics->metrics[i].rows[MAXIMUM]);
    }
    free(statistics->metrics);
    text_free(&statistics->first_failure);
    arena_free(&statistics->arena);
}

void statistics_describe_file(const char *path, const struct arguments *arguments,
                              struct problems *problems)
{
    struct sweep_reader reader;
    struct sweep_statistics statistics = {0};
    bool opened = sweep_reader_open(&reader, path, problems);
    if (opened && arguments->values[OPTION_SCENE]) {
        puts(reader.layout.scene);
    } else if (opened && statistics_init(&statistics, &reader.layout, problems)) {
        for (const struct sweep_row *row = NULL; (row = sweep_reader_next(&reader));)
            statistics_add(&statistics, row);
        if (problems->count == 0 && statistics_finish(&statistics, &path, 1, problems))
            statistics_show(&statistics, "file", path, arguments, problems);
    }
    statistics_free(&statistics);
    sweep_reader_close(&reader);
}
