/* Sobol's indices in a sweep's summary. */
#ifndef OHAOSIM_CLI_SWEEP_SENSITIVITY_REPORT_H
#define OHAOSIM_CLI_SWEEP_SENSITIVITY_REPORT_H

#include "cli/base/summary.h"
#include "io/sweep/sensitivity.h"

/* The members "sensitivity" and "saltelli", if the design is Saltelli's. */
void sensitivity_write(struct json *json, const struct sensitivity *sensitivity);
/* What the summary has of them for this metric. */
void sensitivity_print(const cJSON *summary, const char *metric);

#endif
