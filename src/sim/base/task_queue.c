#include "sim/base/task_queue.h"

#include <assert.h>
#include <pthread.h>

#include "sim/base/thread_pool.h"

struct task_queue {
    task_function function;
    void *context;
    struct thread_pool *pool;

    pthread_mutex_t lock;  /* for all that follows */
    struct task_list ring; /* its count is of every task so far */
    size_t taken, finished;
    struct futex changes; /* counts the pushes, and the end of the last task */
};

static void announce_change(struct task_queue *queue)
{
    futex_store(&queue->changes, futex_load(&queue->changes) + 1);
}

void task_queue_push(struct task_queue *queue, void *task)
{
    pthread_mutex_lock(&queue->lock);
    assert(queue->ring.count - queue->taken < queue->ring.capacity);
    queue->ring.tasks[queue->ring.count++ % queue->ring.capacity] = task;
    announce_change(queue);
    pthread_mutex_unlock(&queue->lock);
}

static void take_tasks(void *context, int index)
{
    struct task_queue *queue = context;
    pthread_mutex_lock(&queue->lock);
    while (queue->finished < queue->ring.count) {
        if (queue->taken == queue->ring.count) {
            unsigned changes = futex_load(&queue->changes);
            pthread_mutex_unlock(&queue->lock);
            thread_pool_wait(queue->pool, index, &queue->changes, changes);
            pthread_mutex_lock(&queue->lock);
            continue;
        }
        void *task = queue->ring.tasks[queue->taken++ % queue->ring.capacity];
        pthread_mutex_unlock(&queue->lock);
        queue->function(queue->context, task, queue);
        pthread_mutex_lock(&queue->lock);
        if (++queue->finished == queue->ring.count)
            announce_change(queue);
    }
    pthread_mutex_unlock(&queue->lock);
}

void task_queue_run(int threads, struct task_list list, task_function function, void *context)
{
    assert(list.count <= list.capacity);
    int workers = thread_pool_usable(threads, false) - 1;
    /* An adaptive mutex spins before it sleeps, and this one is held only for a few stores. */
    struct task_queue queue = {function, context, thread_pool_acquire(&workers),
                               PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP, list};
    thread_pool_share(queue.pool, take_tasks, &queue);
    pthread_mutex_destroy(&queue.lock);
}
