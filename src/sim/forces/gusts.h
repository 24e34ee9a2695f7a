/* What wind and turbulence share: noise in place and time. */
#ifndef OHAOSIM_SIM_FORCES_GUSTS_H
#define OHAOSIM_SIM_FORCES_GUSTS_H

#include "sim/forces/field.h"

/* The whole entry of a turbulence, and the start of a wind's. */
struct gusts {
    struct field field;
    double gust, magnitude; /* a wind has the first, and turbulence the second */
    double frequency, scale;
    int64_t seed;

    /* Derived. The laws get all their noise through `noise`, from metres and seconds. */
    uint64_t stream;
    bool flat;
    dvec3 (*noise)(const struct gusts *gusts, dvec3 position, double time);
};

/* Each component is in (-1, 1). */
dvec3 gusts_noise(const struct gusts *gusts, dvec3 position, double time);

/* N: about the most that the noise adds along an axis, where the whole push is this. */
static inline double gusts_amplitude(const struct gusts *gusts, dvec3 push)
{
    return gusts->gust * vec_length(push) + gusts->magnitude;
}

/* A table's `prepare`. */
bool gusts_prepare(void *entry, struct setup *setup);

#define GUSTS_KEYS(default_scale)                                                                  \
    {KEY(KEY_NUMBER, struct gusts, frequency), .unit = "1/s", .range = RANGE_NOT_NEGATIVE,         \
     .fallback = 1, .help = "How often the noise takes a new value at one place"},                 \
        {KEY(KEY_NUMBER, struct gusts, scale), .unit = "m", .range = RANGE_POSITIVE,               \
         .fallback = (default_scale), .help = "The distance over which it takes a new value"},     \
    {                                                                                              \
        KEY(KEY_INTEGER, struct gusts, seed),                                                      \
            .help = "Chooses the noise, together with world.seed"                                  \
    }

#endif
