/* Central differences, with all the columns of a Jacobian in one batch of runs. */
#include <string.h>

#include "io/fit/fitter.h"

/* Contacts and error control make a run a slightly rough function of its parameters, so the best
 * step is the longest over which the response is still straight. */
static const double trial_steps[] = {1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7};
static const double straight_enough = 0.005;
/* A column that changes by more than this share when its step is halved is tried with others. */
static const double agreeing = 0.02;

double fitter_scale(const struct fitter *fitter, size_t column)
{
    const struct free_parameter *parameter = &fitter->problem->parameters[column];
    double range = parameter->high - parameter->low;
    double usual = parameter->start != 0 ? fabs(parameter->start) : scalar_min(range, 1);
    double size = fabs(fitter->values[column]);
    return scalar_min(size == 0 ? usual : scalar_max(size, 0.01 * usual), range);
}

/* The result of a run that failed is NULL. */
static bool run_batch(struct fitter *fitter, const struct fit_job *jobs, size_t count,
                      const double **results)
{
    struct fit *fit = fitter->fit;
    struct fit_job packed[2 * MAX_FREE];
    size_t size = fit_job_size(fitter->problem);
    for (size_t i = 0; i < count; i++)
        memcpy((char *)packed + i * size, &jobs[i], size);
    fitter->stopped =
        fitter->stopped || !fitter->runner.run(fitter->runner.context, packed, count, results);
    for (size_t i = 0; !fitter->stopped && i < count; i++) {
        fit->runs++;
        if (!isnan(results[i][0]))
            continue;
        if (fit->failed_runs++ == 0) {
            text_add(&fit->first_failure, "with ");
            fit_problem_describe(fitter->problem, jobs[i].values, &fit->first_failure);
            text_format(&fit->first_failure, ", %s", (const char *)(results[i] + 1));
        }
        results[i] = NULL;
    }
    return !fitter->stopped;
}

bool fitter_predict(struct fitter *fitter, const double *values, double dt, double *predicted)
{
    struct fit_job job = {fitter->horizon, dt};
    const double *result = NULL;
    memcpy(job.values, values, fitter->columns * sizeof *values);
    if (!run_batch(fitter, &job, 1, &result) || !result)
        return false;
    memcpy(predicted, result, fitter->rows * sizeof *result);
    return true;
}

/* A neighbour of the present point. Its step is 0 if it is out of bounds, or its run failed. */
struct neighbour {
    const double *predicted;
    double step;
};

static double slope_to(const struct fitter *fitter, struct neighbour to, size_t row)
{
    return to.step == 0
               ? 0
               : (to.predicted[row] - fitter->predicted[row]) / to.step * fitter->weights[row];
}

/* Returns how far the two one-sided slopes disagree, as a share of the column. Where an impact
 * moves past an observation, one of them holds a jump and no derivative, so the other is taken. */
static double fill_column(struct fitter *fitter, size_t column, const struct neighbour *pair)
{
    double *slopes = fitter->jacobian + column * fitter->rows;
    struct neighbour first = pair[pair[0].step == 0], second = pair[pair[1].step != 0];
    double usual = 0, size = 0, bend = 0;
    for (size_t row = 0; row < fitter->rows; row++)
        usual += scalar_min(scalar_square(slope_to(fitter, first, row)),
                            scalar_square(slope_to(fitter, second, row)));
    /* These weights cancel the curvature, also when both steps are to one side. */
    double share = first.step == second.step ? 1 : second.step / (second.step - first.step);
    for (size_t row = 0; row < fitter->rows; row++) {
        double a = slope_to(fitter, first, row), b = slope_to(fitter, second, row);
        double lesser = fabs(a) < fabs(b) ? a : b;
        bool jumps = usual > 0 && fabs(a - b) > 4 * fabs(lesser) &&
                     scalar_square(a - b) > 100 * usual / (double)fitter->rows;
        slopes[row] = jumps ? lesser : share * a + (1 - share) * b;
        size += scalar_square(slopes[row]);
        bend += jumps ? 0 : scalar_square((a - b) / 2);
    }
    if (first.step == second.step)
        return first.step == 0 ? INFINITY : 1;
    return size > 0 ? sqrt(bend / size) : 0;
}

