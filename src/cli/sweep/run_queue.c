#include "cli/sweep/run_queue.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "cli/base/progress.h"
#include "sim/base/thread_pool.h"

enum { MOST_STORED_PER_JOB = 256 };

/* Enough work to hide the wait for more, and too little to keep any from an idle rank. */
static const double stored_seconds = 0.05;

struct pool {
    const struct study *study;
    struct thread_pool *threads;
    int jobs;
    atomic_bool abandoned;

    pthread_mutex_t lock; /* for all that follows */
    pthread_cond_t fed, starved;
    int64_t *queue; /* a ring */
    int64_t capacity, taken, given, finished;
    double run_seconds; /* a moving mean; 0 at first */
    struct text rows;
};

static void work(void *context, int index)
{
    (void)index;
    struct pool *pool = context;
    struct text row = {0};
    pthread_mutex_lock(&pool->lock);
    while (!pool->abandoned) {
        if (pool->taken == pool->given) {
            pthread_cond_signal(&pool->starved);
            pthread_cond_wait(&pool->fed, &pool->lock);
            continue;
        }
        int64_t run = pool->queue[pool->taken++ % pool->capacity];
        pthread_mutex_unlock(&pool->lock);
        double start = clock_seconds();
        text_truncate(&row, 0);
        study_run(pool->study, run, &pool->abandoned, &row);
        double seconds = clock_seconds() - start;

        pthread_mutex_lock(&pool->lock);
        pool->rows.failed |= row.failed;
        text_append(&pool->rows, text_string(&row), row.length);
        pool->run_seconds += (seconds - pool->run_seconds) / (pool->finished++ ? 8 : 1);
    }
    pthread_mutex_unlock(&pool->lock);
    text_free(&row);
}

struct pool *pool_start(const struct study *study, int jobs, struct problems *problems)
{
    struct pool *pool = malloc(sizeof *pool);
    if (!pool) {
        problem_of_memory(problems);
        return NULL;
    }
    int64_t capacity = (int64_t)jobs * (MOST_STORED_PER_JOB + 1);
    *pool = (struct pool){.study = study,
                          .jobs = jobs,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .fed = PTHREAD_COND_INITIALIZER,
                          .starved = PTHREAD_COND_INITIALIZER,
                          .queue = calloc((size_t)capacity, sizeof(int64_t)),
                          .capacity = capacity};
    pool->threads = pool->queue ? thread_pool_acquire(&pool->jobs) : NULL;
    if (pool->threads) {
        thread_pool_launch(pool->threads, work, pool);
        return pool;
    }
    problem_of_system(problems, "out of memory or threads");
    free(pool->queue);
    free(pool);
    return NULL;
}

int64_t pool_appetite(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    double stored = pool->run_seconds > 0
                        ? scalar_min(stored_seconds / pool->run_seconds, MOST_STORED_PER_JOB)
                        : 0;
    int64_t appetite = pool->jobs * (1 + (int64_t)stored) - (pool->given - pool->finished);
    pthread_mutex_unlock(&pool->lock);
    return appetite > 0 ? appetite : 0;
}

void pool_feed(struct pool *pool, struct batch batch)
{
    pthread_mutex_lock(&pool->lock);
    assert(batch.count >= 0 && pool->given + batch.count - pool->taken <= pool->capacity);
    for (int64_t i = 0; i < batch.count; i++)
        pool->queue[pool->given++ % pool->capacity] = batch.first + i;
    if (batch.count > 0)
        pthread_cond_broadcast(&pool->fed);
    pthread_mutex_unlock(&pool->lock);
}

void pool_collect(struct pool *pool, double seconds, struct text *rows)
{
    double end = clock_seconds() + seconds;
    struct timespec deadline = {(time_t)end, (long)(1e9 * (end - floor(end)))};
    pthread_mutex_lock(&pool->lock);
    for (int error = 0; !error && (pool->rows.length == 0 || pool->taken < pool->given);)
        error = pthread_cond_clockwait(&pool->starved, &pool->lock, CLOCK_MONOTONIC, &deadline);
    rows->failed |= pool->rows.failed;
    text_append(rows, text_string(&pool->rows), pool->rows.length);
    text_truncate(&pool->rows, 0);
    pthread_mutex_unlock(&pool->lock);
}

void pool_stop(struct pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->abandoned = true;
    pthread_cond_broadcast(&pool->fed);
    pthread_mutex_unlock(&pool->lock);
    thread_pool_release(pool->threads);
    text_free(&pool->rows);
    free(pool->queue);
    free(pool);
}
