#include "cli/sweep/statistics.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/base/summary.h"
#include "cli/base/terminal.h"
#include "io/sweep/reader.h"
#include "io/sweep/study.h"

enum { LEAST, GREATEST };
static const char *const extreme_names[] = {"min", "max"};

/* Of a series, over all its samples. The first row to reach an extreme keeps it. */
struct extent {
    int64_t measured, missing;
    double sum, extremes[2];
    struct text rows[2];
};

static size_t metric_count(const struct tally *tally)
{
    return tally->layout->field_count - tally->layout->first_metric;
}

bool tally_start(struct tally *tally, const struct layout *layout, struct problems *problems)
{
    *tally = (struct tally){.layout = layout};
    tally->extents = calloc(metric_count(tally) + 1, sizeof *tally->extents);
    return tally->extents || problem_of_memory(problems);
}

static void keep_row(const struct tally *tally, struct text *copy, const struct sweep_row *row)
{
    text_truncate(copy, 0);
    text_append(copy, (const char *)row, row_size(tally->layout, row));
}

static void extend(const struct tally *tally, struct extent *extent, const struct sweep_row *row,
                   const double *numbers, size_t count)
{
    bool reached[2] = {false, false};
    for (const double *number = numbers; number < numbers + count; number++) {
        if (!isfinite(*number)) {
            extent->missing++;
            continue;
        }
        for (int end = LEAST; end <= GREATEST; end++) {
            if (extent->measured == 0 || (end == LEAST ? *number < extent->extremes[end]
                                                       : *number > extent->extremes[end])) {
                extent->extremes[end] = *number;
                reached[end] = true;
            }
        }
        extent->sum += *number;
        extent->measured++;
    }
    for (int end = LEAST; end <= GREATEST; end++)
        if (reached[end])
            keep_row(tally, &extent->rows[end], row);
}

void tally_add(struct tally *tally, const struct sweep_row *row)
{
    const struct layout *layout = tally->layout;
    if (tally->rows++ == 0)
        tally->first_seed = row->seed;
    tally->seeds_differ |= row->seed != tally->first_seed;
    if (row->status != RUN_PASSED && tally->failed++ == 0)
        keep_row(tally, &tally->first_failure, row);
    tally->invalid += row->status == RUN_INVALID;
    const void *cell = row_cell(layout, row, layout->first_metric);
    for (size_t i = 0; i < metric_count(tally); i++) {
        const struct field *field = &layout->fields[layout->first_metric + i];
        extend(tally, &tally->extents[i], row, cell, field->width);
        cell = cell_after(field, cell);
    }
}

/* "run", and under "set" what `run --set` takes to repeat it. */
static void add_whereabouts(struct json *json, const struct tally *tally,
                            const struct sweep_row *row)
{
    const struct layout *layout = tally->layout;
    json_integer(json, "run", row->run);
    json_open(json, "set", '[');
    struct text setting = {0};
    bool seed_is_told = false;
    for (size_t i = FIRST_PARAMETER; i < layout->first_metric; i++) {
        const struct field *field = &layout->fields[i];
        /* An invalid run had no seed but the one that it was asked to have. */
        bool is_seed = strcmp(field_name(field), "world.seed") == 0;
        if (is_seed && tally->seeds_differ && row->status != RUN_INVALID)
            continue;
        seed_is_told |= is_seed;
        text_format(&setting, "%s=", field_name(field));
        if (field->type == H5_TEXT)
            text_add(&setting, row_cell(layout, row, i));
        else
            text_add_numbers(&setting, row_cell(layout, row, i), field->width);
        json_string(json, NULL, text_string(&setting));
        text_truncate(&setting, 0);
    }
    if (!seed_is_told && (tally->seeds_differ || layout->first_metric == FIRST_PARAMETER ||
                          layout->shard_count > 1)) {
        text_format(&setting, "world.seed=%" PRId64, row->seed);
        json_string(json, NULL, text_string(&setting));
    }
    json_close(json, ']');
    json->text.failed |= setting.failed;
    text_free(&setting);
}

static void add_extent(struct json *json, const struct tally *tally, size_t metric)
{
    const struct extent *extent = &tally->extents[metric];
    json_open(json, field_name(&tally->layout->fields[tally->layout->first_metric + metric]), '{');
    json_integer(json, "measured", extent->measured);
    json_integer(json, "missing", extent->missing);
    json_number(json, "mean", extent->measured ? extent->sum / (double)extent->measured : NAN);
    json->text.failed |= extent->rows[LEAST].failed || extent->rows[GREATEST].failed;
    for (int end = LEAST; extent->measured && !json->text.failed && end <= GREATEST; end++) {
        json_open(json, extreme_names[end], '{');
        json_number(json, "value", extent->extremes[end]);
        add_whereabouts(json, tally, (const struct sweep_row *)extent->rows[end].bytes);
        json_close(json, '}');
    }
    json_close(json, '}');
}

