/* The forces at contacts, as arrows on one scale for a whole film. */
#ifndef OHAOSIM_IO_PLOT_FRAME_FORCE_ARROWS_H
#define OHAOSIM_IO_PLOT_FRAME_FORCE_ARROWS_H

#include "io/plot/frame/camera.h"
#include "io/plot/frame/draw_list.h"

/* Zeroed, it has seen no force. */
struct force_scale {
    double log_sum; /* of each frame's greatest force */
    size_t frames, most_contacts;
    double length; /* points: of the arrow of a typical greatest force, among few contacts */
};

void force_scale_include(struct force_scale *scale, const struct touch *touches, size_t count);
/* N: a round force, for the key; 0 if there was none. */
double force_scale_key(const struct force_scale *scale);

/* An arrow from each contact for each of its bodies that can move. The camera's pixels are the
 * canvas's points. */
void draw_force_arrows(struct canvas *canvas, const struct force_scale *scale,
                       const struct camera *camera, const struct model *model,
                       const struct touch *touches, size_t count);
/* A sample to the right of this point, and its force. Returns where it ends. */
double draw_force_key(struct canvas *canvas, const struct force_scale *scale, double x, double y);

#endif
