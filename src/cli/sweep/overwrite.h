/* Whether a sweep's files can be written with no harm to its inputs, to each other, or to the files
 * that have their names now. */
#ifndef OHAOSIM_CLI_SWEEP_OVERWRITE_H
#define OHAOSIM_CLI_SWEEP_OVERWRITE_H

#include "cli/base/command.h"
#include "io/sweep/study.h"

/* False after a problem. */
bool overwrite_check_sweep(const struct study *study, const char *table,
                           const struct arguments *arguments, struct problems *problems);

#endif
