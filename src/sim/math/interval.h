/* A stretch of time, and the place of a change of velocity within it. */
#ifndef OHAOSIM_SIM_MATH_INTERVAL_H
#define OHAOSIM_SIM_MATH_INTERVAL_H

#include "sim/math/vec.h"

/* The length is given apart from the ends, whose difference would round differently every tick. */
struct interval {
    double start, end, length; /* s */
};

static inline double interval_at(struct interval interval, double share)
{
    return share == 1 ? interval.end : interval.start + share * interval.length;
}

/* The stretch between two shares of an interval, which may run backward. */
static inline struct interval interval_part(struct interval interval, double from, double to)
{
    return (struct interval){interval_at(interval, from), interval_at(interval, to),
                             (to - from) * interval.length};
}

/* Where the ledger places a change, which always acts on the kicked velocity. */
enum kick_order { BEFORE_KICK, WITH_KICK, AFTER_KICK };

static inline double kick_share_to_come(enum kick_order order)
{
    return order == BEFORE_KICK ? 1 : order == WITH_KICK ? 0.5 : 0;
}

enum { PHASE_SAMPLES = 4 };

/* The ends, and two shares between that no vibration is likely to match. */
static inline double phase_sample_share(int sample)
{
    return (const double[PHASE_SAMPLES]){0, 0.23, 0.61, 1}[sample];
}

static inline double interval_sample(struct interval interval, int sample)
{
    return interval_at(interval, phase_sample_share(sample));
}

/* The radians by which a sine advances in the interval, if it leaves its chord as these samples do.
 * It is never more than about 5. */
static inline double interval_phase(const dvec3 samples[PHASE_SAMPLES])
{
    dvec3 chord = vec_sub(samples[PHASE_SAMPLES - 1], samples[0]);
    double size = scalar_max(vec_norm1(samples[0]), vec_norm1(samples[PHASE_SAMPLES - 1])),
           bend = 0;
    for (int i = 1; i < PHASE_SAMPLES - 1; i++) {
        double share = phase_sample_share(i);
        dvec3 sag = vec_sub(samples[i], vec_add_scaled(samples[0], chord, share));
        bend = scalar_max(bend, 2 * vec_norm1(sag) / (share * (1 - share)));
        size = scalar_max(size, vec_norm1(samples[i]));
    }
    return bend > 0 ? sqrt(bend / size) : 0;
}

#endif
