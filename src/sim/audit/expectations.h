/* The scene's `metrics` and `expect`, taken and judged on a recording. */
#ifndef OHAOSIM_SIM_AUDIT_EXPECTATIONS_H
#define OHAOSIM_SIM_AUDIT_EXPECTATIONS_H

#include "sim/audit/base/context.h"

/* After the findings are final. False when memory ran out. */
bool expectations_judge(struct audit_context *context);

#endif
