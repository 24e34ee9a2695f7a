/* Evidence for one reading of a recording against another, that costs no audit. */
#ifndef OHAOSIM_IO_RECORDING_MISFIT_H
#define OHAOSIM_IO_RECORDING_MISFIT_H

#include "sim/audit/audit.h"
#include "sim/model/model.h"

/* Sums of terms that each run from 0 for agreement to 1. */
struct misfit {
    bool has_start; /* the first frame is at about time 0 */
    double place,
        pose;      /* of that frame against the scene's: positions alone, and with orientations */
    double motion; /* the first motion against the scene's, and velocities against the path */
    double spin;   /* spins against orientations alone, however slow they are */
    double time_scale; /* at which the path would have the recorded speeds; or NaN */
};

/* The recording has two frames or more. */
struct misfit misfit_measure(const struct audit_request *request);

#endif
