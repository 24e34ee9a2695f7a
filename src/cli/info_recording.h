/* The part of `ohaosim info` that describes a CSV recording. */
#ifndef OHAOSIM_CLI_INFO_RECORDING_H
#define OHAOSIM_CLI_INFO_RECORDING_H

#include "cli/base/command.h"

void info_describe_recording(const struct arguments *arguments, struct problems *problems);

#endif
