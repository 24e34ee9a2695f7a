#include <string.h>

#include "sim/base/equals.h"
#include "sim/geometry/mesh/repair.h"

/* Of the mesh's diagonal: several times the rounding of the floats that STL holds. */
#define WELD_TOLERANCE 1e-6

/* The ways in which a triangle may be one too many. */
enum {
    FLAW_COLLAPSED = 1, /* two corners are one vertex */
    FLAW_FLAT = 2,      /* three corners in a line, which may be what closes a T-junction */
    FLAW_REPEAT = 4,
    FLAW_BACKING = 8, /* a repeat that faces the other way */
    FLAW_SHEET = 16,  /* the same on a sheet with no thickness: a wall between solids, or a flap */
};

static void rename_corners(struct draft *draft, const uint32_t *names)
{
    for (uint32_t i = 0; i < draft->count; i++)
        for (int corner = 0; corner < 3; corner++)
            draft->triangles[i].corners[corner] = names[draft->triangles[i].corners[corner]];
}

static bool weld_equal_vertices(struct draft *draft)
{
    dvec3 *keys = ARENA_NEW(draft->scratch, dvec3, draft->vertex_count);
    for (uint32_t i = 0; keys && i < draft->vertex_count; i++)
        keys[i] = vec_add(draft->vertices[i], vec_zero()); /* makes -0 into 0 */
    const uint32_t *first =
        keys ? first_of_equals(draft->scratch, keys, draft->vertex_count, sizeof *keys) : NULL;
    if (first)
        rename_corners(draft, first);
    return first != NULL;
}

/* Lists the vertices on edges that have one triangle, in ascending order. */
static uint32_t *find_rim(struct draft *draft, uint32_t *count)
{
    const uint32_t *ring = triangle_rings(draft->scratch, draft->triangles, draft->count);
    uint32_t *rim = ARENA_NEW(draft->scratch, uint32_t, draft->vertex_count);
    if (!ring || !rim)
        return NULL;
    for (uint32_t side = 0; side < 3 * draft->count; side++)
        if (ring[side] == side)
            rim[side_corner(draft->triangles, side, 0)] =
                rim[side_corner(draft->triangles, side, 1)] = 1;
    for (uint32_t i = 0; i < draft->vertex_count; i++)
        if (rim[i])
            rim[(*count)++] = i;
    return rim;
}

/* Each vertex of the rim takes in the later ones near it. Detail that is joined up already is left
 * alone, however fine. */
static bool weld_near_vertices(struct draft *draft)
{
    uint32_t count = 0;
    const uint32_t *rim = find_rim(draft, &count);
    uint32_t *names = ARENA_NEW(draft->scratch, uint32_t, draft->vertex_count);
    struct bounds *bounds = ARENA_NEW(draft->scratch, struct bounds, count);
    struct bvh tree;
    bvh_allocate(&tree, draft->scratch, count);
    if (draft->scratch->failed)
        return false;

    dvec3 low = vec_all(INFINITY), high = vec_all(-INFINITY);
    for (uint32_t side = 0; side < 3 * draft->count; side++) {
        uint32_t vertex = side_corner(draft->triangles, side, 0);
        low = vec_min(low, draft->vertices[vertex]);
        high = vec_max(high, draft->vertices[vertex]);
        names[vertex] = vertex;
    }
    double tolerance = WELD_TOLERANCE * vec_length(vec_sub(high, low));
    for (uint32_t i = 0; i < count; i++) {
        dvec3 at = vec_sub(draft->vertices[rim[i]], low);
        bounds[i] = bounds_between(at, vec_add(at, vec_all(tolerance)));
    }
    bvh_build(&tree, bounds);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t vertex = rim[i];
        for (struct bvh_walk walk = bvh_walk(&tree, bounds[i]);
             names[vertex] == vertex && bvh_next(&walk);) {
            uint32_t other = rim[walk.item];
            if (other > vertex && names[other] == other &&
                vec_length(vec_sub(draft->vertices[other], draft->vertices[vertex])) <= tolerance)
                names[other] = vertex;
        }
    }
    rename_corners(draft, names);
    return true;
}

