/* A sweep's runs as work for the dispatcher, and their rows on the way to its writer. */
#ifndef OHAOSIM_CLI_SWEEP_ROWS_H
#define OHAOSIM_CLI_SWEEP_ROWS_H

#include "cli/sweep/dispatch.h"
#include "io/sweep/runner.h"
#include "io/sweep/writer.h"

struct run_function rows_function(const struct sweep_runner *runner);
/* Adds the rows that the writer lacks. Returns the signal that interrupted it, or 0. */
int rows_coordinate(const struct dispatcher *dispatcher, const struct sweep_runner *runner,
                    struct sweep_writer *writer);

#endif
