/* ohaosim fit */
#include <string.h>

#include "cli/audit_plot.h"
#include "cli/base/recording_options.h"
#include "cli/commands.h"
#include "cli/fit_report.h"
#include "cli/sweep/evaluator.h"

enum { MAX_STARTS = 100000 };

static bool run_batch(void *evaluator, const void *jobs, size_t count, const double **results)
{
    struct batch_result batch[2 * MAX_FREE];
    if (!evaluator_run(evaluator, jobs, count, batch))
        return false;
    for (size_t i = 0; i < count; i++)
        results[i] = batch[i].bytes;
    return true;
}

static bool read_data(struct observations *data, struct scene *scene,
                      const struct arguments *arguments, struct problems *problems)
{
    struct recording_request request =
        arguments_recording(arguments, arguments->operands.items[1], problems);
    recording_request_set_scene(&request, scene);
    const struct list *observed = &arguments->all[OPTION_OBSERVE];
    if (problems->count)
        return false;
    if (observed->count)
        return observations_read_table(data, scene, request, observed, problems);
    if (observations_read_recording(data, scene, request, problems))
        return true;
    if (!problems->of_system && !recording_is_run_file(request.path) && data->channels.count == 0)
        problem_at(problems, NOWHERE,
                   "if the file is no recording of bodies, say what its columns hold, as in "
                   "--observe ball.position.y=height");
    return false;
}

static bool load(struct fit_problem *problem, struct observations *data,
                 const struct arguments *arguments, struct problems *problems)
{
    if (strcmp(arguments->operands.items[0], "-") == 0 &&
        strcmp(arguments->operands.items[1], "-") == 0)
        return problem_at(problems, NOWHERE,
                          "the scene and the data cannot both be standard input");
    problem->data = data;
    problem->scene = scene_load(arguments_scene(arguments, 0), problems);
    return problem->scene && audit_plot_check(problem->scene, arguments, problems) &&
           read_data(data, problem->scene, arguments, problems) &&
           fit_problem_free(problem, &arguments->all[OPTION_FREE], problems);
}

static int fit_and_report(const struct fit_problem *problem, size_t starts,
                          struct evaluator *evaluator, const struct arguments *arguments,
                          struct problems *problems)
{
    struct fit fit = {0};
    if (fit_solve(&fit, problem, starts, (struct fit_runner){run_batch, evaluator}, problems)) {
        fit_draw(problem, &fit, arguments, problems);
        /* After a problem, the one JSON object is that of the errors. */
        if (problems->count == 0 || !arguments->values[OPTION_JSON])
            fit_show(problem, &fit, arguments, problems);
    }
    int status = fit.converged ? EXIT_DONE : EXIT_PHYSICS;
    fit_free(&fit);
    return status;
}

static int fit_scene(const struct arguments *arguments, struct problems *problems)
{
    double starts = arguments_number(arguments, OPTION_STARTS, 1, problems);
    if (problems->count == 0 && (starts != floor(starts) || starts > MAX_STARTS))
        problem_at(problems, NOWHERE, "--starts takes a whole number from 1 to %d", MAX_STARTS);
    struct evaluator *evaluator = problems->count ? NULL : evaluator_open(arguments, problems);
    if (!evaluator)
        return EXIT_INPUT;
    struct observations data = {0};
    struct fit_problem problem = {0};
    bool loaded = load(&problem, &data, arguments, problems);
    struct batch_function function = {.command = "fit",
                                      .evaluate = fit_predict,
                                      .context = &problem,
                                      .job_size = fit_job_size(&problem),
                                      .scene = problem.scene,
                                      .digest = loaded ? fit_problem_digest(&problem) : 0};
    int status = EXIT_DONE;
    if (evaluator_start(evaluator, loaded ? &function : NULL))
        status = fit_and_report(&problem, (size_t)starts, evaluator, arguments, problems);
    status = evaluator_close(evaluator, status);
    scene_free(problem.scene);
    arena_free(&data.arena);
    return status;
}

const struct command fit_command = {
    .name = "fit",
    .summary = "Fit a scene's parameters to measurements, with standard errors",
    .operands = "SCENE DATA",
    .min_operands = 2,
    .max_operands = 2,
    .options = {TAKES(FREE), TAKES(OBSERVE), TAKES(STARTS), TAKES(SET), TAKES(DT), TAKES_RECORDING,
                TAKES(PLOT), TAKES(JOBS), TAKES(MPI), TAKES(RESUME), TAKES(FORCE)},
    .option_help = {[OPTION_PLOT] = "Also draw the data, fit and residuals: .png, .svg or .pdf"},
    .examples = "  ohaosim fit spring.yaml log.csv --free k=30 --free c=0.2\n"
                "  ohaosim fit drop.yaml heights.csv --observe ball.position.y=height \\\n"
                "      --free bodies.ball.restitution=0.5:0.1:1 --starts 8 --plot fit.png\n",
    .run = fit_scene,
};
