/* ohaosim audit */
#include <stdlib.h>
#include <string.h>

#include "cli/base/overwrite.h"
#include "cli/base/recording_options.h"
#include "cli/base/summary.h"
#include "cli/base/terminal.h"
#include "cli/commands.h"
#include "io/files/write_set.h"
#include "io/recording/recording.h"
#include "io/regression/junit.h"
#include "io/report/report.h"
#include "sim/audit/audit.h"

enum { MAX_GAIN_ROWS = 24 };

/* As it will be printed, but never -0.000. */
static double thousandths(const cJSON *gain, const char *key)
{
    return round(1000 * json_member_number(gain, key)) / 1000 + 0.0;
}

/* Those that are wrong come first, since a long list is cut. */
static void print_gains(const cJSON *gains)
{
    const cJSON *rows[MAX_GAIN_ROWS], *gain = NULL;
    size_t count = 0;
    int source_width = text_width("Source"), body_width = text_width("Body");
    for (int sound = 0; sound < 2; sound++) {
        cJSON_ArrayForEach(gain, gains) {
            if (cJSON_IsTrue(json_member(gain, "as_declared")) != sound || count++ >= MAX_GAIN_ROWS)
                continue;
            rows[count - 1] = gain;
            source_width =
                (int)scalar_max(source_width, text_width(json_member_text(gain, "source")));
            body_width = (int)scalar_max(body_width, text_width(json_member_text(gain, "body")));
        }
    }
    if (count > 0)
        print_styled(stdout, STYLE_BOLD, "\n  %-*s  %-*s  %8s  %s\n", source_width, "Source",
                     body_width, "Body", "Gain", "Range");
    for (size_t i = 0; i < count && i < MAX_GAIN_ROWS; i++) {
        printf("  ");
        print_padded(json_member_text(rows[i], "source"), source_width + 2);
        print_padded(json_member_text(rows[i], "body"), body_width + 2);
        print_styled(stdout,
                     cJSON_IsTrue(json_member(rows[i], "as_declared")) ? STYLE_PLAIN : STYLE_ERROR,
                     "%8.3f", thousandths(rows[i], "gain"));
        printf("  %.3f to %.3f\n", thousandths(rows[i], "low"), thousandths(rows[i], "high"));
    }
    if (count > MAX_GAIN_ROWS)
        printf("  and %zu more, which --json lists\n", count - MAX_GAIN_ROWS);
}

static void print_heading(const cJSON *summary)
{
    double bodies = json_member_number(summary, "bodies");
    print_padded(json_member_text(summary, "recording"), 0);
    printf(": %.0f frames of %.0f %s; %.0f of %.0f samples are in free flight\n",
           json_member_number(summary, "frames"), bodies, bodies == 1 ? "body" : "bodies",
           json_member_number(summary, "samples_used"), json_member_number(summary, "samples"));
    print_gains(json_member(summary, "gains"));
    if (cJSON_GetArraySize(json_member(summary, "findings")) == 0)
        printf("\nNo findings.\n");
}

static void show(const struct audit *audit, const struct audit_request *request,
                 const struct arguments *arguments, struct problems *problems)
{
    struct json json = {0};
    json_open(&json, NULL, '{');
    json_string(&json, "scene", arguments->operands.items[0]);
    json_string(&json, "recording", arguments->operands.items[1]);
    json_integer(&json, "frames", (int64_t)request->recording->frame_count);
    json_integer(&json, "bodies", (int64_t)request->recording->track_count);
    json_integer(&json, "samples", (int64_t)audit->samples);
    json_integer(&json, "samples_used", (int64_t)audit->samples_used);
    report_audit_findings(&json, "findings", request->model, audit);
    report_gains(&json, request->model, audit);
    json_close(&json, '}');
    summary_show(&json, arguments, print_heading, problems);
}

/* A case for each finding, and one for each gain that is not part of a fault. */
static bool write_junit(const struct audit *audit, const struct model *model,
                        const struct arguments *arguments, struct problems *problems)
{
    const char *group = arguments->operands.items[1];
    struct junit junit = {0};
    ARRAY_EACH(const struct audit_finding, found, audit->findings) {
        const struct finding *finding = &found->finding;
        junit_add(&junit, (struct junit_case){
                              group, finding_names[found->code],
                              found->severity >= arguments->fail_on ? JUNIT_FAILED : JUNIT_PASSED,
                              finding->message,
                              finding->fix[0] ? finding->fix : finding_kinds[found->code].cure});
    }
    ARRAY_EACH(const struct gain, gain, audit->gains) {
        char name[FINDING_TEXT_SIZE], found[64];
        format_into(name, sizeof name, "%s on %s", model_source_name(model, gain->source),
                    model_body(model, gain->body)->name);
        format_into(found, sizeof found, "gain %.3f", gain->estimate.value);
        if (gain->ruling == RULING_UNDECIDED)
            junit_add(&junit, (struct junit_case){group, name, JUNIT_SKIPPED, gain->reason});
        else if (gain->ruling == RULING_AS_DECLARED)
            junit_add(&junit, (struct junit_case){group, name, JUNIT_PASSED, found});
    }
    return junit_write(&junit, "ohaosim audit", arguments->values[OPTION_JUNIT], problems);
}

