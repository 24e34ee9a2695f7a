#include "io/fit/fit.h"

#include <limits.h>
#include <string.h>

#include "io/fit/fitter.h"
#include "sim/math/random.h"

enum { MAX_REWEIGHTINGS = 10, HALVINGS = 5 };

struct minimum {
    double values[MAX_FREE];
    double cost; /* infinite if the start failed */
    bool converged;
    bool is_exact;       /* the residuals are a millionth of the signal, and no noise */
    bool leaves_pattern; /* in the residuals */
};

/* From the present point, and with the present weights. */
static bool descend_to(struct fitter *fitter, double horizon, bool *converged)
{
    fitter->horizon = horizon;
    if (!fitter_predict(fitter, fitter->values, 0, fitter->predicted))
        return false;
    fitter_choose_steps(fitter);
    *converged = fitter_descend(fitter);
    return true;
}

static bool settle_weights(struct fitter *fitter, bool converged)
{
    for (int i = 0; fitter_weigh_by_residuals(fitter) > 1.02 && i < MAX_REWEIGHTINGS; i++)
        converged = fitter_descend(fitter);
    return converged;
}

static size_t count_until(const struct observations *data, double horizon)
{
    size_t count = 0;
    for (size_t i = 0; i < data->channels.count; i++) {
        const struct channel *channel = data->channels.items[i];
        ARRAY_EACH(const struct observation, point, channel->points)
            count += channel->spread > 0 && point->time <= horizon;
    }
    return count;
}

/* A run that drifts out of phase with the data has a local minimum at each slipped cycle or bounce.
 * The start of the data has few, so with `halvings` the fit begins there, and doubles its span. */
static struct minimum search(struct fitter *fitter, const double *start, int halvings)
{
    const struct observations *data = fitter->problem->data;
    struct minimum found = {.cost = INFINITY};
    memcpy(fitter->values, start, sizeof fitter->values);
    fitter_weigh_by_spread(fitter);
    for (; halvings > 0; halvings--) {
        double horizon = data->start + (data->end - data->start) / (1 << halvings);
        if (count_until(data, horizon) >= 3 * (fitter->columns + 1) &&
            !descend_to(fitter, horizon, &found.converged))
            return found;
    }
    if (!descend_to(fitter, data->end, &found.converged))
        return found;
    found.converged = settle_weights(fitter, found.converged);
    found.cost = fitter_cost(fitter);
    double spread = 0, misfit = 0;
    for (size_t i = 0; i < data->channels.count; i++) {
        const struct channel *channel = data->channels.items[i];
        spread += scalar_square(channel->spread / fitter->noise[i]);
        misfit += scalar_square(fitter_rms(fitter, channel) / fitter->noise[i]);
    }
    found.is_exact = misfit <= 1e-12 * spread;
    /* Sparse data hides a pattern, but not a misfit of a tenth of the signal. */
    found.leaves_pattern =
        misfit > 1e-2 * spread || (!found.is_exact && fitter_serial_correlation(fitter) > 0);
    memcpy(found.values, fitter->values, sizeof found.values);
    return found;
}

static struct minimum search_from(struct fitter *fitter, const double *start)
{
    struct minimum direct = search(fitter, start, 0);
    if (direct.converged && !direct.leaves_pattern)
        return direct;
    struct minimum gradual = search(fitter, start, HALVINGS);
    return gradual.cost < direct.cost ? gradual : direct;
}

/* Between the bounds; where one is missing, within a factor of 4 of the given start. */
static double spread_start(const struct free_parameter *parameter, double share)
{
    double start = parameter->start, low = parameter->low, high = parameter->high;
    if (isinf(low))
        low = scalar_min(start == 0 ? -1 : scalar_min(start / 4, start * 4), high);
    if (isinf(high))
        high = scalar_max(start == 0 ? 1 : scalar_max(start / 4, start * 4), low);
    double value =
        low * high > 0 ? low * scalar_pow(high / low, share) : low + share * (high - low);
    return scalar_clamp(value, low, high);
}

/* The first is the user's. The rest are a Kronecker sequence with a seeded shift, which leaves no
 * wide gap at any length. Its strides are the powers of 1/g, where g^(n+1) = g + 1. */
static void choose_start(const struct fit_problem *problem, size_t index, double *values)
{
    uint64_t stream = random_mix_text((uint64_t)problem->scene->model.settings.seed, "fit");
    double root = 2, stride = 1;
    for (int i = 0; i < 40; i++)
        root = scalar_pow(1 + root, 1 / (double)(problem->count + 1));
    for (size_t i = 0; i < problem->count; i++) {
        stride /= root;
        double share = fmod(random_uniform(&stream) + (double)index * stride, 1);
        values[i] =
            index ? spread_start(&problem->parameters[i], share) : problem->parameters[i].start;
    }
}

