#include "sim/audit/least_squares.h"

#include <assert.h>

enum { LAGS = COLUMN_DAMPING };

struct lag_model {
    double shares[LAGS]; /* the coefficients of the first columns */
    double stride;       /* the engine's step, in the scene's */
};

enum { MIDPOINT, SYMPLECTIC_EULER, EXPLICIT_EULER, IMPLICIT_EULER };

static const struct lag_model methods[] = {
    [MIDPOINT] = {{1, 0, 0, 0, 0}, 1}, /* second order or better */
    [SYMPLECTIC_EULER] = {{1, 0, 0.5, -1, 0}, 1},
    [EXPLICIT_EULER] = {{1, 1, 0.5, 0, -1}, 1},
    [IMPLICIT_EULER] = {{1, -1, -0.5, -1, 0}, 1},
};
static const double max_lags[COLUMN_LATER_STEP] = {0, 1, 0.5};

static const double standard_errors = 5;

/* Gusts that are not ours leave a residual. The part of them that imitates a column is taken to be
 * at most this many times as large. */
static const double hidden_gusts = 4;

static void add_scaled(struct equation *sum, const struct equation *row, double weight)
{
    for (int i = 0; i < row->width; i++)
        sum->columns[i] = vec_add_scaled(sum->columns[i], row->columns[i], weight);
    sum->width = row->width;
    sum->gross += weight * row->gross;
    sum->error += weight * row->error;
    sum->gusts += weight * row->gusts;
    sum->noise = scalar_max(sum->noise, weight * row->noise);
    sum->duration += weight;
}

void least_squares_add(struct least_squares *fit, const struct equation *row,
                       struct least_squares_limits limits)
{
    assert(row->width >= COLUMN_SOURCES && row->width <= COLUMN_COUNT);
    struct equation *pending = &fit->pending;
    if (fit->stride == 0 || row->steps < fit->stride)
        fit->stride = row->steps;
    add_scaled(pending, row, row->duration);
    if (++fit->pending_count >= limits.max_summed || pending->noise < 3e-3 * pending->gross)
        least_squares_flush(fit, limits);
}

/* Noise in positions or times makes successive excesses point opposite ways. A force does not. */
static void count_misfit(struct least_squares *fit, const struct equation *row, double tolerance)
{
    dvec3 excess = row->columns[COLUMN_EXCESS], last = fit->last_excess;
    double allowed = tolerance * row->gross + 3 * (row->error + row->noise) + 2 * row->gusts;
    for (int lag = 1; lag < LAGS; lag++)
        allowed += fit->stride * vec_length(row->columns[lag]);
    double size = vec_length(excess);
    fit->streak = vec_dot(excess, last) > 0.9 * size * vec_length(last) ? fit->streak + 1 : 0;
    if (size > allowed && fit->streak >= 2) {
        fit->misfits++;
        fit->worst_misfit = scalar_max(fit->worst_misfit, size / row->duration);
    }
    fit->last_excess = excess;
}

void least_squares_flush(struct least_squares *fit, struct least_squares_limits limits)
{
    struct equation *row = &fit->pending;
    if (fit->pending_count == 0)
        return;
    double spread =
        row->error + row->noise + 1e-2 * (row->gross + vec_length(row->columns[COLUMN_EXCESS]));
    if (spread > 1e-100 && spread < 1e100) {
        double weight = 1 / scalar_square(spread);
        for (int i = 0; i < row->width; i++)
            for (int j = i; j < row->width; j++)
                fit->products[i][j] += weight * vec_dot(row->columns[i], row->columns[j]);
        fit->errors += weight * scalar_square(row->error);
        fit->noises += weight * scalar_square(row->noise);
        fit->gusts += weight * scalar_square(row->gusts);
        fit->count++;
        count_misfit(fit, row, limits.tolerance);
    }
    *row = (struct equation){0};
    fit->pending_count = 0;
}

struct sweep_matrix {
    double at[COLUMN_COUNT][COLUMN_COUNT];
    int width;
};

/* The sweep operator of stepwise regression. Among swept columns it leaves the inverse of
 * their products; between a swept one and another, a coefficient; among the rest, residuals. */
static void sweep(struct sweep_matrix *matrix, int pivot)
{
    double(*at)[COLUMN_COUNT] = matrix->at, inverse = 1 / at[pivot][pivot];
    for (int j = 0; j < matrix->width; j++)
        at[pivot][j] *= inverse;
    for (int i = 0; i < matrix->width; i++) {
        if (i == pivot)
            continue;
        double factor = at[i][pivot];
        for (int j = 0; j < matrix->width; j++)
            at[i][j] -= factor * at[pivot][j];
        at[i][pivot] = -factor * inverse;
    }
    at[pivot][pivot] = inverse;
}

