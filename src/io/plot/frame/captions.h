/* The page of a frame, and what is written around its picture. Lengths are in points. */
#ifndef OHAOSIM_IO_PLOT_FRAME_CAPTIONS_H
#define OHAOSIM_IO_PLOT_FRAME_CAPTIONS_H

#include "io/plot/frame/viewport.h"

enum { PAGE_WIDTH = 640, PAGE_HEIGHT = 480 };

struct inset {
    int left, top, width, height;
};

/* Where the picture goes. In 2D it leaves room for axes. */
struct inset picture_inset(bool flat);

void draw_heading(struct canvas *canvas, const char *title, double time, int digits);
/* Says that so many bodies are missing, unless that is none. */
void draw_losses(struct canvas *canvas, size_t count);
/* The bodies that move, if their colours tell them apart, and each glyph that has a count. */
void draw_legend(struct canvas *canvas, const struct model *model,
                 const size_t counts[GLYPH_COUNT]);
/* Of a 3D picture: a bar of a round length, and the directions of the axes. */
void draw_scale(struct canvas *canvas, const struct camera *camera);
/* Of a 2D picture that shows this much of the world. */
void draw_axes(struct canvas *canvas, struct extent window);

#endif
