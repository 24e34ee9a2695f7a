/* Which frames of two trajectories are of the same time. */
#ifndef OHAOSIM_IO_REGRESSION_FRAME_PAIRS_H
#define OHAOSIM_IO_REGRESSION_FRAME_PAIRS_H

#include "io/regression/trajectory.h"

struct frame_pairs {
    size_t (*items)[2]; /* a frame of each side, ascending */
    size_t count;

    /* By side: the frames with no partner that neither a finer spacing nor another start or end
     * explains, and the first of them. */
    size_t unmatched_count[2], first_unmatched[2];
};

/* In the arena. False when memory ran out. */
bool frame_pairs_find(struct frame_pairs *pairs, const struct trajectory *const sides[2],
                      struct arena *arena);

#endif
