/* Handing runs out on demand, to this process's threads and to other ranks, and putting their rows
 * back in order.
 *
 * Rank 0 leads. Each other rank sends it a request, with the rows that it has finished, and gets a
 * batch in return, until it is dismissed. */
#ifndef OHAOSIM_CLI_SWEEP_DISPATCH_H
#define OHAOSIM_CLI_SWEEP_DISPATCH_H

#include "cli/base/command.h"
#include "cli/sweep/ranks.h"
#include "io/sweep/study.h"
#include "io/sweep/writer.h"

struct crew {
    const struct arguments *arguments;
    struct problems *problems;
    struct ranks ranks;
    int jobs; /* threads in this process */
};

/* Adds the rows that the writer lacks, until they are all there, a problem is reported or a signal
 * comes to any rank. Returns that signal, or 0. */
int crew_lead(const struct crew *crew, const struct study *study, struct sweep_writer *writer);
/* Rank 0 calls it last, whatever happened. */
void crew_dismiss(const struct crew *crew);

/* For the other ranks. It passes their problems on to rank 0, with those that left `study` NULL. */
void crew_follow(const struct crew *crew, const struct study *study);

#endif
