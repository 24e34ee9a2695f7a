#include "cli/sweep/dispatch.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "cli/base/interrupt.h"
#include "cli/base/progress.h"

enum { STOP_WORKER = -1 };

static const double wait_seconds = 0.1, polling_seconds = 0.001;

/* The header of a worker's message. Results follow it, or an error message if `failed` is set. */
struct work_request {
    uint64_t digest;
    int64_t demand;
    int32_t signal, failed;
};

struct coordinator {
    const struct dispatcher *dispatcher;
    const struct run_order *order;
    int signal;

    int64_t assigned, written, end; /* run numbers: the next to assign and to write; the limit */
    int64_t received;
    /* A ring of `window` results that arrived out of order. A run is assigned only once its slot is
     * free. */
    struct text *reorder_buffer;
    int64_t window;
};

bool dispatcher_open(struct dispatcher *dispatcher, const struct arguments *arguments,
                     struct problems *problems)
{
    /* mpirun starts a rank for each core. */
    bool uses_mpi = arguments->values[OPTION_MPI];
    *dispatcher = (struct dispatcher){
        arguments, problems, .ranks.count = 1,
        .jobs = uses_mpi && !arguments->values[OPTION_JOBS] ? 1 : arguments->threads};
    if (uses_mpi && strcmp(arguments->operands.items[0], "-") == 0)
        return problem_at(problems, NOWHERE, "with --mpi each rank reads the scene; name a file");
    return !uses_mpi || ranks_init(&dispatcher->ranks, problems);
}

static struct run_range assign_runs(struct coordinator *coordinator, int64_t demand)
{
    int64_t end = coordinator->written + coordinator->window < coordinator->end
                      ? coordinator->written + coordinator->window
                      : coordinator->end;
    struct run_range range = {coordinator->assigned, demand < end - coordinator->assigned
                                                         ? demand
                                                         : end - coordinator->assigned};
    assert(range.count >= 0);
    coordinator->assigned += range.count;
    return range;
}

static const char *jobs_of(const struct run_order *order, struct run_range range)
{
    return order->jobs
               ? order->jobs + (size_t)(range.first - order->first) * order->function->job_size
               : "";
}

static void accept_result(struct coordinator *coordinator, const struct finished_run *finished)
{
    struct problems *problems = coordinator->dispatcher->problems;
    const struct run_order *order = coordinator->order;
    assert(finished->run >= coordinator->written && finished->run < coordinator->assigned);
    struct text *slot = &coordinator->reorder_buffer[finished->run % coordinator->window];
    assert(slot->length == 0);
    text_append(slot, (const char *)finished, sizeof *finished + finished->size);
    if (slot->failed)
        problem_of_memory(problems);
    coordinator->received++;
    while (
        problems->count == 0 &&
        (slot = &coordinator->reorder_buffer[coordinator->written % coordinator->window])->length) {
        order->accept(order->context, coordinator->written++, slot->bytes + sizeof *finished,
                      slot->length - sizeof *finished);
        text_free(slot);
        *slot = (struct text){0};
    }
}

static void accept_results(struct coordinator *coordinator, const struct text *rows, size_t at)
{
    if (rows->failed)
        problem_of_memory(coordinator->dispatcher->problems);
    while (coordinator->dispatcher->problems->count == 0 && at < rows->length) {
        const struct finished_run *finished = (const struct finished_run *)(rows->bytes + at);
        accept_result(coordinator, finished);
        at += sizeof *finished + padded_size(finished->size);
    }
}

static void send_runs(const struct coordinator *coordinator, int rank, struct run_range range)
{
    const struct run_order *order = coordinator->order;
    struct text answer = {0};
    text_append(&answer, (const char *)&range, sizeof range);
    text_append(&answer, jobs_of(order, range), (size_t)range.count * order->function->job_size);
    if (answer.failed) {
        problem_of_memory(coordinator->dispatcher->problems);
        ranks_send(rank, &(struct run_range){0}, sizeof range);
    } else {
        ranks_send(rank, answer.bytes, answer.length);
    }
    text_free(&answer);
}

/* Serves at most as many requests as there are workers, so that this rank's own queue is refilled
 * too. */
static void serve_requests(struct coordinator *coordinator, struct text *message)
{
    struct problems *problems = coordinator->dispatcher->problems;
    for (int served = 1; served < coordinator->dispatcher->ranks.count && problems->count == 0;
         served++) {
        int rank = ranks_receive(message, false);
        if (rank == NO_RANK)
            return;
        const struct work_request *request = (const struct work_request *)message->bytes;
        if (request->failed)
            problem_of_system(problems, "rank %d: %s", rank, (const char *)(request + 1));
        else if (request->digest != coordinator->order->function->digest)
            problem_at(problems, NOWHERE,
                       "rank %d has another scene, other files, other options or another ohaosim "
                       "than rank 0",
                       rank);
        else
            accept_results(coordinator, message, sizeof *request);
        coordinator->signal = request->signal ? request->signal : coordinator->signal;
        struct run_range range = assign_runs(coordinator, problems->count ? 0 : request->demand);
        send_runs(coordinator, rank, range);
    }
}

