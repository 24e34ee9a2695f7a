#include "cli/sweep/dispatch.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/base/interrupt.h"
#include "cli/base/progress.h"
#include "cli/sweep/run_queue.h"

enum { STOP_WORKER = -1, MIN_WINDOW_PER_JOB = 16, MAX_WINDOW_PER_JOB = 1024 };

static const double wait_seconds = 0.1, polling_seconds = 0.001, commit_seconds = 1;

/* The header of a worker's message. Rows follow it, or an error message if `failed` is set. */
struct work_request {
    uint64_t digest;
    int64_t demand;
    int32_t signal, failed;
};

struct coordinator {
    const struct dispatcher *dispatcher;
    const struct sweep_layout *layout;
    struct sweep_writer *writer;
    int signal;

    int64_t assigned, written, end; /* run numbers: the next to assign and to write; the limit */
    int64_t received;
    /* A ring of `window` rows that arrived out of order. A run is assigned only once its slot is
     * free. */
    struct text *reorder_buffer;
    int64_t window;
    double start;       /* s, by the clock, less the earlier attempts' duration */
    double next_commit; /* s, by the clock */
};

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

/* Without --checkpoint-every, commits are spaced to take at most 5% of the wall time. */
static void commit_if_due(struct coordinator *coordinator)
{
    int64_t every = coordinator->dispatcher->arguments->checkpoint_every;
    size_t buffered = coordinator->writer->table.buffered;
    double now = clock_seconds();
    if (every < 0 ? now < coordinator->next_commit : every == 0 || buffered < (size_t)every)
        return;
    if (sweep_writer_commit(coordinator->writer))
        part_file_sync(coordinator->writer->part);
    coordinator->next_commit =
        clock_seconds() + scalar_max(commit_seconds, 20 * (clock_seconds() - now));
}

/* A system error, such as a lack of memory, ends the sweep instead of being recorded as a row. */
static void accept_row(struct coordinator *coordinator, const struct sweep_row *row, size_t size)
{
    struct problems *problems = coordinator->dispatcher->problems;
    if (row->status == RUN_SYSTEM_FAILED) {
        problem_of_system(problems, "run %" PRId64 ": %s", row->run,
                          (const char *)row_cell(coordinator->layout, row, FIELD_FINDINGS));
        return;
    }
    assert(row->run >= coordinator->written && row->run < coordinator->assigned);
    struct text *slot = &coordinator->reorder_buffer[row->run % coordinator->window];
    assert(slot->length == 0);
    text_append(slot, (const char *)row, size);
    if (slot->failed)
        problem_of_memory(problems);
    coordinator->received++;
    coordinator->writer->seconds = clock_seconds() - coordinator->start;
    while (
        problems->count == 0 &&
        (slot = &coordinator->reorder_buffer[coordinator->written % coordinator->window])->length) {
        if (sweep_writer_add(coordinator->writer, (const struct sweep_row *)slot->bytes))
            commit_if_due(coordinator);
        text_free(slot);
        *slot = (struct text){0};
        coordinator->written++;
    }
}

static void accept_rows(struct coordinator *coordinator, const struct text *rows, size_t at)
{
    if (rows->failed)
        problem_of_memory(coordinator->dispatcher->problems);
    while (coordinator->dispatcher->problems->count == 0 && at < rows->length) {
        const struct sweep_row *row = (const struct sweep_row *)(rows->bytes + at);
        size_t size = row_size(coordinator->layout, row);
        accept_row(coordinator, row, size);
        at += size;
    }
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
        else if (request->digest != coordinator->layout->digest)
            problem_at(problems, NOWHERE,
                       "rank %d has another scene, other files, other options or another ohaosim "
                       "than rank 0",
                       rank);
        else
            accept_rows(coordinator, message, sizeof *request);
        coordinator->signal = request->signal ? request->signal : coordinator->signal;
        struct run_range range = assign_runs(coordinator, problems->count ? 0 : request->demand);
        ranks_send(rank, &range, sizeof range);
    }
}

