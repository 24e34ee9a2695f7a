/* What a sweep's rows come to: each metric's range and where its extremes fell, and what failed. */
#ifndef OHAOSIM_CLI_SWEEP_STATISTICS_H
#define OHAOSIM_CLI_SWEEP_STATISTICS_H

#include "cli/base/command.h"
#include "io/sweep/layout.h"

/* The layout must outlive it. */
struct tally {
    const struct layout *layout;
    struct extent *extents; /* by metric */
    int64_t rows, failed, invalid;
    int64_t first_seed;
    bool seeds_differ;
    struct text first_failure; /* a row */
};

/* False after a problem. Free it whatever this returns. */
bool tally_start(struct tally *tally, const struct layout *layout, struct problems *problems);
void tally_add(struct tally *tally, const struct sweep_row *row);
/* As the arguments ask, with the path of the file under `role`, such as "output". */
void tally_show(const struct tally *tally, const char *role, const char *path,
                const struct arguments *arguments, struct problems *problems);
void tally_free(struct tally *tally);

/* `info`, for a sweep's file. */
void describe_sweep(const char *path, const struct arguments *arguments, struct problems *problems);

#endif
