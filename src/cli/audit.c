/* ohaosim audit */
#include <stdlib.h>
#include <string.h>

#include "cli/audit_plot.h"
#include "cli/audit_report.h"
#include "cli/base/overwrite.h"
#include "cli/base/recording_options.h"
#include "cli/commands.h"
#include "io/files/write_set.h"
#include "io/recording/other_convention.h"
#include "io/recording/rates.h"
#include "sim/world/world.h"

static int audit_and_report(struct audit_request request, struct recording_request wanted,
                            const struct arguments *arguments, struct problems *problems)
{
    struct audit audit = {0};
    int status = EXIT_DONE;
    bool done = audit_at_each_rate(&audit, request) &&
                audit_try_other_conventions(&audit, request, wanted, *wanted.sample);
    if (!done)
        problem_of_memory(problems);
    else if (audit_plot_write(&audit, &request, arguments, problems) &&
             (!arguments->values[OPTION_JUNIT] ||
              audit_write_junit(&audit, request.model, arguments, problems)))
        audit_show(&audit, &request, arguments, problems);
    if (done && audit_has_failed(&audit, request.model, arguments->fail_on))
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
    const struct log *sample = NULL;
    wanted.keeps_centers = true;
    wanted.sample = &sample;
    struct audit_request request = {
        .recording = &recording,
        .tolerance = arguments_number(arguments, OPTION_TOLERANCE, AUDIT_TOLERANCE, problems),
        .at_centers = wanted.conventions[CONVENTION_POSITION] == POSITION_OF_COM,
        .keep_residuals = values[OPTION_PLOT] != NULL,
        .machine = machine_detect(arguments->threads)};
    if (strcmp(wanted.path, "-") == 0 && strcmp(arguments->operands.items[0], "-") == 0)
        problem_at(problems, NOWHERE, "the scene and the recording cannot both be standard input");

    struct scene *scene = problems->count ? NULL : load_without_quirks(arguments, problems);
    recording_request_set_scene(&wanted, scene);
    if (scene && check_junit(scene, arguments, problems) &&
        audit_plot_check(scene, arguments, problems) &&
        recording_read(&recording, wanted, problems)) {
        request.model = &scene->model;
        request.open_ended = scene_is_open_ended(scene);
        request.tracks =
            recording_match(&recording, request.model, values[OPTION_BODIES], problems);
    }
    int status =
        request.tracks ? audit_and_report(request, wanted, arguments, problems) : EXIT_INPUT;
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
    .options = {TAKES(SET), TAKES(DT), TAKES_RECORDING, TAKES(TOLERANCE), TAKES(FAIL_ON),
                TAKES(JUNIT), TAKES(PLOT), TAKES(FORCE)},
    .examples = "  ohaosim audit throw.yaml throw.csv\n"
                "  ohaosim audit throw.yaml log.csv --columns time=step,x=px,y=py,z=pz \\\n"
                "      --time-scale 1/60 --bodies 1=crate\n"
                "  ohaosim audit throw.yaml throw.csv --fail-on warning --junit audit.xml\n",
    .run = audit_recording,
};
