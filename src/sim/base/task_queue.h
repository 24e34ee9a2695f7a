/* Sharing among threads a set of tasks that grows as they are done. */
#ifndef OHAOSIM_SIM_BASE_TASK_QUEUE_H
#define OHAOSIM_SIM_BASE_TASK_QUEUE_H

#include <stddef.h>

struct task_queue;

struct task_list {
    void **tasks;    /* the caller's memory, which the queue overwrites */
    size_t count;    /* at the start */
    size_t capacity; /* at least as many as can be waiting at once */
};

typedef void (*task_function)(void *context, void *task, struct task_queue *queue);

/* Calls the function on each task of the list and each that is pushed, in no fixed order. */
void task_queue_run(int threads, struct task_list list, task_function function, void *context);
/* For that function. The task sees all that was written before it was pushed. */
void task_queue_push(struct task_queue *queue, void *task);

#endif
