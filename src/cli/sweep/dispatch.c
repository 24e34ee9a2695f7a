#include "cli/sweep/dispatch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/base/interrupt.h"
#include "cli/base/progress.h"
#include "cli/sweep/run_queue.h"

enum { DISMISSED = -1, LEAST_AHEAD_PER_JOB = 16, MOST_AHEAD_PER_JOB = 1024 };

static const double patience_seconds = 0.1, polling_seconds = 0.001, commit_seconds = 1;

/* Rows follow it; or, if it has `failed`, the reason. */
struct request {
    uint64_t digest;
    int64_t appetite;
    int32_t signal, failed;
};

struct lead {
    const struct crew *crew;
    const struct layout *layout;
    struct sweep_writer *writer;
    int signal;

    int64_t given, added, end; /* runs: the next to be handed out, and to be written */
    int64_t received;
    /* Rows that came before their turn, in a ring. No run is handed out until it has a place. */
    struct text *early;
    int64_t window;
    double start;       /* s, by the clock: set back by the work of earlier attempts */
    double next_commit; /* s, by the clock */
};

static struct batch hand_out(struct lead *lead, int64_t appetite)
{
    int64_t end = lead->added + lead->window < lead->end ? lead->added + lead->window : lead->end;
    struct batch batch = {lead->given, appetite < end - lead->given ? appetite : end - lead->given};
    lead->given += batch.count;
    return batch;
}

/* Unless the user gives a count of runs, it is by the clock, and takes at most a twentieth of it.
 */
static void commit_if_due(struct lead *lead)
{
    int64_t every = lead->crew->arguments->checkpoint_every;
    size_t buffered = lead->writer->table.buffered;
    double now = clock_seconds();
    if (every < 0 ? now < lead->next_commit : every == 0 || buffered < (size_t)every)
        return;
    if (sweep_writer_commit(lead->writer))
        part_file_sync(lead->writer->part);
    lead->next_commit = clock_seconds() + scalar_max(commit_seconds, 20 * (clock_seconds() - now));
}

/* A failure of the machine is no result of the run, so it is not recorded: it ends the sweep. */
static void accept_row(struct lead *lead, const struct sweep_row *row, size_t size)
{
    struct problems *problems = lead->crew->problems;
    if (row->status == RUN_SYSTEM_FAILED) {
        problem_of_system(problems, "run %" PRId64 ": %s", row->run,
                          (const char *)row_cell(lead->layout, row, FIELD_FINDINGS));
        return;
    }
    struct text *slot = &lead->early[row->run % lead->window];
    text_append(slot, (const char *)row, size);
    if (slot->failed)
        problem_of_memory(problems);
    lead->received++;
    lead->writer->seconds = clock_seconds() - lead->start;
    while (problems->count == 0 && (slot = &lead->early[lead->added % lead->window])->length) {
        if (sweep_writer_add(lead->writer, (const struct sweep_row *)slot->bytes))
            commit_if_due(lead);
        text_free(slot);
        *slot = (struct text){0};
        lead->added++;
    }
}

static void accept_rows(struct lead *lead, const struct text *rows, size_t at)
{
    if (rows->failed)
        problem_of_memory(lead->crew->problems);
    while (lead->crew->problems->count == 0 && at < rows->length) {
        const struct sweep_row *row = (const struct sweep_row *)(rows->bytes + at);
        size_t size = row_size(lead->layout, row);
        accept_row(lead, row, size);
        at += size;
    }
}

/* At most a round of them, so that this rank's own threads are fed too. */
static void serve_requests(struct lead *lead, struct text *message)
{
    struct problems *problems = lead->crew->problems;
    for (int served = 1; served < lead->crew->ranks.count && problems->count == 0; served++) {
        int rank = ranks_receive(message, false);
        if (rank == NO_RANK)
            return;
        const struct request *request = (const struct request *)message->bytes;
        if (request->failed)
            problem_of_system(problems, "rank %d: %s", rank, (const char *)(request + 1));
        else if (request->digest != lead->layout->digest)
            problem_at(problems, NOWHERE,
                       "rank %d has another scene, other files, other options or another ohaosim "
                       "than rank 0",
                       rank);
        else
            accept_rows(lead, message, sizeof *request);
        lead->signal = request->signal ? request->signal : lead->signal;
        struct batch batch = hand_out(lead, problems->count ? 0 : request->appetite);
        ranks_send(rank, &batch, sizeof batch);
    }
}

