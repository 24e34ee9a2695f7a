#include "cli/sweep/evaluator.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "cli/base/interrupt.h"
#include "cli/base/output_path.h"
#include "cli/base/progress.h"
#include "cli/base/terminal.h"
#include "cli/sweep/dispatch.h"
#include "cli/sweep/job_journal.h"

static const double sync_seconds = 5;

struct evaluator {
    struct dispatcher dispatcher;
    struct run_function function;
    struct output_name name; /* of the journal, without .part */
    struct job_journal journal;
    bool has_journal, keeps_journal;
    double next_sync; /* s, by the clock */
    int signal;

    /* The batch under way. Its runs are the jobs that the journal lacks. */
    struct arena arena;
    char *jobs;
    struct batch_result **results;
};

struct evaluator *evaluator_open(const struct arguments *arguments, struct problems *problems)
{
    struct evaluator *evaluator = calloc(1, sizeof *evaluator);
    if (!evaluator)
        problem_of_memory(problems);
    else if (dispatcher_open(&evaluator->dispatcher, arguments, problems))
        return evaluator;
    free(evaluator);
    return NULL;
}

static void call_function(const void *context, int64_t run, const void *job,
                          const atomic_bool *abandoned, struct text *result)
{
    (void)run;
    const struct batch_function *function = context;
    function->evaluate(function->context, job, abandoned, result);
}

static uint64_t digest_work(const struct batch_function *function, struct problems *problems)
{
    struct json json = {0};
    text_format(&json.text, "%s %s ", PACKAGE_VERSION, function->command);
    node_write(&json, NULL, function->scene->tree);
    if (json.text.failed)
        problem_of_memory(problems);
    uint64_t digest = XXH64(text_string(&json.text), json.text.length, function->digest);
    text_free(&json.text);
    return digest;
}

/* The digest in the name lets studies of one scene share a folder, and none discards another's
 * work. A study writes no file of its own, so it also goes on in a folder that it cannot write. */
static void open_journal(struct evaluator *evaluator, const char *command)
{
    const struct arguments *arguments = evaluator->dispatcher.arguments;
    char ending[48];
    format_into(ending, sizeof ending, ".%s-%08" PRIx64, command, evaluator->function.digest >> 32);
    evaluator->name = output_name(arguments->operands.items[0], ending);
    struct problems refusal = {0};
    bool afresh = arguments->values[OPTION_FORCE] && !arguments->values[OPTION_RESUME];
    evaluator->has_journal =
        job_journal_open(&evaluator->journal, evaluator->name.text, afresh, &refusal);
    evaluator->journal.part.problems = evaluator->dispatcher.problems;
    evaluator->next_sync = clock_seconds() + sync_seconds;
    if (!evaluator->has_journal)
        print_styled(stderr, STYLE_PLAIN, "ohaosim: %s; going on without a way to resume\n",
                     refusal.items[0].message);
    else if (evaluator->journal.count > 0 && !arguments->values[OPTION_RESUME])
        print_styled(
            stderr, STYLE_PLAIN,
            "ohaosim: resuming with the %zu runs of \"%s.part\"; --force would start again\n",
            evaluator->journal.count, evaluator->name.text);
}

bool evaluator_start(struct evaluator *evaluator, const struct batch_function *function)
{
    const struct dispatcher *dispatcher = &evaluator->dispatcher;
    if (function)
        evaluator->function = (struct run_function){call_function, function, function->job_size,
                                                    digest_work(function, dispatcher->problems)};
    bool ready = function && dispatcher->problems->count == 0;
    interrupt_catch_signals();
    if (dispatcher->ranks.own > 0) {
        dispatch_as_worker(dispatcher, ready ? &evaluator->function : NULL);
        return false;
    }
    if (ready)
        open_journal(evaluator, function->command);
    return ready;
}

