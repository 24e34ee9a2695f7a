/* Whether a recording holds what an expression reads. */
#ifndef OHAOSIM_SIM_AUDIT_MEASURABLE_H
#define OHAOSIM_SIM_AUDIT_MEASURABLE_H

#include "sim/audit/base/context.h"

struct shortfall {
    char reason[256]; /* empty if there is none */
};

/* After the screening. The formula may be absent. */
struct shortfall measurable_check(const struct audit_context *context,
                                  const struct formula *formula);

#endif
