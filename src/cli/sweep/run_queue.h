/* Threads that turn the numbers of runs into rows. One other thread feeds them, and collects. */
#ifndef OHAOSIM_CLI_SWEEP_RUN_QUEUE_H
#define OHAOSIM_CLI_SWEEP_RUN_QUEUE_H

#include "io/sweep/study.h"

struct pool;

struct batch {
    int64_t first, count;
};

/* NULL after a problem. */
struct pool *pool_start(const struct study *study, int jobs, struct problems *problems);
/* How many more runs it wants: one for each idle thread, and a store of them if they are short. */
int64_t pool_appetite(struct pool *pool);
/* At most its appetite. */
void pool_feed(struct pool *pool, struct batch batch);
/* Waits until a thread runs out of work, or this long, and appends the rows that are finished. */
void pool_collect(struct pool *pool, double seconds, struct text *rows);
/* Abandons the runs that are not finished, and frees it. It may be NULL. */
void pool_stop(struct pool *pool);

#endif
