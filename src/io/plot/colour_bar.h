/* The scale of palette_ramp, beside a panel or a frame. axes.c draws it. */
#ifndef OHAOSIM_IO_PLOT_COLOUR_BAR_H
#define OHAOSIM_IO_PLOT_COLOUR_BAR_H

#include "io/plot/canvas.h"
#include "io/plot/ticks.h"

enum { COLOUR_BAR_ROOM = 72 }; /* points across, with its ticks and title */

/* To the right of a picture that ends at `left`. */
void colour_bar_draw(struct canvas *canvas, const char *name, const char *units,
                     struct axis_scale scale, double left, double top, double height);

#endif
