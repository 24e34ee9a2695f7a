#include "io/plot/frame/raster.h"

#include <assert.h>

#include "sim/math/scalar.h"

bool raster_create(struct raster *raster, struct arena *arena, int width, int height, bool coloured)
{
    assert(width > 0 && height > 0);
    size_t count = (size_t)width * (size_t)height;
    *raster = (struct raster){width, height, ARENA_NEW(arena, float, count),
                              ARENA_NEW(arena, uint32_t, count),
                              coloured ? ARENA_NEW(arena, uint32_t, count) : NULL};
    return !arena->failed;
}

void raster_clear(struct raster *raster)
{
    size_t count = (size_t)raster->width * (size_t)raster->height;
    for (size_t i = 0; i < count; i++) {
        raster->depth[i] = -INFINITY;
        raster->owner[i] = 0;
    }
    for (size_t i = 0; raster->colours && i < count; i++)
        raster->colours[i] = 0xffffff;
}

long raster_find(const struct raster *raster, const vec3 point)
{
    bool inside = point[0] >= 0 && point[0] < (float)raster->width && point[1] >= 0 &&
                  point[1] < (float)raster->height;
    return inside ? (long)point[1] * raster->width + (long)point[0] : -1;
}

/* A weighted sum of two colours. The weights sum to at most 1. */
static uint32_t mix(uint32_t a, float of_a, uint32_t b, float of_b)
{
    uint32_t x = (uint32_t)(of_a * 256), y = (uint32_t)(of_b * 256);
    return (((a & 0xff00ff) * x + (b & 0xff00ff) * y) >> 8 & 0xff00ff) |
           (((a & 0xff00) * x + (b & 0xff00) * y) >> 8 & 0xff00);
}

/* The share of the four nearest pixels that see the sun, weighted by nearness (Reeves, Salesin and
 * Cook's percentage-closer filter). */
static float sunlit(const struct raster *shadows, float x, float y, float depth)
{
    x -= 0.5F, y -= 0.5F;
    if (!(x >= 0 && y >= 0 && x < (float)shadows->width - 1 && y < (float)shadows->height - 1))
        return 1;
    long column = (long)x, row = (long)y;
    const float *upper = shadows->depth + row * shadows->width + column;
    const float *lower = upper + shadows->width;
    float right = x - (float)column, down = y - (float)row;
    return (1 - down) * ((upper[0] <= depth ? 1 - right : 0) + (upper[1] <= depth ? right : 0)) +
           down * ((lower[0] <= depth ? 1 - right : 0) + (lower[1] <= depth ? right : 0));
}

/* What varies linearly over a triangle. */
enum { DEPTH, SUN_X, SUN_Y, SUN_DEPTH, AMBIENT, SUN, VARYING_COUNT };

struct slopes {
    double x, y; /* of the first corner */
    double there[VARYING_COUNT], by_x[VARYING_COUNT], by_y[VARYING_COUNT];
};

/* False if it has no area. */
static bool find_slopes(const struct raster_corner corners[3], struct slopes *slopes)
{
    double values[3][VARYING_COUNT], x[3], y[3];
    slopes->x = corners[0].at[0], slopes->y = corners[0].at[1];
    for (int i = 0; i < 3; i++) {
        x[i] = corners[i].at[0] - slopes->x, y[i] = corners[i].at[1] - slopes->y;
        values[i][DEPTH] = corners[i].at[2];
        for (int axis = 0; axis < 3; axis++)
            values[i][SUN_X + axis] = corners[i].from_sun[axis];
        values[i][AMBIENT] = corners[i].ambient, values[i][SUN] = corners[i].sun;
    }
    double area = x[1] * y[2] - x[2] * y[1];
    if (area == 0 || !isfinite(area))
        return false;
    for (int k = 0; k < VARYING_COUNT; k++) {
        double first = values[1][k] - values[0][k], second = values[2][k] - values[0][k];
        slopes->there[k] = values[0][k];
        slopes->by_x[k] = (first * y[2] - second * y[1]) / area;
        slopes->by_y[k] = (second * x[1] - first * x[2]) / area;
    }
    return true;
}

/* Against z-fighting: of two surfaces within this depth of each other, the first drawn wins. */
static const float tie = 0.05F;

