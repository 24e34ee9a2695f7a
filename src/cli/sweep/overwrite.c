#include "cli/sweep/overwrite.h"

#include <string.h>

#include "cli/base/overwrite.h"
#include "io/files/write_set.h"
#include "io/sweep/kept_runs.h"

struct kept_run_check {
    const struct sweep_runner *runner;
    const struct arguments *arguments;
    struct problems *problems;
};

/* Checks a file in the --keep-runs folder, which this shard or another may replace or remove. */
static void check_kept(const char *path, const char *name, void *context)
{
    const struct kept_run_check *check = context;
    const struct sweep_layout *layout = &check->runner->layout;
    int64_t row = kept_run_named(check->runner, name) - layout_first_run(layout, layout->shard);
    bool is_result = strcmp(strrchr(name, '.'), ".h5") == 0;
    bool is_written = row >= 0 && row < layout_row_count(layout) && is_result;
    if (inputs_include(layout->inputs, path))
        check_output_against_inputs(path, layout->inputs, check->problems);
    else if (is_written ? overwrite_check(path, FILE_RUN, check->arguments, check->problems)
                        : is_result && run_was_kept(path))
        overwrite_check_scene(path, check->arguments, check->problems);
}

static bool avoids_kept_runs(const char *path, const char *folder, struct problems *problems)
{
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    char kept[PATH_MAX + NAME_MAX];
    format_into(kept, sizeof kept, "%s/%s", folder, name);
    return !(write_set_covers(path, folder) ||
             (name_is_kept(name) && write_sets_overlap(path, kept))) ||
           problem_at(problems, NOWHERE, "--keep-runs needs the name \"%s\"; choose another", path);
}

bool overwrite_check_sweep(const struct sweep_runner *runner, const char *table,
                           const struct arguments *arguments, struct problems *problems)
{
    const char *csv = arguments->values[OPTION_CSV], *files[] = {table, csv};
    for (size_t i = 0; i < COUNT_OF(files) && files[i]; i++)
        if ((runner->kept_runs && !avoids_kept_runs(files[i], runner->kept_runs, problems)) ||
            !check_output_against_inputs(files[i], runner->layout.inputs, problems))
            return false;
    kept_runs_visit(runner, check_kept, &(struct kept_run_check){runner, arguments, problems},
                    problems);
    return problems->count == 0 && overwrite_check_result(table, FILE_SWEEP, arguments, problems) &&
           (!csv || overwrite_check(csv, FILE_SWEEP_CSV, arguments, problems));
}