static void lead_to_the_end(struct lead *lead, struct pool *pool)
{
    const struct crew *crew = lead->crew;
    struct progress progress = progress_begin(crew->arguments->values[OPTION_QUIET]);
    double wanted = (double)(lead->end - lead->added);
    struct text rows = {0};
    while (lead->added < lead->end && crew->problems->count == 0 && !lead->signal) {
        pool_feed(pool, hand_out(lead, pool_appetite(pool)));
        text_truncate(&rows, 0);
        pool_collect(pool, crew->ranks.count > 1 ? polling_seconds : patience_seconds, &rows);
        accept_rows(lead, &rows, 0);
        serve_requests(lead, &rows);
        commit_if_due(lead);
        progress_update(&progress, (double)lead->received / wanted, clock_seconds());
        lead->signal = interruption() ? interruption() : lead->signal;
    }
    progress_end(&progress);
    text_free(&rows);
}

int crew_lead(const struct crew *crew, const struct study *study, struct sweep_writer *writer)
{
    const struct layout *layout = &study->layout;
    int64_t first = layout_first_run(layout, layout->shard) + writer->table.written +
                    (int64_t)writer->table.buffered;
    int64_t jobs = (int64_t)crew->jobs * crew->ranks.count;
    struct lead lead = {.crew = crew,
                        .layout = layout,
                        .writer = writer,
                        .given = first,
                        .added = first,
                        .end = layout_first_run(layout, layout->shard + 1),
                        .window = LEAST_AHEAD_PER_JOB * jobs +
                                  (int64_t)layout_rows_to_buffer(layout, MOST_AHEAD_PER_JOB * jobs),
                        .start = clock_seconds() - writer->seconds,
                        .next_commit = clock_seconds() + commit_seconds};
    lead.early = calloc((size_t)lead.window, sizeof *lead.early);
    if (!lead.early) {
        problem_of_memory(crew->problems);
        return 0;
    }
    struct pool *pool = pool_start(study, crew->jobs, crew->problems);
    if (pool)
        lead_to_the_end(&lead, pool);
    sweep_writer_commit(writer); /* before the threads are waited for: a SIGKILL may be next */
    pool_stop(pool);
    for (int64_t i = 0; i < lead.window; i++)
        text_free(&lead.early[i]);
    free(lead.early);
    return lead.added < lead.end ? lead.signal : 0;
}

void crew_dismiss(const struct crew *crew)
{
    struct text message = {0};
    for (int left = crew->ranks.count - 1; left > 0; left--)
        ranks_send(ranks_receive(&message, true), &(struct batch){.count = DISMISSED},
                   sizeof(struct batch));
    text_free(&message);
}

/* Sends the rows that are finished, or the problem that keeps this rank from making any. */
static void send_request(const struct crew *crew, const struct study *study, struct pool *pool,
                         double patience, struct text *message)
{
    struct {
        struct request request;
        char reason[sizeof crew->problems->items->message];
    } failure = {.request.failed = true};
    text_truncate(message, 0);
    text_append(message, (const char *)&failure.request, sizeof failure.request);
    if (pool)
        pool_collect(pool, patience, message);
    if (pool && !message->failed) {
        *(struct request *)message->bytes =
            (struct request){study->layout.digest, pool_appetite(pool), interruption()};
        ranks_send(0, message->bytes, message->length);
        return;
    }
    if (pool)
        problem_of_memory(crew->problems);
    format_into(failure.reason, sizeof failure.reason, "%s", crew->problems->items[0].message);
    ranks_send(0, &failure, sizeof failure);
}

void crew_follow(const struct crew *crew, const struct study *study)
{
    struct pool *pool = study ? pool_start(study, crew->jobs, crew->problems) : NULL;
    struct text request = {0}, answer = {0};
    send_request(crew, study, pool, 0, &request);
    while (ranks_receive(&answer, true) == 0) {
        struct batch batch = *(const struct batch *)answer.bytes;
        if (batch.count == DISMISSED)
            break;
        if (pool)
            pool_feed(pool, batch);
        send_request(crew, study, pool, patience_seconds, &request);
    }
    pool_stop(pool);
    text_free(&request);
    text_free(&answer);
    crew->problems->count = 0;
}
