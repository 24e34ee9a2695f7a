/* What to do with the part that an earlier run or sweep has left. */
#ifndef OHAOSIM_IO_RESULT_STALE_PART_H
#define OHAOSIM_IO_RESULT_STALE_PART_H

#include "io/files/part_file.h"

struct stale_part {
    const struct part_file *part; /* which is locked, and holds something */
    const char *format;           /* of the file that is to be written */
    const char *scene_path;       /* that is to be run */
    bool resumable;               /* it is of identical work, and can be resumed */
    double seconds;               /* of work that it is known to hold; the part's age counts too */
};

enum stale_part_action {
    STALE_PART_NONE,
    STALE_PART_RESUME,
    STALE_PART_RESTART,
    STALE_PART_REFUSE
};

/* For a command with neither --resume nor --force. A part of identical work is resumed. Another
 * part of the same scene file is discarded, unless it holds over a minute of work. A refusal has
 * been reported. */
enum stale_part_action stale_part_decide(struct stale_part stale_part);

#endif
