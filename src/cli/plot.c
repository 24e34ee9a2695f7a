/* ohaosim plot */
#include "cli/base/recording_options.h"
#include "cli/commands.h"
#include "cli/plot_figure.h"
#include "cli/plot_frames.h"

#ifdef HAVE_CAIRO

#include <string.h>

#include "cli/base/overwrite.h"
#include "cli/base/terminal.h"
#include "io/files/write_set.h"
#include "io/plot/figure.h"
#include "io/plot/gif.h"
#include "io/plot/measured.h"
#include "io/plot/recording_chart.h"
#include "io/plot/run_chart.h"
#include "io/plot/sweep_chart.h"
#include "io/sweep/reader.h"

/* A sweep is drawn alone, so in `--histogram range` the word is a metric and not a second file. */
static void take_metrics_from_files(struct plot_request *request, struct arena *arena)
{
    struct list words = request->files, values = request->values;
    request->files = request->values = (struct list){0};
    for (size_t i = 0; i < values.count; i++)
        list_append(&request->values, arena, values.items[i]);
    for (size_t i = 0; i < words.count; i++)
        list_append(path_holds_sweep(words.items[i]) ? &request->files : &request->values, arena,
                    words.items[i]);
    if (request->files.count == 0)
        request->files = words;
}

static bool read_request(struct plot_request *request, struct arena *arena,
                         const struct arguments *arguments, struct problems *problems)
{
    static const char *const scales[] = {"x", "y", "xy", NULL};
    const char *log = arguments->values[OPTION_LOG];
    *request = (struct plot_request){.files = arguments->operands,
                                     .values = arguments->all[OPTION_VALUE],
                                     .x = arguments->values[OPTION_X],
                                     .by = arguments->values[OPTION_BY],
                                     .paths = arguments->values[OPTION_PATHS],
                                     .log_x = log && strchr(log, 'x'),
                                     .log_y = log && strchr(log, 'y'),
                                     .histogram = arguments->values[OPTION_HISTOGRAM]};
    if (request->histogram && (request->x || request->by))
        return problem_at(
            problems, NOWHERE,
            "--histogram counts the runs by a --value, and does not go with --x or --by");
    if (request->histogram)
        take_metrics_from_files(request, arena);
    return !log || choice_find(scales, log) != ABSENT_CHOICE ||
           problem_at(problems, NOWHERE, "--log takes x, y or xy, not \"%s\"", log);
}

static bool suits_runs(const struct plot_request *request, struct problems *problems)
{
    if (request->histogram)
        return problem_at(problems, NOWHERE, "--histogram is for a sweep");
    if (request->by)
        problem_at(problems, NOWHERE, "--by is for a sweep; to compare runs, name several files");
    if (request->paths && (request->values.count || request->x))
        problem_at(problems, NOWHERE, "give --paths or %s, not both",
                   request->values.count ? "--value" : "--x");
    else if (request->x && !request->values.count)
        problem_at(problems, NOWHERE, "--x needs a --value to draw against it");
    return problems->count == 0;
}

/* NULL if there is none. */
static const char *first_csv(const struct list *files)
{
    for (size_t i = 0; i < files->count; i++)
        if (path_holds_csv(files->items[i]))
            return files->items[i];
    return NULL;
}

/* A run file beside a CSV file is drawn as a recording too. */
static bool fill_from_recordings(struct chart *chart, const struct plot_request *request,
                                 const struct arguments *arguments, struct problems *problems)
{
    size_t count = request->files.count;
    struct recording *recordings = ARENA_NEW(&chart->arena, struct recording, count);
    if (!recordings)
        return problem_of_memory(problems);
    int up = CHOICE_UNSAID;
    bool filled = suits_runs(request, problems);
    for (size_t i = 0; filled && i < count; i++) {
        const char *path = request->files.items[i];
        filled = path_holds_csv(path)
                     ? arguments_read_recording(arguments, path, &recordings[i], &up, problems)
                     : recording_read(&recordings[i], (struct recording_request){path, NULL, 1},
                                      problems);
    }
    filled = filled && chart_of_recordings(chart, request, recordings, up, problems);
    for (size_t i = 0; i < count; i++)
        arena_free(&recordings[i].arena);
    return filled;
}

static bool fill_chart(struct chart *chart, const struct plot_request *request,
                       const struct arguments *arguments, struct problems *problems)
{
    if (first_csv(&request->files))
        return fill_from_recordings(chart, request, arguments, problems);
    const char *sweep = NULL;
    for (size_t i = 0; i < request->files.count && !sweep; i++)
        sweep = path_holds_sweep(request->files.items[i]) ? request->files.items[i] : NULL;
    if (!sweep)
        return suits_runs(request, problems) && chart_of_runs(chart, request, problems);
    if (request->files.count > 1)
        return problem_at(problems, NOWHERE,
                          "\"%s\" is a sweep, which is drawn alone; `ohaosim merge` joins shards",
                          sweep);
    if (request->paths)
        return problem_at(problems, NOWHERE,
                          "\"%s\" is a sweep, which holds no paths; `sweep --keep-runs` keeps them",
                          sweep);
    return chart_of_sweep(chart, request, problems);
}

