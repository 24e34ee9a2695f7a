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
    double lengths[MAX_FREE]; /* of J's columns; 0 for one that has no effect */
    double errors[MAX_FREE];  /* of each, as a share of its length */
    double vectors[MAX_FREE][MAX_FREE];
    /* For columns of unit length: the pseudo-inverse, and the projection onto the null space. */
    double inverse[MAX_FREE][MAX_FREE], null[MAX_FREE][MAX_FREE];
    size_t rank;
};

/* Leaves the columns at unit length, or zero. */
static void measure_columns(struct fitter *fitter, struct decomposition *parts)
{
    size_t rows = fitter->rows;
    double *coarse = fitter->work, size = 0;
    fitter_differentiate(fitter, 1);
    memcpy(coarse, fitter->jacobian, rows * fitter->columns * sizeof *coarse);
    fitter_differentiate(fitter, 0.5);
    for (size_t row = 0; row < rows; row++)
        size += scalar_square(fitter->predicted[row] * fitter->weights[row]);
    for (size_t i = 0; i < fitter->columns; i++) {
        double *column = fitter->jacobian + i * rows, error = 0;
        for (size_t row = 0; row < rows; row++)
            error += scalar_square(column[row] - coarse[i * rows + row]);
        double length = sqrt(column_dot(column, column, rows));
        bool has_effect =
            sqrt(error) < length / 3 && length * fitter_scale(fitter, i) > 1e-10 * sqrt(size);
        parts->lengths[i] = has_effect ? length : 0;
        parts->errors[i] = has_effect ? sqrt(error) / length : 0;
        for (size_t row = 0; row < rows; row++)
            column[row] = has_effect ? column[row] / length : 0;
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

static void invert(const struct fitter *fitter, struct decomposition *parts)
{
    for (size_t n = 0; n < parts->count; n++) {
        const double *column = fitter->jacobian + n * fitter->rows, *vector = parts->vectors[n];
        double square = column_dot(column, column, fitter->rows), doubt = 1e-7;
        for (size_t i = 0; i < parts->count; i++)
            doubt += 2 * fabs(vector[i]) * parts->errors[i];
        bool is_null = sqrt(square) < doubt;
        parts->rank += !is_null;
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

void fitter_find_errors(struct fitter *fitter)
{
    struct fit *fit = fitter->fit;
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
        bool has_effect = parts.lengths[i] > 0;
        double sd = has_effect && !is_confounded(&parts, i)
                        ? factor * sqrt(parts.inverse[i][i]) / parts.lengths[i]
                        : NAN;
        fit->parameters[i] = (struct fitted_parameter){
            value, sd, (value == given->high) - (value == given->low), has_effect, .power = NAN};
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
}