/* For each triangle, the first with the same corners: in the same turn, or in any order. */
static const uint32_t *find_repeats(struct draft *draft, bool in_any_order)
{
    uint32_t *keys = ARENA_NEW(draft->scratch, uint32_t, 3 * (size_t)draft->count);
    for (size_t i = 0; keys && i < draft->count; i++) {
        const uint32_t *corners = draft->triangles[i].corners;
        int least = corners[1] < corners[0];
        least = corners[2] < corners[least] ? 2 : least;
        bool swap = in_any_order && corners[(least + 1) % 3] > corners[(least + 2) % 3];
        for (int step = 0; step < 3; step++)
            keys[3 * i + step] = corners[(least + (swap ? 3 - step : step)) % 3];
    }
    return keys ? first_of_equals(draft->scratch, keys, draft->count, 3 * sizeof *keys) : NULL;
}

static uint8_t *find_flaws(struct draft *draft, const uint32_t *alike)
{
    const uint32_t *same = find_repeats(draft, false);
    uint8_t *flaws = same ? ARENA_NEW(draft->scratch, uint8_t, draft->count) : NULL;
    for (uint32_t i = 0; flaws && i < draft->count; i++) {
        const uint32_t *corners = draft->triangles[i].corners;
        if (corners[0] == corners[1] || corners[1] == corners[2] || corners[2] == corners[0])
            flaws[i] = FLAW_COLLAPSED;
        else if (alike[i] != i)
            flaws[i] = same[i] != i ? FLAW_REPEAT : FLAW_BACKING;
        else if (!triangle_has_area(draft->vertices, &draft->triangles[i]))
            flaws[i] = FLAW_FLAT;
    }
    return flaws;
}

/* `kept` may be the draft's own triangles. */
static uint32_t keep_without(const struct draft *draft, const uint8_t *flaws, unsigned dropped,
                             struct triangle *kept)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < draft->count; i++)
        if (!(flaws[i] & dropped))
            kept[count++] = draft->triangles[i];
    return count;
}

/* Those with an odd number of triangles. */
static uint32_t open_edges_without(struct draft *draft, const uint8_t *flaws, unsigned dropped)
{
    struct arena scratch = {0};
    uint32_t open = 0;
    struct triangle *kept = ARENA_NEW(&scratch, struct triangle, draft->count);
    uint32_t count = kept ? keep_without(draft, flaws, dropped, kept) : 0;
    const uint32_t *ring = triangle_rings(&scratch, kept, count);
    for (uint32_t side = 0; ring && side < 3 * count; side++)
        open += ring[side] <= side && ring_length(ring, side) % 2;
    draft->scratch->failed |= scratch.failed;
    arena_free(&scratch);
    return open;
}

/* Backed triangles that hang together by edges with no other triangle. Known by one of them. */
struct backed_manifold {
    bool has_rim, fills_gap;
};

/* Tells sheets from surface that was merely written twice: that is closed alone, or fills a gap in
 * the triangles that have no back. If none is such, there is no solid for a sheet to be on. */
static bool mark_sheets(struct draft *draft, const uint32_t *alike, uint8_t *flaws,
                        unsigned dropped)
{
    const uint32_t *ring = triangle_rings(draft->scratch, draft->triangles, draft->count);
    uint32_t *manifold_of = ARENA_NEW(draft->scratch, uint32_t, draft->count);
    bool *is_backed = ARENA_NEW(draft->scratch, bool, draft->count), has_solid = false;
    struct backed_manifold *manifolds =
        ARENA_NEW(draft->scratch, struct backed_manifold, draft->count);
    if (!ring || draft->scratch->failed)
        return false;
    for (uint32_t i = 0; i < draft->count; i++) {
        manifold_of[i] = i;
        is_backed[alike[i]] |= flaws[i] == FLAW_BACKING;
    }
    for (uint32_t side = 0; side < 3 * draft->count; side++) {
        uint32_t length = ring[side] > side ? 0 : ring_length(ring, side), counts[2] = {0};
        for (uint32_t i = 0, at = side; i < length; i++, at = ring[at])
            counts[is_backed[at / 3]] += !(flaws[at / 3] & dropped);
        has_solid |= counts[false] > 0;
        for (uint32_t i = 0, at = side, joined = NO_INDEX; i < length; i++, at = ring[at]) {
            if (!is_backed[at / 3] || flaws[at / 3] & dropped)
                continue;
            uint32_t root = forest_root(manifold_of, at / 3);
            joined = joined == NO_INDEX || counts[false] ? root : joined;
            manifold_of[root] = joined;
            manifolds[joined].has_rim |= manifolds[root].has_rim || counts[true] % 2;
            manifolds[joined].fills_gap |= manifolds[root].fills_gap || counts[false] % 2;
        }
    }
    for (uint32_t i = 0; has_solid && i < draft->count; i++) {
        const struct backed_manifold *manifold = &manifolds[forest_root(manifold_of, alike[i])];
        if (flaws[i] == FLAW_BACKING && manifold->has_rim && !manifold->fills_gap)
            flaws[i] = FLAW_SHEET;
    }
    return true;
}

