/* A sweep's summary: each metric's mean, spread, extremes and Sobol indices, and the failures. */
#ifndef OHAOSIM_CLI_SWEEP_STATISTICS_H
#define OHAOSIM_CLI_SWEEP_STATISTICS_H

#include "cli/base/command.h"
#include "io/sweep/sensitivity.h"

/* The layout must outlive it. */
struct sweep_statistics {
    const struct sweep_layout *layout;
    struct metric_statistics *metrics; /* by metric */
    int64_t rows, failed, invalid;
    int64_t first_seed;
    bool seeds_differ;
    struct text first_failure; /* a row */
    struct sensitivity sensitivity;
    struct arena arena;
};

/* False after a problem. Free it whatever this returns. */
bool statistics_init(struct sweep_statistics *statistics, const struct sweep_layout *layout,
                     struct problems *problems);
void statistics_add(struct sweep_statistics *statistics, const struct sweep_row *row);
/* After the last row. The spread takes more passes over the rows, which it reads from the files
 * that they came from. False after a problem. */
bool statistics_finish(struct sweep_statistics *statistics, const char *const *paths, size_t count,
                       struct problems *problems);
/* Prints text or JSON, as the arguments ask. The JSON has the path under `path_key`. */
void statistics_show(const struct sweep_statistics *statistics, const char *path_key,
                     const char *path, const struct arguments *arguments,
                     struct problems *problems);
void statistics_free(struct sweep_statistics *statistics);

/* `info`, for a sweep's file. */
void statistics_describe_file(const char *path, const struct arguments *arguments,
                              struct problems *problems);

#endif
