#include "io/regression/engine_case.h"

#include "io/files/text_file.h"
#include "io/recording/rates.h"
#include "io/recording/recording.h"
#include "io/regression/expectation_text.h"
#include "io/report/audit_report.h"
#include "sim/world/world.h"

static bool write_scene(struct scene *scene, const char *path, struct problems *problems)
{
    struct json json = {.lined_depth = 2};
    scene_spell_out_bodies(scene);
    scene_write_resolved(&json, NULL, scene);
    text_add(&json.text, "\n");
    bool written = text_file_write(path, &json.text, problems);
    text_free(&json.text);
    return written;
}

/* An engine must not pass by leaving out the times at which it goes wrong. It may lack the first
 * tick or the last, as a loop that logs on one side of its step does. */
static bool check_span(const struct recording *recording, const struct model *model,
                       struct problems *problems)
{
    const struct settings *settings = &model->settings;
    size_t count = recording->frame_count;
    double first = recording->time[0], last = recording->time[count - 1];
    double spacing = count > 2 ? (last - first) / (double)(count - 1) : settings->dt;
    if (settings_tick_at(settings, first - spacing) <= 0 &&
        (model->stop_when || settings_tick_at(settings, last + spacing) >= settings->ticks))
        return true;
    return problem_at(
        problems, NOWHERE,
        "the engine's recording goes from %.6g s to %.6g s, and the scene from 0 to %.6g s", first,
        last, settings_time_of(settings, settings->ticks));
}

/* Returns the least severity of a finding that fails the case. */
static enum severity list_expectations(struct test_case *test_case, const struct audit *audit)
{
    const struct model *model = &test_case->scene->model;
    enum severity least = test_case->fail_on;
    for (size_t i = 0; i < model->expectations.count; i++) {
        const struct expectation *expectation = model->expectations.items[i];
        const struct audit_reading *reading = &audit->expectations[i];
        test_case->expectation_count += !reading->skipped;
        if (reading->passed)
            continue;
        const char *value = expectation->measurement.value.text;
        struct failure failure = failure_of("expect", value ? value
                                                      : expectation->finding != ABSENT_CHOICE
                                                          ? finding_names[expectation->finding]
                                                          : "findings");
        struct text text = {0};
        if (reading->skipped) {
            expectation_name(&text, expectation);
            failures_add(&test_case->unjudged, failure, "expect[%zu] is skipped: %s: %s", i,
                         text_string(&text), reading->skipped);
        } else {
            failure.difference = value ? expectation_miss(expectation, reading->value) : NAN;
            expectation_describe(&text, expectation, reading->value);
            failures_add(&test_case->failures, failure, "expect[%zu]: %s", i, text_string(&text));
        }
        test_case->failures.arena.failed |= text.failed;
        text_free(&text);
        if (expectation->findings != ABSENT_CHOICE && least > SEVERITY_WARNING)
            least = SEVERITY_WARNING;
    }
    return least;
}

static void list_failures(struct test_case *test_case, const struct audit *audit)
{
    const struct model *model = &test_case->scene->model;
    enum severity least = list_expectations(test_case, audit);
    ARRAY_EACH(const struct audit_finding, found, audit->findings) {
        if (!audit_finding_reaches(audit, found,
                                   least < SEVERITY_WARNING ? least : SEVERITY_WARNING))
            continue;
        const struct finding *finding = &found->finding;
        struct failure failure = failure_of("finding", finding_names[found->code]);
        failure.tick = finding->tick;
        failure.time = settings_time_of(&model->settings, finding->tick);
        failure.body = finding->bodies.count ? model_name(model, finding->bodies.items[0]) : NULL;
        if (found->severity >= least)
            failures_add(&test_case->failures, failure, "%s: %s", failure.quantity,
                         finding->message);
        else
            failures_add(&test_case->unjudged, failure, "warning: %s: %s", failure.quantity,
                         finding->message);
    }
}

static void judge(struct test_case *test_case, const struct recording *recording,
                  const uint32_t *tracks)
{
    const struct model *model = &test_case->scene->model;
    struct audit audit = {0};
    bool done = audit_at_each_rate(&audit, (struct audit_request){.model = model,
                                                                  .recording = recording,
                                                                  .tracks = tracks,
                                                                  .tolerance = AUDIT_TOLERANCE,
                                                                  .machine = machine_detect(1)});
    if (done) {
        list_failures(test_case, &audit);
        json_open(&test_case->audit, NULL, '{');
        report_audit(&test_case->audit, model, &audit);
        json_close(&test_case->audit, '}');
    }
    if (!done || test_case->failures.arena.failed || test_case->unjudged.arena.failed ||
        test_case->audit.text.failed)
        problem_of_memory(&test_case->problems);
    arena_free(&audit.arena);
}

static void read_and_judge(struct test_case *test_case, const char *path)
{
    const struct model *model = &test_case->scene->model;
    struct problems *problems = &test_case->problems;
    struct recording recording = {0};
    struct recording_request request = {
        .path = path, .time_scale = 1, .flat = settings_are_flat(&model->settings), .model = model};
    const uint32_t *tracks = NULL;
    if (recording_is_run_file(path))
        problem_at(problems, NOWHERE, "the engine wrote an HDF5 file, where CSV is wanted");
    else if (recording_read(&recording, request, problems) &&
             check_span(&recording, model, problems))
        tracks = recording_match(&recording, model, NULL, problems);
    if (tracks)
        judge(test_case, &recording, tracks);
    arena_free(&recording.arena);
}

/* The temporary files are gone when a problem is read, so it names the scene. */
static void place_problems(struct test_case *test_case)
{
    for (size_t i = 0; i < test_case->problems.count; i++) {
        struct problem *problem = &test_case->problems.items[i];
        format_into(problem->file, sizeof problem->file, "%s%s",
                    problem->file[0] ? "the engine's CSV for " : "", test_case->path);
    }
}

void engine_case_run(struct test_case *test_case)
{
    struct engine_files files;
    if (!engine_files_create(&files, &test_case->problems))
        return;
    if (write_scene(test_case->scene, files.scene, &test_case->problems) &&
        engine_run(test_case->engine, &files, test_case->skipped, &test_case->problems))
        read_and_judge(test_case, files.recording);
    engine_files_remove(&files);
    place_problems(test_case);
}
