/* What is to be fitted: a scene, its free parameters and the data; and the scene's prediction of
 * that data. */
#ifndef OHAOSIM_IO_FIT_PROBLEM_H
#define OHAOSIM_IO_FIT_PROBLEM_H

#include <stdatomic.h>

#include "io/fit/observations.h"

enum { MAX_FREE = 32 };

struct free_parameter {
    const char *key; /* in the scene's arena */
    double start;
    double low, high; /* the user's or the scene's own; infinite where there is none */
};

struct fit_problem {
    struct scene *scene;
    const struct observations *data;
    struct free_parameter parameters[MAX_FREE];
    size_t count;
};

/* Only the first `count` values of a job are kept: see fit_job_size. */
struct fit_job {
    double horizon; /* s: later observations are predicted as they were measured */
    double dt;      /* s; 0 for the scene's own */
    double values[MAX_FREE];
};

/* Each text is KEY[=START[:LOW:HIGH]]. The scene and the data must be set. False after a problem.
 */
bool fit_problem_free(struct fit_problem *problem, const struct list *texts,
                      struct problems *problems);
uint64_t fit_problem_digest(const struct fit_problem *problem);

/* The scene of this job, long enough for the data, and with the channels' expressions as its
 * only metrics. NULL after problems. */
struct scene *fit_problem_load(const struct fit_problem *problem, const struct fit_job *job,
                               struct problems *problems);
/* Such as "k=30, c=0.2". */
void fit_problem_describe(const struct fit_problem *problem, const double *values,
                          struct text *text);

static inline size_t fit_job_size(const struct fit_problem *problem)
{
    return offsetof(struct fit_job, values) + problem->count * sizeof(double);
}

/* Appends a finite double for each observation; or, if the run failed, NaN and a terminated
 * message. `context` is a fit_problem. Any thread may call it. */
void fit_predict(const void *context, const void *job, const atomic_bool *abandoned,
                 struct text *result);

#endif
