/* Exact quantiles of more numbers than memory holds.
 *
 * The numbers are offered again and again. Each pass narrows the range in which a wanted rank lies
 * by a histogram, until few enough numbers are left in it to sort: one pass for up to 2048 numbers,
 * about three for a million, and never more than seven. */
#ifndef OHAOSIM_IO_SWEEP_QUANTILES_H
#define OHAOSIM_IO_SWEEP_QUANTILES_H

#include <stdint.h>

#include "sim/base/arena.h"

/* The search for one order statistic, among keys that sort as the numbers do. */
struct rank_search {
    uint64_t low, high;   /* it lies between these, and is found when they are equal */
    int64_t rank, count;  /* its rank among the numbers there, and how many they are */
    uint64_t *cells;      /* their keys if they fit, or else a histogram of them */
    int64_t seen;         /* of them, in this pass */
    uint64_t least, most; /* of those seen */
};

/* Linear between two order statistics: type 7 of Hyndman and Fan 1996, as in NumPy and R. */
struct quantile {
    struct rank_search sides[2];
    double weight; /* of the second */
};

/* Of `count` finite numbers, at least one, with these extremes. It leaves a failure set in the
 * arena, which owns the memory. */
void quantile_start(struct quantile *quantile, struct arena *arena, double share, int64_t count,
                    const double extremes[2]);
void quantile_add(struct quantile *quantile, double number);
void quantile_end_pass(struct quantile *quantile);
bool quantile_is_found(const struct quantile *quantile);
double quantile_value(const struct quantile *quantile);

#endif
