#include <assert.h>

#include "sim/geometry/mesh/outline.h"

/* Vertex i is behind corner i, and vertex n + i in front. Face i is side i; then the two ends. */
static bool extrude(struct arena *arena, uint32_t n, double half_depth, struct polytope *prism)
{
    dvec3 *vertices = ARENA_NEW(arena, dvec3, 2 * (size_t)n);
    struct polytope_face *faces = ARENA_NEW(arena, struct polytope_face, n + 2);
    struct polytope_edge *edges = ARENA_NEW(arena, struct polytope_edge, 3 * (size_t)n);
    uint32_t *corners = ARENA_NEW(arena, uint32_t, 6 * (size_t)n);
    if (!vertices || !faces || !edges || !corners)
        return false;
    for (uint32_t i = 0; i < n; i++) {
        const struct outline_corner *at = &prism->outline[i];
        uint32_t next = (i + 1) % n, loop[] = {i, next, n + next, n + i};
        vertices[i] = vec(at->point.x, at->point.y, -half_depth);
        vertices[n + i] = vec(at->point.x, at->point.y, half_depth);
        faces[i] = (struct polytope_face){at->normal, vec_dot(at->normal, at->point), 4 * i, 4};
        for (uint32_t k = 0; k < 4; k++)
            corners[4 * i + k] = loop[k];
        corners[4 * n + i] = n - 1 - i;
        corners[5 * n + i] = n + i;
        edges[i] = (struct polytope_edge){{i, next}, {i, n}};
        edges[n + i] = (struct polytope_edge){{n + next, n + i}, {i, n + 1}};
        edges[2 * n + i] = (struct polytope_edge){{next, n + next}, {i, next}};
    }
    faces[n] = (struct polytope_face){vec(0, 0, -1), half_depth, 4 * n, n};
    faces[n + 1] = (struct polytope_face){vec(0, 0, 1), half_depth, 5 * n, n};
    *prism =
        (struct polytope){2 * n, n + 2, 3 * n, vertices, faces, edges, corners, prism->outline};
    return true;
}

/* How far the line of a side runs on behind the outline, past the corner where the side ends. It is
 * followed in steps of `step` corners, and not far, since only a margin's length is needed. */
static double extension_length(struct point_array outline, uint32_t corner, uint32_t step)
{
    enum { MAX_FOLLOWED = 64 };
    dvec3 start = outline.items[corner];
    dvec3 along = vec_normalize(
        vec_sub(start, outline.items[(corner + outline.count - step) % outline.count]));
    double length = 0, outward = step == 1 ? -1 : 1;
    for (int i = 0; i < MAX_FOLLOWED; i++) {
        corner = (corner + step) % outline.count;
        dvec3 offset = vec_sub(outline.items[corner], start);
        if (outward * vec_cross(along, offset).z < 0 || vec_dot(offset, along) <= length)
            break;
        length = vec_dot(offset, along);
    }
    return length;
}

bool prism_create(struct arena *arena, struct point_array outline, const uint32_t *indices,
                  uint32_t count, struct convex_part *part)
{
    assert(count >= 3 && count <= outline.count);
    struct outline_corner *corners = ARENA_NEW(arena, struct outline_corner, count);
    struct polytope *prism = ARENA_NEW(arena, struct polytope, 1);
    dvec3 *points = ARENA_NEW(arena, dvec3, count);
    if (!corners || !prism || !points)
        return false;
    for (uint32_t i = 0; i < count; i++)
        points[i] = outline.items[indices[i]];
    dvec3 center = outline_mass_properties((struct point_array){points, count}).center;
    double inner = INFINITY, outer = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t before = (indices[i] + outline.count - 1) % outline.count;
        uint32_t after = (indices[i] + 1) % outline.count;
        dvec3 side = vec_normalize(vec_sub(points[(i + 1) % count], points[i]));
        corners[i] = (struct outline_corner){
            .point = vec_sub(points[i], center),
            .normal = vec(side.y, -side.x, 0),
            .before = vec_sub(outline.items[before], center),
            .after = vec_sub(outline.items[after], center),
            .max_extension = {extension_length(outline, indices[i], 1),
                              extension_length(outline, indices[i], outline.count - 1)},
            .seam = indices[(i + 1) % count] != after};
        inner = scalar_min(inner, vec_dot(corners[i].normal, corners[i].point));
        outer = scalar_max(outer, vec_length(corners[i].point));
    }
    prism->outline = corners;
    *part = (struct convex_part){{GEOMETRY_POLYTOPE, .polytope = prism, .inner_radius = inner,
                                  .outer_radius = outer, .flat = true},
                                 center};
    return extrude(arena, count, 2 * outer, prism);
}
