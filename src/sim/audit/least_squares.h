/* Weighted least squares for one body's translation or rotation, with bounds on the
 * coefficients.
 *
 * Each equation states, in m/s^2, that the observed minus the declared acceleration is a linear
 * combination of the other columns. Only the normal equations are kept, so the memory does not
 * grow with the recording. */
#ifndef OHAOSIM_SIM_AUDIT_LEAST_SQUARES_H
#define OHAOSIM_SIM_AUDIT_LEAST_SQUARES_H

#include "sim/audit/audit.h"

enum { MAX_SOURCES = 16 };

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

    COLUMN_SOURCES = COLUMN_CONSTANT + 3, /* their coefficients are their gains, less 1 */
    COLUMN_COUNT = COLUMN_SOURCES + MAX_SOURCES
};

_Static_assert(COLUMN_COUNT <= 32, "a set of columns is the bits of a uint32_t");

struct equation {
    dvec3 columns[COLUMN_COUNT];
    int width;       /* the columns in use */
    double gross;    /* the sum of the sources' sizes */
    double error;    /* a bound on what the method and the gaps between frames add */
    double noise;    /* a bound on what rounding adds */
    double gusts;    /* how far another engine's gusts may be from ours */
    double steps;    /* of the scene's, from one frame to the next */
    double duration; /* s */
};

struct least_squares {
    double products[COLUMN_COUNT][COLUMN_COUNT]; /* the upper triangle */
    double errors, noises, gusts;                /* weighted sums of squares */
    size_t count;                                /* of equations */

    double stride; /* the least `steps` of any equation */

    /* Successive rows are summed while they are noisy: their rounding cancels. */
    struct equation pending;
    size_t pending_count;

    /* Equations that are far from what is declared, and the same way as the two before. */
    size_t misfits, streak;
    double worst_misfit; /* m/s^2 */
    dvec3 last_excess;
};

struct least_squares_limits {
    size_t max_summed;
    double tolerance; /* for a misfit, as a share of the gross */
};

void least_squares_add(struct least_squares *fit, const struct equation *row,
                       struct least_squares_limits limits);
/* Call where the rows stop being successive, and after the last. */
void least_squares_flush(struct least_squares *fit, struct least_squares_limits limits);

struct regression_result {
    uint32_t columns; /* a bit for each that was fitted */
    struct estimate coefficients[COLUMN_COUNT];
    double unexplained; /* the weighted sum of squares, beyond what errors, noise and gusts give */
};

/* Fits the columns that have a bit. It leaves out empty columns, and undeclared terms that are
 * collinear with the rest. */
struct regression_result least_squares_solve(const struct least_squares *fit, uint32_t columns);

#endif