static void add_first_failure(struct json *json, const struct tally *tally)
{
    json->text.failed |= tally->first_failure.failed;
    if (tally->failed == 0 || json->text.failed)
        return;
    const struct sweep_row *row = (const struct sweep_row *)tally->first_failure.bytes;
    const char *findings = row_cell(tally->layout, row, FIELD_FINDINGS);
    cJSON *parsed = cJSON_ParseWithOpts(findings, NULL, true);
    json_open(json, "first_failure", '{');
    add_whereabouts(json, tally, row);
    json_integer(json, "status", row->status);
    json_raw(json, "findings", cJSON_IsArray(parsed) ? findings : "null");
    json_close(json, '}');
    cJSON_Delete(parsed);
}

static void print_whereabouts(const cJSON *place)
{
    printf("run %.0f:", member_number(place, "run"));
    const cJSON *setting = NULL;
    cJSON_ArrayForEach(setting, member(place, "set")) {
        printf(" ");
        print_padded(setting->valuestring, 0);
    }
    printf("\n");
}

static void print_table(const cJSON *summary, const char *path)
{
    double rows = member_number(summary, "runs"), planned = member_number(summary, "planned");
    printf("%s: %.0f run%s", path, rows, rows == 1 ? "" : "s");
    if (rows < planned)
        printf(" of %.0f (unfinished)", planned);
    if (member(summary, "shard"))
        printf(", shard %.0f of %.0f", member_number(summary, "shard"),
               member_number(summary, "shard_count"));
    printf("\n");
    const cJSON *metric = NULL;
    cJSON_ArrayForEach(metric, member(summary, "metrics")) {
        printf("\n");
        print_padded(metric->string, 0);
        if (member_number(metric, "measured") > 0)
            printf(": mean %.10g", member_number(metric, "mean"));
        if (member_number(metric, "missing") > 0)
            printf(" (%.0f without a value)", member_number(metric, "missing"));
        printf("\n");
        for (int end = LEAST; end <= GREATEST && member(metric, extreme_names[end]); end++) {
            const cJSON *extreme = member(metric, extreme_names[end]);
            printf("  %s %-17.10g ", extreme_names[end], member_number(extreme, "value"));
            print_whereabouts(extreme);
        }
    }
}

static void print_failures(const cJSON *summary, bool quiet)
{
    const cJSON *first = member(summary, "first_failure"), *finding = NULL;
    if (!first)
        return;
    print_styled(stdout, STYLE_ERROR, "%s%.0f of %.0f runs failed", quiet ? "" : "\n",
                 member_number(summary, "failed"), member_number(summary, "runs"));
    if (member_number(summary, "invalid") > 0)
        printf(" (%.0f invalid)", member_number(summary, "invalid"));
    printf("; the first is ");
    print_whereabouts(first);
    bool has_error = false;
    cJSON_ArrayForEach(finding, member(first, "findings")) {
        int severity = choice_find(severity_names, member_text(finding, "severity"));
        if (severity < SEVERITY_WARNING)
            continue;
        has_error |= severity == SEVERITY_ERROR;
        printf("  %s: ", severity_names[severity]);
        print_padded(member_text(finding, "code"), 0);
        printf("\n    ");
        print_wrapped(member_text(finding, "message"), 4);
    }
    if (!has_error)
        printf("  To see what it expected, give `ohaosim run` those values with --set.\n");
}

void tally_show(const struct tally *tally, const char *role, const char *path,
                const struct arguments *arguments, struct problems *problems)
{
    const struct layout *layout = tally->layout;
    struct json json = {0};
    json_open(&json, NULL, '{');
    json_string(&json, role, path);
    json_string(&json, "format", SWEEP_FORMAT);
    json_string(&json, "ohaosim_version", layout->version);
    json_integer(&json, "runs", tally->rows);
    json_integer(&json, "planned", layout_row_count(layout));
    if (layout->shard_count > 1) {
        json_integer(&json, "shard", layout->shard);
        json_integer(&json, "shard_count", layout->shard_count);
    }
    json_integer(&json, "failed", tally->failed);
    json_integer(&json, "invalid", tally->invalid);
    json_open(&json, "parameters", '[');
    for (size_t i = FIRST_PARAMETER; i < layout->first_metric; i++)
        json_string(&json, NULL, field_name(&layout->fields[i]));
    json_close(&json, ']');
    json_open(&json, "metrics", '{');
    for (size_t i = 0; i < metric_count(tally); i++)
        add_extent(&json, tally, i);
    json_close(&json, '}');
    add_first_failure(&json, tally);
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

void tally_free(struct tally *tally)
{
    for (size_t i = 0; tally->extents && i < metric_count(tally); i++) {
        text_free(&tally->extents[i].rows[LEAST]);
        text_free(&tally->extents[i].rows[GREATEST]);
    }
    free(tally->extents);
    text_free(&tally->first_failure);
}

void describe_sweep(const char *path, const struct arguments *arguments, struct problems *problems)
{
    struct sweep_reader reader;
    struct tally tally = {0};
    bool opened = sweep_reader_open(&reader, path, problems);
    if (opened && arguments->values[OPTION_SCENE]) {
        puts(reader.layout.scene);
    } else if (opened && tally_start(&tally, &reader.layout, problems)) {
        for (const struct sweep_row *row = NULL; (row = sweep_reader_next(&reader));)
            tally_add(&tally, row);
        if (problems->count == 0)
            tally_show(&tally, "file", path, arguments, problems);
    }
    tally_free(&tally);
    sweep_reader_close(&reader);
}
