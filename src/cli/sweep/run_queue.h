/* Threads that turn the numbers of runs into rows. One other thread feeds them, and collects. */
#ifndef OHAOSIM_CLI_SWEEP_RUN_QUEUE_H
#define OHAOSIM_CLI_SWEEP_RUN_QUEUE_H

#include "io/sweep/study.h"

struct run_queue;

struct run_range {
    int64_t first, count;
};

/* NULL after a problem. */
struct run_queue *run_queue_start(const struct study *study, int jobs, struct problems *problems);
/* How many more runs it wants: one for each idle thread, and a store of them if they are short. */
int64_t run_queue_demand(struct run_queue *queue);
/* At most its appetite. */
void run_queue_push(struct run_queue *queue, struct run_range range);
/* Waits until a thread runs out of work, or this long, and appends the rows that are finished. */
void run_queue_collect(struct run_queue *queue, double seconds, struct text *rows);
/* Abandons the runs that are not finished, and frees it. It may be NULL. */
void run_queue_stop(struct run_queue *queue);

#endif