/* Flat triangles, and the backs of sheets, stay if they are what closes the mesh. */
static bool drop_flawed(struct draft *draft)
{
    const uint32_t *alike = find_repeats(draft, true);
    uint8_t *flaws = alike ? find_flaws(draft, alike) : NULL;
    if (!flaws)
        return false;
    unsigned dropped = FLAW_COLLAPSED | FLAW_REPEAT | FLAW_BACKING;
    if (memchr(flaws, FLAW_FLAT, draft->count) &&
        open_edges_without(draft, flaws, dropped | FLAW_FLAT) <=
            open_edges_without(draft, flaws, dropped))
        dropped |= FLAW_FLAT;
    if (memchr(flaws, FLAW_BACKING, draft->count) && mark_sheets(draft, alike, flaws, dropped) &&
        open_edges_without(draft, flaws, dropped))
        dropped |= FLAW_SHEET;
    for (uint32_t i = 0; i < draft->count; i++)
        draft->repairs->repeated +=
            (flaws[i] & dropped & (FLAW_REPEAT | FLAW_BACKING | FLAW_SHEET)) != 0;
    draft->count = keep_without(draft, flaws, dropped, draft->triangles);
    return !draft->scratch->failed;
}

/* Leaves out the last triangles without area, and numbers the vertices as the rest use them. */
static bool finish(struct arena *arena, struct draft *draft, struct surface *surface)
{
    uint32_t *names = ARENA_NEW(draft->scratch, uint32_t, draft->vertex_count); /* from 1 */
    dvec3 *vertices = ARENA_NEW(draft->scratch, dvec3, draft->vertex_count);
    struct triangle *triangles = ARENA_NEW(arena, struct triangle, draft->count);
    if (!names || !vertices || !triangles)
        return false;
    *surface = (struct surface){.triangles = triangles};
    for (uint32_t i = 0; i < draft->count; i++) {
        if (!triangle_has_area(draft->vertices, &draft->triangles[i]))
            continue;
        for (int corner = 0; corner < 3; corner++) {
            uint32_t vertex = draft->triangles[i].corners[corner];
            if (!names[vertex]) {
                vertices[surface->vertex_count] = draft->vertices[vertex];
                names[vertex] = ++surface->vertex_count;
            }
            triangles[surface->triangle_count].corners[corner] = names[vertex] - 1;
        }
        surface->triangle_count++;
    }
    surface->vertices = arena_copy(arena, vertices, surface->vertex_count, sizeof *vertices);
    return surface->vertices && triangles_link(arena, triangles, surface->triangle_count);
}

bool mesh_repair(struct arena *arena, const struct raw_mesh *raw, struct surface *surface,
                 struct repairs *repairs)
{
    struct arena scratch = {0};
    struct draft draft = {.scratch = &scratch,
                          .vertices = raw->vertices.items,
                          .triangles = ARENA_NEW(&scratch, struct triangle, raw->triangles.count),
                          .vertex_count = raw->vertices.count,
                          .count = raw->triangles.count,
                          .repairs = repairs};
    *repairs = (struct repairs){0};
    for (size_t i = 0; draft.triangles && i < draft.count; i++)
        memcpy(draft.triangles[i].corners, raw->triangles.items + 3 * i, 3 * sizeof(uint32_t));
    bool done = draft.triangles && weld_equal_vertices(&draft) && weld_near_vertices(&draft) &&
                drop_flawed(&draft) && draft_orient(&draft) && finish(arena, &draft, surface);
    if (done)
        repairs->without_area = raw->triangles.count - repairs->repeated - surface->triangle_count;
    arena->failed |= !done;
    arena_free(&scratch);
    return done;
}
