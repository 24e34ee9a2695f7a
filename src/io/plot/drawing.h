/* The parts of drawing a chart: page.c lays it out, axes.c draws a panel around its data, and
 * strokes.c draws the data. */
#ifndef OHAOSIM_IO_PLOT_DRAWING_H
#define OHAOSIM_IO_PLOT_DRAWING_H

#include "io/plot/chart.h"
#include "io/plot/decimate.h"
#include "io/plot/ticks.h"

#define SMALL_TEXT 9.0
#define BODY_TEXT 10.0
#define BADGE_RADIUS 6.0

struct box {
    double left, top, width, height;
};

/* Where a panel's values go on the page. */
struct view {
    struct box box;
    struct axis_scale x, y, shade;
    bool crops; /* limits may leave values outside the box */
};

/* NaN for a value that its axis cannot show. */
struct point view_place(const struct view *view, double x, double y);

/* The box is that of the data: ticks, titles and a colour bar go around it. */
void panel_draw(struct canvas *canvas, const struct panel *panel, struct box box,
                struct arena *scratch);
void badge_draw(struct canvas *canvas, const struct remark *remark, double x, double y);

/* A failure stays set in the arena. */
void series_draw(struct canvas *canvas, const struct series *series, const struct view *view,
                 struct arena *scratch);
/* For a legend, to the right of this point. */
void pen_draw_sample(struct canvas *canvas, struct pen pen, struct point at, double width);

#endif
