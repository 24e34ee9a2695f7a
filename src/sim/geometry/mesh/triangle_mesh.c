#include "sim/geometry/mesh/triangle_mesh.h"

#include <assert.h>

#include "sim/base/equals.h"

uint32_t *edge_rings(struct arena *arena, const uint64_t *keys, uint32_t count)
{
    uint32_t *ring = first_equal_indices(arena, keys, count, sizeof *keys);
    for (uint32_t side = count; ring && side-- > 0;) {
        uint32_t first = ring[side];
        if (first < side) {
            ring[side] = ring[first];
            ring[first] = side;
        }
    }
    return ring;
}

uint32_t *triangle_rings(struct arena *arena, const struct triangle *triangles, uint32_t count)
{
    struct arena scratch = {0};
    uint64_t *keys = ARENA_NEW(&scratch, uint64_t, 3 * (size_t)count);
    for (uint32_t side = 0; keys && side < 3 * count; side++)
        keys[side] = edge_key(side_corner(triangles, side, 0), side_corner(triangles, side, 1));
    uint32_t *ring = keys ? edge_rings(arena, keys, 3 * count) : NULL;
    arena->failed |= !ring;
    arena_free(&scratch);
    return ring;
}

bool triangle_has_area(const dvec3 *vertices, const struct triangle *triangle)
{
    double longest = 0;
    for (uint32_t side = 0; side < 3; side++)
        longest = scalar_max(longest, vec_norm1(vec_sub(vertices[side_corner(triangle, side, 1)],
                                                        vertices[side_corner(triangle, side, 0)])));
    return vec_norm1(triangle_area_vector(vertices, triangle)) > 1e-10 * longest * longest;
}

void triangle_reverse(struct triangle *triangle)
{
    const uint32_t *corners = triangle->corners, *opposite = triangle->opposite;
    *triangle = (struct triangle){{corners[0], corners[2], corners[1]},
                                  {opposite[2], opposite[1], opposite[0]}};
}

bool triangles_link(struct arena *arena, struct triangle *triangles, uint32_t count)
{
    struct arena scratch = {0};
    const uint32_t *ring = triangle_rings(&scratch, triangles, count);
    for (uint32_t side = 0; ring && side < 3 * count; side++) {
        uint32_t twin = ring_twin(ring, side);
        triangles[side / 3].opposite[side % 3] =
            twin == NO_INDEX ? NO_INDEX : side_corner(triangles, twin, 2);
    }
    arena->failed |= scratch.failed;
    arena_free(&scratch);
    return !arena->failed;
}

static dvec3 triangle_normal(const struct surface *surface, uint32_t triangle)
{
    return vec_normalize(triangle_area_vector(surface->vertices, &surface->triangles[triangle]));
}

/* Bounds the normals at each vertex by a box. Those at a boundary may be any. */
static void find_normal_spreads(struct arena *arena, struct arena *scratch, struct surface *surface)
{
    float *spreads = ARENA_NEW(arena, float, surface->triangle_count);
    dvec3 *low = ARENA_NEW(scratch, dvec3, surface->vertex_count),
          *high = ARENA_NEW(scratch, dvec3, surface->vertex_count);
    arena->failed |= scratch->failed;
    if (arena->failed)
        return;
    for (uint32_t i = 0; i < surface->vertex_count; i++) {
        low[i] = vec_all(1);
        high[i] = vec_all(-1);
    }
    for (uint32_t i = 0; i < surface->triangle_count; i++) {
        const struct triangle *triangle = &surface->triangles[i];
        dvec3 normal = triangle_normal(surface, i);
        for (int k = 0; k < 3; k++) {
            uint32_t vertex = triangle->corners[k];
            bool open =
                triangle->opposite[k] == NO_INDEX || triangle->opposite[(k + 2) % 3] == NO_INDEX;
            low[vertex] = open ? vec_all(-1) : vec_min(low[vertex], normal);
            high[vertex] = open ? vec_all(1) : vec_max(high[vertex], normal);
        }
    }
    for (uint32_t i = 0; i < surface->triangle_count; i++) {
        dvec3 normal = triangle_normal(surface, i);
        double spread = 0;
        for (int k = 0; k < 3; k++) {
            uint32_t vertex = surface->triangles[i].corners[k];
            dvec3 farthest = vec_max(vec_sub(high[vertex], normal), vec_sub(normal, low[vertex]));
            spread = scalar_max(spread, vec_length(farthest));
        }
        spreads[i] = (float)scalar_min(spread * (1 + FLT_EPSILON), 2);
    }
    surface->normal_spreads = spreads;
}

