/* Charts of a sweep: a panel for each metric, of the kind that suits what was varied. */
#ifndef OHAOSIM_IO_PLOT_SWEEP_CHART_H
#define OHAOSIM_IO_PLOT_SWEEP_CHART_H

#include "io/plot/chart.h"

/* Of the request's one file. False after a problem. */
bool chart_of_sweep(struct chart *chart, const struct plot_request *request,
                    struct problems *problems);

#endif
