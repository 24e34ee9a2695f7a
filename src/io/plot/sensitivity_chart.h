/* Sobol's indices as bars: a panel for each metric of a Saltelli sweep. */
#ifndef OHAOSIM_IO_PLOT_SENSITIVITY_CHART_H
#define OHAOSIM_IO_PLOT_SENSITIVITY_CHART_H

#include "io/plot/chart.h"

/* Adds the panels of the sweep in this file, or none if no metric has indices. Returns how many did
 * not fit. It may report a problem. */
size_t chart_add_sensitivity(struct chart *chart, const char *path, struct problems *problems);

#endif