static int audit_and_report(struct audit_request request, const struct arguments *arguments,
                            struct problems *problems)
{
    struct audit audit = {0};
    int status = EXIT_DONE;
    if (!audit_run(&audit, request))
        problem_of_memory(problems);
    else if (!arguments->values[OPTION_JUNIT] ||
             write_junit(&audit, request.model, arguments, problems))
        show(&audit, &request, arguments, problems);
    ARRAY_EACH(const struct audit_finding, found, audit.findings)
        if (found->severity >= arguments->fail_on)
            status = EXIT_PHYSICS;
    arena_free(&audit.arena);
    return status;
}

/* A recording is audited against the intended physics, which has no quirks. */
static struct scene *load_without_quirks(const struct arguments *arguments,
                                         struct problems *problems)
{
    struct scene_request request = arguments_scene(arguments, 0);
    const char **assignments = calloc(request.assignment_count + 1, sizeof *assignments);
    if (!assignments) {
        problem_of_memory(problems);
        return NULL;
    }
    for (size_t i = 0; i < request.assignment_count; i++)
        assignments[i] = request.assignments[i];
    assignments[request.assignment_count++] = "quirks=[]";
    request.assignments = assignments;
    struct scene *scene = scene_load(request, problems);
    free(assignments);
    return scene;
}

static bool check_junit(struct scene *scene, const struct arguments *arguments,
                        struct problems *problems)
{
    const char *path = arguments->values[OPTION_JUNIT];
    if (!path)
        return true;
    if (!source_note_file(&scene->inputs, arguments->operands.items[1], NOWHERE) ||
        !check_output_against_inputs(path, &scene->inputs, problems) ||
        !overwrite_check(path, FILE_JUNIT, arguments, problems))
        return false;
    return strcmp(path, "-") != 0 || problem_at(problems, NOWHERE, "--junit takes a file's name");
}

static int audit_recording(const struct arguments *arguments, struct problems *problems)
{
    const char *const *values = arguments->values;
    struct recording recording = {0};
    struct recording_request wanted =
        arguments_recording(arguments, arguments->operands.items[1], problems);
    wanted.keeps_centers = true;
    struct audit_request request = {
        .recording = &recording,
        .tolerance = arguments_number(arguments, OPTION_TOLERANCE, AUDIT_TOLERANCE, problems),
        .at_centers = wanted.conventions[CONVENTION_POSITION] == POSITION_OF_COM,
        .machine = machine_detect(arguments->threads)};
    if (strcmp(wanted.path, "-") == 0 && strcmp(arguments->operands.items[0], "-") == 0)
        problem_at(problems, NOWHERE, "the scene and the recording cannot both be standard input");

    struct scene *scene = problems->count ? NULL : load_without_quirks(arguments, problems);
    recording_request_set_model(&wanted, scene ? &scene->model : NULL);
    if (scene && check_junit(scene, arguments, problems) &&
        recording_read(&recording, wanted, problems)) {
        request.model = &scene->model;
        request.tracks =
            recording_match(&recording, request.model, values[OPTION_BODIES], problems);
    }
    int status = request.tracks ? audit_and_report(request, arguments, problems) : EXIT_INPUT;
    arena_free(&recording.arena);
    scene_free(scene);
    return status;
}

const struct command audit_command = {
    .name = "audit",
    .summary = "Hold another engine's trajectory against what a scene says should act",
    .operands = "SCENE RECORDING",
    .min_operands = 2,
    .max_operands = 2,
    .options = TAKES(SET) | TAKES(DT) | TAKES_RECORDING | TAKES(TOLERANCE) | TAKES(FAIL_ON) |
               TAKES(JUNIT) | TAKES(FORCE),
    .option_help = {[OPTION_FAIL_ON] = "Exit 1 on a finding of: error (default), warning, never"},
    .examples = "  ohaosim audit throw.yaml throw.csv\n"
                "  ohaosim audit throw.yaml log.csv --columns time=step,x=px,y=py,z=pz \\\n"
                "      --time-scale 1/60 --bodies 1=crate\n"
                "  ohaosim audit throw.yaml throw.csv --fail-on warning --junit audit.xml\n",
    .run = audit_recording,
};
