/* `ohaosim audit --plot`. Each function does nothing without that option, and returns false after a
 * problem. */
#ifndef OHAOSIM_CLI_AUDIT_PLOT_H
#define OHAOSIM_CLI_AUDIT_PLOT_H

#include "cli/base/command.h"
#include "sim/audit/audit.h"

/* Whether the picture may be written. */
bool audit_plot_check(const struct scene *scene, const struct arguments *arguments,
                      struct problems *problems);
bool audit_plot_write(const struct audit *audit, const struct audit_request *request,
                      const struct arguments *arguments, struct problems *problems);

#endif
