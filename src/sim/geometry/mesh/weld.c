/* Welds coincident vertices, and drops degenerate and repeated triangles. */
#include <string.h>

#include "sim/base/equals.h"
#include "sim/base/union_find.h"
#include "sim/geometry/mesh/repair.h"

/* Relative to the mesh's diagonal: several times the rounding error of the floats in an STL
 * file. */
#define WELD_TOLERANCE 1e-6

/* The reasons for which a triangle may be dropped. */
enum {
    FLAW_COLLAPSED = 1, /* two corners are one vertex */
    FLAW_COLLINEAR = 2, /* three corners in a line, which may be what closes a T-junction */
    FLAW_REPEAT = 4,
    FLAW_BACK_FACE = 8, /* a repeat that faces the other way */
    FLAW_SHEET = 16, /* the same on a sheet with no thickness: a wall between solids, or a flap */
};

static void remap_corners(struct working_mesh *mesh, const uint32_t *new_indices)
{
    for (uint32_t i = 0; i < mesh->count; i++)
        for (int corner = 0; corner < 3; corner++)
            mesh->triangles[i].corners[corner] = new_indices[mesh->triangles[i].corners[corner]];
}

static bool weld_equal_vertices(struct working_mesh *mesh)
{
    dvec3 *keys = ARENA_NEW(mesh->scratch, dvec3, mesh->vertex_count);
    for (uint32_t i = 0; keys && i < mesh->vertex_count; i++)
        keys[i] = vec_add(mesh->vertices[i], vec_zero()); /* makes -0 into 0 */
    const uint32_t *first =
        keys ? first_equal_indices(mesh->scratch, keys, mesh->vertex_count, sizeof *keys) : NULL;
    if (first)
        remap_corners(mesh, first);
    return first != NULL;
}

/* Lists the vertices on edges that have one triangle, in ascending order. */
static uint32_t *find_boundary(struct working_mesh *mesh, uint32_t *count)
{
    const uint32_t *ring = triangle_rings(mesh->scratch, mesh->triangles, mesh->count);
    uint32_t *boundary = ARENA_NEW(mesh->scratch, uint32_t, mesh->vertex_count);
    if (!ring || !boundary)
        return NULL;
    for (uint32_t side = 0; side < 3 * mesh->count; side++)
        if (ring[side] == side)
            boundary[side_corner(mesh->triangles, side, 0)] =
                boundary[side_corner(mesh->triangles, side, 1)] = 1;
    for (uint32_t i = 0; i < mesh->vertex_count; i++)
        if (boundary[i])
            boundary[(*count)++] = i;
    return boundary;
}

/* Each boundary vertex absorbs the later ones within the tolerance. Interior vertices are left
 * alone, however fine the detail. */
static bool weld_near_vertices(struct working_mesh *mesh)
{
    uint32_t count = 0;
    const uint32_t *boundary = find_boundary(mesh, &count);
    uint32_t *new_indices = ARENA_NEW(mesh->scratch, uint32_t, mesh->vertex_count);
    struct bounds *bounds = ARENA_NEW(mesh->scratch, struct bounds, count);
    struct bvh tree;
    bvh_allocate(&tree, mesh->scratch, count);
    if (mesh->scratch->failed)
        return false;

    dvec3 low = vec_all(INFINITY), high = vec_all(-INFINITY);
    for (uint32_t side = 0; side < 3 * mesh->count; side++) {
        uint32_t vertex = side_corner(mesh->triangles, side, 0);
        low = vec_min(low, mesh->vertices[vertex]);
        high = vec_max(high, mesh->vertices[vertex]);
        new_indices[vertex] = vertex;
    }
    double tolerance = WELD_TOLERANCE * vec_length(vec_sub(high, low));
    for (uint32_t i = 0; i < count; i++) {
        dvec3 at = vec_sub(mesh->vertices[boundary[i]], low);
        bounds[i] = bounds_between(at, vec_add(at, vec_all(tolerance)));
    }
    bvh_build(&tree, bounds);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t vertex = boundary[i];
        for (struct bvh_walk walk = bvh_walk(&tree, bounds[i]);
             new_indices[vertex] == vertex && bvh_next(&walk);) {
            uint32_t other = boundary[walk.item];
            if (other > vertex && new_indices[other] == other &&
                vec_length(vec_sub(mesh->vertices[other], mesh->vertices[vertex])) <= tolerance)
                new_indices[other] = vertex;
        }
    }
    remap_corners(mesh, new_indices);
    return true;
}