static bool allocate(struct fitter *fitter)
{
    const struct observations *data = fitter->problem->data;
    struct arena *arena = &fitter->fit->arena;
    size_t rows = fitter->rows;
    fitter->measured = ARENA_NEW(arena, double, rows);
    fitter->weights = ARENA_NEW(arena, double, rows);
    fitter->noise = ARENA_NEW(arena, double, data->channels.count);
    fitter->predicted = fitter->fit->predicted = ARENA_NEW(arena, double, rows);
    fitter->jacobian = arena_allocate(arena, rows, fitter->columns * sizeof(double));
    fitter->work = arena_allocate(arena, rows, (3 + fitter->columns) * sizeof(double));
    fitter->fit->rms = ARENA_NEW(arena, double, data->channels.count);
    for (size_t i = 0; !arena->failed && i < data->channels.count; i++) {
        const struct channel *channel = data->channels.items[i];
        for (size_t k = 0; k < channel->points.count; k++)
            fitter->measured[channel->first + k] = channel->points.items[k].value;
    }
    return !arena->failed;
}

/* The steps that suited the start may not suit the minimum, so it is found once more. */
static uint64_t conclude(struct fitter *fitter, const struct minimum *best)
{
    const struct observations *data = fitter->problem->data;
    memcpy(fitter->values, best->values, sizeof fitter->values);
    fitter->horizon = data->end;
    fitter_predict(fitter, fitter->values, 0, fitter->predicted);
    fitter_weigh_by_residuals(fitter);
    fitter_choose_steps(fitter);
    fitter->fit->converged = settle_weights(fitter, fitter_descend(fitter));
    for (size_t i = 0; i < data->channels.count; i++)
        fitter->fit->rms[i] = fitter_rms(fitter, data->channels.items[i]);
    return fitter_find_errors(fitter);
}

/* What the data does not determine drifts on the simulator's noise, to values that mean nothing.
 * If the fit is as good with it held where the user put it, that one is reported. */
static void hold_redundant(struct fitter *fitter, const struct minimum *best, uint64_t redundant)
{
    double start[MAX_FREE] = {0};
    for (size_t i = 0; i < fitter->columns; i++) {
        bool may_have_drifted = (redundant >> i & 1) || fitter->fit->parameters[i].group;
        start[i] = may_have_drifted ? fitter->problem->parameters[i].start : best->values[i];
    }
    fitter->held = redundant;
    struct minimum found = search_from(fitter, start);
    bool is_as_good = found.cost < best->cost + 0.5 || (found.is_exact && best->is_exact);
    fitter->held = is_as_good ? redundant : 0;
    conclude(fitter, is_as_good ? &found : best);
}

bool fit_solve(struct fit *fit, const struct fit_problem *problem, size_t starts,
               struct fit_runner runner, struct problems *problems)
{
    struct fitter fitter = {fit, problem, runner, problem->data->count, problem->count};
    if (fitter.rows > INT_MAX / (MAX_FREE + 3)) /* MINPACK's indices are ints */
        return problem_at(problems, NOWHERE, "a fit is limited to %d values of data",
                          INT_MAX / (MAX_FREE + 3));
    struct minimum best = {.cost = INFINITY};
    double *costs = ARENA_NEW(&fit->arena, double, starts);
    if (!allocate(&fitter))
        return problem_of_memory(problems);
    fit->starts = starts;
    for (size_t i = 0; i < starts && !fitter.stopped; i++) {
        double start[MAX_FREE] = {0};
        choose_start(problem, i, start);
        struct minimum found = search_from(&fitter, start);
        costs[i] = found.cost;
        best = found.cost < best.cost ? found : best;
    }
    if (fitter.stopped)
        return false;
    if (isinf(best.cost))
        return problem_at(problems, NOWHERE, "the fit cannot begin: %s; start it from other values",
                          fit->failed_runs ? text_string(&fit->first_failure)
                                           : "the residuals are too large to square");
    /* A cost that is higher by 2 is two standard errors away. */
    for (size_t i = 0; i < starts; i++)
        fit->starts_at_best += costs[i] < best.cost + 2;
    uint64_t redundant = conclude(&fitter, &best);
    if (redundant)
        hold_redundant(&fitter, &best, redundant);
    return !fitter.stopped && (!fit->first_failure.failed || problem_of_memory(problems));
}

void fit_free(struct fit *fit)
{
    arena_free(&fit->arena);
    text_free(&fit->first_failure);
}
