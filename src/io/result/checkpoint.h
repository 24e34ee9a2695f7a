/* FILE.checkpoint: a snapshot of a run, which with FILE.part is enough to finish it.
 *
 * It is replaced by a rename, so a kill leaves the last one whole, and it ends with a checksum.
 * Only the build that wrote it can read it. A function that returns false has reported a problem.
 */
#ifndef OHAOSIM_IO_RESULT_CHECKPOINT_H
#define OHAOSIM_IO_RESULT_CHECKPOINT_H

#include "io/base/problems.h"
#include "sim/world/snapshot.h"

struct checkpoint {
    const char *output; /* FILE */
    uint64_t scene_digest;
    void (*archive)(void *owner, struct archive *archive);
    void *owner;
    struct problems *problems;
    double seconds; /* of the clock, that the run has taken in all its attempts */
};

bool checkpoint_exists(const struct checkpoint *checkpoint);
bool checkpoint_save(const struct checkpoint *checkpoint);
/* Whether there is one that checkpoint_restore would take. It reports nothing, and gives the
 * seconds of any that it can read. */
bool checkpoint_fits(const struct checkpoint *checkpoint, double *seconds);
/* Refuses one of another scene or version, or one that is damaged. */
bool checkpoint_restore(struct checkpoint *checkpoint);
void checkpoint_remove(const struct checkpoint *checkpoint);

#endif
