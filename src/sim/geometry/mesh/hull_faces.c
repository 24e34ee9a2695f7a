/* Each face grows from the largest facet that is still free, and keeps that facet's plane. So every
 * plane touches the true hull, and small bends cannot add up to a large one. */
#include <stdlib.h>
#include <string.h>

#include "sim/geometry/mesh/convex_hull.h"

struct sort_entry {
    double key;
    uint32_t index;
};

static int compare_ranked(const void *first, const void *second)
{
    const struct sort_entry *a = first, *b = second;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static dvec3 corner_at(const struct hull_builder *builder, const struct polytope_face *face,
                       uint32_t index)
{
    return builder->points.items[builder->corners[face->first + index % face->count]];
}

/* A corner where only two faces meet lies on a straight edge. Tells whether there were any. */
static bool drop_straight_corners(struct hull_builder *builder, uint32_t *degrees)
{
    memset(degrees, 0, builder->points.count * sizeof *degrees);
    for (uint32_t i = 0; i < builder->corner_count; i++)
        degrees[builder->corners[i]]++;
    uint32_t face_count = builder->face_count, corner_count = builder->corner_count;
    builder->face_count = builder->corner_count = 0;
    for (uint32_t i = 0; i < face_count; i++) {
        struct polytope_face face = builder->faces[i];
        uint32_t *kept = builder->corners + builder->corner_count, count = 0;
        for (uint32_t at = face.first; at < face.first + face.count; at++)
            if (degrees[builder->corners[at]] > 2)
                kept[count++] = builder->corners[at];
        if (count >= 3) {
            face.first = builder->corner_count;
            face.count = count;
            builder->faces[builder->face_count++] = face;
            builder->corner_count += count;
        }
    }
    return builder->corner_count < corner_count;
}

static uint32_t min_corner(const struct hull_builder *builder, const struct polytope_face *face)
{
    uint32_t lowest = 0;
    for (uint32_t i = 1; i < face->count; i++)
        if (builder->corners[face->first + i] < builder->corners[face->first + lowest])
            lowest = i;
    return lowest;
}

/* Starts each face at its lowest-numbered corner, and orders the faces by their first side. */
static bool sort_faces(struct hull_builder *builder)
{
    struct sort_entry *order = ARENA_NEW(builder->scratch, struct sort_entry, builder->face_count);
    struct polytope_face *faces =
        ARENA_NEW(builder->scratch, struct polytope_face, builder->face_count);
    uint32_t *corners = ARENA_NEW(builder->scratch, uint32_t, builder->corner_count);
    if (!order || !faces || !corners)
        return false;
    for (uint32_t i = 0; i < builder->face_count; i++) {
        const struct polytope_face *face = &builder->faces[i];
        const uint32_t *loop = builder->corners + face->first;
        uint32_t lowest = min_corner(builder, face);
        order[i] = (struct sort_entry){
            (double)loop[lowest] * builder->points.count + loop[(lowest + 1) % face->count], i};
    }
    qsort(order, builder->face_count, sizeof *order, compare_ranked);
    for (uint32_t i = 0, filled = 0; i < builder->face_count; i++) {
        const struct polytope_face *face = &builder->faces[order[i].index];
        faces[i] = (struct polytope_face){face->normal, face->offset, filled, face->count};
        for (uint32_t step = 0, lowest = min_corner(builder, face); step < face->count; step++)
            corners[filled++] = builder->corners[face->first + (lowest + step) % face->count];
    }
    builder->faces = faces;
    builder->corners = corners;
    return true;
}

static bool link_half_edges(struct hull_builder *builder)
{
    uint32_t count = builder->corner_count;
    uint64_t *keys = ARENA_NEW(builder->scratch, uint64_t, count);
    builder->face_of = ARENA_NEW(builder->scratch, uint32_t, count);
    builder->end_of = ARENA_NEW(builder->scratch, uint32_t, count);
    if (!keys || !builder->face_of || !builder->end_of)
        return false;
    for (uint32_t i = 0; i < builder->face_count; i++) {
        const struct polytope_face *face = &builder->faces[i];
        for (uint32_t step = 0, side = face->first; step < face->count; step++, side++) {
            builder->face_of[side] = i;
            builder->end_of[side] = builder->corners[face->first + (step + 1) % face->count];
            keys[side] = edge_key(builder->corners[side], builder->end_of[side]);
        }
    }
    uint32_t *twin = builder->twin = edge_rings(builder->scratch, keys, count);
    for (uint32_t side = 0; twin && side < count; side++)
        if (ring_twin(twin, side) == NO_INDEX ||
            builder->corners[twin[side]] != builder->end_of[side])
            return false;
    return twin && builder->face_count >= 4;
}

static bool make_canonical(struct hull_builder *builder)
{
    uint32_t *degrees = ARENA_NEW(builder->scratch, uint32_t, builder->points.count);
    while (degrees && drop_straight_corners(builder, degrees))
        continue;
    return degrees && sort_faces(builder) && link_half_edges(builder);
}

/* Sets the face's plane, and returns twice its area. */
static double fit_plane(const struct hull_builder *builder, struct polytope_face *face)
{
    dvec3 origin = corner_at(builder, face, 0), area_vector = vec_zero();
    for (uint32_t i = 2; i < face->count; i++)
        area_vector =
            vec_add(area_vector, vec_cross(vec_sub(corner_at(builder, face, i - 1), origin),
                                           vec_sub(corner_at(builder, face, i), origin)));
    face->normal = vec_normalize(area_vector);
    face->offset = vec_dot(face->normal, origin);
    return vec_length(area_vector);
}

struct facet_merge {
    const struct hull_builder *facets;
    struct hull_builder merged;
    uint32_t *seed_of; /* by facet; NO_INDEX while it is free */
    uint32_t *members, member_count;
    uint32_t *next_on_outline; /* by point: the next on the outline */
};

static bool lies_in_plane(const struct hull_builder *builder, const struct polytope_face *face,
                          const struct polytope_face *plane, double tolerance)
{
    for (uint32_t i = 0; i < face->count; i++)
        if (!(fabs(vec_dot(plane->normal, vec_sub(corner_at(builder, face, i),
                                                  corner_at(builder, plane, 0)))) < tolerance))
            return false;
    return true;
}

static void add_member(struct facet_merge *merge, uint32_t facet, uint32_t seed)
{
    merge->seed_of[facet] = seed;
    merge->members[merge->member_count++] = facet;
}

static void grow_face(struct facet_merge *merge, uint32_t seed, double tolerance)
{
    const struct hull_builder *facets = merge->facets;
    merge->member_count = 0;
    add_member(merge, seed, seed);
    for (uint32_t i = 0; i < merge->member_count; i++) {
        const struct polytope_face *member = &facets->faces[merge->members[i]];
        for (uint32_t side = member->first; side < member->first + member->count; side++) {
            uint32_t other = facets->face_of[facets->twin[side]];
            if (merge->seed_of[other] == NO_INDEX &&
                lies_in_plane(facets, &facets->faces[other], &facets->faces[seed], tolerance))
                add_member(merge, other, seed);
        }
    }
}

/* Writes the members' outline as the face's corners, and tells whether it is a single loop. */
static bool trace_outline(struct facet_merge *merge, uint32_t seed, struct polytope_face *face)
{
    const struct hull_builder *facets = merge->facets;
    uint32_t start = 0;
    face->count = 0;
    for (uint32_t i = 0; i < merge->member_count; i++) {
        const struct polytope_face *member = &facets->faces[merge->members[i]];
        for (uint32_t side = member->first; side < member->first + member->count; side++) {
            if (merge->seed_of[facets->face_of[facets->twin[side]]] == seed)
                continue;
            start = facets->corners[side];
            merge->next_on_outline[start] = facets->end_of[side];
            face->count++;
        }
    }
    for (uint32_t i = 0, at = start; i < face->count; i++) {
        merge->merged.corners[face->first + i] = at;
        at = merge->next_on_outline[at];
        if (at == start)
            return i + 1 == face->count;
    }
    return false;
}

static bool is_convex(const struct hull_builder *builder, const struct polytope_face *face,
                      double tolerance)
{
    for (uint32_t i = 0; i < face->count; i++) {
        dvec3 in = vec_sub(corner_at(builder, face, i + 1), corner_at(builder, face, i));
        dvec3 out = vec_sub(corner_at(builder, face, i + 2), corner_at(builder, face, i + 1));
        if (vec_dot(vec_cross(in, out), face->normal) < -tolerance * vec_length(vec_add(in, out)))
            return false;
    }
    return true;
}

/* On a gently curved surface the facets near a plane need not make a convex polygon. Then the
 * tolerance shrinks, if need be until the seed is on its own. */
static void add_face(struct facet_merge *merge, uint32_t seed, double tolerance)
{
    struct hull_builder *merged = &merge->merged;
    struct polytope_face face = merge->facets->faces[seed];
    face.first = merged->corner_count;
    for (;;) {
        grow_face(merge, seed, tolerance);
        bool is_loop = trace_outline(merge, seed, &face);
        if (merge->member_count == 1 || (is_loop && is_convex(merged, &face, tolerance)))
            break;
        for (uint32_t i = 0; i < merge->member_count; i++)
            merge->seed_of[merge->members[i]] = NO_INDEX;
        tolerance /= 16;
    }
    merged->faces[merged->face_count++] = face;
    merged->corner_count += face.count;
}

bool hull_builder_merge_facets(struct hull_builder *builder, double tolerance)
{
    if (!make_canonical(builder))
        return false;
    struct arena *scratch = builder->scratch;
    uint32_t count = builder->face_count;
    struct sort_entry *order = ARENA_NEW(scratch, struct sort_entry, count);
    struct facet_merge merge = {builder, {scratch, builder->points}};
    merge.merged.faces = ARENA_NEW(scratch, struct polytope_face, count);
    merge.merged.corners = ARENA_NEW(scratch, uint32_t, builder->corner_count);
    merge.seed_of = ARENA_NEW(scratch, uint32_t, count);
    merge.members = ARENA_NEW(scratch, uint32_t, count);
    merge.next_on_outline = ARENA_NEW(scratch, uint32_t, builder->points.count);
    if (scratch->failed)
        return false;

    for (uint32_t i = 0; i < count; i++) {
        order[i] = (struct sort_entry){-fit_plane(builder, &builder->faces[i]), i};
        merge.seed_of[i] = NO_INDEX;
    }
    qsort(order, count, sizeof *order, compare_ranked);
    for (uint32_t i = 0; i < count; i++)
        if (merge.seed_of[order[i].index] == NO_INDEX)
            add_face(&merge, order[i].index, tolerance);
    *builder = merge.merged;
    return make_canonical(builder);
}
