/* Sharing work among threads. What a job computes must not depend on which thread runs it. */
#ifndef OHAOSIM_SIM_BASE_PARALLEL_H
#define OHAOSIM_SIM_BASE_PARALLEL_H

#include <stdbool.h>
#include <stddef.h>

/* How much of the machine a world may use. No result depends on it. */
struct machine {
    int threads;
    bool avx2;
};

struct work_range {
    size_t first, end;
    int thread;   /* below the number that was asked for: an index for working space */
    size_t block; /* its number among the job's */
};

typedef void (*block_job)(void *context, struct work_range span);

size_t parallel_share_blocks(int threads, size_t count, size_t grain, block_job job, void *context);

/* Runs the job on each block of `grain` items, and returns how many there are. One block alone
 * starts no thread. */
static inline size_t parallel_blocks(int threads, size_t count, size_t grain, block_job job,
                                     void *context)
{
    if (count > grain)
        return parallel_share_blocks(threads, count, grain, job, context);
    if (count == 0)
        return 0;
    job(context, (struct work_range){0, count});
    return 1;
}

/* The same with at most MAX_PARTS blocks, so that a sum for each can be kept on the stack. */
enum { MAX_PARTS = 32, MIN_PART = 128, MIN_FOR_THREADS = 512 };

static inline size_t parallel_parts(int threads, size_t count, block_job job, void *context)
{
    size_t grain = count / MAX_PARTS + 1;
    return parallel_blocks(count < MIN_FOR_THREADS ? 1 : threads, count,
                           grain > MIN_PART ? grain : MIN_PART, job, context);
}

/* One of the threads that run the same job in step, for stages too short to hand out. */
struct worker {
    int index, count;
    struct barrier *barrier;
};

/* On a busy machine the team is the caller alone. A whole team has every thread that can start. */
void parallel_team(int threads, void (*job)(void *context, struct worker worker), void *context);
void parallel_whole_team(int threads, void (*job)(void *context, struct worker worker),
                         void *context);
/* Returns once the whole team has called it. */
void worker_wait(struct worker worker);

/* This worker's even part of the items from `first` to `end`. */
static inline struct work_range worker_share(struct worker worker, size_t first, size_t end)
{
    size_t count = end - first, index = (size_t)worker.index, parts = (size_t)worker.count;
    return (struct work_range){first + count * index / parts, first + count * (index + 1) / parts,
                               worker.index};
}

#endif
