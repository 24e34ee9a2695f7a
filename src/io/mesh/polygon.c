/* Ear clipping (Meisters, "Polygons have ears", 1975), as seen along the polygon's mean normal. */
#include "io/mesh/polygon.h"

#include <string.h>

struct polygon {
    const dvec3 *vertices;
    uint32_t *corners, count;
    dvec3 normal;
};

static dvec3 corner_at(const struct polygon *polygon, uint32_t index)
{
    return polygon->vertices[polygon->corners[index % polygon->count]];
}

/* 1 if the way from a through b to c turns left, -1 if right, and 0 if straight within rounding. */
static int turn(const struct polygon *polygon, dvec3 a, dvec3 b, dvec3 c)
{
    dvec3 in = vec_sub(b, a), out = vec_sub(c, b);
    double area = vec_dot(vec_cross(in, out), polygon->normal);
    double noise = 1e-10 * vec_norm1(in) * vec_norm1(out);
    return (area > noise) - (area < -noise);
}

static bool is_ear(const struct polygon *polygon, uint32_t tip)
{
    dvec3 a = corner_at(polygon, tip + polygon->count - 1), b = corner_at(polygon, tip),
          c = corner_at(polygon, tip + 1);
    if (turn(polygon, a, b, c) <= 0)
        return false;
    for (uint32_t i = 2; i < polygon->count - 1; i++) {
        dvec3 p = corner_at(polygon, tip + i);
        if (turn(polygon, c, a, p) >= 0 && turn(polygon, a, b, p) >= 0 &&
            turn(polygon, b, c, p) >= 0 && !vec_is_zero(vec_sub(p, a)) &&
            !vec_is_zero(vec_sub(p, b)) && !vec_is_zero(vec_sub(p, c)))
            return false;
    }
    return true;
}

void polygon_triangulate(const dvec3 *vertices, uint32_t *corners, uint32_t count,
                         uint32_t *triangles)
{
    struct polygon polygon = {vertices, corners, count};
    dvec3 origin = corner_at(&polygon, 0), area = vec_zero();
    for (uint32_t i = 2; i < count; i++)
        area = vec_add(area, vec_cross(vec_sub(corner_at(&polygon, i - 1), origin),
                                       vec_sub(corner_at(&polygon, i), origin)));
    polygon.normal = vec_normalize(area);

    for (uint32_t tip = 1, misses = 0; polygon.count > 3 && misses < polygon.count;
         tip = (tip + 1) % polygon.count) {
        misses = is_ear(&polygon, tip) ? 0 : misses + 1;
        if (misses)
            continue;
        for (uint32_t i = 0; i < 3; i++)
            *triangles++ = corners[(tip + polygon.count - 1 + i) % polygon.count];
        polygon.count--;
        memmove(corners + tip, corners + tip + 1, (polygon.count - tip) * sizeof *corners);
    }
    /* What is left is a triangle, or has no area or crosses itself; a fan keeps the mesh closed. */
    for (uint32_t i = 2; i < polygon.count; i++) {
        *triangles++ = corners[0];
        *triangles++ = corners[i - 1];
        *triangles++ = corners[i];
    }
}