static void coordinate_until_done(struct coordinator *coordinator, struct run_queue *queue)
{
    const struct dispatcher *dispatcher = coordinator->dispatcher;
    struct progress progress = progress_begin(dispatcher->arguments->values[OPTION_QUIET]);
    double wanted = (double)(coordinator->end - coordinator->written);
    struct text rows = {0};
    while (coordinator->written < coordinator->end && dispatcher->problems->count == 0 &&
           !coordinator->signal) {
        run_queue_push(queue, assign_runs(coordinator, run_queue_demand(queue)));
        text_truncate(&rows, 0);
        run_queue_collect(queue, dispatcher->ranks.count > 1 ? polling_seconds : wait_seconds,
                          &rows);
        accept_rows(coordinator, &rows, 0);
        serve_requests(coordinator, &rows);
        commit_if_due(coordinator);
        progress_update(&progress, (double)coordinator->received / wanted, clock_seconds());
        coordinator->signal = interrupt_signal() ? interrupt_signal() : coordinator->signal;
    }
    progress_end(&progress);
    text_free(&rows);
}

int dispatch_as_coordinator(const struct dispatcher *dispatcher, const struct sweep_runner *runner,
                            struct sweep_writer *writer)
{
    assert(dispatcher->ranks.own == 0);
    const struct sweep_layout *layout = &runner->layout;
    int64_t first = layout_first_run(layout, layout->shard) + writer->table.written +
                    (int64_t)writer->table.buffered;
    int64_t jobs = (int64_t)dispatcher->jobs * dispatcher->ranks.count;
    struct coordinator coordinator = {
        .dispatcher = dispatcher,
        .layout = layout,
        .writer = writer,
        .assigned = first,
        .written = first,
        .end = layout_first_run(layout, layout->shard + 1),
        .window = MIN_WINDOW_PER_JOB * jobs +
                  (int64_t)layout_rows_to_buffer(layout, MAX_WINDOW_PER_JOB * jobs),
        .start = clock_seconds() - writer->seconds,
        .next_commit = clock_seconds() + commit_seconds};
    coordinator.reorder_buffer =
        calloc((size_t)coordinator.window, sizeof *coordinator.reorder_buffer);
    if (!coordinator.reorder_buffer) {
        problem_of_memory(dispatcher->problems);
        return 0;
    }
    struct run_queue *queue = run_queue_start(runner, dispatcher->jobs, dispatcher->problems);
    if (queue)
        coordinate_until_done(&coordinator, queue);
    sweep_writer_commit(writer); /* before the threads are waited for: a SIGKILL may be next */
    run_queue_stop(queue);
    for (int64_t i = 0; i < coordinator.window; i++)
        text_free(&coordinator.reorder_buffer[i]);
    free(coordinator.reorder_buffer);
    return coordinator.written < coordinator.end ? coordinator.signal : 0;
}

void dispatch_stop_workers(const struct dispatcher *dispatcher)
{
    struct text message = {0};
    for (int left = dispatcher->ranks.count - 1; left > 0; left--)
        ranks_send(ranks_receive(&message, true), &(struct run_range){.count = STOP_WORKER},
                   sizeof(struct run_range));
    text_free(&message);
}

/* Sends the rows that are finished, or the problem that keeps this rank from making any. */
static void send_request(const struct dispatcher *dispatcher, const struct sweep_runner *runner,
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
        *(struct work_request *)message->bytes = (struct work_request){
            runner->layout.digest, run_queue_demand(queue), interrupt_signal()};
        ranks_send(0, message->bytes, message->length);
        return;
    }
    if (queue)
        problem_of_memory(dispatcher->problems);
    format_into(failure.reason, sizeof failure.reason, "%s",
                dispatcher->problems->items[0].message);
    ranks_send(0, &failure, sizeof failure);
}

void dispatch_as_worker(const struct dispatcher *dispatcher, const struct sweep_runner *runner)
{
    struct run_queue *queue =
        runner ? run_queue_start(runner, dispatcher->jobs, dispatcher->problems) : NULL;
    assert(dispatcher->ranks.own > 0);
    struct text request = {0}, answer = {0};
    send_request(dispatcher, runner, queue, 0, &request);
    while (ranks_receive(&answer, true) == 0) {
        struct run_range range = *(const struct run_range *)answer.bytes;
        if (range.count == STOP_WORKER)
            break;
        if (queue)
            run_queue_push(queue, range);
        send_request(dispatcher, runner, queue, wait_seconds, &request);
    }
    run_queue_stop(queue);
    text_free(&request);
    text_free(&answer);
    dispatcher->problems->count = 0;
}
