/* What the charts of runs share. The runs are opened one at a time, and each adds its lines to the
 * same panels. One run's lines differ in colour; among several, colour tells the run and the dash
 * tells the line.
 *
 * A function that returns false has reported a problem, or left the chart's arena failed. */
#ifndef OHAOSIM_IO_PLOT_OVERLAY_H
#define OHAOSIM_IO_PLOT_OVERLAY_H

#include "io/plot/chart.h"
#include "io/result/playback.h"

/* Where a finding starts. */
struct onset {
    const struct remark *remark;
    const char *code;
    bool is_note;
    double time;   /* s */
    size_t frame;  /* the first that is not before it */
    uint32_t body; /* the first that it names, as model_name takes it; or NO_INDEX */
};

struct overlay {
    struct chart *chart;
    const struct plot_request *request;
    struct problems *problems;
    struct list tracks;   /* see paths.c */
    int up;               /* the first run's upright axis */
    int findings, marked; /* so far */

    /* The run that is open. */
    size_t run;
    struct playback playback;
    double *time; /* s, by frame */
    struct list onsets;
};

#define TIME_AXIS ((struct axis){"time", "s"})

static inline bool overlay_is_single(const struct overlay *overlay)
{
    return overlay->request->files.count == 1;
}

/* Lines of one label look alike. One with no label gets no legend entry. */
void overlay_add_line(struct overlay *overlay, struct panel *panel, size_t run, const char *label,
                      struct series series);

/* All panels but the last, which is for the paths. */
bool dashboard_add_run(struct overlay *overlay);
bool values_add_run(struct overlay *overlay);
bool paths_add_run(struct overlay *overlay);
/* Once every run is added. */
void paths_fill_panel(struct overlay *overlay, struct panel *panel);

#endif
