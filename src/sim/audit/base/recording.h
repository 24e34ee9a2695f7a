/* A recording: where some engine's bodies were at some times. It knows no scene. */
#ifndef OHAOSIM_SIM_AUDIT_BASE_RECORDING_H
#define OHAOSIM_SIM_AUDIT_BASE_RECORDING_H

#include "sim/base/arena.h"
#include "sim/math/quat.h"

/* The arrays of vectors are by frame, then by track: see recording_cell. A value that a frame lacks
 * is NaN, and one that the engine itself wrote as NaN or infinite is infinite. */
struct recording {
    struct arena arena; /* owns the rest */
    size_t frame_count, track_count;
    const char **names; /* of each track's body */
    double *time;       /* s, ascending */
    dvec3 *position;

    /* Each is NULL if it was not recorded. */
    dvec3 *velocity, *angular_velocity;
    dquat *orientation;
    double *time_rounding; /* s, by frame: how far printing may have moved its time */

    double time_offset; /* s: what was added to the printed times */
    /* m and rad. Poses that were worked out from joint coordinates no longer show in their digits
     * how far rounding may have moved them. Otherwise these are 0. */
    double position_rounding, orientation_rounding;
};

/* A printed number x is off by at most relative |x| + absolute. */
struct rounding {
    double relative, absolute;
};

struct rounding recording_rounding_of(const double *values, size_t count);

static inline size_t recording_cell(const struct recording *recording, size_t frame, size_t track)
{
    return frame * recording->track_count + track;
}

#endif
