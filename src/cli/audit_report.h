/* What `ohaosim audit` says: as text or JSON, and as JUnit XML beside either. */
#ifndef OHAOSIM_CLI_AUDIT_REPORT_H
#define OHAOSIM_CLI_AUDIT_REPORT_H

#include "cli/base/command.h"
#include "sim/audit/audit.h"

void audit_show(const struct audit *audit, const struct audit_request *request,
                const struct arguments *arguments, struct problems *problems);
/* False after a problem. */
bool audit_write_junit(const struct audit *audit, const struct model *model,
                       const struct arguments *arguments, struct problems *problems);

#endif
