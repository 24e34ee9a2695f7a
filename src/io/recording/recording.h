/* Reading a recording, from a CSV file or from a result file, and matching it to a scene.
 *
 * A function that returns false has reported a problem. */
#ifndef OHAOSIM_IO_RECORDING_RECORDING_H
#define OHAOSIM_IO_RECORDING_RECORDING_H

#include "io/base/problems.h"
#include "sim/audit/recording.h"
#include "sim/model/model.h"

struct recording_request {
    const char *path;    /* "-" for CSV on standard input */
    const char *columns; /* OURS=THEIRS,... for a CSV file; may be NULL */
    double time_scale;   /* seconds in one unit of the file's time */
    bool flat;           /* of a 2D world, so a CSV file may leave out what is zero there */
};

/* Whether it is read as a result file, and not as CSV. */
bool recording_is_run_file(const char *path);

/* Fills a zeroed recording, with at least one frame. Free its arena whatever this returns. */
bool recording_read(struct recording *recording, struct recording_request request,
                    struct problems *problems);

/* The track of each of the model's bodies, or NO_INDEX, in the recording's arena; NULL after a
 * problem. `renames` is THEIRS=OURS,... and may be NULL; an empty OURS leaves a track out. */
const uint32_t *recording_match(struct recording *recording, const struct model *model,
                                const char *renames, struct problems *problems);

#endif
