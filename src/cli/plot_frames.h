/* The part of `ohaosim plot` that draws the scene itself: --frame and --fps. */
#ifndef OHAOSIM_CLI_PLOT_FRAMES_H
#define OHAOSIM_CLI_PLOT_FRAMES_H

#include "cli/base/command.h"

#define TAKES_FRAMES                                                                               \
    TAKES(FRAME), TAKES(FPS), TAKES(VIEW), TAKES(FOCUS), TAKES(COLOUR), TAKES(COLOR), TAKES(CLIM), \
        TAKES(FORCES), TAKES(SPEED)

/* Whether any of those options is given. */
bool wants_frames(const struct arguments *arguments);
/* As a command's `run`. The output names a GIF, or has passed canvas_check_path. */
int plot_frames(const struct arguments *arguments, struct problems *problems);

#endif
