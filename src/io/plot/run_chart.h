/* Charts of runs: the dashboard, the paths, or expressions. */
#ifndef OHAOSIM_IO_PLOT_RUN_CHART_H
#define OHAOSIM_IO_PLOT_RUN_CHART_H

#include "io/plot/chart.h"

/* Overlays the request's files. False after a problem. */
bool chart_of_runs(struct chart *chart, const struct plot_request *request,
                   struct problems *problems);

#endif
