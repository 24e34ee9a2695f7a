#include "sim/geometry/narrow/support_polygon.h"

#include <assert.h>

#include "sim/geometry/narrow/reduction.h"

/* Twice the area of a triangle, seen along the normal. */
static double area_of(dvec3 normal, dvec3 a, dvec3 b, dvec3 c)
{
    return vec_dot(vec_cross(vec_sub(b, a), vec_sub(c, a)), normal);
}

/* How far a point is to the left of a side. One with no length has all points outside. */
static double distance_inside(dvec3 normal, dvec3 from, dvec3 to, dvec3 point)
{
    double length = vec_length(vec_cross(vec_sub(to, from), normal));
    return length > 0 ? area_of(normal, from, to, point) / length : -INFINITY;
}

double support_polygon_clearance(const struct support_polygon *polygon, dvec3 point)
{
    double minimum = INFINITY;
    for (int i = 0, previous = polygon->count - 1; i < polygon->count; previous = i++)
        minimum = scalar_min(minimum, distance_inside(polygon->normal, polygon->corners[previous],
                                                      polygon->corners[i], point));
    return minimum;
}

/* Wachspress's coordinates, multiplied out so that they hold on the outline too. */
bool support_polygon_weights(const struct support_polygon *polygon, dvec3 point,
                             double weights[MAX_POINTS])
{
    assert(polygon->count <= MAX_POINTS);
    const dvec3 *corners = polygon->corners;
    int count = polygon->count;
    double sum = 0;
    for (int i = 0; i < count; i++) {
        weights[i] = scalar_max(area_of(polygon->normal, corners[(i + count - 1) % count],
                                        corners[i], corners[(i + 1) % count]),
                                0);
        for (int side = i + 1; side < i + count - 1; side++)
            weights[i] *= scalar_max(
                area_of(polygon->normal, corners[side % count], corners[(side + 1) % count], point),
                0);
        sum += weights[i];
    }
    if (!(sum > 0))
        return false;
    for (int i = 0; i < count; i++)
        weights[i] /= sum;
    return true;
}

struct support_polygon support_polygon_of_manifold(const struct manifold *manifold)
{
    assert(manifold->count <= MAX_POINTS);
    struct support_polygon polygon = {manifold->normal, manifold->count};
    for (int i = 0; i < manifold->count; i++)
        polygon.corners[i] = manifold->points[i].position;
    return polygon;
}

dvec3 support_polygon_center(const struct support_polygon *polygon)
{
    dvec3 sum = vec_zero();
    for (int i = 0; i < polygon->count; i++)
        sum = vec_add(sum, polygon->corners[i]);
    return vec_scale(sum, 1.0 / polygon->count);
}

/* The corners of the candidates' convex hull, anticlockwise from a manifold's first point, by
 * Jarvis's march. Points that are nearly one, or nearly in a row, give no more corners. */
static int hull_of(const struct candidates *candidates, const struct manifold *manifold,
                   struct manifold_point *hull)
{
    double slack = EDGE_TOLERANCE / 10 * candidates->pair->size;
    int count = 1;
    hull[0] = manifold->points[0];
    while (count < candidates->count) {
        dvec3 from = hull[count - 1].position;
        const struct manifold_point *next = NULL;
        double length = 0;
        for (const struct manifold_point *point = candidates->points;
             point < candidates->points + candidates->count; point++) {
            double reach =
                vec_length(vec_cross(vec_sub(point->position, from), candidates->normal));
            if (reach <= 10 * slack)
                continue;
            double left = next
                              ? area_of(candidates->normal, from, next->position, point->position) /
                                    scalar_max(length, reach)
                              : 0;
            if (left < -slack || (left <= slack && reach > length)) {
                next = point;
                length = reach;
            }
        }
        if (!next)
            break;
        for (int i = 0; i < count; i++)
            if (vec_length(vec_cross(vec_sub(next->position, hull[i].position),
                                     candidates->normal)) <= 10 * slack)
                return count;
        hull[count++] = *next;
    }
    return count;
}

/* A barrier function: the inverse of the load's distance inside a side, extended linearly
 * outside. */
static double barrier_cost(const struct candidates *candidates, const struct manifold_point *from,
                           const struct manifold_point *to, dvec3 load)
{
    double inside = distance_inside(candidates->normal, from->position, to->position, load) /
                    (EDGE_TOLERANCE * candidates->pair->size);
    return inside > 0 ? 1 / (1 + inside) : 1 - inside;
}

void support_polygon_surround(const struct candidates *candidates, dvec3 load,
                              struct manifold *manifold)
{
    assert(manifold->count > 0 && candidates->count <= MAX_CANDIDATES);
    struct manifold_point hull[MAX_CANDIDATES];
    int count = hull_of(candidates, manifold, hull);
    if (count < 3)
        return;
    int chosen[MAX_POINTS] = {0, 1, 2, 3};
    double minimum = INFINITY;
    /* For each diagonal from the first point, the best corner on either side of it. */
    for (int far = 2; far < count - 1; far++) {
        double costs[2] = {INFINITY, INFINITY};
        int corners[2] = {1, far + 1};
        for (int i = 1; i < count; i++) {
            if (i == far)
                continue;
            int half = i > far;
            double cost = barrier_cost(candidates, &hull[half ? far : 0], &hull[i], load) +
                          barrier_cost(candidates, &hull[i], &hull[half ? 0 : far], load);
            if (cost < costs[half]) {
                costs[half] = cost;
                corners[half] = i;
            }
        }
        if (costs[0] + costs[1] < minimum) {
            minimum = costs[0] + costs[1];
            chosen[1] = corners[0];
            chosen[2] = far;
            chosen[3] = corners[1];
        }
    }
    manifold->count = count < MAX_POINTS ? count : MAX_POINTS;
    for (int i = 0; i < manifold->count; i++)
        manifold->points[i] = hull[chosen[i]];
}
