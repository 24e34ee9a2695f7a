/* The last ticks of one expression, and its value between them. */
#ifndef OHAOSIM_IO_FIT_TICK_HISTORY_H
#define OHAOSIM_IO_FIT_TICK_HISTORY_H

#include <stdint.h>

enum { MAX_STENCIL = 8, HISTORY_TICKS = 32 };

/* Each array is a ring, by tick. */
struct tick_history {
    double values[HISTORY_TICKS];
    double jumps[HISTORY_TICKS]; /* the share of the tick before, at which any impact fell */
    int64_t last;
};

void tick_history_add(struct tick_history *history, int64_t tick, double value, double jump);

/* By a polynomial through `stencil` ticks, none of them across an impact. `ticks` is the time over
 * dt. It looks up to stencil + 1 ticks past the one before that time, as far as there are any. */
double tick_history_at(const struct tick_history *history, double ticks, int stencil);

#endif