/* For each triangle, the first with the same corners: with the same winding, or with either. */
static const uint32_t *find_repeats(struct working_mesh *mesh, bool in_any_order)
{
    uint32_t *keys = ARENA_NEW(mesh->scratch, uint32_t, 3 * (size_t)mesh->count);
    for (size_t i = 0; keys && i < mesh->count; i++) {
        const uint32_t *corners = mesh->triangles[i].corners;
        int lowest = corners[1] < corners[0];
        lowest = corners[2] < corners[lowest] ? 2 : lowest;
        bool swap = in_any_order && corners[(lowest + 1) % 3] > corners[(lowest + 2) % 3];
        for (int step = 0; step < 3; step++)
            keys[3 * i + step] = corners[(lowest + (swap ? 3 - step : step)) % 3];
    }
    return keys ? first_equal_indices(mesh->scratch, keys, mesh->count, 3 * sizeof *keys) : NULL;
}

static uint8_t *find_flaws(struct working_mesh *mesh, const uint32_t *alike)
{
    const uint32_t *same = find_repeats(mesh, false);
    uint8_t *flaws = same ? ARENA_NEW(mesh->scratch, uint8_t, mesh->count) : NULL;
    for (uint32_t i = 0; flaws && i < mesh->count; i++) {
        const uint32_t *corners = mesh->triangles[i].corners;
        if (corners[0] == corners[1] || corners[1] == corners[2] || corners[2] == corners[0])
            flaws[i] = FLAW_COLLAPSED;
        else if (alike[i] != i)
            flaws[i] = same[i] != i ? FLAW_REPEAT : FLAW_BACK_FACE;
        else if (!triangle_has_area(mesh->vertices, &mesh->triangles[i]))
            flaws[i] = FLAW_COLLINEAR;
    }
    return flaws;
}

/* `kept` may be the draft's own triangles. */
static uint32_t keep_without(const struct working_mesh *mesh, const uint8_t *flaws,
                             unsigned dropped, struct triangle *kept)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < mesh->count; i++)
        if (!(flaws[i] & dropped))
            kept[count++] = mesh->triangles[i];
    return count;
}

/* Counts the edges that have an odd number of triangles. */
static uint32_t open_edges_without(struct working_mesh *mesh, const uint8_t *flaws,
                                   unsigned dropped)
{
    struct arena scratch = {0};
    uint32_t open = 0;
    struct triangle *kept = ARENA_NEW(&scratch, struct triangle, mesh->count);
    uint32_t count = kept ? keep_without(mesh, flaws, dropped, kept) : 0;
    const uint32_t *ring = triangle_rings(&scratch, kept, count);
    for (uint32_t side = 0; ring && side < 3 * count; side++)
        open += ring[side] <= side && ring_length(ring, side) % 2;
    mesh->scratch->failed |= scratch.failed;
    arena_free(&scratch);
    return open;
}

/* A connected component of double-sided triangles, joined by edges that have no single-sided one.
 * It is indexed by its union-find root. */
struct double_sided_component {
    bool has_boundary, fills_gap;
};

/* Tells sheets of no thickness from surface that was merely written twice. The latter is closed on
 * its own, or fills a gap in the single-sided triangles. A mesh with no single-sided triangle has
 * no solid for a sheet to be attached to. */
static bool mark_sheets(struct working_mesh *mesh, const uint32_t *alike, uint8_t *flaws,
                        unsigned dropped)
{
    const uint32_t *ring = triangle_rings(mesh->scratch, mesh->triangles, mesh->count);
    uint32_t *component_of = ARENA_NEW(mesh->scratch, uint32_t, mesh->count);
    bool *is_double_sided = ARENA_NEW(mesh->scratch, bool, mesh->count), has_solid = false;
    struct double_sided_component *components =
        ARENA_NEW(mesh->scratch, struct double_sided_component, mesh->count);
    if (!ring || mesh->scratch->failed)
        return false;
    for (uint32_t i = 0; i < mesh->count; i++) {
        component_of[i] = i;
        is_double_sided[alike[i]] |= flaws[i] == FLAW_BACK_FACE;
    }
    for (uint32_t side = 0; side < 3 * mesh->count; side++) {
        uint32_t length = ring[side] > side ? 0 : ring_length(ring, side), counts[2] = {0};
        for (uint32_t i = 0, at = side; i < length; i++, at = ring[at])
            counts[is_double_sided[at / 3]] += !(flaws[at / 3] & dropped);
        has_solid |= counts[false] > 0;
        for (uint32_t i = 0, at = side, joined = NO_INDEX; i < length; i++, at = ring[at]) {
            if (!is_double_sided[at / 3] || flaws[at / 3] & dropped)
                continue;
            uint32_t root = union_find_root(component_of, at / 3);
            joined = joined == NO_INDEX || counts[false] ? root : joined;
            component_of[root] = joined;
            components[joined].has_boundary |= components[root].has_boundary || counts[true] % 2;
            components[joined].fills_gap |= components[root].fills_gap || counts[false] % 2;
        }
    }
    for (uint32_t i = 0; has_solid && i < mesh->count; i++) {
        const struct double_sided_component *component =
            &components[union_find_root(component_of, alike[i])];
        if (flaws[i] == FLAW_BACK_FACE && component->has_boundary && !component->fills_gap)
            flaws[i] = FLAW_SHEET;
    }
    return true;
}

