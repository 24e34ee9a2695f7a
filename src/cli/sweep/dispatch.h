/* Handing runs out on demand, to this process's threads and to other ranks, and putting their
 * results back in order.
 *
 * Rank 0 is the coordinator. Each other rank is a worker: it sends a request with the results that
 * it has finished, and gets a range of runs, with their jobs, in reply, until it is told to stop.
 */
#ifndef OHAOSIM_CLI_SWEEP_DISPATCH_H
#define OHAOSIM_CLI_SWEEP_DISPATCH_H

#include "cli/base/command.h"
#include "cli/sweep/ranks.h"
#include "cli/sweep/run_queue.h"

struct dispatcher {
    const struct arguments *arguments;
    struct problems *problems;
    struct ranks ranks;
    int jobs; /* threads in this process */
};

/* Runs to do, and where their results go. */
struct run_order {
    const struct run_function *function;
    int64_t first, end; /* run numbers */
    const char *jobs;   /* from that of `first` on; NULL if they have no size */
    int64_t window;     /* how many results may wait for an earlier one */

    /* Takes each result, in order. It may report a problem. */
    void (*accept)(void *context, int64_t run, const void *result, size_t size);
    /* Called often, and once more when no result is to come. */
    void (*commit)(void *context, bool is_last);
    void *context;
};

/* Reads --jobs and --mpi, and starts MPI for the latter. False after a problem. */
bool dispatcher_open(struct dispatcher *dispatcher, const struct arguments *arguments,
                     struct problems *problems);
/* Every rank calls it last, whatever happened. */
void dispatcher_close(const struct dispatcher *dispatcher);

/* Goes on until all results are accepted, a problem is reported or a signal comes to any rank.
 * Returns that signal, or 0. */
int dispatch_as_coordinator(const struct dispatcher *dispatcher, const struct run_order *order);

/* For the other ranks. `function` is NULL if loading failed. Every problem is reported by rank 0.
 */
void dispatch_as_worker(const struct dispatcher *dispatcher, const struct run_function *function);

#endif
