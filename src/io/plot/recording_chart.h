/* Charts of recordings, which have no scene inside, and of an audit's residuals. */
#ifndef OHAOSIM_IO_PLOT_RECORDING_CHART_H
#define OHAOSIM_IO_PLOT_RECORDING_CHART_H

#include "io/plot/chart.h"
#include "io/recording/recording.h"
#include "sim/audit/audit.h"

/* There is a recording for each of the request's files. `up` is UP_IS_Y, UP_IS_Z or CHOICE_UNSAID.
 * False after a problem. */
bool chart_of_recordings(struct chart *chart, const struct plot_request *request,
                         const struct recording *recordings, int up, struct problems *problems);

/* The audit has kept its residuals. */
void chart_of_audit(struct chart *chart, const char *title, const struct audit *audit,
                    const struct audit_request *request);

#endif
