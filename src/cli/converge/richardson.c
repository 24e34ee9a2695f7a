#include "cli/converge/richardson.h"

#include <assert.h>
#include <float.h>

const char *const behaviour_names[] = {"exact",      "regular",    "irregular", "growing",
                                       "unresolved", "incomplete", "unmeasured"};

/* Roache's factors of safety: where the order is observed, and where it is assumed. */
static const double observed_safety = 1.25, assumed_safety = 3;
/* An order is believed if two successive estimates of it are this close, as a share. */
static const double order_spread = 0.15, least_order = 0.2;
/* In SI units: a quantity that is never larger may be all rounding, with no size of its own. */
static const double negligible = 1e-9;

static double sample_of(const struct level_metric *metric, size_t sample)
{
    return sample < metric->count && isfinite(metric->values[sample]) ? metric->values[sample]
                                                                      : NAN;
}

double estimate_value(const struct estimate *estimate, size_t sample)
{
    double finest = sample_of(estimate->finest, sample);
    return estimate->gain == 0
               ? finest
               : finest + estimate->gain * (finest - sample_of(estimate->previous, sample));
}

double estimate_distance(const struct estimate *estimate, const struct level_metric *metric)
{
    double distance = 0;
    for (size_t k = 0; k < metric->count || k < estimate->finest->count; k++) {
        double value = sample_of(metric, k), limit = estimate_value(estimate, k);
        if (!isnan(value) != !isnan(limit))
            return NAN;
        if (!isnan(value))
            distance = scalar_max(distance, fabs(value - limit));
    }
    return distance;
}

/* Between successive levels, from coarse to fine. */
struct differences {
    double sizes[LEVELS_JUDGED - 1];
    double turns[LEVELS_JUDGED - 2]; /* the product of each two: positive if they point one way */
    double size;                     /* of the finest level's values */
    size_t complete, incomplete;     /* samples that all levels have, and that only some have */
};

static struct differences take_differences(const struct level *levels, size_t metric)
{
    struct differences found = {0};
    size_t count = 0;
    for (int i = 0; i < LEVELS_JUDGED; i++) {
        found.incomplete += levels[i].outcome->status == LEVEL_DIVERGED;
        count = levels[i].metrics[metric]->count > count ? levels[i].metrics[metric]->count : count;
    }
    for (size_t k = 0; k < count; k++) {
        double f[LEVELS_JUDGED];
        int present = 0;
        for (int i = 0; i < LEVELS_JUDGED; i++) {
            f[i] = sample_of(levels[i].metrics[metric], k);
            present += !isnan(f[i]);
        }
        found.incomplete += present > 0 && present < LEVELS_JUDGED;
        if (present < LEVELS_JUDGED)
            continue;
        found.complete++;
        found.size = scalar_max(found.size, fabs(f[LEVELS_JUDGED - 1]));
        for (int i = 0; i + 1 < LEVELS_JUDGED; i++)
            found.sizes[i] = scalar_max(found.sizes[i], fabs(f[i + 1] - f[i]));
        for (int i = 0; i + 2 < LEVELS_JUDGED; i++)
            found.turns[i] += (f[i + 1] - f[i]) * (f[i + 2] - f[i + 1]);
    }
    return found;
}

static double order_of(double coarse, double fine)
{
    return scalar_log(coarse / fine) / M_LN2;
}

/* With differences d that shrink by 2^p, the finest level is d / (2^p - 1) from the limit. The
 * bound takes the lower of the observed orders, and none above the method's own. With no order to
 * be seen, each difference is carried to the finest level as if of the first order, as impacts make
 * it. Levels that go to and fro may agree by chance, so there the last two differences count whole.
 */
static void extrapolate(struct estimate *estimate, const struct differences *differences,
                        double rounding, double formal_order)
{
    const double *d = differences->sizes;
    bool is_monotonic = differences->turns[0] > 0 && differences->turns[1] > 0 && d[2] > rounding;
    double earlier = is_monotonic ? order_of(d[0], d[1]) : NAN,
           later = is_monotonic ? order_of(d[1], d[2]) : NAN;
    double lower = scalar_min(earlier, later), higher = scalar_max(earlier, later);
    if (is_monotonic && lower > least_order && higher - lower <= order_spread * higher) {
        estimate->behaviour = BEHAVIOUR_REGULAR;
        estimate->order = later;
        estimate->gain = d[2] / (d[1] - d[2]);
        estimate->error =
            observed_safety * d[2] / (scalar_pow(2, scalar_min(lower, formal_order)) - 1);
    } else {
        bool is_exact = d[0] <= rounding && d[1] <= rounding && d[2] <= rounding;
        estimate->behaviour = is_exact                                ? BEHAVIOUR_EXACT
                              : is_monotonic && higher <= least_order ? BEHAVIOUR_GROWING
                                                                      : BEHAVIOUR_IRREGULAR;
        double earlier_ones = scalar_max(d[1], d[0] / 2) / (is_monotonic ? 2 : 1);
        estimate->error = assumed_safety * scalar_max(d[2], earlier_ones);
    }
    estimate->error = scalar_max(estimate->error, rounding);
}

