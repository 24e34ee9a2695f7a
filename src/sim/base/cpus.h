/* How many threads to use when the user does not say. */
#ifndef OHAOSIM_SIM_BASE_CPUS_H
#define OHAOSIM_SIM_BASE_CPUS_H

enum { MAX_THREADS = 1024 };

/* The number of CPUs that the calling thread may run on, lowered to the first number of
 * OMP_NUM_THREADS if that is a positive whole number. From 1 to MAX_THREADS. */
int cpus_default_threads(void);

#endif
