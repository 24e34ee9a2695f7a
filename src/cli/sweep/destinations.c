#include "cli/sweep/destinations.h"

#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <string.h>

#include "io/result/footprint.h"

struct destinations {
    const char *files[2];
    struct inputs kept; /* what an earlier sweep, or someone else, left where the runs are kept */
};

/* Of a run, or of its part or checkpoint. */
static bool is_kept_name(const char *name)
{
    return fnmatch("run-[0-9]*.h5", name, 0) == 0 || fnmatch("run-[0-9]*.h5.part", name, 0) == 0 ||
           fnmatch("run-[0-9]*.h5.checkpoint*", name, 0) == 0;
}

static void note_kept(struct inputs *kept, const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry = NULL; !kept->problems->count && (entry = readdir(listing));) {
        char path[PATH_MAX + NAME_MAX];
        format_into(path, sizeof path, "%s/%s", folder, entry->d_name);
        if (is_kept_name(entry->d_name))
            source_note_file(kept, path, NOWHERE);
    }
    closedir(listing);
}

static bool spares_inputs(const struct scene *scene, const struct destinations *to,
                          struct problems *problems)
{
    for (size_t i = 0; i < scene->inputs.sources.count; i++) {
        const struct source *input = scene->inputs.sources.items[i];
        for (size_t k = 0; input->inode && k < to->kept.sources.count; k++) {
            const struct source *kept = to->kept.sources.items[k];
            if (kept->device == input->device && kept->inode == input->inode)
                return output_spares_inputs(kept->path, &scene->inputs, problems);
        }
    }
    for (size_t i = 0; i < COUNT_OF(to->files); i++)
        if (to->files[i] && !output_spares_inputs(to->files[i], &scene->inputs, problems))
            return false;
    return true;
}

static bool avoids_kept_runs(const char *path, const char *folder, struct problems *problems)
{
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    char kept[PATH_MAX + NAME_MAX];
    format_into(kept, sizeof kept, "%s/%s", folder, name);
    return !(footprint_covers(path, folder) ||
             (is_kept_name(name) && footprints_meet(path, kept))) ||
           problem_at(problems, NOWHERE, "--keep-runs needs the name \"%s\"; choose another", path);
}

bool destinations_check(const struct study *study, const char *table, const char *sheet,
                        struct problems *problems)
{
    struct destinations to = {{table, sheet}, {.problems = problems}};
    if (study->kept_runs)
        note_kept(&to.kept, study->kept_runs);
    for (size_t i = 0; study->kept_runs && i < COUNT_OF(to.files) && to.files[i]; i++)
        avoids_kept_runs(to.files[i], study->kept_runs, problems);
    bool clear = problems->count == 0 && spares_inputs(study->plan.scene, &to, problems);
    arena_free(&to.kept.arena);
    return clear;
}
