/* What to do with the part that an earlier run or sweep has left. */
#ifndef OHAOSIM_IO_RESULT_LEFTOVER_H
#define OHAOSIM_IO_RESULT_LEFTOVER_H

#include "io/files/part_file.h"

struct leftover {
    const struct part_file *part; /* which is locked, and holds something */
    const char *format;           /* of the file that is to be written */
    const char *scene_path;       /* that is to be run */
    bool resumable;               /* it is of the very same work, and can be gone on from */
    double seconds;               /* of work that it is known to hold; the part's age counts too */
};

enum leftover_action { LEFTOVER_NONE, LEFTOVER_RESUME, LEFTOVER_RESTART, LEFTOVER_REFUSE };

/* For a command with neither --resume nor --force. The same work goes on. The same scene starts
 * again, unless that would discard over a minute. A refusal has been reported. */
enum leftover_action leftover_judge(struct leftover leftover);

#endif
