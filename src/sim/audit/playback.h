/* A world that goes through a recording tick by tick, for a run's measurements to be taken of it.
 *
 * A recording is rounded, and may lack velocities and the ticks between its frames. So there are
 * several ways to read it, and how far their results differ is the uncertainty. */
#ifndef OHAOSIM_SIM_AUDIT_PLAYBACK_H
#define OHAOSIM_SIM_AUDIT_PLAYBACK_H

#include "sim/audit/base/context.h"

enum rendition {
    RENDITION_CENTRED, /* the best: a parabola through a frame and its two neighbours */
    /* Parabolas through the last three frames, and the next three. One of them is on the right side
     * of any single impact. */
    RENDITION_BEHIND,
    RENDITION_AHEAD,
    RENDITION_ROUNDED, /* from here on the centred one, with patterns of rounding errors added */
    RENDITION_COUNT = RENDITION_ROUNDED + 4
};

struct playback {
    struct audit_context *context; /* whose world it poses */
    int rendition;
    unsigned reads; /* the expr_reads of all that will be measured */
    size_t frame;   /* the last that is not after the present tick, or the first */
};

/* From a replay_restart, ticks ascend. The state that it leaves becomes the world's `before`. */
void playback_go_to(struct playback *playback, int64_t tick);

#endif
