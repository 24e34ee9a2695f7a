/* Going on from the part that an earlier attempt at a sweep has left. */
#ifndef OHAOSIM_CLI_SWEEP_RESUMPTION_H
#define OHAOSIM_CLI_SWEEP_RESUMPTION_H

#include "cli/command.h"
#include "io/result/stale_part.h"
#include "io/sweep/runner.h"
#include "io/sweep/writer.h"

/* Given neither --resume nor --force, it says what it chose. A refusal has been reported. */
enum stale_part_action resumption_choose(const struct sweep_runner *runner,
                                         const struct part_file *part,
                                         const struct arguments *arguments);

/* Adds the part's rows to a new journal, or reports why it cannot. */
void resumption_copy(struct sweep_writer *writer, const struct part_file *part);

#endif