static void coordinate_until_done(struct coordinator *coordinator, struct run_queue *queue)
{
    const struct dispatcher *dispatcher = coordinator->dispatcher;
    const struct run_order *order = coordinator->order;
    struct progress progress = progress_begin(dispatcher->arguments->values[OPTION_QUIET]);
    double wanted = (double)(coordinator->end - coordinator->written);
    struct text rows = {0};
    while (coordinator->written < coordinator->end && dispatcher->problems->count == 0 &&
           !coordinator->signal) {
        struct run_range range = assign_runs(coordinator, run_queue_demand(queue));
        run_queue_push(queue, range, jobs_of(order, range));
        text_truncate(&rows, 0);
        run_queue_collect(queue, dispatcher->ranks.count > 1 ? polling_seconds : wait_seconds,
                          &rows);
        accept_results(coordinator, &rows, 0);
        serve_requests(coordinator, &rows);
        order->commit(order->context, false);
        progress_update(&progress, (double)coordinator->received / wanted, clock_seconds());
        coordinator->signal = interrupt_signal() ? interrupt_signal() : coordinator->signal;
    }
    progress_end(&progress);
    text_free(&rows);
}

int dispatch_as_coordinator(const struct dispatcher *dispatcher, const struct run_order *order)
{
    assert(dispatcher->ranks.own == 0);
    struct coordinator coordinator = {.dispatcher = dispatcher,
                                      .order = order,
                                      .assigned = order->first,
                                      .written = order->first,
                                      .end = order->end,
                                      .window = order->window};
    coordinator.reorder_buffer =
        calloc((size_t)coordinator.window, sizeof *coordinator.reorder_buffer);
    if (!coordinator.reorder_buffer) {
        problem_of_memory(dispatcher->problems);
        return 0;
    }
    struct run_queue *queue =
        run_queue_start(order->function, dispatcher->jobs, dispatcher->problems);
    if (queue)
        coordinate_until_done(&coordinator, queue);
    order->commit(order->context,
                  true); /* before the threads are waited for: a SIGKILL may be next */
    run_queue_stop(queue);
    for (int64_t i = 0; i < coordinator.window; i++)
        text_free(&coordinator.reorder_buffer[i]);
    free(coordinator.reorder_buffer);
    return coordinator.written < coordinator.end ? coordinator.signal : 0;
}

static void stop_workers(const struct dispatcher *dispatcher)
{
    struct text message = {0};
    for (int left = dispatcher->ranks.count - 1; left > 0; left--)
        ranks_send(ranks_receive(&message, true), &(struct run_range){.count = STOP_WORKER},
                   sizeof(struct run_range));
    text_free(&message);
}

void dispatcher_close(const struct dispatcher *dispatcher)
{
    if (dispatcher->ranks.own == 0)
        stop_workers(dispatcher);
    if (dispatcher->arguments->values[OPTION_MPI])
        ranks_finalize();
}

/* Sends the results that are finished, or the problem that keeps this rank from making any. */
static void send_request(const struct dispatcher *dispatcher, const struct run_function *function,
                         struct run_queue *queue, double timeout, struct text *message)
{
    struct {
        struct work_request request;
        char reason[sizeof dispatcher->problems->items->message];
    } failure = {.request.failed = true};
    text_truncate(message, 0);
    text_append(message, (const char *)&failure.request, sizeof failure.request);
    if (queue)
        run_queue_collect(queue, timeout, message);
    if (queue && !message->failed) {
        *(struct work_request *)message->bytes =
            (struct work_request){function->digest, run_queue_demand(queue), interrupt_signal()};
        ranks_send(0, message->bytes, message->length);
        return;
    }
    if (queue)
        problem_of_memory(dispatcher->problems);
    format_into(failure.reason, sizeof failure.reason, "%s",
                dispatcher->problems->items[0].message);
    ranks_send(0, &failure, sizeof failure);
}

void dispatch_as_worker(const struct dispatcher *dispatcher, const struct run_function *function)
{
    struct run_queue *queue =
        function ? run_queue_start(function, dispatcher->jobs, dispatcher->problems) : NULL;
    assert(dispatcher->ranks.own > 0);
    struct text request = {0}, answer = {0};
    send_request(dispatcher, function, queue, 0, &request);
    while (ranks_receive(&answer, true) == 0) {
        struct run_range range = *(const struct run_range *)answer.bytes;
        if (range.count == STOP_WORKER)
            break;
        if (queue)
            run_queue_push(queue, range, answer.bytes + sizeof range);
        /* An idle rank asks again soon, so that it does not miss a short batch. */
        bool idle = queue && run_queue_is_idle(queue);
        send_request(dispatcher, function, queue, idle ? polling_seconds : wait_seconds, &request);
    }
    run_queue_stop(queue);
    text_free(&request);
    text_free(&answer);
    dispatcher->problems->count = 0;
}
