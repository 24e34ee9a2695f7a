/* Gravity between runs of points, four pairs at a time, for the kernels of both methods. */
#ifndef OHAOSIM_SIM_NBODY_DIRECT_SUM_LANES_H
#define OHAOSIM_SIM_NBODY_DIRECT_SUM_LANES_H

#include "sim/math/lanes.h"
#include "sim/nbody/direct_sum.h"

enum { LANES = 4 };

/* One point in every lane, and its partial sums over a run of others. */
struct point_lanes {
    double4 x, y, z, mass;
    double4 fx, fy, fz, potential;
};

static inline void point_interact(struct point_lanes *point, const struct points *points, size_t j,
                                  double4 softening2, double4 counted)
{
    double4 dx = double4_load(points->position[0] + j) - point->x;
    double4 dy = double4_load(points->position[1] + j) - point->y;
    double4 dz = double4_load(points->position[2] + j) - point->z;
    /* The square root and the division are independent, so they overlap in the pipeline. */
    double4 square = (dx * dx + dy * dy) + (dz * dz + softening2), inverse = counted / square;
    double4 binding = point->mass * double4_load(points->mass + j) * inverse * double4_sqrt(square);
    double4 scale = binding * inverse;
    dx *= scale;
    dy *= scale;
    dz *= scale;
    point->potential -= binding;
    point->fx += dx;
    point->fy += dy;
    point->fz += dz;
    double4_store(points->force[0] + j, double4_load(points->force[0] + j) - dx);
    double4_store(points->force[1] + j, double4_load(points->force[1] + j) - dy);
    double4_store(points->force[2] + j, double4_load(points->force[2] + j) - dz);
}

static inline size_t run_end(const struct points *points, size_t first, size_t length)
{
    return first + length < points->count ? first + length : points->count;
}

/* Each pair between two runs of `length` points, or within one if both begin at the same point.
 * `points` is a copy, which the compiler knows that no store can change. */
static inline void runs_interact(struct points points, size_t first, size_t other, size_t length,
                                 double softening)
{
    const double4 softening2 = double4_all(softening * softening), all = double4_all(1);
    size_t end = run_end(&points, other, length);
    for (size_t i = first; i < run_end(&points, first, length); i++) {
        struct point_lanes point = {.x = double4_all(points.position[0][i]),
                                    .y = double4_all(points.position[1][i]),
                                    .z = double4_all(points.position[2][i]),
                                    .mass = double4_all(points.mass[i])};
        size_t j = other;
        if (first == other) {
            /* Lanes up to i itself count for nothing, and are kept from dividing by zero. */
            size_t lane = i % LANES;
            double4 later = {0, lane < 1, lane < 2, lane < 3};
            point_interact(&point, &points, i - lane, softening2 + (all - later), later);
            j = i - lane + LANES;
        }
        for (; j < end; j += LANES)
            point_interact(&point, &points, j, softening2, all);
        points.force[0][i] += double4_sum(point.fx);
        points.force[1][i] += double4_sum(point.fy);
        points.force[2][i] += double4_sum(point.fz);
        points.potential[i] += double4_sum(point.potential);
    }
}

/* Pads the last SIMD vector with distant points of zero mass. Returns the padded count. */
static inline size_t points_pad(const struct points *points)
{
    size_t padded = (points->count + LANES - 1) / LANES * LANES;
    for (size_t i = points->count; i < padded; i++) {
        for (int axis = 0; axis < 3; axis++) {
            points->position[axis][i] = 1e100;
            points->force[axis][i] = 0;
        }
        points->mass[i] = points->potential[i] = 0;
    }
    return padded;
}

#endif