/* A resolution that does not shrink with the step is a jump in the quantity, and no error. */
static void allow_for_resolution(struct estimate *estimate, const struct level_metric *coarsest)
{
    double resolution = estimate->finest->resolution;
    if (resolution > estimate->error && resolution < coarsest->resolution / 2) {
        estimate->error = resolution;
        if (estimate->behaviour == BEHAVIOUR_EXACT)
            estimate->behaviour = BEHAVIOUR_IRREGULAR;
    }
}

/* No error is small beside zero. A value that cannot be told from zero is held against the largest
 * that its expression gets, in the finest run or at the scene's own step. */
static void choose_scale(struct estimate *estimate, const struct level *levels, size_t count,
                         size_t metric, struct criterion criterion)
{
    double size = 0;
    for (size_t k = 0; k < estimate->finest->count; k++)
        if (!isnan(estimate_value(estimate, k)))
            size = scalar_max(size, fabs(estimate_value(estimate, k)));
    estimate->is_zero = size <= estimate->error;
    estimate->scale = size;
    if (!estimate->is_zero)
        return;
    estimate->scale = scalar_max(size, estimate->finest->peak);
    if (estimate->behaviour == BEHAVIOUR_EXACT)
        estimate->scale = scalar_max(estimate->scale, estimate->finest->terms);
    for (size_t i = 0; i < count; i++)
        if (levels[i].index == 0 && levels[i].outcome->status == LEVEL_RAN &&
            estimate->behaviour == BEHAVIOUR_REGULAR)
            estimate->scale = scalar_max(estimate->scale, levels[i].metrics[metric]->peak);
    if (criterion.trajectories_agree && estimate->scale < negligible)
        estimate->scale = negligible / criterion.within;
}

static bool level_suffices(const struct estimate *estimate, const struct level *level,
                           size_t metric, double tolerance)
{
    if (!level->metrics || level->outcome->status != LEVEL_RAN)
        return false;
    /* An extrapolated limit is in doubt only by the margin of safety. */
    double doubt = estimate->error - estimate_distance(estimate, estimate->finest);
    return estimate_distance(estimate, level->metrics[metric]) + doubt <= tolerance;
}

struct estimate estimate_metric(const struct level *levels, size_t count, size_t metric,
                                struct criterion criterion)
{
    assert(count >= LEVELS_JUDGED);
    const struct level *judged = &levels[count - LEVELS_JUDGED], *finest = &levels[count - 1];
    struct estimate estimate = {.order = NAN,
                                .error = NAN,
                                .scale = NAN,
                                .sufficient = count - 1,
                                .finest = finest->metrics[metric],
                                .previous = finest[-1].metrics[metric]};
    struct differences differences = take_differences(judged, metric);
    if (differences.incomplete > 0 || differences.complete == 0) {
        estimate.behaviour =
            differences.incomplete > 0 ? BEHAVIOUR_INCOMPLETE : BEHAVIOUR_UNMEASURED;
        return estimate;
    }
    if (finest->outcome->status == LEVEL_DAMPED) {
        estimate.behaviour = BEHAVIOUR_UNRESOLVED;
        return estimate;
    }
    /* At worst, every tick rounds the same way. */
    double rounding = DBL_EPSILON * (double)(finest->outcome->ticks + 16) *
                      scalar_max(differences.size, estimate.finest->peak);
    /* Terms that cancel leave their rounding, which may be the same at every level. */
    rounding = scalar_max(rounding, 16 * DBL_EPSILON * estimate.finest->terms);
    extrapolate(&estimate, &differences, rounding,
                scalar_max(2, settings_order(&finest->settings)));
    allow_for_resolution(&estimate, judged->metrics[metric]);
    choose_scale(&estimate, levels, count, metric, criterion);

    double tolerance = criterion.within * estimate.scale;
    estimate.converged = estimate.error <= tolerance;
    if (!estimate.converged && estimate.behaviour == BEHAVIOUR_GROWING)
        estimate.error = NAN;
    while (estimate.converged && estimate.sufficient > 0 &&
           level_suffices(&estimate, &levels[estimate.sufficient - 1], metric, tolerance))
        estimate.sufficient--;
    return estimate;
}
