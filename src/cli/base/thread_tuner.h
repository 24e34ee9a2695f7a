/* Choosing between one thread and all of them as a run goes, by trying both. Threads that wait on
 * one another are far slower than one alone when other programs hold some of the CPUs. */
#ifndef OHAOSIM_CLI_BASE_THREAD_TUNER_H
#define OHAOSIM_CLI_BASE_THREAD_TUNER_H

#include <stdbool.h>

/* Zeroed, it starts with all. */
struct thread_tuner {
    bool serial;   /* in the present spell */
    bool probing;  /* that is not what it has settled on */
    int doublings; /* of what it has settled on, in a row */
    double seconds, ticks;
    double previous_mean; /* s for a tick, in the spell before a trial */
};

/* Takes the time of a tick, and returns whether the next should use one thread. */
bool thread_tuner_update(struct thread_tuner *tuner, double seconds);

#endif