bool surface_build_bvh(struct arena *arena, struct surface *surface)
{
    struct arena scratch = {0};
    struct bounds *bounds = ARENA_NEW(&scratch, struct bounds, surface->triangle_count);
    for (uint32_t i = 0; bounds && i < surface->triangle_count; i++) {
        const uint32_t *corners = surface->triangles[i].corners;
        dvec3 a = surface->vertices[corners[0]], b = surface->vertices[corners[1]],
              c = surface->vertices[corners[2]];
        bounds[i] = bounds_between(vec_min(a, vec_min(b, c)), vec_max(a, vec_max(b, c)));
    }
    bvh_allocate(&surface->tree, arena, surface->triangle_count);
    arena->failed |= !bounds;
    if (!arena->failed)
        bvh_build(&surface->tree, bounds);
    find_normal_spreads(arena, &scratch, surface);
    arena_free(&scratch);
    return !arena->failed;
}

bool surface_scale(struct setup *setup, struct surface *surface, dvec3 scale)
{
    struct arena *arena = setup->arena;
    dvec3 *vertices = ARENA_NEW(arena, dvec3, surface->vertex_count);
    for (uint32_t i = 0; vertices && i < surface->vertex_count; i++)
        vertices[i] = vec_mul(surface->vertices[i], scale);
    surface->vertices = vertices;
    surface->tree = (struct bvh){0};
    surface->normal_spreads = NULL;
    if (scale_mirrors(scale)) {
        struct triangle *triangles =
            arena_copy(arena, surface->triangles, surface->triangle_count, sizeof *triangles);
        for (uint32_t i = 0; triangles && i < surface->triangle_count; i++)
            triangle_reverse(&triangles[i]);
        surface->triangles = triangles;
    }
    return surface->vertices && surface->triangles && surface_check_range(setup, "scale", surface);
}

bool surface_check_range(struct setup *setup, const char *key, const struct surface *surface)
{
    for (uint32_t i = 0; i < surface->triangle_count; i++)
        if (!isnormal(vec_length_squared(
                triangle_area_vector(surface->vertices, &surface->triangles[i]))))
            return setup_fail(setup, key, "the area of a triangle is beyond the range of a double");
    return true;
}

double surface_area(const struct surface *surface)
{
    double area = 0;
    for (uint32_t i = 0; i < surface->triangle_count; i++)
        area += vec_length(triangle_area_vector(surface->vertices, &surface->triangles[i])) / 2;
    return area;
}

double surface_outer_radius(const struct surface *surface)
{
    double square = 0;
    for (uint32_t i = 0; i < surface->vertex_count; i++)
        square = scalar_max(square, vec_length_squared(surface->vertices[i]));
    return sqrt(square);
}

/* The sum over signed tetrahedra from an apex on the surface, which avoids cancellation in a mesh
 * far from its origin. One with edges a, b, c from the apex, their sum s and volume V has the first
 * moment V s / 4, and the second V (a a' + b b' + c c' + s s') / 20. */
struct mass_properties surface_mass_properties(const struct surface *surface)
{
    assert(surface->vertex_count > 0);
    dvec3 apex = surface->vertices[0], first = vec_zero();
    dmat3 second = mat_zero();
    double six_volumes = 0;
    for (uint32_t i = 0; i < surface->triangle_count; i++) {
        const struct triangle *triangle = &surface->triangles[i];
        dvec3 sum = vec_zero(), edge = vec_zero();
        dmat3 squares = mat_zero();
        for (int corner = 0; corner < 3; corner++) {
            edge = vec_sub(surface->vertices[triangle->corners[corner]], apex);
            sum = vec_add(sum, edge);
            squares = mat_add(squares, mat_outer(edge, edge));
        }
        double weight = vec_dot(edge, triangle_area_vector(surface->vertices, triangle));
        six_volumes += weight;
        first = vec_add_scaled(first, sum, weight);
        second = mat_add_scaled(second, mat_add(squares, mat_outer(sum, sum)), weight);
    }
    double volume = six_volumes / 6;
    dvec3 center = vec_scale(first, 0.25 / six_volumes);
    dmat3 covariance =
        mat_add_scaled(mat_scale(second, 1.0 / 120), mat_outer(center, center), -volume);
    double trace = covariance.row[0].x + covariance.row[1].y + covariance.row[2].z;
    return (struct mass_properties){.mass = volume,
                                    .center = vec_add(apex, center),
                                    .inertia = mat_add_scaled(mat_scalar(trace), covariance, -1)};
}

double surface_projected_area(const struct surface *surface, dvec3 direction)
{
    double toward = 0, away = 0;
    for (uint32_t i = 0; i < surface->triangle_count; i++) {
        double area =
            vec_dot(triangle_area_vector(surface->vertices, &surface->triangles[i]), direction) / 2;
        *(area > 0 ? &toward : &away) += fabs(area);
    }
    return scalar_max(toward, away);
}
