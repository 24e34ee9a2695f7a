#include "sim/audit/least_squares.h"

enum { LAGS = COLUMN_DAMPING };

struct method {
    double shares[LAGS]; /* the coefficients of the first columns */
    double stride;       /* the engine's step, in the scene's */
};

enum { MIDPOINT, SYMPLECTIC_EULER, EXPLICIT_EULER, IMPLICIT_EULER };

static const struct method methods[] = {
    [MIDPOINT] = {{1, 0, 0, 0, 0}, 1}, /* second order or better */
    [SYMPLECTIC_EULER] = {{1, 0, 0.5, -1, 0}, 1},
    [EXPLICIT_EULER] = {{1, 1, 0.5, 0, -1}, 1},
    [IMPLICIT_EULER] = {{1, -1, -0.5, -1, 0}, 1},
};
static const double greatest_lags[COLUMN_LATER_STEP] = {0, 1, 0.5};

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

struct tableau {
    double at[COLUMN_COUNT][COLUMN_COUNT];
    int width;
};

/* The sweep operator of stepwise regression. Among swept columns it leaves the inverse of
 * their products; between a swept one and another, a coefficient; among the rest, residuals. */
static void sweep(struct tableau *tableau, int pivot)
{
    double(*at)[COLUMN_COUNT] = tableau->at, inverse = 1 / at[pivot][pivot];
    for (int j = 0; j < tableau->width; j++)
        at[pivot][j] *= inverse;
    for (int i = 0; i < tableau->width; i++) {
        if (i == pivot)
            continue;
        double factor = at[i][pivot];
        for (int j = 0; j < tableau->width; j++)
            at[i][j] -= factor * at[pivot][j];
        at[i][pivot] = -factor * inverse;
    }
    at[pivot][pivot] = inverse;
}

/* Sources that look alike are all swept, with a slight ridge, and so get very wide ranges. */
static uint32_t sweep_columns(struct tableau *tableau, const struct least_squares *fit,
                              uint32_t columns)
{
    tableau->width = COLUMN_SOURCES;
    for (int i = 0; i < COLUMN_COUNT; i++) {
        for (int j = i; j < COLUMN_COUNT; j++)
            tableau->at[i][j] = tableau->at[j][i] = fit->products[i][j];
        tableau->at[i][i] *= i < COLUMN_SOURCES ? 1 : 1 + 1e-12;
        if (i >= COLUMN_SOURCES && fit->products[i][i] > 0)
            tableau->width = i + 1;
    }
    uint32_t swept = 0;
    for (int i = tableau->width - 1; i >= LAGS; i--) {
        double least = i < COLUMN_SOURCES ? 1e-8 * fit->products[i][i] : 0;
        if ((columns >> i & 1) && tableau->at[i][i] > least) {
            sweep(tableau, i);
            swept |= 1U << i;
        }
    }
    return swept;
}

static double residual_under(const struct tableau *tableau, struct method method)
{
    double sum = 0;
    for (int i = 0; i < LAGS; i++)
        for (int j = 0; j < LAGS; j++)
            sum += method.shares[i] * tableau->at[i][j] * method.shares[j];
    return scalar_max(sum, 0);
}

/* The midpoint, unless another is clearly better. Where frames are `stride` of the scene's steps
 * apart, the engine may have taken one step a frame, and lags by that much more. That is not tried
 * for implicit Euler, whose lag looks like the damping that an audit is meant to find. */
static struct method choose_method(const struct tableau *tableau, double stride)
{
    struct method best = methods[MIDPOINT];
    double least = residual_under(tableau, best) / 2;
    for (int i = SYMPLECTIC_EULER; i <= IMPLICIT_EULER; i++) {
        if (residual_under(tableau, methods[i]) < least) {
            best = methods[i];
            least = residual_under(tableau, best);
        }
    }
    least = residual_under(tableau, best) / 4;
    for (int i = SYMPLECTIC_EULER; stride > 1.5 && i <= EXPLICIT_EULER; i++) {
        struct method coarse = methods[i];
        coarse.stride = stride;
        coarse.shares[COLUMN_POSITION_LAG] *= stride;
        coarse.shares[COLUMN_VELOCITY_LAG] *= stride;
        if (residual_under(tableau, coarse) < least) {
            best = coarse;
            least = residual_under(tableau, best);
        }
    }
    return best;
}

/* A coefficient's range has three parts: whatever any first-order method's lag would add to it; the
 * most that the rows' errors and foreign gusts can, by Cauchy and Schwarz; and some standard errors
 * of the scatter. It is centred on what the best method makes of unequal steps. */
struct solution least_squares_solve(const struct least_squares *fit, uint32_t columns)
{
    struct tableau tableau;
    struct solution solution = {.columns = sweep_columns(&tableau, fit, columns)};
    struct method best = choose_method(&tableau, fit->stride);
    double residual = residual_under(&tableau, best), count = (double)fit->count;
    double freedom = scalar_max(count - __builtin_popcount(solution.columns), 1);
    double scatter = sqrt(scalar_max(residual / freedom, fit->noises / count / 16));
    double surplus = scalar_max(residual - fit->errors - fit->noises, 0);
    double doubt = sqrt(fit->errors) + standard_errors * scatter +
                   scalar_min(sqrt(fit->gusts), hidden_gusts * sqrt(surplus));
    solution.unexplained = scalar_max(surplus - fit->gusts, 0);

    double strength = 1; /* a source that is too strong lags by more */
    for (int i = COLUMN_SOURCES; i < tableau.width; i++)
        if (solution.columns >> i & 1)
            strength = scalar_max(strength, fabs(1 + tableau.at[i][COLUMN_EXCESS]) -
                                                doubt * sqrt(tableau.at[i][i]));
    for (int i = LAGS; i < tableau.width; i++) {
        if (!(solution.columns >> i & 1))
            continue;
        double middle = tableau.at[i][COLUMN_EXCESS];
        for (int step = COLUMN_LATER_STEP; step < LAGS; step++)
            middle += best.shares[step] * tableau.at[i][step];
        double value = middle, margin = doubt * sqrt(tableau.at[i][i]);
        margin += fabs(tableau.at[i][COLUMN_LATER_STEP] - tableau.at[i][COLUMN_EARLIER_STEP]) / 2;
        for (int lag = COLUMN_POSITION_LAG; lag < COLUMN_LATER_STEP; lag++) {
            value += best.shares[lag] * tableau.at[i][lag];
            margin += strength * best.stride * greatest_lags[lag] * fabs(tableau.at[i][lag]);
        }
        solution.coefficients[i] = (struct estimate){value, middle - margin, middle + margin};
    }
    return solution;
}
