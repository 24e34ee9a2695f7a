/* ohaosim sweep */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/base/interrupt.h"
#include "cli/base/output_path.h"
#include "cli/base/terminal.h"
#include "cli/commands.h"
#include "cli/sweep/outputs.h"
#include "cli/sweep/overwrite.h"
#include "cli/sweep/resume.h"
#include "cli/sweep/rows.h"
#include "io/sweep/kept_runs.h"

static bool read_shard(struct sweep_layout *layout, const char *text, struct problems *problems)
{
    char *slash = NULL, *end = NULL;
    layout->shard = strtoll(text, &slash, 10);
    if (slash != text && *slash == '/')
        layout->shard_count = strtoll(slash + 1, &end, 10);
    return (end && !*end && layout->shard >= 0 && layout->shard < layout->shard_count &&
            layout->shard_count <= LIMIT_RUNS) ||
           problem_at(problems, NOWHERE, "--shard takes I/N, with I from 0 to N - 1, not \"%s\"",
                      text);
}

/* With --keep-runs the workers call HDF5 while the main thread writes the table. */
static bool check_library(const struct sweep_runner *runner, struct problems *problems)
{
    hbool_t is_safe = false;
    return !runner->kept_runs || (H5is_library_threadsafe(&is_safe) >= 0 && is_safe) ||
           problem_of_system(problems, "--keep-runs needs a thread-safe HDF5");
}

/* With --fail-on never, a row's status still tells whether its run went wrong. */
static bool prepare_runner(struct sweep_runner *runner, struct scene *scene,
                           const struct dispatcher *dispatcher)
{
    const struct arguments *arguments = dispatcher->arguments;
    const char *shard = arguments->values[OPTION_SHARD];
    runner->fail_on = arguments->fail_on == SEVERITY_NEVER ? SEVERITY_ERROR : arguments->fail_on;
    runner->kept_runs = arguments->values[OPTION_KEEP_RUNS];
    if (!plan_read(&runner->plan, scene, arguments_scene(arguments, 0),
                   arguments->all[OPTION_VARY]) ||
        !check_library(runner, dispatcher->problems) ||
        !sweep_runner_prepare(runner, &scene->inputs.arena, dispatcher->problems))
        return false;
    runner->layout.tolerates_failures = arguments->fail_on == SEVERITY_NEVER;
    return !shard || read_shard(&runner->layout, shard, dispatcher->problems);
}

static struct output_name name_table(const struct arguments *arguments,
                                     const struct sweep_layout *layout)
{
    char ending[64] = ".sweep.h5";
    if (arguments->values[OPTION_SHARD])
        format_into(ending, sizeof ending, ".shard-%" PRId64 "-of-%" PRId64 ".h5", layout->shard,
                    layout->shard_count);
    return output_name(arguments->operands.items[0], ending);
}

static bool make_folder(const char *path, struct problems *problems)
{
    struct stat status;
    return mkdir(path, 0777) == 0 || (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) ||
           problem_of_system(problems, "cannot make the folder \"%s\": %s", path, strerror(errno));
}

/* The new .part file replaces the old one only once it has all its rows, so a kill loses none.
 * Returns the signal that interrupted it, or 0. */
static int make_rows(const struct dispatcher *dispatcher, const struct sweep_runner *runner,
                     struct part_file *part, int64_t *rows)
{
    enum stale_part_action action = resume_choose_action(runner, part, dispatcher->arguments);
    struct part_file successor;
    if (action == STALE_PART_REFUSE || !part_file_open_successor(part, &successor))
        return 0;
    struct sweep_writer writer;
    if (sweep_writer_open_journal(&writer, &runner->layout, &successor) &&
        action == STALE_PART_RESUME)
        resume_copy_rows(&writer, part);
    if (!sweep_writer_commit(&writer)) {
        sweep_writer_close(&writer);
        part_file_close(&successor, PART_REMOVE);
        return 0;
    }
    writer.part = part;
    int signal =
        part_file_succeed(part, &successor) ? rows_coordinate(dispatcher, runner, &writer) : 0;
    sweep_writer_close(&writer);
    *rows = writer.table.written;
    return signal;
}

