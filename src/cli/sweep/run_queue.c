#include "cli/sweep/run_queue.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "cli/base/progress.h"
#include "sim/base/thread_pool.h"
#include "sim/math/scalar.h"

enum { MAX_QUEUED_PER_JOB = 256 };

/* The backlog of each job: long enough to cover a request for more runs, and short enough that
 * ranks finish at about the same time. */
static const double queued_seconds = 0.05;

struct run_queue {
    const struct run_function *function;
    struct thread_pool *threads;
    int jobs;
    atomic_bool cancelled;

    pthread_mutex_t lock; /* for all that follows */
    pthread_cond_t has_work, is_empty;
    int64_t *ring;   /* run numbers, from `taken` to `pushed` modulo the capacity */
    char *ring_jobs; /* the job of each */
    int64_t capacity, taken, pushed, finished;
    double run_seconds; /* a moving mean; 0 at first */
    struct text rows;
};

static void take_runs(void *context, int index)
{
    (void)index;
    struct run_queue *queue = context;
    struct text job = {0}, row = {0};
    const struct run_function *function = queue->function;
    pthread_mutex_lock(&queue->lock);
    while (!queue->cancelled) {
        if (queue->taken == queue->pushed) {
            pthread_cond_signal(&queue->is_empty);
            pthread_cond_wait(&queue->has_work, &queue->lock);
            continue;
        }
        size_t slot = (size_t)(queue->taken++ % queue->capacity);
        int64_t run = queue->ring[slot];
        text_truncate(&job, 0);
        text_append(&job, queue->ring_jobs + slot * function->job_size, function->job_size);
        pthread_mutex_unlock(&queue->lock);
        double start = clock_seconds();
        text_truncate(&row, 0);
        if (!job.failed)
            function->call(function->context, run, job.bytes, &queue->cancelled, &row);
        struct finished_run finished = {run, row.length};
        text_append(&row, (const char[8]){0}, padded_size(row.length) - row.length);
        double seconds = clock_seconds() - start;

        pthread_mutex_lock(&queue->lock);
        queue->rows.failed |= job.failed || row.failed;
        text_append(&queue->rows, (const char *)&finished, sizeof finished);
        text_append(&queue->rows, text_string(&row), row.length);
        queue->run_seconds += (seconds - queue->run_seconds) / (queue->finished++ ? 8 : 1);
    }
    pthread_mutex_unlock(&queue->lock);
    text_free(&job);
    text_free(&row);
}

struct run_queue *run_queue_start(const struct run_function *function, int jobs,
                                  struct problems *problems)
{
    assert(jobs > 0);
    struct run_queue *queue = malloc(sizeof *queue);
    if (!queue) {
        problem_of_memory(problems);
        return NULL;
    }
    int64_t capacity = (int64_t)jobs * (MAX_QUEUED_PER_JOB + 1);
    *queue = (struct run_queue){.function = function,
                                .jobs = jobs,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .has_work = PTHREAD_COND_INITIALIZER,
                                .is_empty = PTHREAD_COND_INITIALIZER,
                                .ring = calloc((size_t)capacity, sizeof(int64_t)),
                                .ring_jobs = calloc((size_t)capacity, function->job_size + 1),
                                .capacity = capacity};
    queue->threads = queue->ring && queue->ring_jobs ? thread_pool_acquire(&queue->jobs) : NULL;
    if (queue->threads) {
        thread_pool_launch(queue->threads, take_runs, queue);
        return queue;
    }
    problem_of_system(problems, "out of memory or threads");
    free(queue->ring);
    free(queue->ring_jobs);
    free(queue);
    return NULL;
}

int64_t run_queue_demand(struct run_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    assert(queue->finished <= queue->taken && queue->taken <= queue->pushed);
    double queued = queue->run_seconds > 0
                        ? scalar_min(queued_seconds / queue->run_seconds, MAX_QUEUED_PER_JOB)
                        : 0;
    int64_t demand = queue->jobs * (1 + (int64_t)queued) - (queue->pushed - queue->finished);
    pthread_mutex_unlock(&queue->lock);
    return demand > 0 ? demand : 0;
}

void run_queue_push(struct run_queue *queue, struct run_range range, const char *jobs)
{
    size_t size = queue->function->job_size;
    pthread_mutex_lock(&queue->lock);
    assert(range.count >= 0 && queue->pushed + range.count - queue->taken <= queue->capacity);
    for (int64_t i = 0; i < range.count; i++) {
        size_t slot = (size_t)(queue->pushed++ % queue->capacity);
        queue->ring[slot] = range.first + i;
        if (size > 0)
            memcpy(queue->ring_jobs + slot * size, jobs + (size_t)i * size, size);
    }
    if (range.count > 0)
        pthread_cond_broadcast(&queue->has_work);
    pthread_mutex_unlock(&queue->lock);
}

bool run_queue_is_idle(struct run_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    bool idle = queue->finished == queue->pushed;
    pthread_mutex_unlock(&queue->lock);
    return idle;
}

void run_queue_collect(struct run_queue *queue, double seconds, struct text *rows)
{
    double end = clock_seconds() + seconds;
    struct timespec deadline = {(time_t)end, (long)(1e9 * (end - floor(end)))};
    pthread_mutex_lock(&queue->lock);
    for (int error = 0; !error && (queue->rows.length == 0 || queue->taken < queue->pushed);)
        error = pthread_cond_clockwait(&queue->is_empty, &queue->lock, CLOCK_MONOTONIC, &deadline);
    rows->failed |= queue->rows.failed;
    text_append(rows, text_string(&queue->rows), queue->rows.length);
    text_truncate(&queue->rows, 0);
    pthread_mutex_unlock(&queue->lock);
}

void run_queue_stop(struct run_queue *queue)
{
    if (!queue)
        return;
    pthread_mutex_lock(&queue->lock);
    queue->cancelled = true;
    pthread_cond_broadcast(&queue->has_work);
    pthread_mutex_unlock(&queue->lock);
    thread_pool_release(queue->threads);
    text_free(&queue->rows);
    free(queue->ring);
    free(queue->ring_jobs);
    free(queue);
}
