/* ohaosim info */
#include <string.h>

#include "cli/base/recording_options.h"
#include "cli/base/summary.h"
#include "cli/base/terminal.h"
#include "cli/commands.h"
#include "cli/info_recording.h"
#include "cli/sweep/statistics.h"
#include "io/report/report.h"
#include "io/result/cursor.h"
#include "io/result/tear_reader.h"
#include "io/sweep/reader.h"

enum { MAX_BODIES_SHOWN = 12 };

static void add_bodies(struct json *json, struct run_reader *reader)
{
    size_t count = reader->body_count;
    const char **types = run_read(reader, "/bodies/type", H5_TEXT, &count);
    const double *masses = run_read(reader, "/bodies/mass", H5_REAL, &count);
    const dvec3 *positions = reader->frame_count
                                 ? run_read_frame(reader, "/bodies/position", H5_REAL,
                                                  reader->frame_count - 1, 3 * count)
                                 : NULL;
    json_open(json, "bodies", '[');
    for (size_t i = 0; types && masses && i < count; i++) {
        json_open(json, NULL, '{');
        json_string(json, "name", reader->body_names[i]);
        json_string(json, "type", types[i]);
        json_number(json, "mass", masses[i]);
        if (positions)
            json_numbers(json, "position", positions[i].at, 3);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static double last_number(struct run_reader *reader, const char *path)
{
    const double *number = run_read_frame(reader, path, H5_REAL, reader->frame_count - 1, 1);
    return number ? *number : NAN;
}

static void add_soft_body(struct json *json, struct run_reader *reader,
                          const struct soft_group *soft)
{
    const dvec3 *positions = reader->frame_count
                                 ? run_read_frame(reader, soft->position, H5_REAL,
                                                  reader->frame_count - 1, 3 * soft->count)
                                 : NULL;
    double mass = 0;
    dvec3 moment = vec_zero();
    for (size_t i = 0; i < soft->count; i++) {
        mass += soft->masses[i];
        moment = positions ? vec_add_scaled(moment, positions[i], soft->masses[i]) : moment;
    }
    json_open(json, NULL, '{');
    json_string(json, "name", soft->name);
    json_string(json, "type", "soft");
    json_integer(json, "particles", (int64_t)soft->count);
    json_number(json, "mass", mass);
    json_integer(json, "torn", (int64_t)soft->torn);
    if (positions) {
        dvec3 center = vec_scale(moment, 1 / mass);
        json_numbers(json, "position", center.at, 3);
        json_number(json, "volume", last_number(reader, soft->volume));
    }
    json_close(json, '}');
}

static void add_last_frame(struct json *json, struct run_reader *reader)
{
    size_t last = reader->frame_count - 1, count = reader->source_count;
    const uint64_t *hash = run_read_frame(reader, "/state_hash", H5_HASH, last, 1);
    json_number(json, "ticks", last_number(reader, "/tick"));
    json_number(json, "time", last_number(reader, "/time"));
    json_hash(json, "state_hash", hash ? *hash : 0);
    struct totals totals = {.kinetic = last_number(reader, "/diagnostics/kinetic_energy")};
    totals.potential = last_number(reader, "/diagnostics/potential_energy");
    totals.residual = last_number(reader, "/diagnostics/energy_residual");
    report_energy(json, "energy", &totals);

    const double *work = run_read_frame(reader, "/ledger/work", H5_REAL, last, count);
    const dvec3 *impulse = run_read_frame(reader, "/ledger/impulse", H5_REAL, last, 3 * count);
    const dvec3 *twist =
        run_read_frame(reader, "/ledger/angular_impulse", H5_REAL, last, 3 * count);
    json_open(json, "ledger", '[');
    for (size_t i = 0; work && impulse && twist && i < count; i++)
        report_account(json, reader->source_names[i],
                       &(struct account){work[i], impulse[i], twist[i]});
    json_close(json, ']');
}

static double max_number(struct run_reader *reader, const char *path)
{
    enum { BLOCK_FRAMES = 4096 };
    struct cursor cursor = {reader, path, H5_REAL, 1, reader->frame_count, BLOCK_FRAMES};
    const double *number = NULL;
    double greatest = 0;
    for (size_t frame = 0; frame < cursor.rows && (number = cursor_row(&cursor, frame)); frame++)
        greatest = scalar_max(greatest, *number);
    return greatest;
}

static void add_solver(struct json *json, struct run_reader *reader)
{
    const char *path = "/diagnostics/substeps";
    double substeps = run_has_dataset(reader, path) ? max_number(reader, path) : 0;
    if (substeps == 0)
        return;
    json_open(json, "solver", '{');
    json_number(json, "worst_error", max_number(reader, "/diagnostics/solver_error"));
    json_number(json, "most_substeps", substeps);
    json_close(json, '}');
}

/* For each sensor or ray, the last value of one of its series. */
static void add_senses(struct json *json, struct run_reader *reader, const char *group,
                       const char *series)
{
    struct list names = {0};
    if (reader->frame_count && H5Lexists(reader->h5.file, group, H5P_DEFAULT) > 0)
        names = run_list_group(reader, group);
    json_open(json, group + 1, '[');
    for (size_t i = 0; i < names.count; i++) {
        struct text path = {0};
        text_format(&path, "%s/%s/%s", group, (const char *)names.items[i], series);
        json_open(json, NULL, '{');
        json_string(json, "name", names.items[i]);
        json_number(json, series, last_number(reader, text_string(&path)));
        json_close(json, '}');
        text_free(&path);
    }
    json_close(json, ']');
}

static void add_metrics(struct json *json, struct run_reader *reader)
{
    struct list names = run_list_group(reader, "/metrics");
    json_open(json, "metrics", '{');
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (strchr(name, '.')) /* a series' times */
            continue;
        struct text path = {0};
        text_format(&path, "/metrics/%s", name);
        size_t count = SIZE_MAX;
        const double *values = run_read(reader, text_string(&path), H5_REAL, &count);
        text_add(&path, ".time");
        if (values && (count != 1 || run_has_dataset(reader, text_string(&path))))
            json_numbers(json, name, values, count);
        else if (values)
            json_number(json, name, *values);
        text_free(&path);
    }
    json_close(json, '}');
}

static void add_stored_list(struct json *json, struct run_reader *reader, const char *path)
{
    const char *text = run_read_text(reader, path);
    cJSON *parsed = cJSON_ParseWithOpts(text, NULL, true);
    if (cJSON_IsArray(parsed))
        json_raw(json, path + 1, text);
    else if (text)
        problem_at(reader->problems, NOWHERE, "\"%s\" is damaged: its %s is not a JSON list",
                   reader->path, path);
    cJSON_Delete(parsed);
}

static void print_bodies(const cJSON *bodies, const char *title)
{
    const cJSON *body = NULL;
    size_t count = 0;
    cJSON_ArrayForEach(body, bodies) {
        if (count++ == 0)
            print_styled(stdout, STYLE_BOLD, "\n%-22s %-10s %12s  %38s\n", title, "type",
                         "mass (kg)", "last position x, y, z (m)");
        if (count > MAX_BODIES_SHOWN)
            continue;
        printf("  ");
        print_padded(json_member_text(body, "name"), 20);
        printf(" ");
        print_padded(json_member_text(body, "type"), 10);
        printf(" %12.6g ", json_member_number(body, "mass"));
        const cJSON *coordinate = NULL;
        cJSON_ArrayForEach(coordinate, json_member(body, "position"))
            printf(" %12.6g", cJSON_GetNumberValue(coordinate));
        printf("\n");
    }
    if (count > MAX_BODIES_SHOWN)
        printf("  and %zu more, which --json lists\n", count - MAX_BODIES_SHOWN);
}

static void print_senses(const cJSON *senses, const char *title, const char *series,
                         const char *label)
{
    const cJSON *sense = NULL;
    size_t count = 0;
    cJSON_ArrayForEach(sense, senses) {
        if (count++ == 0)
            print_styled(stdout, STYLE_BOLD, "\n%-22s %23s\n", title, label);
        if (count > MAX_BODIES_SHOWN)
            continue;
        printf("  ");
        print_padded(json_member_text(sense, "name"), 20);
        printf(" %23.6g\n", json_member_number(sense, series));
    }
    if (count > MAX_BODIES_SHOWN)
        printf("  and %zu more, which --json lists\n", count - MAX_BODIES_SHOWN);
}

static void print_heading(const cJSON *summary)
{
    printf("%s: %.0f frames at dt = %.6g s, from ohaosim ", json_member_text(summary, "file"),
           json_member_number(summary, "frames"), json_member_number(summary, "dt"));
    print_wrapped(json_member_text(summary, "ohaosim_version"), 0);
    if (json_member(summary, "ticks"))
        summary_print_extent(summary);
    print_bodies(json_member(summary, "bodies"), "Bodies");
    print_bodies(json_member(summary, "soft_bodies"), "Soft bodies");
    print_senses(json_member(summary, "sensors"), "Sensors", "count", "last count");
    print_senses(json_member(summary, "rays"), "Rays", "distance", "last distance (m)");
}

static void show(struct run_reader *reader, const struct arguments *arguments)
{
    struct json json = {0};
    json_open(&json, NULL, '{');
    json_string(&json, "file", reader->path);
    json_string(&json, "ohaosim_version", reader->version);
    json_number(&json, "dt", reader->dt);
    json_integer(&json, "frames", (int64_t)reader->frame_count);
    json_string(&json, "stop_reason", reader->stop_reason);
    if (reader->frame_count)
        add_last_frame(&json, reader);
    add_solver(&json, reader);
    struct tear_totals tears;
    if (run_sum_tears(reader, &tears))
        report_tears(&json, "tears", &tears);
    add_bodies(&json, reader);
    json_open(&json, "soft_bodies", '[');
    for (size_t i = 0; i < reader->soft_count; i++)
        add_soft_body(&json, reader, &reader->softs[i]);
    json_close(&json, ']');
    add_senses(&json, reader, "/sensors", "count");
    add_senses(&json, reader, "/rays", "distance");
    add_stored_list(&json, reader, "/findings");
    add_stored_list(&json, reader, "/expectations");
    add_metrics(&json, reader);
    json_close(&json, '}');
    if (reader->problems->count == 0)
        summary_show(&json, arguments, print_heading, reader->problems);
    text_free(&json.text);
}

static int describe_result(const struct arguments *arguments, struct problems *problems)
{
    if (path_holds_csv(arguments->operands.items[0])) {
        info_describe_recording(arguments, problems);
        return EXIT_DONE;
    }
    if (!arguments_refuse_recording(arguments, arguments->operands.items[0], problems))
        return EXIT_INPUT;
    if (path_holds_sweep(arguments->operands.items[0])) {
        statistics_describe_file(arguments->operands.items[0], arguments, problems);
        return EXIT_DONE;
    }
    struct run_reader reader;
    if (run_reader_open(&reader, arguments->operands.items[0], problems)) {
        const char *scene =
            arguments->values[OPTION_SCENE] ? run_read_text(&reader, "/scene") : NULL;
        if (scene)
            puts(scene);
        else if (!reader.failed)
            show(&reader, arguments);
    }
    run_reader_close(&reader);
    return EXIT_DONE;
}

const struct command info_command = {
    .name = "info",
    .summary = "Show what a run, a sweep or a CSV recording holds: bodies, findings, metrics",
    .operands = "FILE",
    .min_operands = 1,
    .max_operands = 1,
    .options = {TAKES(SCENE), TAKES_RECORDING, TAKES(MODEL)},
    .examples = "  ohaosim info spring.h5\n"
                "  ohaosim info spring.h5 --scene | ohaosim run - -o again.h5\n"
                "  ohaosim info engine.csv --time-scale 1/60\n",
    .run = describe_result,
};
