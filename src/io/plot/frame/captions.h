/* The page of a frame, and what is written around its picture. Lengths are in points. */
#ifndef OHAOSIM_IO_PLOT_FRAME_CAPTIONS_H
#define OHAOSIM_IO_PLOT_FRAME_CAPTIONS_H

#include "io/plot/frame/force_arrows.h"
#include "io/plot/frame/viewport.h"

struct inset {
    int left, top, width, height;
};

/* Where the picture goes. In 2D it leaves room for axes. */
struct inset picture_inset(double width, double height, bool flat, bool has_colour_bar);

void draw_heading(struct canvas *canvas, const char *title, double time, int digits);
/* Says that so many bodies are missing, unless that is none. */
void draw_losses(struct canvas *canvas, size_t count);
/* The scale of forces, each glyph that has a count, and the bodies that move if their colours tell
 * them apart. The model and the scale may be NULL, to leave their parts out. */
void draw_legend(struct canvas *canvas, const struct model *model, const size_t counts[GLYPH_COUNT],
                 const struct force_scale *forces);
/* Of a 3D picture: a bar of a round length, and the directions of the axes. */
void draw_scale(struct canvas *canvas, const struct camera *camera);
/* Of a 2D picture that shows this much of the world. */
void draw_axes(struct canvas *canvas, struct inset box, struct extent window);

#endif
