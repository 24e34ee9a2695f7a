/* Batches of runs for a command that chooses them as it goes, on a sweep's threads and ranks.
 *
 * Each result is journalled in NAME.COMMAND-DIGEST.part, where NAME is the scene's. A command that
 * is repeated after an interruption asks for the same jobs, and gets those results without a run.
 * It reads --jobs, --mpi, --resume, --force and --quiet. Every rank does this:
 *
 *     struct evaluator *evaluator = evaluator_open(arguments, problems);
 *     if (!evaluator)
 *         return EXIT_INPUT;
 *     ... load the scene and the data ...
 *     if (evaluator_start(evaluator, loaded ? &function : NULL))
 *         status = ... evaluator_run, as often as it likes, and the report ...
 *     status = evaluator_close(evaluator, status);
 */
#ifndef OHAOSIM_CLI_SWEEP_EVALUATOR_H
#define OHAOSIM_CLI_SWEEP_EVALUATOR_H

#include <stdatomic.h>

#include "cli/base/command.h"

struct evaluator;

struct batch_function {
    const char *command; /* such as "fit" */
    /* Appends the job's result, which depends on the job, the scene and the digest alone. Any
     * thread may call it. A run that fails is a result like any other; for a lack of memory, set
     * `result->failed`. Once `abandoned` is set it may return early, and the result is dropped. */
    void (*evaluate)(const void *context, const void *job, const atomic_bool *abandoned,
                     struct text *result);
    const void *context;
    size_t job_size;           /* bytes, with no padding that is left unset */
    const struct scene *scene; /* as the command line gives it */
    uint64_t digest;           /* of whatever else the results depend on, such as the data */
};

/* NULL after a problem. */
struct evaluator *evaluator_open(const struct arguments *arguments, struct problems *problems);
/* True on rank 0, unless there is a problem. The other ranks do its jobs until it closes, and then
 * get false. `function` is NULL if loading failed, and must outlive the evaluator. */
bool evaluator_start(struct evaluator *evaluator, const struct batch_function *function);

/* The bytes are aligned for doubles, and last until the next batch. */
struct batch_result {
    const void *bytes;
    size_t size;
};

/* Evaluates `count` jobs that lie end to end. False after a problem or a signal; the command
 * should then print nothing, and close. */
bool evaluator_run(struct evaluator *evaluator, const void *jobs, size_t count,
                   struct batch_result *results);
/* Has closing keep the journal, as after a study that failed. A problem or a signal does too. */
void evaluator_keep_journal(struct evaluator *evaluator);
/* Frees it. Returns the status; or, having said so, that of an interruption. */
int evaluator_close(struct evaluator *evaluator, int status);

#endif
