/* Drawn frames of a run, all through one camera: an animation, or a single picture. Start reading
 * here.
 *
 * frame_source.h turns the file into draw lists, and viewport.h fits the camera to them. render.h
 * draws one in 3D and section.h in 2D, and captions.h writes around it. A function that returns
 * false has reported a problem. */
#ifndef OHAOSIM_IO_PLOT_FRAME_ANIMATION_H
#define OHAOSIM_IO_PLOT_FRAME_ANIMATION_H

#include "io/plot/frame/captions.h"
#include "io/plot/frame/frame_source.h"
#include "io/plot/frame/render.h"

struct framing {
    double from, to;      /* s: the camera fits what happens between them */
    double rate;          /* pictures to a second of the run; 0 for a single one */
    double width, height; /* points */
    struct viewpoint view;
    bool may_turn; /* from that view, to face a scene that lies in one plane */
    dvec3 focus;
    double focus_size; /* m: of a cube to show in place of all that; or 0 */
    bool paths, forces;
    const char *title;
    const char *colour; /* an expression of `it`; or NULL */
    struct limits colour_limits;
};

enum { DEFAULT_PAGE_WIDTH = 640, DEFAULT_PAGE_HEIGHT = 480 };
enum { MIN_PAGE_WIDTH = 160, MIN_PAGE_HEIGHT = 120 };

static inline size_t framing_count(const struct framing *framing)
{
    return (size_t)((framing->to - framing->from) * framing->rate + 1e-6) + 1;
}

static inline double framing_time(const struct framing *framing, size_t picture)
{
    return framing->from + (picture ? (double)picture / framing->rate : 0);
}

#define DEFAULT_VIEW ((struct viewpoint){30, 22})

/* It must not move. */
struct animation {
    struct frame_source *frame_source;
    const struct framing *framing;
    struct inset box; /* of the picture on the page */
    struct force_scale force_scale;
    struct viewport viewport;
    struct renderer renderer;
    size_t glyphs[GLYPH_COUNT]; /* that were seen, so that the legend holds still too */
};

/* It keeps the framing. Free it whatever this returns. */
bool animation_prepare(struct animation *animation, struct frame_source *frame_source,
                       const struct framing *framing, struct problems *problems);
void animation_free(struct animation *animation);

/* Opens a canvas for this path, and draws the recorded frame that is nearest to this time. */
bool animation_paint(struct animation *animation, double time, struct canvas *canvas,
                     const char *path, struct problems *problems);
/* The same, and writes it as a PNG, SVG or PDF file. */
bool animation_draw(struct animation *animation, double time, const char *path,
                    struct problems *problems);

#endif
