/* A kernel: see lanes.h. Each pair is taken once, four at a time.
 *
 * The points are cut into tiles, and pairs of tiles meet in the rounds of a round-robin tournament.
 * No tile plays twice in a round, so threads share a round without locks, and every point sums its
 * terms in an order that depends on the number of points alone. */
#include "sim/forces/direct_sum.h"

#include "sim/forces/direct_sum_lanes.h"

enum { TILE = 256 };

void LANES_NAME(direct_sum)(const struct points *points, double softening, int threads)
{
    size_t padded = points_pad(points);
    for (int axis = 0; axis < 3; axis++)
        memset(points->force[axis], 0, padded * sizeof(double));
    memset(points->potential, 0, padded * sizeof(double));
    if (points->count <= TILE) {
        runs_meet(*points, 0, 0, TILE, softening);
        return;
    }

    /* In round r, the tiles whose numbers sum to 2r meet, modulo an odd count; tile r is left over,
     * and meets itself. */
    size_t tiles = (points->count + TILE - 1) / TILE, odd = tiles | 1;
#pragma omp parallel num_threads(threads)
    for (size_t round = 0; round < odd; round++) {
#pragma omp for schedule(dynamic)
        for (size_t match = 0; match <= odd / 2; match++) {
            size_t apart = odd / 2 - match;
            size_t tile = (round + apart) % odd, other = (round + odd - apart) % odd;
            if (tile < tiles && other < tiles)
                runs_meet(*points, tile * TILE, other * TILE, TILE, softening);
        }
    }
}
