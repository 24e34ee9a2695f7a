/* ohaosim export */
#include <string.h>
#include <strings.h>

#include "cli/base/interrupt.h"
#include "cli/base/overwrite.h"
#include "cli/base/progress.h"
#include "cli/base/terminal.h"
#include "cli/commands.h"
#include "io/export/export.h"
#include "io/files/write_set.h"
#include "io/sweep/reader.h"

struct format {
    const char *name; /* its extension */
    bool (*write_run)(struct export_job *job);
    bool (*write_sweep)(struct export_job *job); /* NULL if it shows motion */
    bool (*spares_input)(const char *output, const char *input, struct problems *problems);
    enum file_kind of_run, of_sweep;
};

static const struct format formats[] = {
    {"csv", export_run_csv, export_sweep_csv, check_output_against_file, FILE_RUN_CSV,
     FILE_SWEEP_CSV},
    {"glb", export_glb, NULL, check_output_against_file, FILE_GLTF},
    {"pvd", export_pvd, NULL, check_output_against_file, FILE_PARAVIEW},
    {"h5", export_run_h5, export_sweep_h5, check_output_beside_part, FILE_RUN, FILE_SWEEP},
};

static const struct format *const csv = &formats[0];

static const struct format *find_format(const char *output, struct problems *problems)
{
    if (!output) {
        problem_at(problems, NOWHERE, "export needs -o FILE; see `ohaosim export --help`");
        return NULL;
    }
    const char *dot = strrchr(output, '.');
    for (size_t i = 0; dot && i < COUNT_OF(formats); i++)
        if (strcasecmp(dot + 1, formats[i].name) == 0)
            return &formats[i];
    if (strcmp(output, "-") == 0)
        return csv;
    problem_at(problems, NOWHERE,
               "cannot tell a format from \"%s\"; end the name in .csv, .glb, .pvd or .h5, or use "
               "-o - for CSV on standard output",
               output);
    return NULL;
}

static bool check_request(const struct export_job *job, const struct format *format, bool of_sweep,
                          const struct arguments *arguments)
{
    struct problems *problems = job->problems;
    bool to_file = strcmp(job->output, "-") != 0;
    if (to_file)
        format->spares_input(job->output, job->input, problems);
    else if (arguments->values[OPTION_JSON])
        problem_at(problems, NOWHERE, "-o - and --json both want standard output; drop one");
    if (of_sweep && !format->write_sweep)
        problem_at(problems, NOWHERE,
                   "\"%s\" is a sweep, which holds no motion; export it as .csv, or export a run "
                   "that `sweep --keep-runs` kept",
                   job->input);
    else if (job->expressions.count && (of_sweep || format != csv))
        problem_at(problems, NOWHERE, "--value is only for the CSV of a run");
    if (problems->count || !to_file)
        return problems->count == 0;
    return overwrite_check_origins(job->output, job->input, arguments, problems) &&
           ((format == csv && !of_sweep && export_finds_own_values(job)) ||
            overwrite_check(job->output, of_sweep ? format->of_sweep : format->of_run, arguments,
                            problems));
}

static bool on_progress(void *context, double fraction)
{
    struct progress *progress = context;
    if (progress->wanted)
        progress_update(progress, fraction, clock_seconds());
    return !interrupt_signal();
}

static void report(const struct export_job *job, const struct format *format, bool of_sweep,
                   const struct arguments *arguments)
{
    if (arguments->values[OPTION_JSON]) {
        struct json json = {0};
        json_open(&json, NULL, '{');
        json_string(&json, "output", job->output);
        json_string(&json, "format", format->name);
        json_integer(&json, of_sweep ? "runs" : "frames", (int64_t)job->count);
        json_close(&json, '}');
        print_json(&json, job->problems);
    } else if (!arguments->values[OPTION_QUIET] && strcmp(job->output, "-") != 0) {
        print_padded(job->output, 0);
        printf(": %zu %s%s\n", job->count, of_sweep ? "run" : "frame", job->count == 1 ? "" : "s");
    }
}

static int show_interruption(const struct export_job *job, const struct arguments *arguments)
{
    print_styled(stderr, STYLE_PLAIN, "ohaosim: interrupted; \"%s\" was not written\n",
                 job->output);
    if (arguments->values[OPTION_JSON])
        puts("{\"stop_reason\": \"interrupted\"}");
    return EXIT_SIGNALLED + interrupt_signal();
}

static int export_result(const struct arguments *arguments, struct problems *problems)
{
    struct progress progress = progress_begin(arguments->values[OPTION_QUIET]);
    struct export_job job = {.input = arguments->operands.items[0],
                             .output = arguments->values[OPTION_OUTPUT],
                             .expressions = arguments->all[OPTION_VALUE],
                             .problems = problems,
                             .proceed = on_progress,
                             .owner = &progress};
    const struct format *format = find_format(job.output, problems);
    bool of_sweep = path_holds_sweep(job.input);
    if (!format || !check_request(&job, format, of_sweep, arguments))
        return EXIT_INPUT;
    if (strcmp(job.output, "-") == 0)
        progress.wanted = false;
    else
        interrupt_catch_signals();
    bool written = (of_sweep ? format->write_sweep : format->write_run)(&job);
    progress_end(&progress);
    if (!written)
        return problems->count ? EXIT_SYSTEM : show_interruption(&job, arguments);
    report(&job, format, of_sweep, arguments);
    return EXIT_DONE;
}

const struct command export_command = {
    .name = "export",
    .summary = "Write a result as CSV, glTF or a ParaView series, or a .part as an ordinary file",
    .operands = "FILE.h5",
    .min_operands = 1,
    .max_operands = 1,
    .options = {TAKES(OUTPUT), TAKES(VALUE), TAKES(FORCE)},
    .option_help = {[OPTION_OUTPUT] = "A .csv, .glb, .pvd or .h5; - prints CSV (required)",
                    [OPTION_VALUE] = "A column of the CSV, in place of the bodies; repeatable"},
    .examples = "  ohaosim export spring.h5 -o spring.csv\n"
                "  ohaosim export spring.h5 --value energy.total --value momentum -o -\n"
                "  ohaosim export bowling.h5 -o bowling.glb\n"
                "  ohaosim export bowling.h5.part -o so_far.h5\n",
    .run = export_result,
};
