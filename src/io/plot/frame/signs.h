/* The lines and marks that look the same in 2D and 3D, and in the legend. */
#ifndef OHAOSIM_IO_PLOT_FRAME_SIGNS_H
#define OHAOSIM_IO_PLOT_FRAME_SIGNS_H

#include "io/plot/frame/camera.h"
#include "io/plot/frame/sketch.h"

/* What draws straight pieces, in pixels of which so many make a point. */
struct nib {
    void (*draw)(void *target, const vec3 from, const vec3 to, float width, struct colour colour);
    void *target;
    float density;
};

struct nib canvas_nib(struct canvas *canvas);

/* Cuts a line into the pieces of its coil or its dashes. `crowd` is how many there are like it. */
void nib_stroke(struct nib nib, enum sign sign, struct colour colour, const vec3 from,
                const vec3 to, size_t crowd);
void nib_strokes(struct nib nib, const struct camera *camera, const struct sketch *sketch);

/* Its point is a place on the canvas, and its normal has Y up. */
void draw_mark(struct canvas *canvas, struct sign_mark mark, size_t crowd, double opacity);

/* Signs shrink by this when there are many, so that they do not bury the scene. */
double crowd_scale(size_t crowd);

#endif
