/* A finished convergence study, for people and as JSON. */
#ifndef OHAOSIM_CLI_CONVERGE_REPORT_H
#define OHAOSIM_CLI_CONVERGE_REPORT_H

#include "cli/converge/study.h"

/* If quiet, only the metrics that did not converge. */
void convergence_print(const struct convergence_study *study, bool quiet);
void convergence_write_json(struct json *json, const struct convergence_study *study);

#endif
