/* ohaosim converge */
#include "cli/base/terminal.h"
#include "cli/commands.h"
#include "cli/converge/report.h"

static bool read_options(struct convergence_study *study, const struct arguments *arguments,
                         struct problems *problems)
{
    study->within = arguments_number(arguments, OPTION_WITHIN, 1e-3, problems);
    if (problems->count == 0 && study->within >= 1)
        problem_at(problems, NOWHERE,
                   "--within is a share of each metric's size, below 1, such as 0.01 for 1%%");
    study->max_levels = (int)arguments_count(arguments, OPTION_LEVELS, LEVELS_JUDGED, MAX_LEVELS,
                                             DEFAULT_LEVELS, problems);
    study->max_body_ticks = arguments->values[OPTION_LEVELS] ? INFINITY : DEFAULT_BODY_TICKS;
    return problems->count == 0;
}

static bool has_metrics(const struct scene *scene, struct problems *problems)
{
    return scene->model.metrics.count > 0 ||
           problem_at(problems, scene->tree->place,
                      "the scene has no `metrics` to converge; add one, here or as in --set "
                      "metrics.height=ball.position.y");
}

static int run_study(struct convergence_study *study, struct evaluator *evaluator,
                     const struct arguments *arguments, struct problems *problems)
{
    if (!convergence_study_run(study, evaluator, problems))
        return EXIT_INPUT;
    if (arguments->values[OPTION_JSON]) {
        struct json json = {0};
        convergence_write_json(&json, study);
        print_json(&json, problems);
    } else {
        convergence_print(study, arguments->values[OPTION_QUIET]);
    }
    return study->converged ? EXIT_DONE : EXIT_PHYSICS;
}

static int converge_scene(const struct arguments *arguments, struct problems *problems)
{
    struct convergence_study study = {0};
    struct evaluator *evaluator =
        read_options(&study, arguments, problems) ? evaluator_open(arguments, problems) : NULL;
    if (!evaluator)
        return EXIT_INPUT;
    struct scene *scene = scene_load(arguments_scene(arguments, 0), problems);
    struct batch_function function = {"converge", level_run, scene, sizeof(int64_t), scene};
    bool ready = scene && has_metrics(scene, problems);
    study.model = ready ? &scene->model : NULL;
    int status = evaluator_start(evaluator, ready ? &function : NULL)
                     ? run_study(&study, evaluator, arguments, problems)
                     : EXIT_INPUT;
    status = evaluator_close(evaluator, status);
    arena_free(&study.arena);
    scene_free(scene);
    return status;
}

const struct command converge_command = {
    .name = "converge",
    .summary = "Refine a scene's step until its metrics settle, and bound their errors",
    .operands = "SCENE",
    .min_operands = 1,
    .max_operands = 1,
    .options = {TAKES(SET), TAKES(TICKS), TAKES(DURATION), TAKES(DT), TAKES(WITHIN), TAKES(LEVELS),
                TAKES(JOBS), TAKES(MPI), TAKES(RESUME), TAKES(FORCE)},
    .option_help = {[OPTION_DT] = "The step to start from",
                    [OPTION_FORCE] = "Discard the runs of an earlier attempt"},
    .examples = "  ohaosim converge scenes/baseball.yaml\n"
                "  ohaosim converge scenes/baseball.yaml --within 1e-6 --json\n",
    .run = converge_scene,
};
