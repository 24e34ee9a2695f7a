/* Drawn frames of a run, all through one camera: a film, or a single picture. Start reading here.
 *
 * footage.h turns the file into sketches, and stage.h fits the camera to them. render.h draws one
 * in 3D and section.h in 2D, and captions.h writes around it. A function that returns false has
 * reported a problem. */
#ifndef OHAOSIM_IO_PLOT_FRAME_FILM_H
#define OHAOSIM_IO_PLOT_FRAME_FILM_H

#include "io/plot/frame/footage.h"
#include "io/plot/frame/render.h"

struct shot {
    double from, to; /* s: the camera fits what happens between them */
    struct viewpoint view;
    bool may_turn; /* from that view, to face a scene that lies in one plane */
    dvec3 focus;
    double focus_size; /* m: of a cube to show in place of all that; or 0 */
    bool paths;
    const char *title;
};

#define DEFAULT_VIEW ((struct viewpoint){30, 22})

/* It must not move. */
struct film {
    struct footage *footage;
    const char *title;
    struct stage stage;
    struct renderer renderer;
    size_t signs[SIGN_COUNT]; /* that were seen, so that the legend holds still too */
};

/* Free it whatever this returns. */
bool film_prepare(struct film *film, struct footage *footage, const struct shot *shot,
                  struct problems *problems);
void film_free(struct film *film);

/* Writes the recorded frame that is nearest to this time, as a PNG, SVG or PDF file. */
bool film_draw(struct film *film, double time, const char *path, struct problems *problems);

#endif
