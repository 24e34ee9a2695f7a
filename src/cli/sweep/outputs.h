/* The outputs of `sweep` and `merge`: the table, its CSV if that is asked for, and a summary.
 *
 * A finished table is always written afresh from parts, in whole blocks. So its bytes do not depend
 * on the jobs, ranks, shards or interruptions that made the rows. A function that returns false has
 * reported a problem. */
#ifndef OHAOSIM_CLI_SWEEP_OUTPUTS_H
#define OHAOSIM_CLI_SWEEP_OUTPUTS_H

#include <limits.h>

#include "cli/sweep/statistics.h"
#include "io/files/part_file.h"

struct sweep_outputs {
    const struct arguments *arguments;
    struct problems *problems;
    const char *path;
    struct part_file table, csv;
    bool has_csv;
    bool keeps_part;               /* after a failure: it holds rows that are nowhere else */
    char temporary_path[PATH_MAX]; /* a temporary file, if the table is not wanted */
    struct sweep_statistics statistics;
};

/* Whether the table and the CSV, which may be NULL, can have these names. */
bool outputs_check(const char *path, const char *csv, struct problems *problems);
/* Claims the files, so that a path that cannot be written fails before the work and not after.
 * After a failure there is nothing to close. */
bool outputs_open(struct sweep_outputs *outputs, const char *path,
                  const struct arguments *arguments, struct problems *problems);
/* Replaces the table's part with the rows of these files, and writes the CSV. */
bool outputs_fill(struct sweep_outputs *outputs, const struct sweep_layout *layout,
                  const char *const *sources, size_t count);
/* If they are `filled`, publishes them and shows the summary; otherwise drops the CSV.
 * Returns how many runs failed. */
int64_t outputs_close(struct sweep_outputs *outputs, bool filled);

#endif
