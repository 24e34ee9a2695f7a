/* Whether a sweep's files can be written with no harm to its inputs, or to each other. */
#ifndef OHAOSIM_CLI_SWEEP_DESTINATIONS_H
#define OHAOSIM_CLI_SWEEP_DESTINATIONS_H

#include "io/sweep/study.h"

/* The sheet may be NULL. False after a problem. */
bool destinations_check(const struct study *study, const char *table, const char *sheet,
                        struct problems *problems);

#endif
