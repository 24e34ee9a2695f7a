/* The data of a fit with the fitted run, over the residuals. */
#ifndef OHAOSIM_IO_PLOT_FIT_CHART_H
#define OHAOSIM_IO_PLOT_FIT_CHART_H

#include "io/fit/fit.h"
#include "io/plot/chart.h"

/* It runs the scene once more, for a curve between the data's times. */
void chart_of_fit(struct chart *chart, const char *title, const struct fit_problem *problem,
                  const struct fit *fit);

#endif
