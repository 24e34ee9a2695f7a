/* Checks that a sweep's outputs do not overwrite its inputs, each other or unrelated files. */
#ifndef OHAOSIM_CLI_SWEEP_OVERWRITE_H
#define OHAOSIM_CLI_SWEEP_OVERWRITE_H

#include "cli/base/command.h"
#include "io/sweep/runner.h"

/* False after a problem. */
bool overwrite_check_sweep(const struct sweep_runner *runner, const char *table,
                           const struct arguments *arguments, struct problems *problems);

#endif
