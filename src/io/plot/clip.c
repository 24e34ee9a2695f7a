#include "io/plot/clip.h"

#include <math.h>
#include <stdbool.h>

/* Keeps the part of the segment on one side of a line: side * (coordinate - edge) >= 0. */
static bool cut(struct point ends[2], bool upright, double edge, double side)
{
    double depth[2];
    for (int i = 0; i < 2; i++)
        depth[i] = side * ((upright ? ends[i].x : ends[i].y) - edge);
    if (depth[0] >= 0 && depth[1] >= 0)
        return true;
    if (depth[0] < 0 && depth[1] < 0)
        return false;
    int out = depth[1] < 0;
    struct point from = ends[!out], to = ends[out];
    double share = depth[!out] / (depth[!out] - depth[out]);
    ends[out] = upright ? (struct point){edge, from.y + share * (to.y - from.y)}
                        : (struct point){from.x + share * (to.x - from.x), edge};
    return true;
}

static bool is_finite(struct point point)
{
    return isfinite(point.x) && isfinite(point.y);
}

size_t clip_curve(const struct point *points, size_t count, struct point low, struct point high,
                  struct point *kept)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        bool joined = i > 0 && is_finite(points[i - 1]);
        struct point ends[2] = {points[i - joined], points[i]};
        if (!is_finite(points[i]) || !cut(ends, true, low.x, 1) || !cut(ends, true, high.x, -1) ||
            !cut(ends, false, low.y, 1) || !cut(ends, false, high.y, -1))
            continue;
        if (!size || !joined || kept[size - 1].x != ends[0].x || kept[size - 1].y != ends[0].y) {
            if (size)
                kept[size++] = (struct point){NAN, NAN};
            kept[size++] = ends[0];
        }
        if (joined)
            kept[size++] = ends[1];
    }
    return size;
}
