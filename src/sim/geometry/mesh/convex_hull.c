#include "sim/geometry/mesh/convex_hull.h"

/* Of the points' length: several times the rounding of the floats that STL holds. */
#define FLATNESS 1e-6

/* Finds the point that is farthest from the first, leaving out the directions found so far, and
 * adds its own direction to them. Returns how far it is. */
static double next_extent(struct point_array points, dvec3 *directions, int found)
{
    dvec3 farthest = vec_zero();
    for (uint32_t i = 1; i < points.count; i++) {
        dvec3 apart = vec_sub(points.items[i], points.items[0]);
        for (int j = 0; j < found; j++)
            apart = vec_reject(apart, directions[j]);
        if (vec_length_squared(apart) > vec_length_squared(farthest))
            farthest = apart;
    }
    directions[found] = vec_normalize(farthest);
    return vec_length(farthest);
}

/* Refuses points that enclose nothing, and says how far from flat a face of theirs may be. */
static bool find_tolerance(struct setup *setup, const char *key, struct point_array points,
                           double *tolerance)
{
    static const char *const places[] = {"at one place", "on one line", "in one plane"};
    if (points.count < 4)
        return setup_fail(setup, key, "a hull needs at least 4 points, but has %u", points.count);
    dvec3 directions[3];
    double extents[3];
    for (int i = 0; i < 3; i++) {
        extents[i] = next_extent(points, directions, i);
        if (extents[0] > 1e30 || (extents[0] > 0 && extents[0] < 1e-30))
            return setup_fail(setup, key, "a hull must be between 1e-30 and 1e30 across");
        if (extents[i] <= FLATNESS * extents[0])
            return setup_fail(setup, key, "these points all lie %s, so their hull has no volume",
                              places[i]);
    }
    *tolerance = scalar_min(FLATNESS * extents[0], 1e-3 * extents[2]);
    return true;
}

static bool make_polytope(struct arena *arena, struct wrapping *wrapping, struct polytope *polytope)
{
    uint32_t *names = ARENA_NEW(wrapping->scratch, uint32_t, wrapping->points.count); /* from 1 */
    uint32_t *corners = ARENA_NEW(arena, uint32_t, wrapping->corner_count), vertex_count = 0;
    if (!names || !corners)
        return false;
    for (uint32_t side = 0; side < wrapping->corner_count; side++) {
        uint32_t *name = &names[wrapping->corners[side]];
        *name = *name ? *name : ++vertex_count;
        corners[side] = *name - 1;
    }
    dvec3 *vertices = ARENA_NEW(arena, dvec3, vertex_count);
    struct polytope_edge *edges =
        ARENA_NEW(arena, struct polytope_edge, wrapping->corner_count / 2);
    *polytope = (struct polytope){
        .vertex_count = vertex_count,
        .face_count = wrapping->face_count,
        .vertices = vertices,
        .faces = arena_copy(arena, wrapping->faces, wrapping->face_count, sizeof *wrapping->faces),
        .edges = edges,
        .corners = corners};
    for (uint32_t side = 0; vertices && edges && side < wrapping->corner_count; side++) {
        uint32_t twin = wrapping->twin[side];
        vertices[corners[side]] = wrapping->points.items[wrapping->corners[side]];
        if (side < twin)
            edges[polytope->edge_count++] = (struct polytope_edge){
                {corners[side], corners[twin]}, {wrapping->face_of[side], wrapping->face_of[twin]}};
    }
    return !arena->failed;
}

static bool make_surface(struct arena *arena, const struct polytope *polytope,
                         struct surface *surface)
{
    size_t most = 2 * (size_t)(polytope->edge_count - polytope->face_count);
    struct triangle *triangles = ARENA_NEW(arena, struct triangle, most);
    uint32_t count = 0;
    for (uint32_t i = 0; triangles && i < polytope->face_count; i++) {
        const uint32_t *loop = polytope->corners + polytope->faces[i].first;
        for (uint32_t step = 2; step < polytope->faces[i].count; step++) {
            triangles[count] = (struct triangle){{loop[0], loop[step - 1], loop[step]}};
            count += triangle_has_area(polytope->vertices, &triangles[count]);
        }
    }
    *surface = (struct surface){polytope->vertex_count, count, polytope->vertices, triangles};
    return triangles && triangles_link(arena, triangles, count);
}

