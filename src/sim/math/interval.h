/* Time intervals, and when an impulse acts relative to the kick of a step. */
#ifndef OHAOSIM_SIM_MATH_INTERVAL_H
#define OHAOSIM_SIM_MATH_INTERVAL_H

#include "sim/math/vec.h"

/* The length is stored separately, because end - start would round differently in every tick. */
struct interval {
    double start, end, length; /* s */
};

static inline double interval_at(struct interval interval, double share)
{
    return share == 1 ? interval.end : interval.start + share * interval.length;
}

/* The sub-interval between two fractions of an interval. It may run backward. */
static inline struct interval interval_part(struct interval interval, double from, double to)
{
    return (struct interval){interval_at(interval, from), interval_at(interval, to),
                             (to - from) * interval.length};
}

/* When an impulse is taken to act, for the purpose of its work in the ledger. The impulse itself
 * is always added to the velocity after the kick. */
enum kick_order { BEFORE_KICK, WITH_KICK, AFTER_KICK };

static inline double kick_fraction_remaining(enum kick_order order)
{
    return order == BEFORE_KICK ? 1 : order == WITH_KICK ? 0.5 : 0;
}

enum { PHASE_SAMPLES = 4 };

/* Fractions of an interval: its ends, and two irregular ones that are unlikely to alias a
 * vibration. */
static inline double phase_sample_share(int sample)
{
    return (const double[PHASE_SAMPLES]){0, 0.23, 0.61, 1}[sample];
}

static inline double interval_sample(struct interval interval, int sample)
{
    return interval_at(interval, phase_sample_share(sample));
}

/* Estimates the phase advance w h of a sinusoid over the interval, as sqrt(|x''| h^2 / |x|). The
 * second derivative comes from the samples' deviation from their chord. The result saturates at
 * about 5 rad. */
static inline double interval_phase(const dvec3 samples[PHASE_SAMPLES])
{
    dvec3 chord = vec_sub(samples[PHASE_SAMPLES - 1], samples[0]);
    double size = scalar_max(vec_norm1(samples[0]), vec_norm1(samples[PHASE_SAMPLES - 1])),
           curvature = 0;
    for (int i = 1; i < PHASE_SAMPLES - 1; i++) {
        double share = phase_sample_share(i);
        dvec3 deviation = vec_sub(samples[i], vec_add_scaled(samples[0], chord, share));
        curvature = scalar_max(curvature, 2 * vec_norm1(deviation) / (share * (1 - share)));
        size = scalar_max(size, vec_norm1(samples[i]));
    }
    return curvature > 0 ? sqrt(curvature / size) : 0;
}

#endif