static void accept_result(void *context, int64_t run, const void *result, size_t size)
{
    struct evaluator *evaluator = context;
    const struct run_function *function = &evaluator->function;
    const char *job = evaluator->jobs + (size_t)run * function->job_size;
    if (evaluator->has_journal)
        job_journal_add(&evaluator->journal, job_key(job, function->job_size, function->digest),
                        result, size);
    *evaluator->results[run] =
        (struct batch_result){arena_copy(&evaluator->arena, result, size, 1), size};
    if (evaluator->arena.failed)
        problem_of_memory(evaluator->dispatcher.problems);
}

/* What is written survives a kill; the sync is against a loss of power. */
static void sync_if_due(void *context, bool is_last)
{
    (void)is_last;
    struct evaluator *evaluator = context;
    if (!evaluator->has_journal || clock_seconds() < evaluator->next_sync)
        return;
    part_file_sync(&evaluator->journal.part);
    evaluator->next_sync = clock_seconds() + sync_seconds;
}

bool evaluator_run(struct evaluator *evaluator, const void *jobs, size_t count,
                   struct batch_result *results)
{
    struct problems *problems = evaluator->dispatcher.problems;
    const struct run_function *function = &evaluator->function;
    size_t size = function->job_size;
    evaluator->signal = evaluator->signal ? evaluator->signal : interrupt_signal();
    if (evaluator->signal || problems->count > 0)
        return false;
    arena_reset(&evaluator->arena);
    evaluator->jobs = arena_allocate(&evaluator->arena, count, size);
    evaluator->results = ARENA_NEW(&evaluator->arena, struct batch_result *, count);
    if (evaluator->arena.failed)
        return problem_of_memory(problems);
    struct run_order order = {.function = function,
                              .jobs = evaluator->jobs,
                              .window = (int64_t)count,
                              .accept = accept_result,
                              .commit = sync_if_due,
                              .context = evaluator};
    for (size_t i = 0; i < count; i++) {
        const char *job = (const char *)jobs + i * size;
        const struct job_record *record =
            evaluator->has_journal
                ? job_journal_find(&evaluator->journal, job_key(job, size, function->digest))
                : NULL;
        if (record) {
            results[i] = (struct batch_result){record + 1, record->size};
        } else {
            memcpy(evaluator->jobs + (size_t)order.end * size, job, size);
            evaluator->results[order.end++] = &results[i];
        }
    }
    if (order.end > 0)
        evaluator->signal = dispatch_as_coordinator(&evaluator->dispatcher, &order);
    return !evaluator->signal && problems->count == 0;
}

void evaluator_keep_journal(struct evaluator *evaluator)
{
    evaluator->keeps_journal = true;
}

static void show_interruption(const struct evaluator *evaluator, size_t runs)
{
    print_styled(stderr, STYLE_PLAIN, "ohaosim: interrupted\n");
    if (runs > 0)
        print_styled(stderr, STYLE_PLAIN,
                     "%s.part keeps the runs so far (%zu); repeat the command to go on\n",
                     evaluator->name.text, runs);
    if (evaluator->dispatcher.arguments->values[OPTION_JSON])
        printf("{\"runs\": %zu, \"stop_reason\": \"interrupted\"}\n", runs);
}

int evaluator_close(struct evaluator *evaluator, int status)
{
    struct problems *problems = evaluator->dispatcher.problems;
    size_t runs = evaluator->has_journal ? evaluator->journal.count : 0;
    bool keep = runs > 0 && (evaluator->keeps_journal || evaluator->signal || problems->count > 0);
    if (evaluator->has_journal)
        job_journal_close(&evaluator->journal, keep);
    if (keep && problems->count > 0)
        part_file_tell_kept(evaluator->name.text, (int64_t)runs, "runs", problems);
    if (evaluator->signal && problems->count == 0) {
        show_interruption(evaluator, runs);
        status = EXIT_SIGNALLED + evaluator->signal;
    }
    if (evaluator->dispatcher.ranks.own > 0)
        status = EXIT_DONE;
    dispatcher_close(&evaluator->dispatcher);
    arena_free(&evaluator->arena);
    free(evaluator);
    return status;
}
