#include "sim/audit/base/least_squares.h"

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

/* Successive equations are merged until their noise is below this share of their size. */
static const double quiet = 3e-3;

static size_t product_index(int row, int column)
{
    return (size_t)column * (size_t)(column + 1) / 2 + (size_t)row;
}

/* Noise in positions or times makes successive excesses point opposite ways. A force does not. */
static void count_misfit(struct least_squares *fit, const struct equation *row, double tolerance)
{
    dvec3 excess = row->columns[COLUMN_EXCESS], last = fit->last_excess;
    const struct equation_bounds *bounds = &row->bounds;
    double allowed =
        tolerance * bounds->gross + 3 * (bounds->error + bounds->noise) + 2 * bounds->gusts;
    for (int lag = 1; lag < LAGS; lag++)
        allowed += fit->stride * vec_length(row->columns[lag]);
    double size = vec_length(excess);
    fit->streak = vec_dot(excess, last) > 0.9 * size * vec_length(last) ? fit->streak + 1 : 0;
    if (size > allowed && fit->streak >= 2) {
        fit->misfits++;
        fit->worst_misfit = scalar_max(fit->worst_misfit, size);
    }
    fit->last_excess = excess;
}

static void accumulate(struct least_squares *fit, const struct equation *row, double tolerance)
{
    const struct equation_bounds *bounds = &row->bounds;
    double noise = bounds->noise + bounds->spin_noise;
    double spread =
        bounds->error + noise + 1e-2 * (bounds->gross + vec_length(row->columns[COLUMN_EXCESS]));
    if (!(spread > 1e-100 && spread < 1e100))
        return;
    double weight = 1 / scalar_square(spread);
    int used[COLUMN_COUNT], count = 0;
    for (int i = 0; i < row->width; i++)
        if (!vec_is_zero(row->columns[i]))
            used[count++] = i;
    for (int j = 0; j < count; j++)
        for (int i = 0; i <= j; i++)
            fit->products.items[product_index(used[i], used[j])] +=
                weight * vec_dot(row->columns[used[i]], row->columns[used[j]]);
    fit->errors += weight * scalar_square(bounds->error);
    fit->noises += weight * scalar_square(noise);
    fit->gusts += weight * scalar_square(bounds->gusts);
    fit->count++;
    count_misfit(fit, row, tolerance);
}

static double window_weight(const struct window *window)
{
    return window->length * window->weights[0] - window->weights[1];
}

static dvec3 window_mean(const struct window *window, const dvec3 sums[2])
{
    return vec_scale(vec_sub(vec_scale(sums[0], window->length), sums[1]),
                     1 / window_weight(window));
}

static struct equation_bounds window_bounds(const struct window *window)
{
    const struct equation_bounds *sums = window->bounds;
    double length = window->length, weight = window_weight(window);
    double inner = length * (double)window->count / (double)(window->count + 1);
    return (struct equation_bounds){.gross = (length * sums[0].gross - sums[1].gross) / weight,
                                    .error = (length * sums[0].error - sums[1].error) / weight,
                                    .gusts = (length * sums[0].gusts - sums[1].gusts) / weight,
                                    .noise = window->jitter * inner / weight,
                                    .spin_noise =
                                        window->spin_jitter * length * length / (4 * weight)};
}

static bool is_quiet(struct equation_bounds bounds, dvec3 excess)
{
    return bounds.noise + bounds.spin_noise <
           quiet * (bounds.gross + vec_length(excess)) + bounds.error / 4;
}

static void window_add(struct window *window, const struct equation *row)
{
    double duration = (row->before + row->after) / 2;
    window->count++;
    window->time += row->before;
    window->length = window->time + row->after;
    window->jitter = scalar_max(window->jitter,
                                row->bounds.noise * duration * scalar_min(row->before, row->after));
    window->spin_jitter = scalar_max(window->spin_jitter, row->bounds.spin_noise * duration);
    double weight = duration;
    for (int power = 0; power < 2; power++) {
        weight *= window->time;
        window->weights[power] += weight;
        window->bounds[power].gross += weight * row->bounds.gross;
        window->bounds[power].error += weight * row->bounds.error;
        window->bounds[power].gusts += weight * row->bounds.gusts;
        for (int i = 0; i < row->width; i++) {
            dvec3 *sum = &window->columns.items[2 * i + power];
            *sum = vec_add_scaled(*sum, row->columns[i], weight);
        }
    }
}

