/* ohaosim run */
#include <inttypes.h>
#include <string.h>

#include "cli/base/interrupt.h"
#include "cli/base/output_path.h"
#include "cli/base/overwrite.h"
#include "cli/base/progress.h"
#include "cli/base/summary.h"
#include "cli/base/terminal.h"
#include "cli/base/thread_tuner.h"
#include "cli/commands.h"
#include "io/files/part_file.h"
#include "io/files/write_set.h"
#include "io/report/report.h"
#include "io/result/run_writer.h"
#include "io/sweep/reader.h"

struct run {
    const struct arguments *arguments;
    struct problems *problems;
    const struct scene *scene;
    const char *output;
    struct world *world;
    double step_seconds;
    double last_checkpoint, next_checkpoint; /* s, by the clock */
};

/* Without --checkpoint-every, checkpoints are spaced to take at most 5% of the wall time. */
static bool checkpoint_if_due(struct run *run, struct run_writer *writer, double now, bool last)
{
    static const double min_seconds = 20;
    int64_t every = run->arguments->checkpoint_every, tick = run->world->state->tick;
    if (run->next_checkpoint == 0) {
        run->last_checkpoint = now;
        run->next_checkpoint = now + min_seconds;
    }
    bool due = every < 0 ? now >= run->next_checkpoint : every > 0 && tick % every == 0;
    if (!last && (!due || tick == 0))
        return true;
    bool kept = run_writer_checkpoint(writer, now - run->last_checkpoint);
    run->last_checkpoint = now;
    run->next_checkpoint = clock_seconds() + scalar_max(min_seconds, 20 * (clock_seconds() - now));
    return kept;
}

/* The writer may be NULL. */
static void step_to_the_end(struct run *run, struct run_writer *writer)
{
    struct world *world = run->world;
    struct progress progress = progress_begin(run->arguments->values[OPTION_QUIET]);
    struct thread_tuner tuner = {0};
    while ((!writer || run_writer_observe(writer)) && world->stop == STOP_RUNNING) {
        bool interrupted = interrupt_signal();
        if ((writer && !checkpoint_if_due(run, writer, clock_seconds(), interrupted)) ||
            interrupted)
            break;
        double before = clock_seconds();
        if (!world_step(world)) {
            problem_of_memory(run->problems);
            break;
        }
        double now = clock_seconds();
        run->step_seconds += now - before;
        if (!run->arguments->values[OPTION_THREADS])
            world_use_threads(world,
                              thread_tuner_update(&tuner, now - before) ? 1 : world->max_threads);
        progress_update(&progress,
                        (double)world->state->tick / (double)world->model->settings.ticks, now);
    }
    progress_end(&progress);
}

static void print_heading(const cJSON *summary)
{
    summary_print_extent(summary);
    printf("Stepped in %.3g s; wrote %s\n", json_member_number(summary, "step_seconds"),
           json_member_text(summary, "output"));
}

static void show(const struct run *run)
{
    const struct world *world = run->world;
    struct json json = {0};
    json_open(&json, NULL, '{');
    json_string(&json, "output", run->output);
    json_integer(&json, "ticks", world->state->tick);
    json_number(&json, "time", world_time(world));
    json_string(&json, "stop_reason", stop_reason_names[world->stop]);
    json_hash(&json, "state_hash", state_hash(world->state, world->model));
    json_number(&json, "step_seconds", run->step_seconds);
    report_outcome(&json, world);
    json_close(&json, '}');
    summary_show(&json, run->arguments, print_heading, run->problems);
}

static int show_interruption(const struct run *run, bool kept)
{
    print_styled(stderr, STYLE_PLAIN, "ohaosim: interrupted at tick %" PRId64 "\n",
                 run->world->state->tick);
    if (kept)
        print_styled(stderr, STYLE_PLAIN,
                     "The frames so far are in %s.part; repeat the command to go on\n",
                     run->output);
    if (run->arguments->values[OPTION_JSON])
        printf("{\"ticks\": %" PRId64 ", \"stop_reason\": \"interrupted\"}\n",
               run->world->state->tick);
    return EXIT_SIGNALLED + interrupt_signal();
}

static int simulate(struct run *run)
{
    struct run_writer *writer = NULL;
    interrupt_catch_signals();
    if (!path_discards(run->output)) {
        const struct arguments *arguments = run->arguments;
        struct run_start start = {arguments->operands.items[0], arguments->values[OPTION_RESUME],
                                  arguments->values[OPTION_FORCE]};
        writer = run_writer_open(run->output, run->scene, run->world, &start, run->problems);
        if (!writer)
            return EXIT_SYSTEM;
        char progress[32];
        format_into(progress, sizeof progress, "tick %" PRId64, run->world->state->tick);
        print_leftover_action(run->output, start.action, progress);
    }
    step_to_the_end(run, writer);
    bool kept = writer != NULL;
    if ((writer && !run_writer_close(writer)) || run->problems->count)
        return EXIT_SYSTEM;
    if (run->world->stop == STOP_RUNNING)
        return show_interruption(run, kept);
    show(run);
    return run_has_failed(&run->world->readings, run->arguments->fail_on) ? EXIT_PHYSICS
                                                                          : EXIT_DONE;
}

static bool check_output(const struct run *run)
{
    if (!check_output_against_inputs(run->output, &run->scene->inputs, run->problems) ||
        !overwrite_check_result(run->output, FILE_RUN, run->arguments, run->problems))
        return false;
    char part[PATH_MAX + sizeof ".part"];
    format_into(part, sizeof part, "%s.part", run->output);
    if (run->arguments->values[OPTION_RESUME] && path_holds_sweep(part))
        return problem_at(run->problems, NOWHERE,
                          "\"%s\" is a sweep's; resume it with `ohaosim sweep`", part);
    return strcmp(run->output, "-") != 0 ||
           problem_at(
               run->problems, NOWHERE,
               "an HDF5 file cannot go to standard output; name a file, or /dev/null for none");
}

static int run_scene(const struct arguments *arguments, struct problems *problems)
{
    struct scene *scene = scene_load(arguments_scene(arguments, 0), problems);
    struct output_name name = output_name(arguments->operands.items[0], ".h5");
    const char *output = arguments->values[OPTION_OUTPUT];
    struct run run = {arguments, problems, scene, output ? output : name.text};

    int status = EXIT_INPUT;
    if (scene && check_output(&run)) {
        double start = clock_seconds();
        run.world = world_create(&scene->model, machine_detect(arguments->threads));
        run.step_seconds = clock_seconds() - start;
        if (run.world)
            status = simulate(&run);
        else
            problem_of_memory(problems);
    }
    world_free(run.world);
    scene_free(scene);
    return status;
}

const struct command run_command = {
    .name = "run",
    .summary = "Simulate a scene, and write its trajectories and ledger to an HDF5 file",
    .operands = "SCENE",
    .min_operands = 1,
    .max_operands = 1,
    .options = {TAKES(OUTPUT), TAKES_SCENE_CHANGES, TAKES(THREADS), TAKES(FAIL_ON),
                TAKES(CHECKPOINT_EVERY), TAKES(RESUME), TAKES(FORCE)},
    .examples =
        "  ohaosim run scenes/spring.yaml\n"
        "  ohaosim run scenes/spring.yaml --set k=400 --duration 60 --every 10 -o stiff.h5\n"
        "  ohaosim run scenes/outer_solar_system.yaml --resume\n"
        "  ohaosim run - --json -o /dev/null < scenes/spring.yaml\n",
    .run = run_scene,
};
