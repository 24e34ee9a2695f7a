/* The result files of single runs, which --keep-runs leaves in a folder. */
#ifndef OHAOSIM_IO_SWEEP_KEPT_RUNS_H
#define OHAOSIM_IO_SWEEP_KEPT_RUNS_H

#include <limits.h>

#include "io/sweep/runner.h"

struct kept_path {
    char text[PATH_MAX + NAME_MAX + 2];
};

struct kept_path kept_path(const struct sweep_runner *runner, int64_t run);
/* Whether it is named like the file of a run of any sweep, or like its part or checkpoint. */
bool name_is_kept(const char *name);
/* The run of this sweep that such a name is of, or -1. */
int64_t kept_run_named(const struct sweep_runner *runner, const char *name);

/* Has a run's file name the sweep's inputs, and say that a sweep wrote it. False when memory ran
 * out. */
bool kept_run_mark(const struct sweep_runner *runner, struct scene *scene);

/* Whether the file says so. */
bool run_was_kept(const char *path);

/* Calls `visit` with each file in the folder that has such a name, until there is a problem. */
typedef void kept_visit(const char *path, const char *name, void *context);
void kept_runs_visit(const struct sweep_runner *runner, kept_visit *visit, void *context,
                     const struct problems *problems);

/* Removes what earlier sweeps have left under names that this one does not use. */
void kept_runs_remove_stale(const struct sweep_runner *runner, struct problems *problems);

#endif
