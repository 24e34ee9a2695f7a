/* Running another engine's adapter as a child process: PROGRAM SCENE.json OUT.csv. */
#ifndef OHAOSIM_IO_REGRESSION_ENGINE_H
#define OHAOSIM_IO_REGRESSION_ENGINE_H

#include <limits.h>

#include "io/base/problems.h"

/* The status is the one that Automake's tests skip with. */
enum { ENGINE_CANNOT_EXPRESS = 77, ENGINE_REASON_SIZE = 400 };

struct engine {
    const char *program;      /* a path, or a name to look for in PATH */
    double time_limit;        /* s, for each scene */
    int (*interrupted)(void); /* not 0 once it should be ended */
};

/* The files of one run, in a temporary folder that only the user can enter. */
struct engine_files {
    char folder[PATH_MAX - 16], scene[PATH_MAX], recording[PATH_MAX], log[PATH_MAX];
};

/* False after a problem. */
bool engine_files_create(struct engine_files *files, struct problems *problems);
/* With all that the engine left in the folder. */
void engine_files_remove(const struct engine_files *files);

/* True if it wrote a recording. Otherwise it has reported a problem, or put in `skipped` why the
 * engine cannot express the scene. No process of its group is left. Any number may run at once. */
bool engine_run(const struct engine *engine, const struct engine_files *files,
                char skipped[ENGINE_REASON_SIZE], struct problems *problems);

#endif
