/* The inverse-square law, clamped inside one distance and cut off beyond another. */
#ifndef OHAOSIM_SIM_FORCES_INVERSE_SQUARE_H
#define OHAOSIM_SIM_FORCES_INVERSE_SQUARE_H

#include "sim/keys/keys.h"

/* For an attraction of unit strength. The potential is continuous across both limits. */
struct attraction {
    double pull, slope; /* the slope is of the pull, with distance */
    double potential;
};

/* An absent `max_distance` is NaN. */
static inline struct attraction inverse_square(double distance, double min_distance,
                                               double max_distance)
{
    if (distance > max_distance)
        return (struct attraction){0, 0, -1 / max_distance};
    double inverse = 1 / scalar_max(distance, min_distance), pull = inverse * inverse;
    if (distance < min_distance)
        return (struct attraction){pull, 0, -inverse + pull * (distance - min_distance)};
    if (distance == 0) /* where it has no direction */
        return (struct attraction){0};
    return (struct attraction){pull, -2 * pull * inverse, -inverse};
}

#define INVERSE_SQUARE_KEYS(owner)                                                                 \
    {KEY(KEY_NUMBER, owner, min_distance), .unit = "m", .range = RANGE_NOT_NEGATIVE,               \
     .help = "Nearer than this, the force grows no more"},                                         \
    {                                                                                              \
        KEY(KEY_NUMBER, owner, max_distance), .unit = "m", .range = RANGE_POSITIVE, .no_limit = 1, \
                                              .absent = "none",                                    \
                                              .help = "Farther than this, there is no force"       \
    }

static inline bool inverse_square_check(double min_distance, double max_distance,
                                        struct setup *setup)
{
    return !(max_distance < min_distance) ||
           setup_fail(setup, "max_distance", "\"max_distance\" is less than \"min_distance\"");
}

#endif