static bool widen_products(struct least_squares *fit, struct arena *arena, int width)
{
    size_t count = fit->products.count;
    if (width <= fit->width)
        return true;
    if (!ARRAY_RESIZE(arena, fit->products, product_index(0, width)))
        return false;
    while (count < fit->products.count)
        fit->products.items[count++] = 0;
    fit->width = width;
    return true;
}

void least_squares_add(struct least_squares *fit, const struct equation *row,
                       struct least_squares_limits limits)
{
    assert(row->width >= COLUMN_TERMS && row->width <= COLUMN_COUNT);
    struct window *window = &fit->window;
    if (!widen_products(fit, limits.arena, row->width))
        return;
    if (fit->stride == 0 || row->steps < fit->stride)
        fit->stride = row->steps;
    if (window->count == 0 && (limits.max_summed < 2 || is_quiet(row->bounds, vec_zero()))) {
        accumulate(fit, row, limits.tolerance);
        return;
    }
    while (window->columns.count < 2 * (size_t)row->width)
        if (!ARRAY_APPEND(limits.arena, window->columns, vec_zero()))
            return;
    window_add(window, row);
    if (window->count >= limits.max_summed ||
        is_quiet(window_bounds(window), window_mean(window, window->columns.items)))
        least_squares_flush(fit, limits);
}

void least_squares_flush(struct least_squares *fit, struct least_squares_limits limits)
{
    struct window *window = &fit->window;
    if (window->count == 0)
        return;
    struct equation row = {window_bounds(window), (int)window->columns.count / 2};
    for (size_t i = 0; i < (size_t)row.width; i++)
        row.columns[i] = window_mean(window, &window->columns.items[2 * i]);
    accumulate(fit, &row, limits.tolerance);
    window->columns.count = 0;
    *window = (struct window){.columns.any = window->columns.any};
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
static uint64_t sweep_columns(struct sweep_matrix *matrix, const struct least_squares *fit,
                              uint64_t gains, uint64_t extras)
{
    const double *products = fit->products.items;
    matrix->width = fit->width;
    for (int j = 0; j < fit->width; j++) {
        for (int i = 0; i <= j; i++)
            matrix->at[i][j] = matrix->at[j][i] = products[product_index(i, j)];
        matrix->at[j][j] *= gains & column_bit(j) ? 1 + 1e-12 : 1;
    }
    uint64_t swept = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (int i = matrix->width - 1; i >= LAGS; i--) {
            double threshold = pass ? 1e-8 * products[product_index(i, i)] : 0;
            if (((pass ? extras : gains) & column_bit(i)) && matrix->at[i][i] > threshold) {
                sweep(matrix, i);
                swept |= column_bit(i);
            }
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
struct regression_result least_squares_solve(const struct least_squares *fit, uint64_t gains,
                                             uint64_t extras)
{
    assert(fit->count > 0);
    struct sweep_matrix matrix;
    struct regression_result solution = {.columns = sweep_columns(&matrix, fit, gains, extras)};
    struct lag_model best = choose_method(&matrix, fit->stride);
    double residual = residual_under(&matrix, best), count = (double)fit->count;
    double degrees_of_freedom = scalar_max(count - __builtin_popcountll(solution.columns), 1);
    double scatter = sqrt(scalar_max(residual / degrees_of_freedom, fit->noises / count / 16));
    double surplus = scalar_max(residual - fit->errors - fit->noises, 0);
    double uncertainty = sqrt(fit->errors) + standard_errors * scatter +
                         scalar_min(sqrt(fit->gusts), hidden_gusts * sqrt(surplus));
    solution.residual = residual;
    solution.is_within_errors = residual <= fit->errors;
    solution.unexplained = scalar_max(surplus - fit->gusts, 0);

    double strength = 1; /* a source that is too strong lags by more */
    for (int i = COLUMN_TERMS; i < matrix.width; i++)
        if (solution.columns & gains & column_bit(i))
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
