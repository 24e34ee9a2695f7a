/* Newton's gravity between every pair of points, with G = 1. The caller owns all the memory. */
#ifndef OHAOSIM_SIM_NBODY_DIRECT_SUM_H
#define OHAOSIM_SIM_NBODY_DIRECT_SUM_H

#include <stddef.h>

/* Point masses, as a structure of arrays. Each array has room for `count` rounded up to a
 * multiple of 4. */
struct points {
    size_t count;
    double *position[3], *mass;
    double *force[3], *potential;
};

/* An odd number of cache lines, so that the arrays do not compete for one set of the cache. */
static inline size_t points_array_length(size_t capacity)
{
    return 8 * ((capacity / 8 + 1) | 1);
}

static inline size_t points_bytes(size_t capacity)
{
    return 8 * points_array_length(capacity) * sizeof(double);
}

/* No points yet, in `points_bytes(capacity)` of the caller's memory. */
static inline struct points points_in(void *memory, size_t capacity)
{
    double *s = memory;
    size_t n = points_array_length(capacity);
    return (struct points){
        0, {s, s + n, s + 2 * n}, s + 3 * n, {s + 4 * n, s + 5 * n, s + 6 * n}, s + 7 * n};
}

/* Fills `force`, and `potential` with terms that sum to the whole system's. */
void direct_sum_portable(const struct points *points, double softening, int threads);
void direct_sum_avx2(const struct points *points, double softening, int threads);

#endif
