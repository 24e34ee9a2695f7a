/* Each channel is weighted by its own noise, which is estimated from its residuals. At the fixed
 * point that is the maximum of the likelihood, and no channel's unit matters. */
#include <string.h>

#include "io/fit/fitter.h"

/* Fewer residuals than this are too poor an estimate, if others of their unit can stand in. */
enum { FEW_POINTS = 8 };
/* A channel that is met exactly must not get all the weight, or the simulator's own error would
 * steer the fit. Its noise is at least this share of the greatest in its unit... */
static const double least_within_unit = 0.01;
/* ...and, relative to its spread, this share of the greatest of all. */
static const double least_across_units = 1e-4;

static const struct channel *channel_at(const struct fitter *fitter, size_t index)
{
    return fitter->problem->data->channels.items[index];
}

/* The greatest of the sizes in each channel's unit. A unit that is not known is its own. */
static void find_greatest(const struct fitter *fitter, const double *sizes, double *greatest)
{
    size_t count = fitter->problem->data->channels.count;
    for (size_t i = 0; i < count; i++)
        greatest[i] = NAN;
    for (size_t i = 0; i < count; i++) {
        const char *unit = channel_at(fitter, i)->unit;
        if (!isnan(greatest[i]))
            continue;
        double most = greatest[i] = sizes[i];
        for (size_t k = i; *unit && k < count; k++)
            if (strcmp(channel_at(fitter, k)->unit, unit) == 0)
                most = scalar_max(most, sizes[k]);
        for (size_t k = i; *unit && k < count; k++)
            if (strcmp(channel_at(fitter, k)->unit, unit) == 0)
                greatest[k] = most;
    }
}

/* Never 0. It uses the first vector of the work. */
static void find_spreads(const struct fitter *fitter, double *spreads)
{
    size_t count = fitter->problem->data->channels.count;
    for (size_t i = 0; i < count; i++)
        fitter->work[i] = channel_at(fitter, i)->spread;
    find_greatest(fitter, fitter->work, spreads);
    for (size_t i = 0; i < count; i++) {
        double size = fabs(channel_at(fitter, i)->points.items[0].value);
        if (spreads[i] == 0)
            spreads[i] = size > 0 ? size : 1;
    }
}

static void apply_noise(struct fitter *fitter)
{
    for (size_t i = 0; i < fitter->problem->data->channels.count; i++) {
        const struct channel *channel = channel_at(fitter, i);
        for (size_t k = 0; k < channel->points.count; k++)
            fitter->weights[channel->first + k] = 1 / fitter->noise[i];
    }
}

void fitter_weigh_by_spread(struct fitter *fitter)
{
    find_spreads(fitter, fitter->noise);
    apply_noise(fitter);
}

double fitter_rms(const struct fitter *fitter, const struct channel *channel)
{
    double squares = 0;
    for (size_t row = channel->first; row < channel->first + channel->points.count; row++)
        squares += scalar_square(fitter->predicted[row] - fitter->measured[row]);
    return sqrt(squares / (double)channel->points.count);
}

double fitter_weigh_by_residuals(struct fitter *fitter)
{
    size_t count = fitter->problem->data->channels.count;
    double *rms = fitter->work, *greatest = rms + count, *spreads = greatest + count;
    double worst = 0, low = INFINITY, high = 0;
    find_spreads(fitter, spreads);
    for (size_t i = 0; i < count; i++) {
        rms[i] = fitter_rms(fitter, channel_at(fitter, i));
        worst = scalar_max(worst, rms[i] / spreads[i]);
    }
    find_greatest(fitter, rms, greatest);
    for (size_t i = 0; i < count; i++) {
        const struct channel *channel = channel_at(fitter, i);
        bool shows_noise = channel->spread > 0 && channel->points.count >= FEW_POINTS;
        double noise =
            shows_noise ? scalar_max(rms[i], least_within_unit * greatest[i]) : greatest[i];
        noise = scalar_max(noise, spreads[i] * scalar_max(least_across_units * worst, 1e-13));
        low = scalar_min(low, noise / fitter->noise[i]);
        high = scalar_max(high, noise / fitter->noise[i]);
        fitter->noise[i] = noise;
    }
    apply_noise(fitter);
    return high / low;
}

double fitter_cost(const struct fitter *fitter)
{
    double cost = 0;
    for (size_t i = 0; i < fitter->problem->data->channels.count; i++) {
        const struct channel *channel = channel_at(fitter, i);
        double noise = fitter->noise[i];
        cost += (double)channel->points.count *
                (scalar_log(noise) + scalar_square(fitter_rms(fitter, channel) / noise) / 2);
    }
    return cost;
}

double fitter_serial_correlation(const struct fitter *fitter)
{
    double products = 0, squares = 0, variance = 0;
    for (size_t i = 0; i < fitter->problem->data->channels.count; i++) {
        const struct channel *channel = channel_at(fitter, i);
        double last = 0, own = 0;
        for (size_t k = 0; k < channel->points.count; k++) {
            double residual = fitter_residual(fitter, channel->first + k);
            products += last * residual;
            own += residual * residual;
            last = residual;
        }
        squares += own;
        variance += own * own / (double)channel->points.count;
    }
    /* That is the variance of the products, were the residuals independent. */
    return products > 3 * sqrt(variance) ? products / squares : 0;
}
