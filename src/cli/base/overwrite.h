/* Whether an output may take the place of the file that has its name now.
 *
 * It replaces only a file of its own kind, or an empty one. --force lifts each of these checks, and
 * a function that returns false has reported a problem. That an output spares the files which the
 * command itself reads is for io/result/footprint.h, and nothing lifts that. */
#ifndef OHAOSIM_CLI_BASE_OVERWRITE_H
#define OHAOSIM_CLI_BASE_OVERWRITE_H

#include "cli/base/command.h"
#include "io/result/leftover.h"

enum file_kind {
    FILE_RUN,
    FILE_SWEEP,
    FILE_RUN_CSV,
    FILE_SWEEP_CSV,
    FILE_GLTF,
    FILE_PARAVIEW,
    FILE_PICTURE,
    FILE_JUNIT
};

/* Reports nothing. False if there is no such file. */
bool file_is_of_kind(const char *path, enum file_kind kind);

bool overwrite_check(const char *path, enum file_kind kind, const struct arguments *arguments,
                     struct problems *problems);
/* Refuses the result of any scene file but the first operand. */
bool overwrite_check_scene(const char *path, const struct arguments *arguments,
                           struct problems *problems);
/* For a run or a sweep: the first of those, and under a default name the second too. */
bool overwrite_check_result(const char *path, enum file_kind kind,
                            const struct arguments *arguments, struct problems *problems);
/* For what is made of a result: it replaces no file that the result was made from. */
bool overwrite_check_origins(const char *path, const char *result_path,
                             const struct arguments *arguments, struct problems *problems);

/* Says on standard error what became of an earlier part, if anything did. `progress` is how far
 * that had got, such as "tick 120". */
void print_leftover_action(const char *path, enum leftover_action action, const char *progress);

#endif
