/* The ways to draw one column of a sweep. A failure stays set in the chart's arena. */
#ifndef OHAOSIM_IO_PLOT_SWEEP_PANELS_H
#define OHAOSIM_IO_PLOT_SWEEP_PANELS_H

#include "io/plot/sweep_columns.h"

struct sweep_plot {
    struct chart *chart;
    const struct sweep_columns *table;
    struct panel *panel;
    const struct sweep_column *value, *x, *by; /* the last two may be NULL */
};

/* A line through the means at each x, for each value of `by`. */
void sweep_draw_lines(const struct sweep_plot *plot);
/* A dot for each run, or each sample of a series, coloured by `by`. */
void sweep_draw_scatter(const struct sweep_plot *plot);
/* The value as a colour over x and `by`: a grid's means as cells, or samples as dots. */
void sweep_draw_map(const struct sweep_plot *plot);
/* Each run's series against time, coloured by `by`. */
void sweep_draw_series(const struct sweep_plot *plot);
void sweep_draw_histogram(const struct sweep_plot *plot);

#endif
