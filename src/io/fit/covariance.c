/* The covariance is the inverse of J'J, for the Jacobian J of the weighted residuals.
 *
 * J comes from differences, so a combination of parameters that changes nothing still seems to
 * change a little, and inverting that would give a finite error. J is therefore found with two
 * steps, and a singular value that is within their disagreement counts as 0. */
#include <string.h>

#include "io/fit/fitter.h"

enum { MAX_SWEEPS = 60 };
/* A parameter with less than this share of its square in the null space is still determined. */
static const double null_share = 1e-4;

struct decomposition {
    size_t count;
    double lengths[MAX_FREE]; /* of J's columns; 0 for one that has no slope */
    bool has_effect[MAX_FREE];
    double errors[MAX_FREE]; /* of each, as a share of its length */
    double vectors[MAX_FREE][MAX_FREE];
    /* For columns of unit length: the pseudo-inverse, and the projection onto the null space. */
    double inverse[MAX_FREE][MAX_FREE], null[MAX_FREE][MAX_FREE];
    size_t rank;
    double shifts[MAX_FREE]; /* what halving dt does to the minimum, likewise scaled */
};

/* Whether a change of 1% moves the prediction by more than the data's noise, and than rounding. */
static bool shows_in_data(struct fitter *fitter, size_t column, double size)
{
    double values[MAX_FREE], step = 0.01 * fitter_scale(fitter, column), squares = 0;
    memcpy(values, fitter->values, sizeof values);
    values[column] +=
        values[column] + step > fitter->problem->parameters[column].high ? -step : step;
    if (!fitter_predict(fitter, values, 0, fitter->work))
        return true;
    for (size_t row = 0; row < fitter->rows; row++)
        squares +=
            scalar_square((fitter->work[row] - fitter->predicted[row]) * fitter->weights[row]);
    return sqrt(squares) > scalar_max(1, 1e-6 * size);
}

/* Leaves the columns at unit length, or zero. */
static void measure_columns(struct fitter *fitter, struct decomposition *parts)
{
    size_t rows = fitter->rows;
    double size = 0;
    fitter_differentiate_with_errors(fitter, parts->errors);
    for (size_t row = 0; row < rows; row++)
        size += scalar_square(fitter->predicted[row] * fitter->weights[row]);
    size = sqrt(size);
    for (size_t i = 0; i < fitter->columns; i++) {
        double *column = fitter->jacobian + i * rows;
        double length = sqrt(column_dot(column, column, rows));
        bool has_slope = parts->errors[i] < 0.25 && length * fitter_scale(fitter, i) > 1e-10 * size;
        parts->has_effect[i] = has_slope || shows_in_data(fitter, i, size);
        parts->lengths[i] = has_slope ? length : 0;
        parts->errors[i] = has_slope ? parts->errors[i] : 0;
        for (size_t row = 0; row < rows; row++)
            column[row] = has_slope ? column[row] / length : 0;
    }
}

static void rotate(double *a, double *b, size_t count, double cosine, double sine)
{
    for (size_t i = 0; i < count; i++) {
        double first = a[i];
        a[i] = cosine * first - sine * b[i];
        b[i] = sine * first + cosine * b[i];
    }
}

/* The singular value decomposition by one-sided Jacobi rotations. The columns end up orthogonal,
 * with the singular values as their lengths. */
static void orthogonalise(struct fitter *fitter, struct decomposition *parts)
{
    size_t rows = fitter->rows;
    for (size_t i = 0; i < parts->count; i++)
        parts->vectors[i][i] = 1;
    bool turned = true;
    for (int sweep = 0; turned && sweep < MAX_SWEEPS; sweep++) {
        turned = false;
        for (size_t i = 0; i < parts->count; i++)
            for (size_t k = 0; k < i; k++) {
                double *a = fitter->jacobian + k * rows, *b = fitter->jacobian + i * rows;
                double aa = column_dot(a, a, rows), bb = column_dot(b, b, rows),
                       ab = column_dot(a, b, rows);
                if (!(fabs(ab) > 1e-13 * sqrt(aa * bb)))
                    continue;
                double ratio = (bb - aa) / (2 * ab);
                double tangent = (ratio < 0 ? -1 : 1) / (fabs(ratio) + sqrt(1 + ratio * ratio));
                double cosine = 1 / sqrt(1 + tangent * tangent);
                rotate(a, b, rows, cosine, cosine * tangent);
                rotate(parts->vectors[k], parts->vectors[i], parts->count, cosine,
                       cosine * tangent);
                turned = true;
            }
    }
}

/* Leaves in the work the change that halving dt makes in the weighted residuals, or NaN. */
static void halve_dt(struct fitter *fitter)
{
    double dt = fitter->problem->scene->model.settings.dt;
    bool ran = fitter_predict(fitter, fitter->values, dt / 2, fitter->work);
    for (size_t row = 0; row < fitter->rows; row++)
        fitter->work[row] =
            ran ? (fitter->work[row] - fitter->predicted[row]) * fitter->weights[row] : NAN;
}

