/* A run file as a series of draw lists. A function that returns false has reported a problem. */
#ifndef OHAOSIM_IO_PLOT_FRAME_FRAME_SOURCE_H
#define OHAOSIM_IO_PLOT_FRAME_FRAME_SOURCE_H

#include "io/plot/frame/colouring.h"
#include "io/plot/frame/draw_list.h"
#include "io/result/playback.h"

/* It must not move. */
struct frame_source {
    struct playback playback;
    struct draw_list draw_list;
    struct colouring colouring; /* which the caller may set, once its scale is finished */
    bool hides_contacts;
    double start, end; /* s: of the first frame and the last */

    size_t lost; /* bodies and particles that the draw list lacks, because they have diverged */

    /* Its own, in the playback's arena. */
    bool *known, *shown;
    enum switching *sources, *rays, *softs;
    ARRAY_OF(struct switch_row) switches;
    ARRAY_OF(struct waypoint) waypoints;
};

/* Close it whatever this returns. */
bool frame_source_open(struct frame_source *frame_source, const char *path,
                       struct problems *problems);
void frame_source_close(struct frame_source *frame_source);

/* From now on each draw list shows where the rigid bodies have been. */
bool frame_source_trace_paths(struct frame_source *frame_source);
/* Draw lists the recorded frame that is nearest to this time. */
bool frame_source_seek(struct frame_source *frame_source, double time);

#endif
