/* Whether a sweep's files can be written with no harm to its inputs, to each other, or to the files
 * that have their names now. */
#ifndef OHAOSIM_CLI_SWEEP_DESTINATIONS_H
#define OHAOSIM_CLI_SWEEP_DESTINATIONS_H

#include "cli/command.h"
#include "io/sweep/runner.h"

/* False after a problem. */
bool destinations_check(const struct sweep_runner *runner, const char *table,
                        const struct arguments *arguments, struct problems *problems);

#endif
