#include "sim/geometry/narrow/mesh_view.h"

#include <assert.h>

#include "sim/geometry/narrow/gjk.h"

struct mesh_triangle mesh_triangle_at(const struct mesh_view *mesh, uint32_t index)
{
    struct mesh_triangle triangle = {.source = &mesh->surface->triangles[index]};
    const uint32_t *corners = triangle.source->corners;
    const dvec3 *vertices = mesh->surface->vertices;
    for (int i = 0; i < 3; i++)
        triangle.corners[i] = mesh_vertex(mesh, corners[i]);
    triangle.normal = vec_normalize(
        triangle_cross(vertices[corners[0]], vertices[corners[1]], vertices[corners[2]]));
    return triangle;
}

struct bvh_walk mesh_walk(const struct mesh_view *mesh, dvec3 low, dvec3 high)
{
    return bvh_walk(&mesh->surface->tree,
                    bounds_between(vec_add(low, mesh->origin), vec_add(high, mesh->origin)));
}

static bool rises(dvec3 from, dvec3 to, dvec3 up)
{
    dvec3 step = vec_sub(to, from);
    return vec_dot(step, up) > LEVEL_SLOPE * vec_norm1(step);
}

unsigned triangle_active_edges(const struct mesh_view *mesh, const struct mesh_triangle *triangle,
                               dvec3 up)
{
    unsigned active_edges = 0;
    for (int i = 0; i < 3; i++) {
        uint32_t opposite = triangle->source->opposite[i];
        if (opposite == NO_INDEX || rises(mesh_vertex(mesh, opposite), triangle->corners[i], up))
            active_edges |= 1U << i;
    }
    return active_edges;
}

static bool is_support_vertex(const struct mesh_view *mesh, uint32_t vertex, dvec3 up)
{
    dvec3 peak = mesh_vertex(mesh, vertex);
    for (struct bvh_walk walk = mesh_walk(mesh, peak, peak); bvh_next(&walk);) {
        const uint32_t *corners = mesh->surface->triangles[walk.item].corners;
        if (corners[0] != vertex && corners[1] != vertex && corners[2] != vertex)
            continue;
        for (int i = 0; i < 3; i++)
            if (rises(peak, mesh_vertex(mesh, corners[i]), up))
                return false;
    }
    return true;
}

bool triangle_owns_normal(const struct mesh_view *mesh, const struct mesh_triangle *triangle,
                          unsigned active_edges, dvec3 normal, double lean)
{
    const dvec3 *corners = triangle->corners;
    int top = greatest_axis(mat_apply(mat(corners[0], corners[1], corners[2]), normal));
    for (int step = 1; step < 3; step++) {
        int other = (top + step) % 3, edge = step == 1 ? top : other;
        dvec3 along = vec_normalize(vec_sub(corners[top], corners[other]));
        if (vec_dot(along, normal) > (active_edges >> edge & 1 ? lean : LEVEL_SLOPE))
            continue;
        uint32_t opposite = triangle->source->opposite[edge];
        if (opposite == NO_INDEX ||
            !rises(corners[top], mesh_vertex(mesh, opposite), vec_reject(normal, along)))
            return true;
    }
    return is_support_vertex(mesh, triangle->source->corners[top], normal);
}

/* Whether a line passes through a triangle, edges included. */
static bool line_crosses(const struct mesh_triangle *triangle, dvec3 point, dvec3 direction,
                         double slack)
{
    double side = sign_of(vec_dot(triangle->normal, direction));
    for (int i = 0; i < 3; i++) {
        dvec3 inward =
            vec_cross(direction, vec_sub(triangle->corners[(i + 1) % 3], triangle->corners[i]));
        if (side * vec_dot(inward, vec_sub(point, triangle->corners[i])) <
            -slack * vec_norm1(inward))
            return false;
    }
    return true;
}

