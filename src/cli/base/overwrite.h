/* Checks on whether an output may overwrite an existing file.
 *
 * It replaces only a file of its own kind, or an empty one. --force skips these checks, and a
 * function that returns false has reported a problem. The command's own inputs are protected by
 * check_output_against_inputs, even under --force. */
#ifndef OHAOSIM_CLI_BASE_OVERWRITE_H
#define OHAOSIM_CLI_BASE_OVERWRITE_H

#include "cli/base/command.h"
#include "io/result/stale_part.h"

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
/* For a run or a sweep: overwrite_check, and overwrite_check_scene too if -o is not given. */
bool overwrite_check_result(const char *path, enum file_kind kind,
                            const struct arguments *arguments, struct problems *problems);
/* For an export or a plot: refuses a path that is one of the result's own input files. */
bool overwrite_check_origins(const char *path, const char *result_path,
                             const struct arguments *arguments, struct problems *problems);

/* Says on standard error what became of an earlier part, if anything did. `progress` is how far
 * that had got, such as "tick 120". */
void print_leftover_action(const char *path, enum stale_part_action action, const char *progress);

#endif