static void fill_span(struct raster *raster, const struct slopes *slopes,
                      const struct raster_paint *paint, int row, int from, int to)
{
    float start[VARYING_COUNT], step[VARYING_COUNT];
    for (int k = 0; k < VARYING_COUNT; k++) {
        start[k] = (float)(slopes->there[k] + slopes->by_x[k] * (from + 0.5 - slopes->x) +
                           slopes->by_y[k] * (row + 0.5 - slopes->y));
        step[k] = (float)slopes->by_x[k];
    }
    size_t pixel = (size_t)row * (size_t)raster->width + (size_t)from;
    for (int i = 0; i < to - from; i++, pixel++) {
        float run = (float)i, depth = start[DEPTH] + step[DEPTH] * run;
        if (!(depth > raster->depth[pixel] + tie))
            continue;
        if (paint->opacity == 1) {
            raster->depth[pixel] = depth;
            raster->owner[pixel] = paint->owner;
        }
        if (!raster->colours)
            continue;
        float light = start[SUN] + step[SUN] * run;
        if (paint->shadows && light > 0)
            light *=
                sunlit(paint->shadows, start[SUN_X] + step[SUN_X] * run,
                       start[SUN_Y] + step[SUN_Y] * run, start[SUN_DEPTH] + step[SUN_DEPTH] * run);
        light += start[AMBIENT] + step[AMBIENT] * run;
        light = light > 0 ? (light < 1 ? light : 1) : 0;
        raster->colours[pixel] =
            mix(paint->colour, light * paint->opacity, raster->colours[pixel], 1 - paint->opacity);
    }
}

/* The first pixel whose centre is not before this, from 0 to `count`. */
static int first_pixel(double position, int count)
{
    return (int)ceil(scalar_clamp(position - 0.5, 0, count));
}

/* Where an edge that runs downward crosses a height. */
static double crossing(const float *from, const float *to, double y)
{
    return from[0] + ((double)to[0] - from[0]) * (y - from[1]) / ((double)to[1] - from[1]);
}

void raster_triangle(struct raster *raster, const struct raster_corner corners[3],
                     const struct raster_paint *paint)
{
    struct slopes slopes;
    if (!find_slopes(corners, &slopes))
        return;
    const float *sorted[3] = {corners[0].at, corners[1].at, corners[2].at};
    for (int pass = 0; pass < 3; pass++) {
        const float **pair = &sorted[pass % 2], *first = pair[0];
        if (first[1] > pair[1][1])
            pair[0] = pair[1], pair[1] = first;
    }
    int end = first_pixel(sorted[2][1], raster->height);
    for (int row = first_pixel(sorted[0][1], raster->height); row < end; row++) {
        double y = row + 0.5, a = crossing(sorted[0], sorted[2], y);
        double b = y < sorted[1][1] ? crossing(sorted[0], sorted[1], y)
                                    : crossing(sorted[1], sorted[2], y);
        fill_span(raster, &slopes, paint, row, first_pixel(scalar_min(a, b), raster->width),
                  first_pixel(scalar_max(a, b), raster->width));
    }
}

void raster_line(struct raster *raster, const vec3 from, const vec3 to, float width,
                 const struct raster_paint *paint)
{
    float x = to[0] - from[0], y = to[1] - from[1], length = sqrtf(x * x + y * y);
    if (!(length > 0))
        return;
    x *= width / 2 / length, y *= width / 2 / length;
    float lift = 2 * width + 1;
    struct raster_corner strip[4] = {
        {{from[0] - x / 2 - y, from[1] - y / 2 + x, from[2] + lift}, .ambient = 1},
        {{from[0] - x / 2 + y, from[1] - y / 2 - x, from[2] + lift}, .ambient = 1},
        {{to[0] + x / 2 - y, to[1] + y / 2 + x, to[2] + lift}, .ambient = 1},
        {{to[0] + x / 2 + y, to[1] + y / 2 - x, to[2] + lift}, .ambient = 1},
    };
    raster_triangle(raster, strip, paint);
    raster_triangle(raster, strip + 1, paint);
}

/* Whether a pixel lies at a rim, on its nearer side, given its neighbours along one line. On a
 * smooth surface, however steep, a step in depth is about as large as the one before it. */
static bool is_rim(const struct raster *raster, size_t pixel, size_t stride, float cliff)
{
    const float *depth = raster->depth;
    float drops[2] = {depth[pixel] - depth[pixel - stride], depth[pixel] - depth[pixel + stride]};
    for (int side = 0; side < 2; side++) {
        bool foreign =
            raster->owner[side ? pixel + stride : pixel - stride] != raster->owner[pixel];
        if (drops[side] > (foreign ? -cliff / 8 : cliff + 4 * fabsf(drops[!side])))
            return true;
    }
    return false;
}

void raster_outline(struct raster *raster, int width)
{
    size_t stride = (size_t)raster->width;
    float cliff = 8 * (float)width;
    for (int row = width; row < raster->height - width; row++)
        for (int column = width; column < raster->width - width; column++) {
            size_t pixel = (size_t)row * stride + (size_t)column;
            if (raster->owner[pixel] && (is_rim(raster, pixel, (size_t)width, cliff) ||
                                         is_rim(raster, pixel, stride * (size_t)width, cliff)))
                raster->colours[pixel] = mix(raster->colours[pixel], 0.5F, 0, 0);
        }
}
