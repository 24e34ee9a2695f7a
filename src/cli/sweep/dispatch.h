/* Handing runs out on demand, to this process's threads and to other ranks, and putting their rows
 * back in order.
 *
 * Rank 0 is the coordinator. Each other rank is a worker: it sends a request with the rows that it
 * has finished, and gets a range of runs in reply, until it is told to stop. */
#ifndef OHAOSIM_CLI_SWEEP_DISPATCH_H
#define OHAOSIM_CLI_SWEEP_DISPATCH_H

#include "cli/base/command.h"
#include "cli/sweep/ranks.h"
#include "io/sweep/runner.h"
#include "io/sweep/writer.h"

struct dispatcher {
    const struct arguments *arguments;
    struct problems *problems;
    struct ranks ranks;
    int jobs; /* threads in this process */
};

/* Adds the rows that the writer lacks, until they are all there, a problem is reported or a signal
 * comes to any rank. Returns that signal, or 0. */
int dispatch_as_coordinator(const struct dispatcher *dispatcher, const struct sweep_runner *runner,
                            struct sweep_writer *writer);
/* Rank 0 calls it last, whatever happened. */
void dispatch_stop_workers(const struct dispatcher *dispatcher);

/* For the other ranks. `study` is NULL if loading failed. Every problem is reported by rank 0. */
void dispatch_as_worker(const struct dispatcher *dispatcher, const struct sweep_runner *runner);

#endif
