/* A queue of run numbers, which the caller's thread pool turns into table rows. The thread that
 * starts it makes all the other calls. */
#ifndef OHAOSIM_CLI_SWEEP_RUN_QUEUE_H
#define OHAOSIM_CLI_SWEEP_RUN_QUEUE_H

#include "io/sweep/runner.h"

struct run_queue;

struct run_range {
    int64_t first, count;
};

/* It has fewer jobs if some threads cannot be started. NULL after a problem. */
struct run_queue *run_queue_start(const struct sweep_runner *runner, int jobs,
                                  struct problems *problems);
/* How many more runs it can take: one for each idle worker, and a backlog if runs are short. */
int64_t run_queue_demand(struct run_queue *queue);
/* The count must not exceed the demand. */
void run_queue_push(struct run_queue *queue, struct run_range range);
/* Waits until a thread runs out of work, or this long, and appends the rows that are finished. */
void run_queue_collect(struct run_queue *queue, double seconds, struct text *rows);
/* Cancels the runs that are not finished, and frees it. It may be NULL. */
void run_queue_stop(struct run_queue *queue);

#endif
