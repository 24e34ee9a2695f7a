/* A queue of numbered jobs, which the caller's thread pool turns into results. The thread that
 * starts it makes all the other calls. */
#ifndef OHAOSIM_CLI_SWEEP_RUN_QUEUE_H
#define OHAOSIM_CLI_SWEEP_RUN_QUEUE_H

#include <stdatomic.h>

#include "io/base/problems.h"

struct run_queue;

struct run_function {
    /* Appends the result of a run. Any thread may call it. */
    void (*call)(const void *context, int64_t run, const void *job, const atomic_bool *abandoned,
                 struct text *result);
    const void *context;
    size_t job_size; /* bytes; 0 if a run's number says it all */
    uint64_t digest; /* of all else that results depend on, for ranks to compare */
};

/* The result's bytes follow, padded to a multiple of 8. */
struct finished_run {
    int64_t run;
    size_t size;
};

static inline size_t padded_size(size_t size)
{
    return (size + 7) / 8 * 8;
}

struct run_range {
    int64_t first, count;
};

/* It has fewer jobs if some threads cannot be started. NULL after a problem. */
struct run_queue *run_queue_start(const struct run_function *function, int jobs,
                                  struct problems *problems);
/* How many more runs it can take: one for each idle worker, and a backlog if runs are short. */
int64_t run_queue_demand(struct run_queue *queue);
/* The count must not exceed the demand. The jobs lie end to end, and are copied. */
void run_queue_push(struct run_queue *queue, struct run_range range, const char *jobs);
bool run_queue_is_idle(struct run_queue *queue);
/* Waits until a thread runs out of work, or this long, and appends each finished_run. */
void run_queue_collect(struct run_queue *queue, double seconds, struct text *rows);
/* Cancels the runs that are not finished, and frees it. It may be NULL. */
void run_queue_stop(struct run_queue *queue);

#endif
