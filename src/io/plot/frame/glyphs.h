/* The lines and marks that look the same in 2D and 3D, and in the legend. */
#ifndef OHAOSIM_IO_PLOT_FRAME_GLYPHS_H
#define OHAOSIM_IO_PLOT_FRAME_GLYPHS_H

#include "io/plot/frame/camera.h"
#include "io/plot/frame/draw_list.h"

/* Draws line segments on a target that has `density` pixels to a point. */
struct glyph_pen {
    void (*draw)(void *target, const vec3 from, const vec3 to, float width, struct colour colour);
    void *target;
    float density;
};

struct glyph_pen canvas_pen(struct canvas *canvas);

/* Cuts a line into the pieces of its coil or its dashes. `glyph_count` is how many there are like
 * it. */
void pen_stroke(struct glyph_pen pen, enum glyph glyph, struct colour colour, const vec3 from,
                const vec3 to, size_t glyph_count);
void pen_strokes(struct glyph_pen pen, const struct camera *camera,
                 const struct draw_list *draw_list);

/* Its point is a place on the canvas, and its normal has Y up. */
void draw_mark(struct canvas *canvas, struct glyph_mark mark, size_t glyph_count, double opacity);

/* Glyphs shrink by this when there are many, so that they do not bury the scene. */
double glyph_scale(size_t glyph_count);

#endif