static void invert(struct fitter *fitter, struct decomposition *parts)
{
    halve_dt(fitter);
    for (size_t n = 0; n < parts->count; n++) {
        const double *column = fitter->jacobian + n * fitter->rows, *vector = parts->vectors[n];
        double square = column_dot(column, column, fitter->rows), doubt = 1e-7;
        for (size_t i = 0; i < parts->count; i++)
            doubt += 2 * fabs(vector[i]) * parts->errors[i];
        bool is_null = sqrt(square) < doubt;
        parts->rank += !is_null;
        double shift = is_null ? 0 : -column_dot(column, fitter->work, fitter->rows) / square;
        for (size_t i = 0; i < parts->count; i++)
            parts->shifts[i] += shift * vector[i];
        for (size_t i = 0; i < parts->count; i++)
            for (size_t k = 0; k < parts->count; k++)
                if (is_null)
                    parts->null[i][k] += vector[i] * vector[k];
                else
                    parts->inverse[i][k] += vector[i] * vector[k] / square;
    }
}

static bool is_confounded(const struct decomposition *parts, size_t index)
{
    return parts->lengths[index] > 0 && parts->null[index][index] > null_share;
}

/* Returns how many it added. */
static size_t gather(struct fit *fit, const struct decomposition *parts, size_t index)
{
    size_t count = 1;
    fit->parameters[index].group = fit->group_count;
    for (size_t k = 0; k < parts->count; k++)
        if (!fit->parameters[k].group && is_confounded(parts, k) &&
            fabs(parts->null[index][k]) > null_share)
            count += gather(fit, parts, k);
    return count;
}

/* If the data stays the same as a and b change by the shares p and q, it fixes a b^(-p/q). */
static void find_powers(struct fit *fit, const struct decomposition *parts, size_t first)
{
    struct fitted_parameter *a = &fit->parameters[first];
    for (size_t k = first + 1; k < parts->count; k++) {
        struct fitted_parameter *b = &fit->parameters[k];
        if (b->group != a->group || a->value == 0 || b->value == 0)
            continue;
        double p = parts->null[first][first] / (parts->lengths[first] * a->value),
               q = parts->null[first][k] / (parts->lengths[k] * b->value);
        a->power = 1;
        b->power = -p / q;
    }
}

/* The last of each group, as many as its null space has dimensions: that is the trace of the
 * projection. */
static uint64_t find_redundant(const struct fit *fit, const struct decomposition *parts)
{
    double dimensions[MAX_FREE + 1] = {0};
    uint64_t redundant = 0;
    for (size_t i = 0; i < parts->count; i++)
        dimensions[fit->parameters[i].group] += parts->null[i][i];
    for (size_t i = parts->count; i-- > 0;) {
        size_t group = fit->parameters[i].group;
        if (group ? dimensions[group]-- > 0.5 : !parts->has_effect[i])
            redundant |= (uint64_t)1 << i;
    }
    return redundant;
}

uint64_t fitter_find_errors(struct fitter *fitter)
{
    struct fit *fit = fitter->fit;
    fit->group_count = 0;
    struct decomposition parts = {fitter->columns};
    measure_columns(fitter, &parts);
    orthogonalise(fitter, &parts);
    invert(fitter, &parts);

    /* Residuals that follow each other by r are worth (1 - r) / (1 + r) as many independent ones.
     */
    double rows = (double)fitter->rows, r = fitter_serial_correlation(fitter);
    fit->serial_correlation = r;
    fit->widening = sqrt(scalar_min((1 + r) / (1 - r), rows));
    double factor = fit->widening * sqrt(rows / (rows - (double)parts.rank));
    for (size_t i = 0; i < parts.count; i++) {
        const struct free_parameter *given = &fitter->problem->parameters[i];
        double value = fitter->values[i];

        double sd = parts.lengths[i] > 0 && !is_confounded(&parts, i)
                        ? factor * sqrt(parts.inverse[i][i]) / parts.lengths[i]
                        : NAN;
        fit->parameters[i] = (struct fitted_parameter){
            value,
            sd,
            (value == given->high) - (value == given->low),
            parts.has_effect[i],
            .power = NAN,
            .step_shift = isnan(sd) ? NAN : parts.shifts[i] / parts.lengths[i]};
    }
    for (size_t i = 0; i < parts.count; i++) {
        if (is_confounded(&parts, i) && !fit->parameters[i].group) {
            fit->group_count++;
            if (gather(fit, &parts, i) == 2)
                find_powers(fit, &parts, i);
        }
        for (size_t k = 0; k < parts.count; k++)
            fit->correlations[i][k] =
                isnan(fit->parameters[i].sd + fit->parameters[k].sd)
                    ? NAN
                    : parts.inverse[i][k] / sqrt(parts.inverse[i][i] * parts.inverse[k][k]);
    }
    return find_redundant(fit, &parts);
}