/* Of the columns that have a step. */
static void find_slopes(struct fitter *fitter, const double *steps, double *bends)
{
    struct fit_job jobs[2 * MAX_FREE];
    const double *results[2 * MAX_FREE];
    struct neighbour neighbours[2 * MAX_FREE] = {0};
    size_t count = 0;
    for (size_t i = 0; i < fitter->columns; i++) {
        const struct free_parameter *parameter = &fitter->problem->parameters[i];
        double value = fitter->values[i], step = steps[i] * fitter_scale(fitter, i);
        double moves[] = {value + step > parameter->high ? -2 * step : step,
                          value - step < parameter->low ? 2 * step : -step};
        for (int side = 0; steps[i] > 0 && side < 2; side++, count++) {
            jobs[count] = (struct fit_job){fitter->horizon};
            memcpy(jobs[count].values, fitter->values, sizeof fitter->values);
            jobs[count].values[i] += moves[side];
            neighbours[count].step = jobs[count].values[i] - value;
        }
    }
    if (count == 0 || !run_batch(fitter, jobs, count, results))
        return;
    for (size_t i = 0; i < count; i++)
        neighbours[i] = (struct neighbour){results[i], results[i] ? neighbours[i].step : 0};
    for (size_t i = 0, pair = 0; pair < count; i++)
        if (steps[i] > 0) {
            bends[i] = fill_column(fitter, i, &neighbours[pair]);
            pair += 2;
        }
}

void fitter_differentiate(struct fitter *fitter, double share)
{
    double steps[MAX_FREE] = {0}, bends[MAX_FREE];
    for (size_t i = 0; i < fitter->columns; i++)
        steps[i] = share * fitter->steps[i];
    find_slopes(fitter, steps, bends);
}

/* Of the columns that have a step: finds each with that and with half of it. */
static void compare_steps(struct fitter *fitter, const double *steps, double *errors)
{
    size_t rows = fitter->rows;
    double *coarse = fitter->work, halves[MAX_FREE] = {0}, bends[MAX_FREE];
    find_slopes(fitter, steps, bends);
    memcpy(coarse, fitter->jacobian, rows * fitter->columns * sizeof *coarse);
    for (size_t i = 0; i < fitter->columns; i++)
        halves[i] = steps[i] / 2;
    find_slopes(fitter, halves, bends);
    for (size_t i = 0; i < fitter->columns; i++) {
        const double *column = fitter->jacobian + i * rows;
        double squares = 0;
        for (size_t row = 0; row < rows; row++)
            squares += scalar_square(column[row] - coarse[i * rows + row]);
        if (steps[i] > 0)
            errors[i] = squares > 0 ? sqrt(squares / column_dot(column, column, rows)) : 0;
    }
}

void fitter_differentiate_with_errors(struct fitter *fitter, double *errors)
{
    double steps[MAX_FREE] = {0}, tried[MAX_FREE] = {0};
    compare_steps(fitter, fitter->steps, errors);
    bool retried = false;
    for (size_t trial = 0; trial < COUNT_OF(trial_steps); trial++) {
        for (size_t i = 0; i < fitter->columns; i++) {
            steps[i] = errors[i] > agreeing ? trial_steps[trial] : 0;
            retried |= steps[i] > 0;
        }
        compare_steps(fitter, steps, tried);
        for (size_t i = 0; i < fitter->columns; i++)
            if (steps[i] > 0 && tried[i] < errors[i]) {
                errors[i] = tried[i];
                fitter->steps[i] = steps[i];
            }
    }
    if (retried)
        fitter_differentiate(fitter, 0.5);
}

void fitter_choose_steps(struct fitter *fitter)
{
    double least[MAX_FREE] = {0}, steps[MAX_FREE] = {0}, bends[MAX_FREE] = {0};
    for (size_t trial = 0; trial < COUNT_OF(trial_steps); trial++) {
        for (size_t i = 0; i < fitter->columns; i++)
            steps[i] = trial == 0 || least[i] > straight_enough ? trial_steps[trial] : 0;
        find_slopes(fitter, steps, bends);
        for (size_t i = 0; i < fitter->columns; i++)
            if (trial == 0 || (steps[i] > 0 && bends[i] < least[i])) {
                least[i] = bends[i];
                fitter->steps[i] = steps[i];
            }
    }
}