/* Flat triangles, and the backs of sheets, stay if they are what closes the mesh. */
static bool drop_flawed(struct working_mesh *mesh)
{
    const uint32_t *alike = find_repeats(mesh, true);
    uint8_t *flaws = alike ? find_flaws(mesh, alike) : NULL;
    if (!flaws)
        return false;
    unsigned dropped = FLAW_COLLAPSED | FLAW_REPEAT | FLAW_BACK_FACE;
    if (memchr(flaws, FLAW_COLLINEAR, mesh->count) &&
        open_edges_without(mesh, flaws, dropped | FLAW_COLLINEAR) <=
            open_edges_without(mesh, flaws, dropped))
        dropped |= FLAW_COLLINEAR;
    if (memchr(flaws, FLAW_BACK_FACE, mesh->count) && mark_sheets(mesh, alike, flaws, dropped) &&
        open_edges_without(mesh, flaws, dropped))
        dropped |= FLAW_SHEET;
    for (uint32_t i = 0; i < mesh->count; i++)
        mesh->repairs->repeated +=
            (flaws[i] & dropped & (FLAW_REPEAT | FLAW_BACK_FACE | FLAW_SHEET)) != 0;
    mesh->count = keep_without(mesh, flaws, dropped, mesh->triangles);
    return !mesh->scratch->failed;
}

/* Drops the remaining degenerate triangles, and renumbers the vertices in order of first use. */
static bool compact(struct arena *arena, struct working_mesh *mesh, struct surface *surface)
{
    uint32_t *new_indices = ARENA_NEW(mesh->scratch, uint32_t, mesh->vertex_count); /* from 1 */
    dvec3 *vertices = ARENA_NEW(mesh->scratch, dvec3, mesh->vertex_count);
    struct triangle *triangles = ARENA_NEW(arena, struct triangle, mesh->count);
    if (!new_indices || !vertices || !triangles)
        return false;
    *surface = (struct surface){.triangles = triangles};
    for (uint32_t i = 0; i < mesh->count; i++) {
        if (!triangle_has_area(mesh->vertices, &mesh->triangles[i]))
            continue;
        for (int corner = 0; corner < 3; corner++) {
            uint32_t vertex = mesh->triangles[i].corners[corner];
            if (!new_indices[vertex]) {
                vertices[surface->vertex_count] = mesh->vertices[vertex];
                new_indices[vertex] = ++surface->vertex_count;
            }
            triangles[surface->triangle_count].corners[corner] = new_indices[vertex] - 1;
        }
        surface->triangle_count++;
    }
    surface->vertices = arena_copy(arena, vertices, surface->vertex_count, sizeof *vertices);
    return surface->vertices && triangles_link(arena, triangles, surface->triangle_count);
}

bool mesh_repair(struct arena *arena, const struct raw_mesh *raw, struct surface *surface,
                 struct repair_report *repairs)
{
    struct arena scratch = {0};
    struct working_mesh mesh = {.scratch = &scratch,
                                .vertices = raw->vertices.items,
                                .triangles =
                                    ARENA_NEW(&scratch, struct triangle, raw->triangles.count),
                                .vertex_count = raw->vertices.count,
                                .count = raw->triangles.count,
                                .repairs = repairs};
    *repairs = (struct repair_report){0};
    for (size_t i = 0; mesh.triangles && i < mesh.count; i++)
        memcpy(mesh.triangles[i].corners, raw->triangles.items + 3 * i, 3 * sizeof(uint32_t));
    bool done = mesh.triangles && weld_equal_vertices(&mesh) && weld_near_vertices(&mesh) &&
                drop_flawed(&mesh) && working_mesh_orient(&mesh) && compact(arena, &mesh, surface);
    if (done)
        repairs->without_area = raw->triangles.count - repairs->repeated - surface->triangle_count;
    arena->failed |= !done;
    arena_free(&scratch);
    return done;
}
