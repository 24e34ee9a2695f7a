/* Resuming a sweep from the .part file of an earlier attempt. */
#ifndef OHAOSIM_CLI_SWEEP_RESUME_H
#define OHAOSIM_CLI_SWEEP_RESUME_H

#include "cli/base/command.h"
#include "io/result/stale_part.h"
#include "io/sweep/runner.h"
#include "io/sweep/writer.h"

/* Without --resume or --force, it prints what it chose. STALE_PART_REFUSE follows a problem. */
enum stale_part_action resume_choose_action(const struct sweep_runner *runner,
                                            const struct part_file *part,
                                            const struct arguments *arguments);

/* Adds the part's rows to a new journal, or reports why it cannot. */
void resume_copy_rows(struct sweep_writer *writer, const struct part_file *part);

#endif
