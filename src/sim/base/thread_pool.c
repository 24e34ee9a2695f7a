#include "sim/base/thread_pool.h"

#include <assert.h>
#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>

#include "sim/base/cpus.h"
#include "sim/base/throttle.h"

enum { CACHE_LINE = 64, UNKNOWN_CPU = -1 };

/* The worker goes from PENDING to RUNNING to IDLE. The owner makes every other change. */
enum worker_state { WORKER_IDLE, WORKER_PENDING, WORKER_RUNNING, WORKER_ENDING };

/* One cache line, so that a launch moves no other between the two threads. */
struct pool_worker {
    _Alignas(CACHE_LINE) struct futex state;
    int index;
    thread_function function;
    void *context;
    struct thread_pool *pool;
    pthread_t thread;
    clockid_t cpu_clock;
};

struct thread_pool {
    int started;  /* workers that have a thread */
    int acquired; /* workers in use, the first so many; 0 between uses */
    struct pool_worker *workers[MAX_THREADS];
    atomic_int cpus[MAX_THREADS + 1]; /* by index: where each thread was last seen */

    /* The owner's alone, and so in a cache line that no worker reads. */
    struct throttle throttle;
    struct launch_times launch;
};

/* Holds the pool that a thread owns, or that it is a worker of. */
static pthread_key_t pool_key;
static bool has_pool_key;

static int note_cpu(struct thread_pool *pool, int index)
{
    int cpu = sched_getcpu();
    if (atomic_load_explicit(&pool->cpus[index], memory_order_relaxed) != cpu)
        atomic_store_explicit(&pool->cpus[index], cpu, memory_order_relaxed);
    return cpu;
}

/* Whether another of the threads up to index `last` is on this thread's CPU. Spinning would then
 * only keep that one from running. */
static bool shares_cpu(struct thread_pool *pool, int index, int last)
{
    int cpu = note_cpu(pool, index);
    for (int other = 0; other <= last; other++)
        if (other != index && atomic_load_explicit(&pool->cpus[other], memory_order_relaxed) == cpu)
            return true;
    return false;
}

static int64_t workers_cpu_time(const struct thread_pool *pool)
{
    int64_t sum = 0;
    for (int i = 0; i < pool->acquired; i++)
        sum += clock_nanoseconds(pool->workers[i]->cpu_clock);
    return sum;
}

/* The workers' CPU time tells a long share from one whose worker is not running. */
static void sleep_as_owner(struct thread_pool *pool, struct futex *futex, unsigned value)
{
    int64_t before = clock_nanoseconds(CLOCK_MONOTONIC) - workers_cpu_time(pool);
    futex_sleep(futex, value);
    int64_t stalled = clock_nanoseconds(CLOCK_MONOTONIC) - workers_cpu_time(pool) - before;
    pool->launch.stalled += stalled > 0 ? stalled : 0;
}

void thread_pool_wait(struct thread_pool *pool, int index, struct futex *futex, unsigned value)
{
    assert(index >= 0 && index <= pool->acquired);
    if (!shares_cpu(pool, index, pool->acquired) && futex_spin(futex, value))
        return;
    if (index == 0)
        sleep_as_owner(pool, futex, value);
    else
        futex_sleep(futex, value);
}

static void *run_worker(void *argument)
{
    struct pool_worker *worker = argument;
    /* A thread inherits its creator's rounding mode and flush-to-zero flags. */
    (void)fesetenv(FE_DFL_ENV);
    (void)pthread_setspecific(pool_key, worker->pool);
    for (unsigned state = 0; (state = futex_load(&worker->state)) != WORKER_ENDING;) {
        bool may_spin = !shares_cpu(worker->pool, worker->index, worker->index);
        if (state == WORKER_IDLE) {
            if (!may_spin || !futex_spin(&worker->state, WORKER_IDLE))
                futex_sleep(&worker->state, WORKER_IDLE);
        } else if (futex_replace(&worker->state, WORKER_PENDING, WORKER_RUNNING)) {
            worker->function(worker->context, worker->index);
            futex_store(&worker->state, WORKER_IDLE);
        }
    }
    (void)pthread_setspecific(pool_key, NULL); /* only the owner destroys the pool */
    return NULL;
}

static bool start_worker(struct thread_pool *pool)
{
    struct pool_worker *worker = aligned_alloc(CACHE_LINE, sizeof *worker);
    if (!worker)
        return false;
    *worker = (struct pool_worker){.index = pool->started + 1, .pool = pool};
    atomic_store(&pool->cpus[worker->index], UNKNOWN_CPU);

    /* The new thread inherits the mask, so no signal can reach it even as it starts. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&worker->thread, NULL, run_worker, worker) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!started) {
        free(worker);
        return false;
    }
    (void)pthread_getcpuclockid(worker->thread, &worker->cpu_clock); /* it has not ended */
    pool->workers[pool->started++] = worker;
    return true;
}

