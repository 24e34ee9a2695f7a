/* The colours of the bodies that move, and of particles, from an expression of `it`. */
#ifndef OHAOSIM_IO_PLOT_FRAME_COLOURING_H
#define OHAOSIM_IO_PLOT_FRAME_COLOURING_H

#include "io/plot/canvas.h"
#include "io/plot/ticks.h"
#include "io/result/playback.h"

/* Zeroed, it colours nothing. The playback owns its memory. */
struct colouring {
    const char *text;
    const struct expr *expr;
    struct unit_text units;
    struct axis_scale scale;
    struct colour *colours; /* by body */
};

/* False after a problem. */
bool colouring_begin(struct colouring *colouring, struct playback *playback, const char *text);
/* Widens the scale to the values of the present frame. `shown` is by body. */
void colouring_include(struct colouring *colouring, const struct playback *playback,
                       const bool *shown);
void colouring_finish(struct colouring *colouring, struct limits limits);
/* Sets `colours` for the present frame. */
void colouring_update(struct colouring *colouring, const struct playback *playback,
                      const bool *shown);

#endif
