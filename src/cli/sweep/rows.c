#include "cli/sweep/rows.h"

#include <inttypes.h>

#include "cli/base/progress.h"

enum { MIN_WINDOW_PER_JOB = 16, MAX_WINDOW_PER_JOB = 1024 };

static const double commit_seconds = 1;

struct row_sink {
    const struct dispatcher *dispatcher;
    struct sweep_writer *writer;
    double start;       /* s, by the clock, less the earlier attempts' duration */
    double next_commit; /* s, by the clock */
};

static void make_row(const void *runner, int64_t run, const void *job, const atomic_bool *abandoned,
                     struct text *row)
{
    (void)job;
    sweep_runner_run(runner, run, abandoned, row);
}

struct run_function rows_function(const struct sweep_runner *runner)
{
    return (struct run_function){make_row, runner, .digest = runner->layout.digest};
}

/* Without --checkpoint-every, commits are spaced to take at most 5% of the wall time. */
static void commit_if_due(void *context, bool is_last)
{
    struct row_sink *sink = context;
    if (is_last) {
        sweep_writer_commit(sink->writer);
        return;
    }
    int64_t every = sink->dispatcher->arguments->checkpoint_every;
    size_t buffered = sink->writer->table.buffered;
    double now = clock_seconds();
    if (every < 0 ? now < sink->next_commit : every == 0 || buffered < (size_t)every)
        return;
    if (sweep_writer_commit(sink->writer))
        part_file_sync(sink->writer->part);
    sink->next_commit = clock_seconds() + scalar_max(commit_seconds, 20 * (clock_seconds() - now));
}

/* A system error, such as a lack of memory, ends the sweep instead of being recorded as a row. */
static void accept_row(void *context, int64_t run, const void *result, size_t size)
{
    (void)size;
    struct row_sink *sink = context;
    const struct sweep_row *row = result;
    if (row->status == RUN_SYSTEM_FAILED) {
        problem_of_system(sink->dispatcher->problems, "run %" PRId64 ": %s", run,
                          (const char *)row_cell(sink->writer->layout, row, FIELD_FINDINGS));
        return;
    }
    sink->writer->seconds = clock_seconds() - sink->start;
    if (sweep_writer_add(sink->writer, row))
        commit_if_due(sink, false);
}

int rows_coordinate(const struct dispatcher *dispatcher, const struct sweep_runner *runner,
                    struct sweep_writer *writer)
{
    const struct sweep_layout *layout = &runner->layout;
    int64_t jobs = (int64_t)dispatcher->jobs * dispatcher->ranks.count;
    struct run_function function = rows_function(runner);
    struct row_sink sink = {dispatcher, writer, clock_seconds() - writer->seconds,
                            clock_seconds() + commit_seconds};
    struct run_order order = {.function = &function,
                              .first = layout_first_run(layout, layout->shard) +
                                       writer->table.written + (int64_t)writer->table.buffered,
                              .end = layout_first_run(layout, layout->shard + 1),
                              .window =
                                  MIN_WINDOW_PER_JOB * jobs +
                                  (int64_t)layout_rows_to_buffer(layout, MAX_WINDOW_PER_JOB * jobs),
                              .accept = accept_row,
                              .commit = commit_if_due,
                              .context = &sink};
    return dispatch_as_coordinator(dispatcher, &order);
}
