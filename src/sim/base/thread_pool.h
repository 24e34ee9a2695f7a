/* The one place where threads are started. The engine uses it through parallel.h.
 *
 * Each thread that asks for workers owns a pool of them, so two callers share nothing. Workers
 * start when they are first needed, sleep when idle, and end when their owner does. They block
 * every signal, and run in the default floating-point environment. The child of a fork starts new
 * ones. They outlive any one call, so a shared library with this code needs -z nodelete. */
#ifndef OHAOSIM_SIM_BASE_THREAD_POOL_H
#define OHAOSIM_SIM_BASE_THREAD_POOL_H

#include "sim/base/futex.h"

struct thread_pool;

/* The owner's index is 0, and the workers' are from 1 to their count. */
typedef void (*thread_function)(void *context, int index);

/* The calling thread's pool, with up to `*workers` workers ready; that is lowered to the number
 * that could be started. NULL if there is none, as in a call from inside a pool's function. */
struct thread_pool *thread_pool_acquire(int *workers);
/* The number of threads that are worth using now, out of so many: all, or 1 if the calling thread's
 * workers have lately held it up. See throttle.h. */
int thread_pool_usable(int threads, bool in_step);
/* Has each of the acquired workers call the function, and returns at once. */
void thread_pool_launch(struct thread_pool *pool, thread_function function, void *context);
/* Waits until the function has returned on each of them. */
void thread_pool_release(struct thread_pool *pool);
/* Launches, calls the function itself, and releases, for work that any one thread can finish. A
 * worker that has not begun when the owner is done is not waited for. The pool may be NULL. */
void thread_pool_share(struct thread_pool *pool, thread_function function, void *context);

/* Waits while the futex holds this value, for another thread of the same launch. It may return
 * early, so call it in a loop. */
void thread_pool_wait(struct thread_pool *pool, int index, struct futex *futex, unsigned value);

#endif
