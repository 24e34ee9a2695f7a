/* A progress bar on standard error, if that is a terminal and the work is slow. */
#ifndef OHAOSIM_CLI_BASE_PROGRESS_H
#define OHAOSIM_CLI_BASE_PROGRESS_H

#include <stdbool.h>

struct progress {
    bool wanted, drawn;
    double start, next; /* on the clock */
};

/* Seconds from an arbitrary moment. */
double clock_seconds(void);

struct progress progress_begin(bool quiet);
void progress_update(struct progress *progress, double fraction, double now);
/* Wipes the bar. */
void progress_end(struct progress *progress);

#endif
