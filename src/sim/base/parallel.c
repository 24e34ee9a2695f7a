#include "sim/base/parallel.h"

#include <sched.h>
#include <stdatomic.h>

#ifdef _OPENMP
#include <omp.h>
#else
#define omp_get_thread_num() 0
#define omp_get_num_threads() 1
#endif

/* OpenMP's own barrier enters the kernel every time, which costs more than a stage of the solver.
 */
struct meeting {
    atomic_int arrived, round;
};

enum { SPINS_BEFORE_YIELDING = 4000 };

void worker_wait(struct worker worker)
{
    if (worker.count == 1)
        return;
    struct meeting *meeting = worker.meeting;
    int round = atomic_load_explicit(&meeting->round, memory_order_relaxed);
    if (atomic_fetch_add_explicit(&meeting->arrived, 1, memory_order_acq_rel) == worker.count - 1) {
        atomic_store_explicit(&meeting->arrived, 0, memory_order_relaxed);
        atomic_store_explicit(&meeting->round, !round, memory_order_release);
        return;
    }
    for (unsigned spins = 0; atomic_load_explicit(&meeting->round, memory_order_acquire) == round;
         spins++)
        if (spins > SPINS_BEFORE_YIELDING)
            sched_yield();
}

/* Apart, because clang starts its OpenMP runtime on entering any function that has a region. */
__attribute__((noinline)) static void
start_team(int threads, void (*job)(void *context, struct worker worker), void *context)
{
    struct meeting meeting = {0};
#pragma omp parallel num_threads(threads)
    job(context, (struct worker){omp_get_thread_num(), omp_get_num_threads(), &meeting});
}

void parallel_team(int threads, void (*job)(void *context, struct worker worker), void *context)
{
    if (threads > 1)
        start_team(threads, job, context);
    else
        job(context, (struct worker){0, 1});
}

/* Each thread starts on a share of its own, whose items are then still in its cache from the last
 * job, and goes on to what is left of the others'. */
enum { MAX_SHARES = 16 };

struct blocks {
    size_t count, grain;
    block_job job;
    void *context;
    int share_count;
    struct {
        _Alignas(64) atomic_size_t next;
        size_t end;
    } shares[MAX_SHARES];
};

static void run_block(const struct blocks *blocks, size_t block, int thread)
{
    size_t first = block * blocks->grain, left = blocks->count - first;
    blocks->job(blocks->context,
                (struct work_range){first, first + (left < blocks->grain ? left : blocks->grain),
                                    thread, block});
}

static void take_blocks(void *context, struct worker worker)
{
    struct blocks *blocks = context;
    for (int i = 0; i < blocks->share_count; i++) {
        int share = (worker.index + i) % blocks->share_count;
        size_t block = 0;
        while ((block = atomic_fetch_add_explicit(&blocks->shares[share].next, 1,
                                                  memory_order_relaxed)) <
               blocks->shares[share].end)
            run_block(blocks, block, worker.index);
    }
}

size_t parallel_share_blocks(int threads, size_t count, size_t grain, block_job job, void *context)
{
    size_t block_count = (count + grain - 1) / grain;
    struct blocks blocks = {count, grain, job, context,
                            threads < MAX_SHARES ? threads : MAX_SHARES};
    for (int i = 0; i < blocks.share_count; i++) {
        struct work_range share =
            worker_share((struct worker){i, blocks.share_count}, 0, block_count);
        atomic_init(&blocks.shares[i].next, share.first);
        blocks.shares[i].end = share.end;
    }
    parallel_team(threads, take_blocks, &blocks);
    return block_count;
}