static void report_chart(const struct chart *chart, const struct arguments *arguments,
                         struct problems *problems)
{
    const char *output = arguments->values[OPTION_OUTPUT];
    if (!arguments->values[OPTION_JSON]) {
        if (!arguments->values[OPTION_QUIET])
            print_lines("Wrote ", output);
        return;
    }
    struct json json = {0};
    json_open(&json, NULL, '{');
    json_string(&json, "output", output);
    chart_describe(chart, &json);
    json_close(&json, '}');
    print_json(&json, problems);
}

static bool spares_inputs(struct chart *chart, const struct arguments *arguments,
                          struct problems *problems)
{
    const char *output = arguments->values[OPTION_OUTPUT];
    const struct list *files = &arguments->operands, *overlays = &arguments->all[OPTION_OVERLAY];
    for (size_t i = 0; i < files->count && !problems->count; i++)
        check_output_against_file(output, files->items[i], problems);
    for (size_t i = 0; i < overlays->count && !problems->count; i++)
        check_output_against_file(output, measured_path(chart, overlays->items[i]), problems);
    return !problems->count;
}

static void plot_chart(const struct arguments *arguments, struct problems *problems)
{
    struct plot_request request;
    struct chart chart = {0};
    struct figure_options figure;
    if (spares_inputs(&chart, arguments, problems) &&
        read_figure(&figure, &chart.arena, arguments, problems) &&
        read_request(&request, &chart.arena, arguments, problems) &&
        fill_chart(&chart, &request, arguments, problems) &&
        chart_apply_figure(&chart, &figure, problems) &&
        overwrite_check(arguments->values[OPTION_OUTPUT], FILE_PICTURE, arguments, problems) &&
        chart_write(&chart, arguments->values[OPTION_OUTPUT], problems))
        report_chart(&chart, arguments, problems);
    arena_free(&chart.arena);
}

static int plot(const struct arguments *arguments, struct problems *problems)
{
    const char *output = arguments->values[OPTION_OUTPUT];
    if (!output)
        problem_at(problems, NOWHERE, "plot needs -o FILE; see `ohaosim plot --help`");
    else if (path_names_gif(output) && !arguments->values[OPTION_FPS])
        problem_at(problems, NOWHERE,
                   "a GIF is a film, and needs --fps; one picture is a .png, .svg or .pdf");
    else if (!path_names_gif(output))
        canvas_check_path(output, problems);
    if (problems->count)
        return EXIT_INPUT;
    const char *csv = first_csv(&arguments->operands);
    if (csv && wants_frames(arguments))
        problem_at(problems, NOWHERE, "\"%s\" is no run file, and has no shapes to draw in a frame",
                   csv);
    if (problems->count ||
        (!csv && !arguments_refuse_recording(arguments, arguments->operands.items[0], problems)))
        return EXIT_INPUT;
    if (wants_frames(arguments))
        return plot_frames(arguments, problems);
    plot_chart(arguments, problems);
    return EXIT_DONE;
}

#else

static int plot(const struct arguments *arguments, struct problems *problems)
{
    (void)arguments;
    problem_at(problems, NOWHERE,
               "this ohaosim was built without cairo; install cairo and Pango (libcairo2-dev, "
               "libpango1.0-dev) and configure it again, or use `ohaosim export`");
    return EXIT_INPUT;
}

#endif

const struct command plot_command = {
    .name = "plot",
    .summary = "Draw runs, recordings or a sweep as a PNG, SVG or PDF picture, or a film",
    .operands = "FILE...",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = {TAKES(OUTPUT), TAKES(VALUE), TAKES(X), TAKES(BY), TAKES(PATHS), TAKES(LOG),
                TAKES(HISTOGRAM), TAKES_FIGURE, TAKES_FRAMES, TAKES_RECORDING, TAKES(MODEL),
                TAKES(FORCE)},
    .option_help = {[OPTION_OUTPUT] = "The picture: .png, .svg or .pdf; or a film, .gif (required)",
                    [OPTION_VALUE] = "Draw this expression, or a sweep's metric; may be repeated"},
    .examples =
        "  ohaosim plot spring.h5 -o spring.png\n"
        "  ohaosim plot spring.h5 --value a.velocity.x --x a.position.x -o phase.pdf\n"
        "  ohaosim plot coarse.h5 fine.h5 --value 'abs(energy.residual)' --log y -o error.svg\n"
        "  ohaosim plot launch_angle.sweep.h5 --x degrees --value range --by air -o range.png\n"
        "  ohaosim plot throw.h5 engine.csv --time-scale 1/60 -o both.png\n"
        "  ohaosim plot cart.h5 --frame 2.5 --view 60,15 -o cart.pdf\n"
        "  ohaosim plot cart.h5 --fps 30 --colour it.speed -o cart.gif\n"
        "  ohaosim plot spring.h5 --value a.position.x --overlay data.csv --size 3.4,2.4 -o "
        "a.pdf\n",
    .run = plot,
};
