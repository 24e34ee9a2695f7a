/* A sweep that is ready to run: its plan, the table that it fills, and the making of each row. */
#ifndef OHAOSIM_IO_SWEEP_RUNNER_H
#define OHAOSIM_IO_SWEEP_RUNNER_H

#include <stdatomic.h>

#include "io/sweep/layout.h"
#include "io/sweep/plan.h"

/* A row's status is the exit status that its run would have had alone. */
enum run_status { RUN_PASSED, RUN_FAILED, RUN_INVALID, RUN_SYSTEM_FAILED };

struct sweep_runner {
    struct sweep_plan plan;
    struct sweep_layout layout;
    enum severity fail_on;
    const char *kept_runs; /* a folder for each run's own result, or NULL */
};

/* Lays the table out, as shard 0 of 1, from the plan and `fail_on`. It refuses a plan of which no
 * run loads, as when a key is misspelt. False after problems. */
bool sweep_runner_prepare(struct sweep_runner *runner, struct arena *arena,
                          struct problems *problems);
/* Whether the table has a column, and room, for each metric of a run. False after a problem. */
bool sweep_runner_fits_table(const struct sweep_runner *runner, const struct model *model,
                             struct problems *problems);

/* Simulates a run and appends its row, unless it is abandoned first. Any thread may call it. The
 * findings of a row with RUN_SYSTEM_FAILED are the plain message. The caller checks `failed`. */
void sweep_runner_run(const struct sweep_runner *runner, int64_t run, const atomic_bool *abandoned,
                      struct text *rows);

#endif
