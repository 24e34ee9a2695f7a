#include "io/plot/decimate.h"

#include <math.h>

static double column_of(struct point point, double width)
{
    return isnan(point.x) || isnan(point.y) ? INFINITY : floor(point.x / width);
}

size_t decimate(struct point *points, size_t count, double column_width)
{
    size_t kept = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        double column = column_of(points[first], column_width);
        size_t lowest = first, highest = first;
        for (end = first + 1; end < count && column_of(points[end], column_width) == column;
             end++) {
            lowest = points[end].y < points[lowest].y ? end : lowest;
            highest = points[end].y > points[highest].y ? end : highest;
        }
        size_t picks[] = {first, lowest < highest ? lowest : highest,
                          lowest < highest ? highest : lowest, end - 1};
        points[kept++] = points[first];
        for (size_t i = 1; i < 4 && !isinf(column); i++)
            if (picks[i] != picks[i - 1])
                points[kept++] = points[picks[i]];
    }
    return kept;
}
