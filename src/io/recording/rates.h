/* An audit of a recording whose bodies may be logged at different rates. */
#ifndef OHAOSIM_IO_RECORDING_RATES_H
#define OHAOSIM_IO_RECORDING_RATES_H

#include "sim/audit/audit.h"

/* As audit_run. Bodies that it leaves unchecked are audited again on the frames of a slower body.
 * False when memory ran out. */
bool audit_at_each_rate(struct audit *audit, struct audit_request request);

/* Appends another audit's finding, with a copy of all that it points to. */
void audit_adopt_finding(struct audit *audit, struct audit_finding found);

#endif
