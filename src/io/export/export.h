/* Turning a result into a file for other programs. Each format is one file in this folder.
 *
 * None takes memory that grows with the number of frames or runs. Each returns false after a
 * problem or when it was told to stop, and then an earlier output is as it was. */
#ifndef OHAOSIM_IO_EXPORT_EXPORT_H
#define OHAOSIM_IO_EXPORT_EXPORT_H

#include "io/base/problems.h"
#include "sim/base/arena.h"

struct export_job {
    const char *input, *output;
    struct list expressions; /* for a run's CSV, in place of its bodies */
    struct problems *problems;

    /* Is told what share of the work is done, and returns whether to go on. */
    bool (*proceed)(void *owner, double share);
    void *owner;

    size_t count; /* set to the frames or runs that were written */
};

/* For the two CSV, the output "-" is standard output. */
#define EXPORT_BODY_COLUMNS "time,body,x,y,z,vx,vy,vz,qw,qx,qy,qz,wx,wy,wz"

/* Whether the output exists, with the time and expressions on the input's scene for its columns.
 * It reports nothing. */
bool export_finds_own_values(const struct export_job *job);

bool export_run_csv(struct export_job *job);
bool export_sweep_csv(struct export_job *job);
bool export_run_h5(struct export_job *job);
bool export_sweep_h5(struct export_job *job);
bool export_glb(struct export_job *job);
bool export_pvd(struct export_job *job);

static inline bool export_proceeds(const struct export_job *job, double share)
{
    return job->problems->count == 0 && job->proceed(job->owner, share);
}

#endif
