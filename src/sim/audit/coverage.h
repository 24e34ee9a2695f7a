/* How much of each body's motion an audit has checked. */
#ifndef OHAOSIM_SIM_AUDIT_COVERAGE_H
#define OHAOSIM_SIM_AUDIT_COVERAGE_H

#include "sim/audit/base/context.h"

/* After every check. Fills the audit's coverage and its counts of samples from the marks of
 * audit_context_checked, and raises `nothing-audited`. False when memory ran out. */
bool coverage_measure(struct audit_context *context);

#endif
