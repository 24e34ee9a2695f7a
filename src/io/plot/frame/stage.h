/* The part of the world that is shown, and the cameras on it. One stage serves a whole film.
 *
 * Begin it, let it see the sketches that must fit, and then set it. A failure is left in its arena.
 */
#ifndef OHAOSIM_IO_PLOT_FRAME_STAGE_H
#define OHAOSIM_IO_PLOT_FRAME_STAGE_H

#include "io/plot/frame/camera.h"
#include "io/plot/frame/sketch.h"

struct extent {
    dvec3 low, high;
};

struct stage {
    struct camera eye;
    struct extent extent;
    dvec3 up;
    bool flat;
    bool focused; /* on a given extent, so that it fits nothing else */
    struct arena scratch;
};

/* A convex piece of a plane, and axes along it that follow the world's where they can. */
enum { MOST_TILE_CORNERS = 32 };
struct tile {
    dvec3 corners[MOST_TILE_CORNERS];
    int count;
    dvec3 axes[2];
};

void stage_begin(struct stage *stage, const struct settings *settings, struct viewpoint view);
void stage_focus(struct stage *stage, dvec3 center, double size);
/* Makes room for what moves. */
void stage_see(struct stage *stage, const struct sketch *sketch);
/* Makes room for the scenery too, but for what would dwarf the rest. */
void stage_set(struct stage *stage, const struct sketch *sketch);

/* Whether a 3D scene that has been set lies in one plane, and if so the view that faces it. */
bool stage_prefers_view(const struct stage *stage, const struct sketch *sketch,
                        struct viewpoint *view);

/* What is drawn of a half-space in 3D: as much of its plane as the stage covers, and the solid
 * half-spaces of the sketch leave open. */
struct tile stage_tile(const struct stage *stage, const struct sketch *sketch,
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
