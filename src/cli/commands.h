/* The commands. Each is one file in this folder, and is listed here and in main.c. */
#ifndef OHAOSIM_CLI_COMMANDS_H
#define OHAOSIM_CLI_COMMANDS_H

#include "cli/base/command.h"

extern const struct command run_command, check_command, audit_command, test_command, diff_command,
    sweep_command, merge_command, info_command, export_command, plot_command, explain_command,
    schema_command, fit_command;

extern const struct command converge_command;

#endif
