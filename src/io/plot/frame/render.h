/* A draw list of a 3D world, lit and with shadows, as pixels. */
#ifndef OHAOSIM_IO_PLOT_FRAME_RENDER_H
#define OHAOSIM_IO_PLOT_FRAME_RENDER_H

#include "io/plot/frame/raster.h"
#include "io/plot/frame/viewport.h"

/* It has this many pixels each way to one of the picture's. */
enum { SUPERSAMPLING = 2 };

/* A failure is left in one of its two arenas. */
struct renderer {
    struct arena arena, scratch;
    const struct viewport *viewport;
    struct camera eye, sun;
    struct raster picture, shadows;
    bool *transparent; /* by body: scenery that is drawn clear, since it would hide what moves */
};

/* For a picture of this size in points, to which the viewport's eye is fitted. */
bool renderer_create(struct renderer *renderer, const struct viewport *viewport, int width,
                     int height, size_t body_count);
void renderer_free(struct renderer *renderer);

/* Marks as transparent the scenery that would hide much of this draw list. */
void renderer_find_occluders(struct renderer *renderer, const struct draw_list *draw_list);
/* All but the marks, into `picture`. */
void render(struct renderer *renderer, const struct draw_list *draw_list);

/* The id of the surface that is more than `clearance` metres in front of a point, in the last
 * picture; or 0. */
uint32_t renderer_occluder(const struct renderer *renderer, dvec3 point, double clearance);

#endif
