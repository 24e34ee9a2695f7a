/* A metric's limit and error bound from its four finest levels, by Richardson extrapolation with
 * the observed order and Roache's grid convergence index (GCI). A series is judged by its worst
 * sample. */
#ifndef OHAOSIM_CLI_CONVERGE_RICHARDSON_H
#define OHAOSIM_CLI_CONVERGE_RICHARDSON_H

#include "cli/converge/level.h"

enum { LEVELS_JUDGED = 4 };

enum behaviour {
    BEHAVIOUR_EXACT,      /* the levels agree to rounding */
    BEHAVIOUR_REGULAR,    /* the differences shrink by a steady factor */
    BEHAVIOUR_IRREGULAR,  /* they show no order */
    BEHAVIOUR_GROWING,    /* they keep their sign, and do not shrink */
    BEHAVIOUR_UNRESOLVED, /* the integrator damps the motion out, even at the finest level */
    BEHAVIOUR_INCOMPLETE, /* some level diverged, or lacks a value that another has */
    BEHAVIOUR_UNMEASURED  /* no level has a value */
};
extern const char *const behaviour_names[];

struct estimate {
    enum behaviour behaviour;
    bool converged;
    bool is_zero;      /* within its error, so that `scale` is not its own size */
    double order;      /* NaN unless it is regular */
    double error;      /* NaN if there is no bound */
    double scale;      /* what the tolerance is relative to */
    size_t sufficient; /* if it converged, the coarsest of the levels that suffices */

    /* The limit is finest + gain (finest - previous). */
    const struct level_metric *finest, *previous;
    double gain;
};

struct criterion {
    double within;
    bool trajectories_agree; /* of the two finest levels, to the end */
};

/* The levels run from coarse to fine. Only those before the last LEVELS_JUDGED may be invalid. */
struct estimate estimate_metric(const struct level *levels, size_t count, size_t metric,
                                struct criterion criterion);
/* NaN for a sample that was not taken. */
double estimate_value(const struct estimate *estimate, size_t sample);
/* The farthest that any sample of a level is from the limit; NaN if they cannot be compared. */
double estimate_distance(const struct estimate *estimate, const struct level_metric *metric);

#endif
