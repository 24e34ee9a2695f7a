#include "sim/base/parallel.h"

#include <assert.h>

#include "sim/base/thread_pool.h"

/* A sense-reversing barrier: the last thread to arrive flips the phase. */
struct barrier {
    struct thread_pool *pool;
    _Alignas(64) atomic_int arrived;
    struct futex phase;
};

void worker_wait(struct worker worker)
{
    if (worker.count == 1)
        return;
    struct barrier *barrier = worker.barrier;
    unsigned phase = futex_load(&barrier->phase);
    if (atomic_fetch_add(&barrier->arrived, 1) == worker.count - 1) {
        atomic_store_explicit(&barrier->arrived, 0, memory_order_relaxed);
        futex_store(&barrier->phase, !phase);
        return;
    }
    while (futex_load(&barrier->phase) == phase)
        thread_pool_wait(barrier->pool, worker.index, &barrier->phase, phase);
}

struct team {
    void (*job)(void *context, struct worker worker);
    void *context;
    int size;
    struct barrier barrier;
};

static void run_team_member(void *context, int index)
{
    struct team *team = context;
    team->job(team->context, (struct worker){index, team->size, &team->barrier});
}

void parallel_team(int threads, void (*job)(void *context, struct worker worker), void *context)
{
    parallel_whole_team(thread_pool_usable(threads, true), job, context);
}

void parallel_whole_team(int threads, void (*job)(void *context, struct worker worker),
                         void *context)
{
    int workers = threads - 1;
    struct thread_pool *pool = thread_pool_acquire(&workers);
    if (!pool) {
        job(context, (struct worker){0, 1});
        return;
    }
    struct team team = {job, context, workers + 1, {pool}};
    thread_pool_launch(pool, run_team_member, &team);
    run_team_member(&team, 0);
    thread_pool_release(pool);
    assert(atomic_load(&team.barrier.arrived) == 0);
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

static void take_blocks(void *context, int thread)
{
    struct blocks *blocks = context;
    for (int i = 0; i < blocks->share_count; i++) {
        int share = (thread + i) % blocks->share_count;
        size_t block = 0;
        while ((block = atomic_fetch_add_explicit(&blocks->shares[share].next, 1,
                                                  memory_order_relaxed)) <
               blocks->shares[share].end)
            run_block(blocks, block, thread);
    }
}

size_t parallel_share_blocks(int threads, size_t count, size_t grain, block_job job, void *context)
{
    assert(threads > 0 && grain > 0);
    size_t block_count = (count + grain - 1) / grain;
    int workers =
        thread_pool_usable((size_t)threads < block_count ? threads : (int)block_count, false) - 1;
    struct thread_pool *pool = thread_pool_acquire(&workers);
    struct blocks blocks = {count, grain, job, context,
                            workers < MAX_SHARES ? workers + 1 : MAX_SHARES};
    for (int i = 0; i < blocks.share_count; i++) {
        struct work_range share =
            worker_share((struct worker){i, blocks.share_count}, 0, block_count);
        atomic_init(&blocks.shares[i].next, share.first);
        blocks.shares[i].end = share.end;
    }
    thread_pool_share(pool, take_blocks, &blocks);
    return block_count;
}
