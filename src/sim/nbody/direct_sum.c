/* A kernel: see lanes.h. Each pair is taken once, four at a time.
 *
 * The points are cut into tiles, which interact in the order of pair_schedule.h. So every point
 * sums its terms in an order that depends on the number of points alone. */
#include "sim/nbody/direct_sum.h"

#include "sim/nbody/direct_sum_lanes.h"
#include "sim/nbody/pair_schedule.h"

enum { TILE = 256 };

struct tile_job {
    const struct points *points;
    double softening;
};

static void tiles_interact(const void *context, size_t one, size_t other)
{
    const struct tile_job *job = context;
    runs_interact(*job->points, one * TILE, other * TILE, TILE, job->softening);
}

void LANES_NAME(direct_sum)(const struct points *points, double softening, int threads)
{
    size_t padded = points_pad(points);
    for (int axis = 0; axis < 3; axis++)
        memset(points->force[axis], 0, padded * sizeof(double));
    memset(points->potential, 0, padded * sizeof(double));
    if (points->count <= TILE) {
        runs_interact(*points, 0, 0, TILE, softening);
        return;
    }

    size_t tiles = (points->count + TILE - 1) / TILE;
    pair_schedule_play(
        (struct pair_schedule){tiles, tiles_interact, &(struct tile_job){points, softening}},
        threads);
}
