/* A run file as a series of sketches. A function that returns false has reported a problem. */
#ifndef OHAOSIM_IO_PLOT_FRAME_FOOTAGE_H
#define OHAOSIM_IO_PLOT_FRAME_FOOTAGE_H

#include "io/plot/frame/sketch.h"
#include "io/result/playback.h"

/* It must not move. */
struct footage {
    struct playback playback;
    struct sketch sketch;
    double start, end; /* s: of the first frame and the last */

    size_t lost; /* bodies and particles that the sketch lacks, because they have diverged */

    /* Its own, in the playback's arena. */
    bool *known, *shown;
    enum switching *sources, *rays, *softs;
    ARRAY_OF(struct switch_row) switches;
    ARRAY_OF(struct waypoint) waypoints;
};

/* Close it whatever this returns. */
bool footage_open(struct footage *footage, const char *path, struct problems *problems);
void footage_close(struct footage *footage);

/* From now on each sketch shows where the rigid bodies have been. */
bool footage_trace_paths(struct footage *footage);
/* Sketches the recorded frame that is nearest to this time. */
bool footage_sketch(struct footage *footage, double time);

#endif
