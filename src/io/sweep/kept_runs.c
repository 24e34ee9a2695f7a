#include "io/sweep/kept_runs.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/result/provenance.h"

/* The last of a kept run's input files. */
static const char mark[] = "<sweep>";

struct kept_path kept_path(const struct sweep_runner *runner, int64_t run)
{
    struct kept_path path;
    format_into(path.text, sizeof path.text, "%s/run-%0*" PRId64 ".h5", runner->kept_runs,
                snprintf(NULL, 0, "%" PRId64, runner->plan.runs - 1), run);
    return path;
}

/* What follows run-N.h5, or NULL if the name does not start so. */
static const char *after_kept_name(const char *name)
{
    if (fnmatch("run-[0-9]*", name, 0) != 0)
        return NULL;
    const char *rest = name + strlen("run-") + strspn(name + strlen("run-"), "0123456789");
    return strncmp(rest, ".h5", strlen(".h5")) == 0 ? rest + strlen(".h5") : NULL;
}

bool name_is_kept(const char *name)
{
    const char *rest = after_kept_name(name);
    return rest && (!*rest || strcmp(rest, ".part") == 0 || fnmatch(".checkpoint*", rest, 0) == 0);
}

int64_t kept_run_named(const struct sweep_runner *runner, const char *name)
{
    int64_t run = after_kept_name(name) ? strtoll(name + strlen("run-"), NULL, 10) : -1;
    if (run < 0 || run >= runner->plan.runs)
        return -1;
    struct kept_path own = kept_path(runner, run);
    const char *own_name = strrchr(own.text, '/') + 1;
    return strncmp(name, own_name, strlen(own_name)) == 0 ? run : -1;
}

bool kept_run_mark(const struct sweep_runner *runner, struct scene *scene)
{
    const struct list *shared = &runner->plan.scene->inputs.sources;
    struct inputs *inputs = &scene->inputs;
    inputs->sources = (struct list){0};
    for (size_t i = 0; i < shared->count; i++)
        list_append(&inputs->sources, &inputs->arena, shared->items[i]);
    struct source last = {mark, "", .is_file = true};
    list_append(&inputs->sources, &inputs->arena,
                arena_copy(&inputs->arena, &last, 1, sizeof last));
    return !inputs->arena.failed;
}

void kept_runs_visit(const struct sweep_runner *runner, kept_visit *visit, void *context,
                     const struct problems *problems)
{
    DIR *listing = runner->kept_runs ? opendir(runner->kept_runs) : NULL;
    if (!listing)
        return;
    for (const struct dirent *entry = NULL; !problems->count && (entry = readdir(listing));) {
        struct kept_path path;
        format_into(path.text, sizeof path.text, "%s/%s", runner->kept_runs, entry->d_name);
        if (name_is_kept(entry->d_name))
            visit(path.text, entry->d_name, context);
    }
    closedir(listing);
}

/* A link is someone's own, wherever it leads. */
bool run_was_kept(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    struct provenance provenance = provenance_read(path);
    bool marked = provenance.count > 0 && strcmp(provenance.files[provenance.count - 1], mark) == 0;
    arena_free(&provenance.arena);
    return marked;
}

struct clearing {
    const struct sweep_runner *runner;
    struct problems *problems;
};

/* Another shard may be removing the same files. */
static void remove_if_stale(const char *path, const char *name, void *context)
{
    const struct clearing *clearing = context;
    if (kept_run_named(clearing->runner, name) < 0 && run_was_kept(path) && unlink(path) != 0 &&
        errno != ENOENT)
        problem_of_system(clearing->problems, "cannot remove \"%s\", of an earlier sweep: %s", path,
                          strerror(errno));
}

void kept_runs_remove_stale(const struct sweep_runner *runner, struct problems *problems)
{
    kept_runs_visit(runner, remove_if_stale, &(struct clearing){runner, problems}, problems);
}
