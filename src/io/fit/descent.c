/* MINPACK's Levenberg-Marquardt, inside an active-set loop that gives it bounds. A trial point is
 * projected onto the bounds. When such a point is accepted, the loop starts again, holding each
 * parameter that the gradient presses against its bound. */
#include <cminpack.h>
#include <string.h>

#include "io/fit/fitter.h"

enum { MAX_ROUNDS = 40, MAX_TRIALS = 200 };
enum { LMDER_MET_BOUND = -1, LMDER_OUT_OF_TRIALS = 5 };

/* The variables are 1 + (value - origin) / scale, so that the trust region is relative. */
struct descent {
    struct fitter *fitter;
    size_t moving[MAX_FREE];
    int count;
    double origins[MAX_FREE], scales[MAX_FREE];
    double *trial;            /* the prediction at the last point that was tried */
    bool jacobian_is_current; /* at the fitter's point */
};

/* True if a bound was in the way. */
static bool find_values(const struct descent *descent, const double *variables, double *values)
{
    const struct fitter *fitter = descent->fitter;
    bool is_projected = false;
    memcpy(values, fitter->values, sizeof fitter->values);
    for (int i = 0; i < descent->count; i++) {
        size_t column = descent->moving[i];
        const struct free_parameter *parameter = &fitter->problem->parameters[column];
        double value = descent->origins[i] + (variables[i] - 1) * descent->scales[i];
        values[column] = scalar_clamp(value, parameter->low, parameter->high);
        is_projected |= values[column] != value;
    }
    return is_projected;
}

static bool is_present(const struct fitter *fitter, const double *values)
{
    bool same = true;
    for (size_t i = 0; i < fitter->columns; i++)
        same &= values[i] == fitter->values[i];
    return same;
}

/* A failed run counts as far worse than the present point, so that the step is shortened. */
static void find_residuals(struct descent *descent, const double *values, double *residuals)
{
    struct fitter *fitter = descent->fitter;
    bool is_known = is_present(fitter, values);
    bool ran = !is_known && fitter_predict(fitter, values, 0, descent->trial);
    for (size_t row = 0; row < fitter->rows; row++)
        residuals[row] = ran ? (descent->trial[row] - fitter->measured[row]) * fitter->weights[row]
                             : (is_known ? 1 : 100) * fitter_residual(fitter, row);
}

/* lmder accepts only the point that it tried last. */
static bool accept(struct descent *descent, const double *variables)
{
    struct fitter *fitter = descent->fitter;
    double values[MAX_FREE];
    bool is_projected = find_values(descent, variables, values);
    if (!is_present(fitter, values)) {
        memcpy(fitter->values, values, sizeof values);
        memcpy(fitter->predicted, descent->trial, fitter->rows * sizeof(double));
        descent->jacobian_is_current = false;
    }
    return is_projected;
}

static int answer_lmder(void *context, int rows, int count, const double *variables,
                        double *residuals, double *jacobian, int stride, int wanted)
{
    struct descent *descent = context;
    struct fitter *fitter = descent->fitter;
    if (wanted == 1) {
        double values[MAX_FREE];
        find_values(descent, variables, values);
        find_residuals(descent, values, residuals);
        return fitter->stopped ? -2 : 0;
    }
    if (accept(descent, variables))
        return LMDER_MET_BOUND;
    if (!descent->jacobian_is_current)
        fitter_differentiate(fitter, 1);
    descent->jacobian_is_current = true;
    for (size_t i = 0; i < (size_t)count; i++)
        for (size_t row = 0; row < (size_t)rows; row++)
            jacobian[i * (size_t)stride + row] =
                fitter->jacobian[descent->moving[i] * fitter->rows + row] * descent->scales[i];
    return fitter->stopped ? -2 : 0;
}

/* Returns a bit for each parameter that may move. */
static uint64_t choose_moving(struct descent *descent)
{
    struct fitter *fitter = descent->fitter;
    if (!descent->jacobian_is_current)
        fitter_differentiate(fitter, 1);
    descent->jacobian_is_current = true;
    descent->count = 0;
    uint64_t chosen = 0;
    for (size_t i = 0; i < fitter->columns; i++) {
        const struct free_parameter *parameter = &fitter->problem->parameters[i];
        double value = fitter->values[i], scale = fitter_scale(fitter, i), gradient = 0;
        for (size_t row = 0; row < fitter->rows; row++)
            gradient += fitter->jacobian[i * fitter->rows + row] * fitter_residual(fitter, row);
        if (gradient == 0 || (fitter->held >> i & 1) ||
            value == (gradient > 0 ? parameter->low : parameter->high))
            continue;
        descent->origins[descent->count] = value;
        descent->scales[descent->count] = scale;
        descent->moving[descent->count++] = i;
        chosen |= (uint64_t)1 << i;
    }
    return chosen;
}

static int call_lmder(struct descent *descent)
{
    struct fitter *fitter = descent->fitter;
    double variables[MAX_FREE], diagonal[MAX_FREE], work[4][MAX_FREE];
    int pivots[MAX_FREE], trials = 0, jacobians = 0, rows = (int)fitter->rows;
    for (int i = 0; i < descent->count; i++)
        variables[i] = diagonal[i] = 1;
    double *residuals = fitter->work, *spare = residuals + rows, *jacobian = spare + rows;
    /* The sum of squares is about the number of rows, and one sd adds 1 to it. */
    double cost_tolerance = 1e-4 / rows, step_tolerance = 1e-9, first_radius = 0.5;
    int outcome =
        lmder(answer_lmder, descent, rows, descent->count, variables, residuals, jacobian, rows,
              cost_tolerance, step_tolerance, 0, MAX_TRIALS, diagonal, 2, first_radius, 0, &trials,
              &jacobians, pivots, work[0], work[1], work[2], work[3], spare);
    return !fitter->stopped && accept(descent, variables) ? LMDER_MET_BOUND : outcome;
}

bool fitter_descend(struct fitter *fitter)
{
    struct descent descent = {fitter, .trial = fitter->work + (2 + fitter->columns) * fitter->rows};
    uint64_t all = ((uint64_t)1 << fitter->columns) - 1, settled = 0;
    for (int round = 0; round < MAX_ROUNDS; round++) {
        uint64_t moving = choose_moving(&descent);
        if (fitter->stopped || (moving & ~settled) == 0)
            return true;
        int outcome = call_lmder(&descent);
        if (fitter->stopped || outcome == LMDER_OUT_OF_TRIALS)
            return false;
        settled = outcome == LMDER_MET_BOUND ? 0 : moving;
        if (settled == all)
            return true;
    }
    return false;
}
