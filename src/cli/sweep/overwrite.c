#include "cli/sweep/overwrite.h"

#include <string.h>

#include "cli/base/overwrite.h"
#include "io/result/footprint.h"
#include "io/sweep/kept_runs.h"

struct survey {
    const struct study *study;
    const struct arguments *arguments;
    struct problems *problems;
};

/* Any of them may be replaced or removed, by this shard or another. */
static void check_kept(const char *path, const char *name, void *context)
{
    const struct survey *survey = context;
    const struct layout *layout = &survey->study->layout;
    int64_t row = kept_run_named(survey->study, name) - layout_first_run(layout, layout->shard);
    bool is_result = strcmp(strrchr(name, '.'), ".h5") == 0;
    bool is_written = row >= 0 && row < layout_row_count(layout) && is_result;
    if (inputs_include(layout->inputs, path))
        output_spares_inputs(path, layout->inputs, survey->problems);
    else if (is_written ? destination_admits(path, FILE_RUN, survey->arguments, survey->problems)
                        : is_result && run_was_kept(path))
        destination_is_of_scene(path, survey->arguments, survey->problems);
}

static bool avoids_kept_runs(const char *path, const char *folder, struct problems *problems)
{
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    char kept[PATH_MAX + NAME_MAX];
    format_into(kept, sizeof kept, "%s/%s", folder, name);
    return !(footprint_covers(path, folder) ||
             (name_is_kept(name) && footprints_meet(path, kept))) ||
           problem_at(problems, NOWHERE, "--keep-runs needs the name \"%s\"; choose another", path);
}

bool destinations_check(const struct study *study, const char *table,
                        const struct arguments *arguments, struct problems *problems)
{
    const char *sheet = arguments->values[OPTION_CSV], *files[] = {table, sheet};
    for (size_t i = 0; i < COUNT_OF(files) && files[i]; i++)
        if ((study->kept_runs && !avoids_kept_runs(files[i], study->kept_runs, problems)) ||
            !output_spares_inputs(files[i], study->layout.inputs, problems))
            return false;
    kept_runs_visit(study, check_kept, &(struct survey){study, arguments, problems}, problems);
    return problems->count == 0 &&
           destination_admits_result(table, FILE_SWEEP, arguments, problems) &&
           (!sheet || destination_admits(sheet, FILE_SWEEP_CSV, arguments, problems));
}