static void show_interruption(const struct dispatcher *dispatcher,
                              const struct sweep_runner *runner, const char *output, int64_t rows)
{
    print_styled(stderr, STYLE_PLAIN,
                 "ohaosim: interrupted after %" PRId64 " of %" PRId64 " runs\n", rows,
                 layout_row_count(&runner->layout));
    if (!path_discards(output))
        print_styled(stderr, STYLE_PLAIN,
                     "Their rows are in %s.part; repeat the command to go on\n", output);
    if (dispatcher->arguments->values[OPTION_JSON])
        printf("{\"runs\": %" PRId64 ", \"stop_reason\": \"interrupted\"}\n", rows);
}

static int run_sweep(const struct dispatcher *dispatcher, const struct sweep_runner *runner)
{
    const struct arguments *arguments = dispatcher->arguments;
    struct problems *problems = dispatcher->problems;
    struct output_name name = name_table(arguments, &runner->layout);
    const char *csv = arguments->values[OPTION_CSV], *output = arguments->values[OPTION_OUTPUT];
    output = output ? output : name.text;
    struct sweep_outputs outputs;
    if (!outputs_check(output, csv, problems) ||
        !overwrite_check_sweep(runner, output, arguments, problems) ||
        (runner->kept_runs && !make_folder(runner->kept_runs, problems)) ||
        !outputs_open(&outputs, output, arguments, problems))
        return EXIT_INPUT;
    outputs.keeps_part = true;

    int64_t rows = 0;
    int signal = make_rows(dispatcher, runner, &outputs.table, &rows);
    if (!signal)
        kept_runs_remove_stale(runner, problems);
    bool filled =
        !signal && problems->count == 0 &&
        outputs_fill(&outputs, &runner->layout, &(const char *){outputs.table.part_path}, 1);
    int64_t failed = outputs_close(&outputs, filled);
    if (rows > 0 && problems->of_system && !path_discards(output))
        part_file_tell_kept(output, rows, "runs", problems);
    if (signal && problems->count == 0) {
        show_interruption(dispatcher, runner, output, rows);
        return EXIT_SIGNALLED + signal;
    }
    return failed && arguments->fail_on != SEVERITY_NEVER ? EXIT_PHYSICS : EXIT_DONE;
}

static int sweep_scene(const struct arguments *arguments, struct problems *problems)
{
    struct dispatcher dispatcher;
    if (!dispatcher_open(&dispatcher, arguments, problems))
        return EXIT_INPUT;
    struct sweep_runner runner = {0};
    struct scene *scene = scene_load(arguments_scene(arguments, 0), problems);
    bool ready = scene && prepare_runner(&runner, scene, &dispatcher);

    int status = EXIT_DONE;
    interrupt_catch_signals();
    struct run_function function = rows_function(&runner);
    if (dispatcher.ranks.own > 0)
        dispatch_as_worker(&dispatcher, ready ? &function : NULL);
    else
        status = ready ? run_sweep(&dispatcher, &runner) : EXIT_INPUT;
    dispatcher_close(&dispatcher);
    scene_free(scene);
    return status;
}

const struct command sweep_command = {
    .name = "sweep",
    .summary = "Run a scene over many values of its keys, and write a table of its metrics",
    .operands = "SCENE",
    .min_operands = 1,
    .max_operands = 1,
    .options = {TAKES(OUTPUT), TAKES_SCENE_CHANGES, TAKES(VARY), TAKES(JOBS), TAKES(CSV),
                TAKES(KEEP_RUNS), TAKES(SHARD), TAKES(MPI), TAKES(FAIL_ON), TAKES(CHECKPOINT_EVERY),
                TAKES(RESUME), TAKES(FORCE)},
    .option_help = {[OPTION_OUTPUT] =
                        "Write the table here (default: the scene's name + .sweep.h5)",
                    [OPTION_JOBS] =
                        "Runs at a time (default: the CPUs, at most OMP_NUM_THREADS; 1 with --mpi)",
                    [OPTION_EVERY] = "With --keep-runs, record every Nth tick",
                    [OPTION_CHECKPOINT_EVERY] = "In runs (default: every second of the clock)"},
    .examples = "  ohaosim sweep scenes/launch_angle.yaml --csv launch.csv\n"
                "  ohaosim sweep scenes/spring.yaml --vary k=10:1000:5:log --vary "
                "world.integrator=verlet,rk4\n"
                "  ohaosim sweep scenes/loaded_die.yaml --shard 3/16 --resume\n"
                "  mpirun -n 4 ohaosim sweep scenes/loaded_die.yaml --mpi\n",
    .run = sweep_scene,
};
