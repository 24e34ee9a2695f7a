/* What a user changes in a finished chart to make a figure of it. The texts are borrowed. */
#ifndef OHAOSIM_IO_PLOT_FIGURE_H
#define OHAOSIM_IO_PLOT_FIGURE_H

#include "io/plot/chart.h"

/* Each list is empty, or has one item for all panels, or one for each. */
struct axis_options {
    struct list labels, limits; /* texts; struct limits */
    bool log;                   /* was asked for, rather than chosen to suit the data */
};

struct figure_options {
    const char *title; /* NULL keeps the chart's own */
    struct axis_options x, y;
    double width, height; /* points; 0 to suit the chart */
    bool points;
    struct list overlays; /* FILE or FILE:X,Y,... */
};

/* False after a problem, such as an option that would have no effect on this chart. */
bool chart_apply_figure(struct chart *chart, const struct figure_options *figure,
                        struct problems *problems);

#endif
