/* ohaosim check */
#include "cli/base/summary.h"
#include "cli/base/terminal.h"
#include "cli/commands.h"
#include "io/report/report.h"
#include "io/result/run_writer.h"

static void print_heading(const cJSON *summary)
{
    printf("%s: %.0f bodies, ", json_member_text(summary, "scene"),
           json_member_number(summary, "bodies"));
    if (json_member_number(summary, "soft_bodies") > 0)
        printf("%.0f soft bodies of %.0f particles in all, ",
               json_member_number(summary, "soft_bodies"),
               json_member_number(summary, "particles"));
    printf("%.0f forces, %.0f ticks; the result would take about %s\n",
           json_member_number(summary, "forces"), json_member_number(summary, "ticks"),
           describe_size(json_member_number(summary, "estimated_bytes")).text);
}

/* Writes members into an open object, and tells whether the physics fails. */
static bool diagnose_without_running(struct json *json, const struct scene *scene,
                                     const struct arguments *arguments, struct problems *problems)
{
    const struct model *model = &scene->model;
    struct world *world = world_create(model, machine_detect(arguments->threads));
    bool fails = false;
    if (world && world_precheck(world)) {
        json_integer(json, "bodies", model->rigid_count);
        json_integer(json, "soft_bodies", (int64_t)model->soft_bodies.count);
        json_integer(json, "particles", model->body_count - model->rigid_count);
        json_integer(json, "forces", (int64_t)model->forces.count);
        json_integer(json, "ticks", model->settings.ticks);
        json_integer(json, "frames", output_frame_count(&scene->output, &model->settings));
        json_number(json, "estimated_bytes", run_file_bytes(scene));
        report_findings(json, "findings", world);
        fails = findings_reach(&world->readings, arguments->fail_on);
    } else {
        problem_of_memory(problems);
    }
    world_free(world);
    return fails;
}

static int check_scene(struct json *json, const struct arguments *arguments, size_t operand,
                       struct problems *problems)
{
    struct scene *scene = scene_load(arguments_scene(arguments, operand), problems);
    json_open(json, NULL, '{');
    json_string(json, "scene", arguments->operands.items[operand]);
    bool fails = scene && diagnose_without_running(json, scene, arguments, problems);
    scene_free(scene);
    if (problems->count)
        report_problems(json, "errors", problems);
    json_close(json, '}');
    if (problems->count)
        return problems->of_system ? EXIT_SYSTEM : EXIT_INPUT;
    return fails ? EXIT_PHYSICS : EXIT_DONE;
}

static int print_resolved(const struct arguments *arguments, struct problems *problems)
{
    if (arguments->operands.count > 1)
        return problem_at(problems, NOWHERE, "--resolved takes one scene");
    struct scene *scene = scene_load(arguments_scene(arguments, 0), problems);
    if (scene) {
        struct json json = {.lined_depth = 2};
        scene_write_resolved(&json, NULL, scene);
        print_json(&json, problems);
    }
    scene_free(scene);
    return EXIT_DONE;
}

/* Each scene has its own problems, so that a bad one hides nothing of the rest. */
static int check_scenes(const struct arguments *arguments, struct problems *problems)
{
    if (arguments->values[OPTION_RESOLVED])
        return print_resolved(arguments, problems);
    bool gathered = arguments->values[OPTION_JSON] && arguments->operands.count > 1;
    struct json json = {0};
    if (gathered) {
        json_open(&json, NULL, '{');
        json_open(&json, "scenes", '[');
    }
    int worst = EXIT_DONE;
    for (size_t i = 0; i < arguments->operands.count; i++) {
        struct problems own = {0};
        int status = check_scene(&json, arguments, i, &own);
        worst = status > worst ? status : worst;
        print_problems(&own);
        if (gathered)
            continue;
        if (own.count == 0 || arguments->values[OPTION_JSON])
            summary_show(&json, arguments, print_heading, problems);
        text_free(&json.text);
        json = (struct json){0};
    }
    if (gathered) {
        json_close(&json, ']');
        json_close(&json, '}');
        print_json(&json, problems);
    }
    return worst;
}

const struct command check_command = {
    .name = "check",
    .summary = "Validate scenes, and report what can be known without running them",
    .operands = "SCENE...",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = {TAKES_SCENE_CHANGES, TAKES(FAIL_ON), TAKES(RESOLVED)},
    .examples = "  ohaosim check scenes/*.yaml\n"
                "  ohaosim check scenes/spring.yaml --set k=1e7\n"
                "  ohaosim check scenes/spring.yaml --resolved\n",
    .run = check_scenes,
};
