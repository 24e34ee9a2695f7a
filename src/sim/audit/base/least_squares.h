/* Weighted least squares for one body's translation or rotation, with bounds on the
 * coefficients.
 *
 * Each equation states, in m/s^2, that the observed minus the declared acceleration is a linear
 * combination of the other columns. Only the normal equations are kept, so the memory does not
 * grow with the recording. */
#ifndef OHAOSIM_SIM_AUDIT_BASE_LEAST_SQUARES_H
#define OHAOSIM_SIM_AUDIT_BASE_LEAST_SQUARES_H

#include <assert.h>

#include "sim/audit/base/results.h"

enum { MAX_SOURCES = 16, MAX_TERMS = 40 };

enum column {
    COLUMN_EXCESS,

    /* What a first-order method adds: the change in the declared acceleration over one step,
     * through positions and through velocities; and, where two steps are unequal, what comes of
     * kicking for the length of the later one, or of the earlier. */
    COLUMN_POSITION_LAG,
    COLUMN_VELOCITY_LAG,
    COLUMN_LATER_STEP,
    COLUMN_EARLIER_STEP,

    /* What may act undeclared. */
    COLUMN_DAMPING,
    COLUMN_QUADRATIC,
    COLUMN_CONSTANT, /* and two more */
    COLUMN_SPIN_DAMPING = COLUMN_CONSTANT + 3,

    /* What is left if the gyroscopic term is omitted; and if the second or the third principal
     * moment is doubled. */
    COLUMN_GYROSCOPIC,
    COLUMN_MOMENTS, /* and one more */

    COLUMN_TERMS = COLUMN_MOMENTS + 2, /* see `struct term` */
    COLUMN_COUNT = COLUMN_TERMS + MAX_TERMS
};

_Static_assert(COLUMN_COUNT <= 64, "a set of columns is the bits of a uint64_t");

static inline uint64_t column_bit(int column)
{
    assert(column >= 0 && column < COLUMN_COUNT);
    return (uint64_t)1 << column;
}

/* What an equation's columns are to be held against. */
struct equation_bounds {
    double gross;      /* the sum of the sources' sizes */
    double error;      /* a bound on what the method and the gaps between frames add */
    double noise;      /* a bound on what the rounding of poses adds */
    double spin_noise; /* and that of a recorded spin, which is differenced only once */
    double gusts;      /* how far another engine's gusts may be from ours */
};

struct equation {
    struct equation_bounds bounds;
    int width;            /* the columns in use */
    double steps;         /* of the scene's, from one frame to the next */
    double before, after; /* s: the intervals on either side of its frame */
    dvec3 columns[COLUMN_COUNT];
};

/* Successive equations are merged while rounding dominates them. Their weights t (T - t), over a
 * window of length T, have a constant second difference, so the rounding falls as 1 / T^2. The
 * window's end is not known in advance, so the sums weighted by t and by t^2 are kept. */
struct window {
    size_t count;
    double time, length; /* s: from its start to its last equation, and to its end */
    double weights[2];
    struct equation_bounds bounds[2];
    double jitter, spin_jitter; /* m and m/s: the greatest noises, before they are differenced */
    ARRAY_OF(dvec3) columns;    /* the two sums of each */
};

/* It must not move. The arena that it is given owns its memory. */
struct least_squares {
    int width;
    ARRAY_OF(double) products;    /* the upper triangle, by column */
    double errors, noises, gusts; /* weighted sums of squares */
    size_t count;                 /* of equations */

    double stride; /* the least `steps` of any equation */
    struct window window;

    /* Equations that are far from what is declared, and the same way as the two before. */
    size_t misfits, streak;
    double worst_misfit; /* m/s^2 */
    dvec3 last_excess;
};

struct least_squares_limits {
    struct arena *arena;
    size_t max_summed;
    double tolerance; /* for a misfit, as a share of the gross */
};

void least_squares_add(struct least_squares *fit, const struct equation *row,
                       struct least_squares_limits limits);
/* Call where the rows stop being successive, and after the last. */
void least_squares_flush(struct least_squares *fit, struct least_squares_limits limits);

struct regression_result {
    uint64_t columns; /* a bit for each that was fitted */
    struct estimate coefficients[COLUMN_COUNT];
    double residual;       /* the weighted sum of squares */
    double unexplained;    /* the same, beyond what errors, noise and gusts give */
    bool is_within_errors; /* the errors alone account for the residual */
};

/* Fits the columns that have a bit in either set. It leaves out empty columns, and those `extras`
 * that are collinear with the rest. The coefficient of one of `gains` is its gain, less 1. */
struct regression_result least_squares_solve(const struct least_squares *fit, uint64_t gains,
                                             uint64_t extras);

static inline bool estimate_excludes_zero(struct estimate estimate, double tolerance)
{
    return estimate.low > tolerance || estimate.high < -tolerance;
}

#endif