/* Collinear sources are all swept, with a slight ridge term, and so get very wide ranges. */
static uint32_t sweep_columns(struct sweep_matrix *matrix, const struct least_squares *fit,
                              uint32_t columns)
{
    matrix->width = COLUMN_SOURCES;
    for (int i = 0; i < COLUMN_COUNT; i++) {
        for (int j = i; j < COLUMN_COUNT; j++)
            matrix->at[i][j] = matrix->at[j][i] = fit->products[i][j];
        matrix->at[i][i] *= i < COLUMN_SOURCES ? 1 : 1 + 1e-12;
        if (i >= COLUMN_SOURCES && fit->products[i][i] > 0)
            matrix->width = i + 1;
    }
    uint32_t swept = 0;
    for (int i = matrix->width - 1; i >= LAGS; i--) {
        double threshold = i < COLUMN_SOURCES ? 1e-8 * fit->products[i][i] : 0;
        if ((columns >> i & 1) && matrix->at[i][i] > threshold) {
            sweep(matrix, i);
            swept |= 1U << i;
        }
    }
    return swept;
}

static double residual_under(const struct sweep_matrix *matrix, struct lag_model method)
{
    double sum = 0;
    for (int i = 0; i < LAGS; i++)
        for (int j = 0; j < LAGS; j++)
            sum += method.shares[i] * matrix->at[i][j] * method.shares[j];
    return scalar_max(sum, 0);
}

/* The midpoint, unless another is clearly better. Where frames are `stride` of the scene's steps
 * apart, the engine may have taken one step a frame, and lags by that much more. That is not tried
 * for implicit Euler, whose lag looks like the damping that an audit is meant to find. */
static struct lag_model choose_method(const struct sweep_matrix *matrix, double stride)
{
    struct lag_model best = methods[MIDPOINT];
    double threshold = residual_under(matrix, best) / 2;
    for (int i = SYMPLECTIC_EULER; i <= IMPLICIT_EULER; i++) {
        if (residual_under(matrix, methods[i]) < threshold) {
            best = methods[i];
            threshold = residual_under(matrix, best);
        }
    }
    threshold = residual_under(matrix, best) / 4;
    for (int i = SYMPLECTIC_EULER; stride > 1.5 && i <= EXPLICIT_EULER; i++) {
        struct lag_model coarse = methods[i];
        coarse.stride = stride;
        coarse.shares[COLUMN_POSITION_LAG] *= stride;
        coarse.shares[COLUMN_VELOCITY_LAG] *= stride;
        if (residual_under(matrix, coarse) < threshold) {
            best = coarse;
            threshold = residual_under(matrix, best);
        }
    }
    return best;
}

/* The half-width of a coefficient's range is the sum of three parts: the bias that any
 * first-order integrator's lag could cause; a Cauchy-Schwarz bound on the effect of the rows'
 * errors and of another engine's gusts; and `standard_errors` standard errors. Its centre
 * includes the best lag model's correction for unequal steps. */
struct regression_result least_squares_solve(const struct least_squares *fit, uint32_t columns)
{
    assert(fit->count > 0);
    struct sweep_matrix matrix;
    struct regression_result solution = {.columns = sweep_columns(&matrix, fit, columns)};
    struct lag_model best = choose_method(&matrix, fit->stride);
    double residual = residual_under(&matrix, best), count = (double)fit->count;
    double degrees_of_freedom = scalar_max(count - __builtin_popcount(solution.columns), 1);
    double scatter = sqrt(scalar_max(residual / degrees_of_freedom, fit->noises / count / 16));
    double surplus = scalar_max(residual - fit->errors - fit->noises, 0);
    double uncertainty = sqrt(fit->errors) + standard_errors * scatter +
                         scalar_min(sqrt(fit->gusts), hidden_gusts * sqrt(surplus));
    solution.unexplained = scalar_max(surplus - fit->gusts, 0);

    double strength = 1; /* a source that is too strong lags by more */
    for (int i = COLUMN_SOURCES; i < matrix.width; i++)
        if (solution.columns >> i & 1)
            strength = scalar_max(strength, fabs(1 + matrix.at[i][COLUMN_EXCESS]) -
                                                uncertainty * sqrt(matrix.at[i][i]));
    for (int i = LAGS; i < matrix.width; i++) {
        if (!(solution.columns >> i & 1))
            continue;
        double middle = matrix.at[i][COLUMN_EXCESS];
        for (int step = COLUMN_LATER_STEP; step < LAGS; step++)
            middle += best.shares[step] * matrix.at[i][step];
        double value = middle, margin = uncertainty * sqrt(matrix.at[i][i]);
        margin += fabs(matrix.at[i][COLUMN_LATER_STEP] - matrix.at[i][COLUMN_EARLIER_STEP]) / 2;
        for (int lag = COLUMN_POSITION_LAG; lag < COLUMN_LATER_STEP; lag++) {
            value += best.shares[lag] * matrix.at[i][lag];
            margin += strength * best.stride * max_lags[lag] * fabs(matrix.at[i][lag]);
        }
        solution.coefficients[i] = (struct estimate){value, middle - margin, middle + margin};
    }
    return solution;
}
