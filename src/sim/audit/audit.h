/* Checks a recorded trajectory against what a scene declares. docs/audit.md gives the method. */
#ifndef OHAOSIM_SIM_AUDIT_AUDIT_H
#define OHAOSIM_SIM_AUDIT_AUDIT_H

#include "sim/audit/base/results.h"

/* False when memory ran out. */
bool audit_run(struct audit *audit, struct audit_request request);

/* Whether the finding is at least this severe, and is not one that the scene expects. */
static inline bool audit_finding_reaches(const struct audit *audit,
                                         const struct audit_finding *found, enum severity severity)
{
    return found->severity >= severity && !(audit->expected >> found->code & 1);
}

/* Whether it has such a finding or a failed expectation. Never, for SEVERITY_NEVER. */
bool audit_has_failed(const struct audit *audit, const struct model *model, enum severity severity);

#endif
