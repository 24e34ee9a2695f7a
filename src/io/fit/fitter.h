/* What the stages of a fit share. fit.c chooses the starts and calls the rest.
 *
 * Once `stopped` is set, each function returns early and its results mean nothing. */
#ifndef OHAOSIM_IO_FIT_FITTER_H
#define OHAOSIM_IO_FIT_FITTER_H

#include "io/fit/fit.h"

struct fitter {
    struct fit *fit;
    const struct fit_problem *problem;
    struct fit_runner runner;
    size_t rows, columns; /* observations, and parameters */
    bool stopped;
    uint64_t held; /* a bit for each parameter that a descent leaves alone */

    double horizon;         /* s */
    double steps[MAX_FREE]; /* of the differences, as a share of each scale */
    double *measured;       /* by row */
    double *weights;        /* by row: 1 over the noise */
    double *noise;          /* by channel */

    /* The present point. */
    double values[MAX_FREE];
    double *predicted;
    double *jacobian; /* of the weighted residuals, column after column */

    double *work; /* 3 + columns vectors of `rows`, for one stage at a time */
};

/* differences.c: runs, and derivatives from them. */

/* A size for a change in a parameter. It is never 0. */
double fitter_scale(const struct fitter *fitter, size_t column);
/* False if the run failed, with `predicted` as it was. `dt` is as in a job. */
bool fitter_predict(struct fitter *fitter, const double *values, double dt, double *predicted);
/* Sets the Jacobian at the present point, with steps of this share of the usual. */
void fitter_differentiate(struct fitter *fitter, double share);
/* The same, and says how far each column is in doubt, as a share of its length. */
void fitter_differentiate_with_errors(struct fitter *fitter, double *errors);
/* Chooses the steps for the present point. */
void fitter_choose_steps(struct fitter *fitter);

/* descent.c: moves the present point to a minimum within the bounds. False if it ran out of
 * iterations first. */
bool fitter_descend(struct fitter *fitter);

/* noise.c: the weights. */

/* By the spread of the data, for a start at which nothing is known of its noise. */
void fitter_weigh_by_spread(struct fitter *fitter);
/* By the present residuals. Returns by what ratio the channels' weights moved against each other.
 */
double fitter_weigh_by_residuals(struct fitter *fitter);
/* The negative logarithm of the likelihood, with the present weights. */
double fitter_cost(const struct fitter *fitter);
double fitter_rms(const struct fitter *fitter, const struct channel *channel);
/* Of successive residuals; 0 unless it is positive beyond chance. */
double fitter_serial_correlation(const struct fitter *fitter);

/* covariance.c: fills in the fit's parameters and correlations for the present point. Returns a bit
 * for each parameter that could be held without harm to the fit. */
uint64_t fitter_find_errors(struct fitter *fitter);

static inline double fitter_residual(const struct fitter *fitter, size_t row)
{
    return (fitter->predicted[row] - fitter->measured[row]) * fitter->weights[row];
}

static inline double column_dot(const double *a, const double *b, size_t rows)
{
    double sum = 0;
    for (size_t i = 0; i < rows; i++)
        sum += a[i] * b[i];
    return sum;
}

#endif
