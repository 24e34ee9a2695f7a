#include "sim/geometry/narrow/mesh.h"

#include "sim/geometry/narrow/gjk.h"

struct tile mesh_tile(const struct mesh_view *mesh, uint32_t index)
{
    struct tile tile = {.triangle = &mesh->surface->triangles[index]};
    const uint32_t *corners = tile.triangle->corners;
    const dvec3 *vertices = mesh->surface->vertices;
    for (int i = 0; i < 3; i++)
        tile.corners[i] = mesh_vertex(mesh, corners[i]);
    tile.normal = vec_normalize(
        triangle_area(vertices[corners[0]], vertices[corners[1]], vertices[corners[2]]));
    return tile;
}

struct bvh_walk mesh_walk(const struct mesh_view *mesh, dvec3 low, dvec3 high)
{
    return bvh_walk(&mesh->surface->tree,
                    bounds_between(vec_add(low, mesh->origin), vec_add(high, mesh->origin)));
}

static bool rises(dvec3 from, dvec3 to, dvec3 up)
{
    dvec3 step = vec_sub(to, from);
    return vec_dot(step, up) > LEVEL * vec_norm1(step);
}

unsigned tile_ridges(const struct mesh_view *mesh, const struct tile *tile, dvec3 up)
{
    unsigned ridges = 0;
    for (int i = 0; i < 3; i++) {
        uint32_t beyond = tile->triangle->beyond[i];
        if (beyond == NO_INDEX || rises(mesh_vertex(mesh, beyond), tile->corners[i], up))
            ridges |= 1U << i;
    }
    return ridges;
}

static bool is_peak(const struct mesh_view *mesh, uint32_t vertex, dvec3 up)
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

bool tile_owns_normal(const struct mesh_view *mesh, const struct tile *tile, unsigned ridges,
                      dvec3 normal, double lean)
{
    const dvec3 *corners = tile->corners;
    int top = greatest_axis(mat_apply(mat(corners[0], corners[1], corners[2]), normal));
    for (int step = 1; step < 3; step++) {
        int other = (top + step) % 3, edge = step == 1 ? top : other;
        dvec3 along = vec_normalize(vec_sub(corners[top], corners[other]));
        if (vec_dot(along, normal) > (ridges >> edge & 1 ? lean : LEVEL))
            continue;
        uint32_t beyond = tile->triangle->beyond[edge];
        if (beyond == NO_INDEX ||
            !rises(corners[top], mesh_vertex(mesh, beyond), vec_reject(normal, along)))
            return true;
    }
    return is_peak(mesh, tile->triangle->corners[top], normal);
}

/* Whether a line passes through a tile, edges included. */
static bool pierces(const struct tile *tile, dvec3 point, dvec3 direction, double slack)
{
    double side = sign_of(vec_dot(tile->normal, direction));
    for (int i = 0; i < 3; i++) {
        dvec3 inward = vec_cross(direction, vec_sub(tile->corners[(i + 1) % 3], tile->corners[i]));
        if (side * vec_dot(inward, vec_sub(point, tile->corners[i])) < -slack * vec_norm1(inward))
            return false;
    }
    return true;
}

bool tile_is_hidden(const struct mesh_view *mesh, const struct tile *tile, dvec3 point, dvec3 eye)
{
    /* A point on an edge is in the neighbour too, so look a little way in from it. */
    dvec3 middle =
        vec_scale(vec_add(vec_add(tile->corners[0], tile->corners[1]), tile->corners[2]), 1.0 / 3);
    point = vec_add_scaled(point, vec_sub(middle, point), 1e-6);
    for (struct bvh_walk walk = mesh_walk(mesh, vec_min(point, eye), vec_max(point, eye));
         bvh_next(&walk);) {
        if (&mesh->surface->triangles[walk.item] == tile->triangle)
            continue;
        struct tile other = mesh_tile(mesh, walk.item);
        double of_eye = vec_dot(vec_sub(eye, other.corners[0]), other.normal);
        double of_point = vec_dot(vec_sub(point, other.corners[0]), other.normal);
        if (fabs(of_eye) > mesh->tie && sign_of(of_eye) * of_point < -mesh->tie &&
            pierces(&other, point, vec_sub(eye, point), mesh->tie))
            return true;
    }
    return false;
}

/* From a point to the nearest of a triangle. */
static dvec3 way_to(const dvec3 corners[3], dvec3 point)
{
    struct simplex triangle = {.count = 3};
    for (int i = 0; i < 3; i++)
        triangle.corners[i].point = vec_sub(corners[i], point);
    return simplex_nearest(&triangle).point;
}

dvec3 tile_nearest(const struct tile *tile, dvec3 point)
{
    return vec_add(point, way_to(tile->corners, point));
}

bool mesh_is_within(const struct mesh_view *mesh, dvec3 point, double distance, dvec3 eye)
{
    dvec3 reach = vec_all(distance);
    for (struct bvh_walk walk = mesh_walk(mesh, vec_sub(point, reach), vec_add(point, reach));
         bvh_next(&walk);) {
        struct tile tile = mesh_tile(mesh, walk.item);
        dvec3 way = way_to(tile.corners, point);
        if (vec_length(way) < distance && !tile_is_hidden(mesh, &tile, vec_add(point, way), eye))
            return true;
    }
    return false;
}

/* Whether a point lies squarely behind a triangle that is wound anticlockwise about its front. */
static bool is_behind(struct tile tile, dvec3 point, double slack)
{
    tile.normal = triangle_area(tile.corners[0], tile.corners[1], tile.corners[2]);
    return vec_dot(vec_sub(point, tile.corners[0]), tile.normal) <= 0 &&
           pierces(&tile, point, tile.normal, slack);
}

bool tile_has_under_valley(const struct mesh_view *mesh, const struct tile *tile, unsigned ridges,
                           dvec3 up, dvec3 point)
{
    bool past_valley = false;
    for (int i = 0; i < 3; i++) {
        dvec3 from = tile->corners[i], to = tile->corners[(i + 1) % 3];
        dvec3 outward = vec_cross(vec_sub(to, from), tile->normal);
        if (vec_dot(vec_sub(point, from), outward) <= mesh->tie * vec_norm1(outward))
            continue;
        if (ridges >> i & 1)
            return false;
        dvec3 beyond = mesh_vertex(mesh, tile->triangle->beyond[i]);
        if (!rises(from, beyond, up))
            continue;
        bool front = vec_dot(up, tile->normal) > 0;
        if (is_behind((struct tile){.corners = {front ? to : from, front ? from : to, beyond}},
                      point, mesh->tie))
            return true;
        past_valley = true;
    }
    return past_valley &&
           !mesh_is_within(mesh, point, vec_length(way_to(tile->corners, point)) - mesh->tie,
                           point);
}

bool mesh_is_above(const struct mesh_view *mesh, dvec3 point, int up, struct tile *tile)
{
    dvec3 sky = point;
    sky.at[up] = INFINITY;
    for (struct bvh_walk walk = mesh_walk(mesh, point, sky); bvh_next(&walk);) {
        *tile = mesh_tile(mesh, walk.item);
        if (vec_dot(vec_sub(point, tile->corners[0]), tile->normal) <= mesh->tie &&
            pierces(tile, point, vec_axis(up), mesh->tie))
            return true;
    }
    return false;
}
