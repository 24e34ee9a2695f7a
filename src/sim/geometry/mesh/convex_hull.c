#include "sim/geometry/mesh/convex_hull.h"

#include "sim/geometry/mesh/facet.h"
#include "sim/geometry/mesh/polytope_index.h"

/* Relative to the points' extent: several times the rounding error of the floats in an STL file. */
#define FLATNESS 1e-6

/* One Gram-Schmidt step: finds the point farthest from the first, orthogonally to the directions
 * found so far, and appends its direction. Returns its distance. */
static double next_extent(struct point_array points, dvec3 *directions, int found)
{
    dvec3 farthest = vec_zero();
    for (uint32_t i = 1; i < points.count; i++) {
        dvec3 offset = vec_sub(points.items[i], points.items[0]);
        for (int j = 0; j < found; j++)
            offset = vec_reject(offset, directions[j]);
        if (vec_length_squared(offset) > vec_length_squared(farthest))
            farthest = offset;
    }
    directions[found] = vec_normalize(farthest);
    return vec_length(farthest);
}

bool points_are_flat(struct point_array points)
{
    dvec3 directions[3];
    double extents[3];
    for (int i = 0; i < 3; i++)
        extents[i] = next_extent(points, directions, i);
    return scalar_min(extents[1], extents[2]) <= FLATNESS * extents[0];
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

static bool make_polytope(struct arena *arena, struct hull_builder *builder,
                          struct polytope *polytope)
{
    uint32_t *new_indices =
        ARENA_NEW(builder->scratch, uint32_t, builder->points.count); /* from 1 */
    uint32_t *corners = ARENA_NEW(arena, uint32_t, builder->corner_count), vertex_count = 0;
    if (!new_indices || !corners)
        return false;
    for (uint32_t side = 0; side < builder->corner_count; side++) {
        uint32_t *new_index = &new_indices[builder->corners[side]];
        *new_index = *new_index ? *new_index : ++vertex_count;
        corners[side] = *new_index - 1;
    }
    dvec3 *vertices = ARENA_NEW(arena, dvec3, vertex_count);
    struct polytope_edge *edges = ARENA_NEW(arena, struct polytope_edge, builder->corner_count / 2);
    *polytope = (struct polytope){
        .vertex_count = vertex_count,
        .face_count = builder->face_count,
        .vertices = vertices,
        .faces = arena_copy(arena, builder->faces, builder->face_count, sizeof *builder->faces),
        .edges = edges,
        .corners = corners};
    for (uint32_t side = 0; vertices && edges && side < builder->corner_count; side++) {
        uint32_t twin = builder->twin[side];
        vertices[corners[side]] = builder->points.items[builder->corners[side]];
        if (side < twin)
            edges[polytope->edge_count++] = (struct polytope_edge){
                {corners[side], corners[twin]}, {builder->face_of[side], builder->face_of[twin]}};
    }
    if (!arena->failed)
        polytope->index = polytope_index_create(arena, polytope);
    return !arena->failed;
}

static bool make_surface(struct arena *arena, const struct polytope *polytope,
                         struct surface *surface)
{
    size_t capacity = 2 * (size_t)(polytope->edge_count - polytope->face_count);
    struct triangle *triangles = ARENA_NEW(arena, struct triangle, capacity);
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
static void compute_properties(struct convex_hull *hull)
{
    hull->solid = surface_mass_properties(&hull->surface);
    double inner = INFINITY;
    for (uint32_t i = 0; i < hull->polytope.face_count; i++) {
        const struct polytope_face *face = &hull->polytope.faces[i];
        inner = scalar_min(inner, face->offset - vec_dot(face->normal, hull->solid.center));
    }
    hull->geometry =
        (struct geometry){GEOMETRY_POLYTOPE, .polytope = &hull->polytope, .inner_radius = inner,
                          .outer_radius = surface_outer_radius(&hull->surface)};
}

const struct convex_hull *convex_hull_create(struct setup *setup, const char *key,
                                             struct point_array points)
{
    struct arena *arena = setup->arena, scratch = {0};
    struct convex_hull *hull = ARENA_NEW(arena, struct convex_hull, 1);
    double tolerance = 0;
    if (!hull || !find_tolerance(setup, key, points, &tolerance))
        return NULL;
    struct hull_builder builder = {&scratch, points};
    char error[200] = "its faces do not join up";
    bool made = hull_builder_find_facets(&builder, error, sizeof error) &&
                hull_builder_merge_facets(&builder, tolerance) &&
                make_polytope(arena, &builder, &hull->polytope) &&
                make_surface(arena, &hull->polytope, &hull->surface);
    arena->failed |= scratch.failed;
    arena_free(&scratch);
    if (!made) {
        setup_fail(setup, key, "the convex hull of these points was not found: %s", error);
        return NULL;
    }
    compute_properties(hull);
    hull->tolerance = tolerance;
    return hull;
}

/* A point of the hull is no deeper in it than it is behind any one face. */
static bool is_on_surface(const struct surface *surface, dvec3 point, double tolerance)
{
    struct bounds box =
        bounds_between(vec_sub(point, vec_all(tolerance)), vec_add(point, vec_all(tolerance)));
    for (struct bvh_walk walk = bvh_walk(&surface->tree, box); bvh_next(&walk);) {
        struct facet facet = facet_of(surface->vertices, &surface->triangles[walk.item]);
        dvec3 normal = vec_normalize(facet_area_vector(&facet));
        if (fabs(vec_dot(normal, vec_sub(facet.corners[0], point))) <= tolerance)
            return true;
    }
    return false;
}

/* Depth in a convex solid is concave, so no point of a triangle is more than three times as deep as
 * its centroid. The solid's area is at most 3 V / r, where r is the radius of a ball inside it. */
bool convex_hull_matches(struct arena *arena, const struct convex_hull *hull,
                         const struct surface *surface)
{
    double excess = surface_mass_properties(surface).mass / hull->solid.mass - 1;
    struct arena scratch = {0};
    struct surface outer = hull->surface;
    bool matches = fabs(excess) <= 3 * hull->tolerance / hull->geometry.inner_radius &&
                   surface_build_bvh(&scratch, &outer);
    for (uint32_t i = 0; matches && i < surface->triangle_count; i++) {
        struct facet facet = facet_of(surface->vertices, &surface->triangles[i]);
        matches = is_on_surface(&outer, facet_centroid(&facet), 2 * hull->tolerance);
    }
    arena->failed |= scratch.failed;
    arena_free(&scratch);
    return matches;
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
const struct convex_hull *convex_hull_scale(struct setup *setup, const struct convex_hull *hull,
                                            dvec3 scale)
{
    struct arena *arena = setup->arena;
    struct convex_hull *scaled = arena_copy(arena, hull, 1, sizeof *hull);
    struct polytope_face *faces =
        arena_copy(arena, hull->polytope.faces, hull->polytope.face_count, sizeof *faces);
    if (!scaled || !faces || !surface_scale(setup, &scaled->surface, scale))
        return NULL;
    for (uint32_t i = 0; i < hull->polytope.face_count; i++) {
        dvec3 n = faces[i].normal, normal = vec(n.x / scale.x, n.y / scale.y, n.z / scale.z);
        faces[i].normal = vec_normalize(normal);
        faces[i].offset /= vec_length(normal);
    }
    scaled->polytope.vertices = scaled->surface.vertices;
    scaled->polytope.faces = faces;
    if (scale_mirrors(scale))
        mirror_polytope(arena, &scaled->polytope);
    /* A uniform scale keeps every direction's support vertex. */
    if (!arena->failed && !(scale.x > 0 && scale.x == scale.y && scale.y == scale.z))
        scaled->polytope.index = polytope_index_create(arena, &scaled->polytope);
    compute_properties(scaled);
    return arena->failed ? NULL : scaled;
}
