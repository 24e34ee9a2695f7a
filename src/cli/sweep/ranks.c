#include "cli/sweep/ranks.h"

#include <stdlib.h>

#ifdef HAVE_MPI

#include <limits.h>
#include <mpi.h>
#include <time.h>

#include "cli/base/command.h"
#include "cli/base/terminal.h"

bool ranks_init(struct ranks *ranks, struct problems *problems)
{
    int level = 0;
    if (MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level) != MPI_SUCCESS ||
        level < MPI_THREAD_FUNNELED)
        return problem_of_system(problems, "cannot start MPI with threads");
    MPI_Comm_rank(MPI_COMM_WORLD, &ranks->own);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks->count);
    return true;
}

void ranks_finalize(void)
{
    MPI_Finalize();
}

/* If a message is dropped, the rank at the other end waits for ever. */
static void abort_all_ranks(void)
{
    print_styled(stderr, STYLE_PLAIN, "ohaosim: no room for a message between ranks\n");
    MPI_Abort(MPI_COMM_WORLD, EXIT_SYSTEM);
}

void ranks_send(int rank, const void *bytes, size_t size)
{
    if (size > INT_MAX)
        abort_all_ranks();
    MPI_Send(bytes, (int)size, MPI_BYTE, rank, 0, MPI_COMM_WORLD);
}

/* Polls and sleeps, because MPI's blocking calls spin on a core that a run could use. MPI_Iprobe
 * checks its queue before it makes progress, so a new message shows only at the second probe. */
int ranks_receive(struct text *message, bool wait)
{
    MPI_Status status;
    int arrived = 0, size = 0;
    for (int probes = 0; !arrived; probes++) {
        if (probes >= 2 && !wait)
            return NO_RANK;
        if (probes >= 2)
            nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
        MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &arrived, &status);
    }
    MPI_Get_count(&status, MPI_BYTE, &size);
    char *bytes = malloc((size_t)size);
    text_truncate(message, 0);
    if (bytes) {
        MPI_Recv(bytes, size, MPI_BYTE, status.MPI_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        text_append(message, bytes, (size_t)size);
    }
    if (!bytes || message->failed)
        abort_all_ranks();
    free(bytes);
    return status.MPI_SOURCE;
}

#else /* Without MPI there is one rank, so no message is ever sent. */

bool ranks_init(struct ranks *ranks, struct problems *problems)
{
    (void)ranks;
    return problem_at(problems, NOWHERE,
                      "this ohaosim was built without MPI; install Open MPI (libopenmpi-dev) and "
                      "configure it again, or use --shard");
}

void ranks_finalize(void)
{
    abort();
}

void ranks_send(int rank, const void *bytes, size_t size)
{
    (void)rank, (void)bytes, (void)size;
    abort();
}

int ranks_receive(struct text *message, bool wait)
{
    (void)message, (void)wait;
    abort();
}

#endif