/* The inner ball is about the centre of mass. */
static void measure(struct convex *convex)
{
    convex->solid = surface_solid(&convex->surface);
    double inner = INFINITY;
    for (uint32_t i = 0; i < convex->polytope.face_count; i++) {
        const struct polytope_face *face = &convex->polytope.faces[i];
        inner = scalar_min(inner, face->offset - vec_dot(face->normal, convex->solid.center));
    }
    convex->geometry =
        (struct geometry){GEOMETRY_POLYTOPE, .polytope = &convex->polytope, .inner_radius = inner,
                          .outer_radius = surface_reach(&convex->surface)};
}

const struct convex *convex_around(struct setup *setup, const char *key, struct point_array points)
{
    struct arena *arena = setup->arena, scratch = {0};
    struct convex *convex = ARENA_NEW(arena, struct convex, 1);
    double tolerance = 0;
    if (!convex || !find_tolerance(setup, key, points, &tolerance))
        return NULL;
    struct wrapping wrapping = {&scratch, points};
    char complaint[200] = "its faces do not join up";
    bool made = wrapping_find_facets(&wrapping, complaint, sizeof complaint) &&
                wrapping_merge(&wrapping, tolerance) &&
                make_polytope(arena, &wrapping, &convex->polytope) &&
                make_surface(arena, &convex->polytope, &convex->surface);
    arena->failed |= scratch.failed;
    arena_free(&scratch);
    if (!made) {
        setup_fail(setup, key, "the convex hull of these points was not found: %s", complaint);
        return NULL;
    }
    measure(convex);
    /* A convex solid's area is at most 3 V / r, where r is the radius of a ball inside it. */
    convex->volume_doubt = 3 * tolerance / convex->geometry.inner_radius;
    return convex;
}

static void mirror_polytope(struct arena *arena, struct polytope *polytope)
{
    uint32_t *corners = ARENA_NEW(arena, uint32_t, 2 * (size_t)polytope->edge_count);
    struct polytope_edge *edges = ARENA_NEW(arena, struct polytope_edge, polytope->edge_count);
    for (uint32_t i = 0; corners && i < polytope->face_count; i++) {
        const struct polytope_face *face = &polytope->faces[i];
        for (uint32_t step = 0; step < face->count; step++)
            corners[face->first + step] = polytope->corners[face->first + face->count - 1 - step];
    }
    for (uint32_t i = 0; edges && i < polytope->edge_count; i++) {
        const struct polytope_edge *edge = &polytope->edges[i];
        edges[i] = (struct polytope_edge){{edge->vertices[1], edge->vertices[0]},
                                          {edge->faces[0], edge->faces[1]}};
    }
    polytope->corners = corners;
    polytope->edges = edges;
}

/* Scaling by S turns the plane n . x = d into (n / S) . x = d. */
const struct convex *convex_scaled(struct setup *setup, const struct convex *convex, dvec3 scale)
{
    struct arena *arena = setup->arena;
    struct convex *scaled = arena_copy(arena, convex, 1, sizeof *convex);
    struct polytope_face *faces =
        arena_copy(arena, convex->polytope.faces, convex->polytope.face_count, sizeof *faces);
    if (!scaled || !faces || !surface_scale(setup, &scaled->surface, scale))
        return NULL;
    for (uint32_t i = 0; i < convex->polytope.face_count; i++) {
        dvec3 n = faces[i].normal, normal = vec(n.x / scale.x, n.y / scale.y, n.z / scale.z);
        faces[i].normal = vec_normalize(normal);
        faces[i].offset /= vec_length(normal);
    }
    scaled->polytope.vertices = scaled->surface.vertices;
    scaled->polytope.faces = faces;
    if (scale_mirrors(scale))
        mirror_polytope(arena, &scaled->polytope);
    measure(scaled);
    return arena->failed ? NULL : scaled;
}
