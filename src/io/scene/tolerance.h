/* How far two values may lie apart and still count as the same. */
#ifndef OHAOSIM_IO_SCENE_TOLERANCE_H
#define OHAOSIM_IO_SCENE_TOLERANCE_H

#include "sim/keys/keys.h"

struct tolerance {
    double within;   /* in the value's own unit */
    double relative; /* a share of the larger value's size */
};

/* The scene's `baseline` block. */
extern const struct key_table baseline_table;

static inline bool tolerance_is_exact(struct tolerance tolerance)
{
    return tolerance.within == 0 && tolerance.relative == 0;
}

static inline double tolerance_at(struct tolerance tolerance, double size)
{
    return tolerance.within + tolerance.relative * size;
}

/* What is not finite matches only its like. */
bool tolerance_accepts(struct tolerance tolerance, double a, double b);

#endif
