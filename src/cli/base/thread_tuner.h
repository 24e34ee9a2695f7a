/* Chooses between one thread and all of them during a run. It stays with one choice for an
 * interval, times the other in a short probe, and switches if that was 10% faster. One thread wins
 * when other programs occupy some of the CPUs. */
#ifndef OHAOSIM_CLI_BASE_THREAD_TUNER_H
#define OHAOSIM_CLI_BASE_THREAD_TUNER_H

#include <stdbool.h>

/* A zeroed tuner starts with all threads. */
struct thread_tuner {
    bool serial;           /* the current interval uses one thread */
    bool probing;          /* the current interval is a probe */
    int doublings;         /* of the interval between probes */
    double seconds, ticks; /* so far in the current interval */
    double previous_mean;  /* s per tick in the previous interval */
};

/* Takes the time of a tick, and returns whether the next should use one thread. */
bool thread_tuner_update(struct thread_tuner *tuner, double seconds);

#endif
