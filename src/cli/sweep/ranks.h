/* Messages between the processes that mpirun started. MPI ends them all if one cannot be sent. */
#ifndef OHAOSIM_CLI_SWEEP_RANKS_H
#define OHAOSIM_CLI_SWEEP_RANKS_H

#include "io/base/problems.h"

enum { NO_RANK = -1 };

/* Without MPI, a process is rank 0 of 1. */
struct ranks {
    int own, count;
};

/* False after a problem, as when this build has no MPI. */
bool ranks_init(struct ranks *ranks, struct problems *problems);
/* Returns once every rank has called it. */
void ranks_finalize(void);

void ranks_send(int rank, const void *bytes, size_t size);
/* Puts the next message from any rank in `message`, and returns its sender; or NO_RANK, if none has
 * come and it is not to `wait`. */
int ranks_receive(struct text *message, bool wait);

#endif
