/* An audit's outcome as JSON. */
#ifndef OHAOSIM_IO_REPORT_AUDIT_REPORT_H
#define OHAOSIM_IO_REPORT_AUDIT_REPORT_H

#include "io/base/json_writer.h"
#include "sim/audit/audit.h"

extern const char *const aspect_names[ASPECT_COUNT];

/* By code, and within a code the most severe first. */
void report_audit_findings(struct json *json, const char *key, const struct model *model,
                           const struct audit *audit);
/* The members from "samples" to "uncertainties", into an open object. */
void report_audit(struct json *json, const struct model *model, const struct audit *audit);

#endif
