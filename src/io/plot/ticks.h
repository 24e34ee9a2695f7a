/* An axis's range and its round numbers. */
#ifndef OHAOSIM_IO_PLOT_TICKS_H
#define OHAOSIM_IO_PLOT_TICKS_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

struct axis_scale {
    double low, high;
    bool log;
};

/* The ends of a range that the user has fixed. Zeroed, both follow the data. */
struct limits {
    bool has_low, has_high;
    double low, high;
};

/* Beyond this, the width of a range could overflow. */
#define SCALE_LIMIT 1e290

static inline bool scale_shows(const struct axis_scale *scale, double value)
{
    return fabs(value) <= SCALE_LIMIT && (!scale->log || value >= 1 / SCALE_LIMIT);
}

/* 0 at the low end, and 1 at the high. */
double scale_share(const struct axis_scale *scale, double value);
/* Adds this share of its width to each end. A range of one value, or of none, gets a width. */
struct axis_scale scale_padded(struct axis_scale scale, double share);
/* An end that is not fixed moves if the range would otherwise be empty. */
struct axis_scale scale_limited(struct axis_scale scale, struct limits limits);

enum { MAX_TICKS = 24 };

struct tick {
    double value;
    char label[32];
};

/* A tick's value is offset + label * 10^exponent, which keeps labels short. */
struct ticks {
    struct tick items[MAX_TICKS];
    size_t count;
    int exponent;
    double offset;
};

/* Multiples of 1, 2 or 5 times a power of ten, or powers of ten, that cut the range into at most
 * about so many parts. The range must have a width. */
struct ticks ticks_choose(struct axis_scale scale, int parts, bool whole_numbers);
/* As in "energy − 0.5 (10⁻⁶ J)". The units may be NULL. */
void ticks_title(const struct ticks *ticks, const char *name, const char *units, char *title,
                 size_t size);

#endif
