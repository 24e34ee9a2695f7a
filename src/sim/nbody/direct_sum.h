/* Newton's gravity between every pair of points, with G = 1. */
#ifndef OHAOSIM_SIM_NBODY_DIRECT_SUM_H
#define OHAOSIM_SIM_NBODY_DIRECT_SUM_H

#include <stddef.h>

/* One array for each component. Each has room for `count` rounded up to a multiple of 4. */
struct points {
    size_t count;
    double *position[3], *mass;
    double *force[3], *potential;
};

/* An odd number of cache lines, so that the arrays do not compete for one set of the cache. */
static inline size_t points_array_length(size_t most)
{
    return 8 * ((most / 8 + 1) | 1);
}

static inline size_t points_bytes(size_t most)
{
    return 8 * points_array_length(most) * sizeof(double);
}

/* No points yet, in `points_bytes(most)` of the caller's memory. */
static inline struct points points_in(void *memory, size_t most)
{
    double *s = memory;
    size_t n = points_array_length(most);
    return (struct points){
        0, {s, s + n, s + 2 * n}, s + 3 * n, {s + 4 * n, s + 5 * n, s + 6 * n}, s + 7 * n};
}

/* Fills `force`, and `potential` with terms that sum to the whole system's. */
void direct_sum_portable(const struct points *points, double softening, int threads);
void direct_sum_avx2(const struct points *points, double softening, int threads);

#endif
