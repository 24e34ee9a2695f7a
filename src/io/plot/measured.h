/* Points from a CSV file, such as measurements, laid over a chart's panels. */
#ifndef OHAOSIM_IO_PLOT_MEASURED_H
#define OHAOSIM_IO_PLOT_MEASURED_H

#include "io/plot/chart.h"

/* The file that FILE or FILE:X,Y,... names. A file's own name may hold a colon. */
const char *measured_path(struct chart *chart, const char *argument);
/* False after a problem. */
bool chart_add_measured(struct chart *chart, const char *argument, struct problems *problems);

#endif
