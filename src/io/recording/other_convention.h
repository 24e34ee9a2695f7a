/* The finding `other-convention`: a recording that is at fault only as it was read. */
#ifndef OHAOSIM_IO_RECORDING_OTHER_CONVENTION_H
#define OHAOSIM_IO_RECORDING_OTHER_CONVENTION_H

#include "io/recording/recording.h"
#include "sim/audit/audit.h"

/* For a finished audit of the recording that `reading` gave with this sample, which may be NULL. If
 * other options explain its faults, a finding that names them takes the place of its findings and
 * gains. False when memory ran out. */
bool audit_try_other_conventions(struct audit *audit, struct audit_request request,
                                 struct recording_request reading, const struct log *sample);

#endif
