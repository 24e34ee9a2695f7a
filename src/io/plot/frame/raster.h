/* A depth buffer. Sorting whole faces cannot draw ones that cross, as a box does the floor that it
 * has sunk in, so each pixel keeps what is nearest. Points are in a camera's pixels. */
#ifndef OHAOSIM_IO_PLOT_FRAME_RASTER_H
#define OHAOSIM_IO_PLOT_FRAME_RASTER_H

#include <cglm/types.h>
#include <stdint.h>

#include "sim/base/arena.h"

struct raster {
    int width, height;
    float *depth;      /* greater is nearer */
    uint32_t *owner;   /* of the nearest surface; 0 for none */
    uint32_t *colours; /* 0xRRGGBB. NULL for a raster that keeps no picture */
};

struct raster_corner {
    vec3 at;
    vec3 from_sun;      /* in the pixels of the shadows */
    float ambient, sun; /* shares of the full colour; shadow takes away the second */
};

struct raster_paint {
    uint32_t colour, owner;
    float opacity;                /* below 1 it tints what is behind, and hides nothing */
    const struct raster *shadows; /* the depths that the sun sees, or NULL */
};

/* False when memory ran out. It must be cleared before use. */
bool raster_create(struct raster *raster, struct arena *arena, int width, int height,
                   bool coloured);
/* To white, and infinitely far. */
void raster_clear(struct raster *raster);

/* In either winding. Two that share an edge cover each pixel on it once. */
void raster_triangle(struct raster *raster, const struct raster_corner corners[3],
                     const struct raster_paint *paint);
/* Unlit, and drawn a little nearer than it is, so that it shows on a surface that it lies in. */
void raster_line(struct raster *raster, const vec3 from, const vec3 to, float width,
                 const struct raster_paint *paint);
/* Darkens the rim of each surface, and of each fold, to a width in pixels. */
void raster_outline(struct raster *raster, int width);

/* The index of the pixel that holds a point, or -1. */
long raster_find(const struct raster *raster, const vec3 point);

#endif