static void free_workers(struct thread_pool *pool)
{
    while (pool->started > 0)
        free(pool->workers[--pool->started]);
}

static void destroy_pool(void *argument)
{
    struct thread_pool *pool = argument;
    assert(pool->acquired == 0);
    for (int i = 0; i < pool->started; i++)
        futex_store(&pool->workers[i]->state, WORKER_ENDING);
    for (int i = 0; i < pool->started; i++)
        pthread_join(pool->workers[i]->thread, NULL);
    free_workers(pool);
    free(pool);
}

/* The child has only the thread that forked. No lock can be left held, since a pool has none. */
static void forget_workers_after_fork(void)
{
    struct thread_pool *pool = pthread_getspecific(pool_key);
    if (pool)
        free_workers(pool);
}

static void create_pool_key(void)
{
    has_pool_key = pthread_key_create(&pool_key, destroy_pool) == 0 &&
                   pthread_atfork(NULL, NULL, forget_workers_after_fork) == 0;
}

static struct thread_pool *find_or_create_pool(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (pthread_once(&once, create_pool_key) != 0 || !has_pool_key)
        return NULL;
    struct thread_pool *pool = pthread_getspecific(pool_key);
    if (pool)
        return pool;
    pool = calloc(1, sizeof *pool);
    if (pool && pthread_setspecific(pool_key, pool) == 0) {
        pool->throttle = throttle_start(clock_nanoseconds(CLOCK_MONOTONIC));
        return pool;
    }
    free(pool);
    return NULL;
}

int thread_pool_usable(int threads, bool in_step)
{
    const struct thread_pool *pool = threads > 1 ? find_or_create_pool() : NULL;
    return pool && pool->acquired == 0 &&
                   throttle_allows(&pool->throttle, clock_nanoseconds(CLOCK_MONOTONIC), in_step)
               ? threads
               : 1;
}

struct thread_pool *thread_pool_acquire(int *workers)
{
    int wanted = *workers < MAX_THREADS ? *workers : MAX_THREADS;
    *workers = 0;
    struct thread_pool *pool = wanted > 0 ? find_or_create_pool() : NULL;
    if (!pool || pool->acquired > 0)
        return NULL;
    note_cpu(pool, 0);
    while (pool->started < wanted)
        if (!start_worker(pool))
            wanted = pool->started;
    *workers = pool->acquired = wanted;
    return wanted > 0 ? pool : NULL;
}

void thread_pool_launch(struct thread_pool *pool, thread_function function, void *context)
{
    assert(pool->acquired > 0);
    pool->launch = (struct launch_times){clock_nanoseconds(CLOCK_MONOTONIC), .helped = true};
    for (int i = 0; i < pool->acquired; i++) {
        struct pool_worker *worker = pool->workers[i];
        worker->function = function;
        worker->context = context;
        futex_store(&worker->state, WORKER_PENDING);
    }
}

static void cancel_pending(struct thread_pool *pool)
{
    int cancelled = 0;
    for (int i = 0; i < pool->acquired; i++)
        cancelled += futex_load(&pool->workers[i]->state) == WORKER_PENDING &&
                     futex_replace(&pool->workers[i]->state, WORKER_PENDING, WORKER_IDLE);
    pool->launch.helped = cancelled < pool->acquired;
}

static bool has_worker_elsewhere(struct thread_pool *pool)
{
    int cpu = note_cpu(pool, 0);
    for (int index = 1; index <= pool->acquired; index++)
        if (atomic_load_explicit(&pool->cpus[index], memory_order_relaxed) != cpu)
            return true;
    return cpu == UNKNOWN_CPU;
}

void thread_pool_release(struct thread_pool *pool)
{
    assert(pool->acquired > 0);
    for (int i = 0; i < pool->acquired; i++) {
        struct futex *futex = &pool->workers[i]->state;
        for (unsigned state = 0; (state = futex_load(futex)) != WORKER_IDLE;)
            thread_pool_wait(pool, 0, futex, state);
    }
    pool->launch.helped &= has_worker_elsewhere(pool);
    pool->launch.end = clock_nanoseconds(CLOCK_MONOTONIC);
    throttle_book(&pool->throttle, pool->launch);
    pool->acquired = 0;
}

void thread_pool_share(struct thread_pool *pool, thread_function function, void *context)
{
    if (!pool) {
        function(context, 0);
        return;
    }
    thread_pool_launch(pool, function, context);
    function(context, 0);
    cancel_pending(pool);
    thread_pool_release(pool);
}