bool triangle_is_occluded(const struct mesh_view *mesh, const struct mesh_triangle *triangle,
                          dvec3 point, dvec3 eye)
{
    /* A point on an edge is in the neighbour too, so look a little way in from it. */
    dvec3 middle = vec_scale(
        vec_add(vec_add(triangle->corners[0], triangle->corners[1]), triangle->corners[2]),
        1.0 / 3);
    point = vec_add_scaled(point, vec_sub(middle, point), 1e-6);
    for (struct bvh_walk walk = mesh_walk(mesh, vec_min(point, eye), vec_max(point, eye));
         bvh_next(&walk);) {
        if (&mesh->surface->triangles[walk.item] == triangle->source)
            continue;
        struct mesh_triangle other = mesh_triangle_at(mesh, walk.item);
        double of_eye = vec_dot(vec_sub(eye, other.corners[0]), other.normal);
        double of_point = vec_dot(vec_sub(point, other.corners[0]), other.normal);
        if (fabs(of_eye) > mesh->tolerance && sign_of(of_eye) * of_point < -mesh->tolerance &&
            line_crosses(&other, point, vec_sub(eye, point), mesh->tolerance))
            return true;
    }
    return false;
}

/* From a point to the nearest of a triangle. */
static dvec3 offset_to_triangle(const dvec3 corners[3], dvec3 point)
{
    struct gjk_simplex simplex = {.count = 3};
    for (int i = 0; i < 3; i++)
        simplex.corners[i].point = vec_sub(corners[i], point);
    return simplex_nearest(&simplex).point;
}

dvec3 triangle_closest_point(const struct mesh_triangle *triangle, dvec3 point)
{
    return vec_add(point, offset_to_triangle(triangle->corners, point));
}

bool mesh_is_within(const struct mesh_view *mesh, dvec3 point, double distance, dvec3 eye)
{
    dvec3 reach = vec_all(distance);
    for (struct bvh_walk walk = mesh_walk(mesh, vec_sub(point, reach), vec_add(point, reach));
         bvh_next(&walk);) {
        struct mesh_triangle triangle = mesh_triangle_at(mesh, walk.item);
        dvec3 offset = offset_to_triangle(triangle.corners, point);
        if (vec_length(offset) < distance &&
            !triangle_is_occluded(mesh, &triangle, vec_add(point, offset), eye))
            return true;
    }
    return false;
}

/* Whether a point lies squarely behind a triangle that is wound anticlockwise about its front. */
static bool is_behind(struct mesh_triangle triangle, dvec3 point, double slack)
{
    triangle.normal = triangle_cross(triangle.corners[0], triangle.corners[1], triangle.corners[2]);
    return vec_dot(vec_sub(point, triangle.corners[0]), triangle.normal) <= 0 &&
           line_crosses(&triangle, point, triangle.normal, slack);
}

bool triangle_covers_concave_edge(const struct mesh_view *mesh,
                                  const struct mesh_triangle *triangle, unsigned active_edges,
                                  dvec3 up, dvec3 point)
{
    bool past_concave_edge = false;
    for (int i = 0; i < 3; i++) {
        dvec3 from = triangle->corners[i], to = triangle->corners[(i + 1) % 3];
        dvec3 outward = vec_cross(vec_sub(to, from), triangle->normal);
        if (vec_dot(vec_sub(point, from), outward) <= mesh->tolerance * vec_norm1(outward))
            continue;
        if (active_edges >> i & 1)
            return false;
        dvec3 opposite = mesh_vertex(mesh, triangle->source->opposite[i]);
        if (!rises(from, opposite, up))
            continue;
        bool front = vec_dot(up, triangle->normal) > 0;
        if (is_behind(
                (struct mesh_triangle){.corners = {front ? to : from, front ? from : to, opposite}},
                point, mesh->tolerance))
            return true;
        past_concave_edge = true;
    }
    return past_concave_edge &&
           !mesh_is_within(
               mesh, point,
               vec_length(offset_to_triangle(triangle->corners, point)) - mesh->tolerance, point);
}

bool mesh_is_above(const struct mesh_view *mesh, dvec3 point, int up,
                   struct mesh_triangle *triangle)
{
    assert(up >= 0 && up < 3);
    dvec3 ray_end = point;
    ray_end.at[up] = INFINITY;
    for (struct bvh_walk walk = mesh_walk(mesh, point, ray_end); bvh_next(&walk);) {
        *triangle = mesh_triangle_at(mesh, walk.item);
        if (vec_dot(vec_sub(point, triangle->corners[0]), triangle->normal) <= mesh->tolerance &&
            line_crosses(triangle, point, vec_axis(up), mesh->tolerance))
            return true;
    }
    return false;
}
