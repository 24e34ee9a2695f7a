/* A draw list of a 2D world, as vectors. */
#ifndef OHAOSIM_IO_PLOT_FRAME_SECTION_H
#define OHAOSIM_IO_PLOT_FRAME_SECTION_H

#include "io/plot/frame/viewport.h"

/* All but the marks, through the viewport's eye, whose pixels are the canvas's points. `window` is
 * what the eye sees. A failure is left in the viewport's arena. */
void draw_section(struct canvas *canvas, struct viewport *viewport, struct extent window,
                  const struct draw_list *draw_list);

#endif
