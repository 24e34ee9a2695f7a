/* Fitting a scene's parameters to data by weighted least squares. The caller does the runs. */
#ifndef OHAOSIM_IO_FIT_FIT_H
#define OHAOSIM_IO_FIT_FIT_H

#include "io/fit/problem.h"

/* Calls fit_predict on each of the jobs, which lie end to end. The results need only last until the
 * next call. False ends the fit. */
struct fit_runner {
    bool (*run)(void *context, const void *jobs, size_t count, const double **results);
    void *context;
};

struct fitted_parameter {
    double value;
    double sd;    /* NaN if the data does not determine it */
    int at_bound; /* -1 for the lower, 1 for the upper, or 0 */
    bool has_effect;
    size_t group; /* shared by those that the data cannot tell apart, counted from 1; or 0 */
    double power; /* in a group of two, the data determines the product of value^power; or NaN */
    double step_shift; /* how far the value moves if dt is halved; NaN with no sd */
};

struct fit {
    struct arena arena; /* owns the arrays */
    struct fitted_parameter parameters[MAX_FREE];
    double correlations[MAX_FREE][MAX_FREE]; /* NaN where either has no sd */
    size_t group_count;
    double *predicted; /* by observation */
    double *rms;       /* of each channel's residuals, in its unit */
    double serial_correlation;
    double widening; /* what each sd was multiplied by, for that correlation; at least 1 */
    bool converged;
    size_t starts, starts_at_best, runs, failed_runs;
    struct text first_failure;
};

/* Fills a zeroed fit. False after a problem, or if the runner gave up. Free it in any case. */
bool fit_solve(struct fit *fit, const struct fit_problem *problem, size_t starts,
               struct fit_runner runner, struct problems *problems);
void fit_free(struct fit *fit);

#endif
