/* The part of the world that is shown, and the cameras on it. One viewport serves a whole
 * animation.
 *
 * Call viewport_begin, viewport_include for each draw list that must fit, and viewport_finish. A
 * failure is left in its arena.
 */
#ifndef OHAOSIM_IO_PLOT_FRAME_VIEWPORT_H
#define OHAOSIM_IO_PLOT_FRAME_VIEWPORT_H

#include "io/plot/frame/camera.h"
#include "io/plot/frame/draw_list.h"

struct extent {
    dvec3 low, high;
};

struct viewport {
    struct camera eye;
    struct extent extent;
    dvec3 up;
    bool flat;
    bool focused; /* on a given extent, so that it fits nothing else */
    struct arena scratch;
};

/* A convex piece of a plane, and axes along it that follow the world's where they can. */
enum { MAX_TILE_CORNERS = 32 };
struct tile {
    dvec3 corners[MAX_TILE_CORNERS];
    int count;
    dvec3 axes[2];
};

void viewport_begin(struct viewport *viewport, const struct settings *settings,
                    struct viewpoint view);
void viewport_focus(struct viewport *viewport, dvec3 center, double size);
/* Makes room for what moves. */
void viewport_include(struct viewport *viewport, const struct draw_list *draw_list);
/* Makes room for the scenery too, but for what would dwarf the rest. */
void viewport_finish(struct viewport *viewport, const struct draw_list *draw_list);

/* Whether a 3D scene that has been set lies in one plane, and if so the view that faces it. */
bool viewport_prefers_view(const struct viewport *viewport, const struct draw_list *draw_list,
                           struct viewpoint *view);

/* What is drawn of a half-space in 3D: as much of its plane as the viewport covers, and the solid
 * half-spaces of the draw list leave open. */
struct tile viewport_tile(const struct viewport *viewport, const struct draw_list *draw_list,
                          const struct half_space *half);
/* Keeps the part where normal . x >= offset. */
void tile_cut(struct tile *tile, dvec3 normal, double offset);

static inline dvec3 extent_corner(struct extent extent, int corner)
{
    return vec(corner & 1 ? extent.high.x : extent.low.x, corner & 2 ? extent.high.y : extent.low.y,
               corner & 4 ? extent.high.z : extent.low.z);
}

static inline double extent_diagonal(struct extent extent)
{
    return vec_length(vec_sub(extent.high, extent.low));
}

/* The greatest of 1, 2 or 5 times a power of ten that is no more than this. */
double round_length(double most);

#endif
