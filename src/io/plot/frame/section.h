/* A sketch of a 2D world, as vectors. */
#ifndef OHAOSIM_IO_PLOT_FRAME_SECTION_H
#define OHAOSIM_IO_PLOT_FRAME_SECTION_H

#include "io/plot/frame/stage.h"

/* All but the marks, through the stage's eye, whose pixels are the canvas's points. `window` is
 * what the eye sees. A failure is left in the stage's arena. */
void draw_section(struct canvas *canvas, struct stage *stage, struct extent window,
                  const struct sketch *sketch);

#endif
