/* Each face grows from the largest facet that is still free, and keeps that facet's plane. So every
 * plane touches the true hull, and small bends cannot add up to a large one. */
#include <stdlib.h>
#include <string.h>

#include "sim/geometry/mesh/convex_hull.h"

struct ranked {
    double key;
    uint32_t index;
};

static int compare_ranked(const void *first, const void *second)
{
    const struct ranked *a = first, *b = second;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static dvec3 corner_at(const struct wrapping *wrapping, const struct polytope_face *face,
                       uint32_t index)
{
    return wrapping->points.items[wrapping->corners[face->first + index % face->count]];
}

/* A corner where only two faces meet lies on a straight edge. Tells whether there were any. */
static bool drop_straight_corners(struct wrapping *wrapping, uint32_t *degrees)
{
    memset(degrees, 0, wrapping->points.count * sizeof *degrees);
    for (uint32_t i = 0; i < wrapping->corner_count; i++)
        degrees[wrapping->corners[i]]++;
    uint32_t face_count = wrapping->face_count, corner_count = wrapping->corner_count;
    wrapping->face_count = wrapping->corner_count = 0;
    for (uint32_t i = 0; i < face_count; i++) {
        struct polytope_face face = wrapping->faces[i];
        uint32_t *kept = wrapping->corners + wrapping->corner_count, count = 0;
        for (uint32_t at = face.first; at < face.first + face.count; at++)
            if (degrees[wrapping->corners[at]] > 2)
                kept[count++] = wrapping->corners[at];
        if (count >= 3) {
            face.first = wrapping->corner_count;
            face.count = count;
            wrapping->faces[wrapping->face_count++] = face;
            wrapping->corner_count += count;
        }
    }
    return wrapping->corner_count < corner_count;
}

static uint32_t min_corner(const struct wrapping *wrapping, const struct polytope_face *face)
{
    uint32_t least = 0;
    for (uint32_t i = 1; i < face->count; i++)
        if (wrapping->corners[face->first + i] < wrapping->corners[face->first + least])
            least = i;
    return least;
}

/* Starts each face at its least corner, and orders the faces by their first side. */
static bool sort_faces(struct wrapping *wrapping)
{
    struct ranked *order = ARENA_NEW(wrapping->scratch, struct ranked, wrapping->face_count);
    struct polytope_face *faces =
        ARENA_NEW(wrapping->scratch, struct polytope_face, wrapping->face_count);
    uint32_t *corners = ARENA_NEW(wrapping->scratch, uint32_t, wrapping->corner_count);
    if (!order || !faces || !corners)
        return false;
    for (uint32_t i = 0; i < wrapping->face_count; i++) {
        const struct polytope_face *face = &wrapping->faces[i];
        const uint32_t *loop = wrapping->corners + face->first;
        uint32_t least = min_corner(wrapping, face);
        order[i] = (struct ranked){
            (double)loop[least] * wrapping->points.count + loop[(least + 1) % face->count], i};
    }
    qsort(order, wrapping->face_count, sizeof *order, compare_ranked);
    for (uint32_t i = 0, filled = 0; i < wrapping->face_count; i++) {
        const struct polytope_face *face = &wrapping->faces[order[i].index];
        faces[i] = (struct polytope_face){face->normal, face->offset, filled, face->count};
        for (uint32_t step = 0, least = min_corner(wrapping, face); step < face->count; step++)
            corners[filled++] = wrapping->corners[face->first + (least + step) % face->count];
    }
    wrapping->faces = faces;
    wrapping->corners = corners;
    return true;
}

static bool link_sides(struct wrapping *wrapping)
{
    uint32_t count = wrapping->corner_count;
    uint64_t *keys = ARENA_NEW(wrapping->scratch, uint64_t, count);
    wrapping->face_of = ARENA_NEW(wrapping->scratch, uint32_t, count);
    wrapping->end_of = ARENA_NEW(wrapping->scratch, uint32_t, count);
    if (!keys || !wrapping->face_of || !wrapping->end_of)
        return false;
    for (uint32_t i = 0; i < wrapping->face_count; i++) {
        const struct polytope_face *face = &wrapping->faces[i];
        for (uint32_t step = 0, side = face->first; step < face->count; step++, side++) {
            wrapping->face_of[side] = i;
            wrapping->end_of[side] = wrapping->corners[face->first + (step + 1) % face->count];
            keys[side] = edge_key(wrapping->corners[side], wrapping->end_of[side]);
        }
    }
    uint32_t *twin = wrapping->twin = edge_rings(wrapping->scratch, keys, count);
    for (uint32_t side = 0; twin && side < count; side++)
        if (ring_twin(twin, side) == NO_INDEX ||
            wrapping->corners[twin[side]] != wrapping->end_of[side])
            return false;
    return twin && wrapping->face_count >= 4;
}

static bool tidy(struct wrapping *wrapping)
{
    uint32_t *degrees = ARENA_NEW(wrapping->scratch, uint32_t, wrapping->points.count);
    while (degrees && drop_straight_corners(wrapping, degrees))
        continue;
    return degrees && sort_faces(wrapping) && link_sides(wrapping);
}

/* Returns twice its area. */
static double fit_plane(const struct wrapping *wrapping, struct polytope_face *face)
{
    dvec3 origin = corner_at(wrapping, face, 0), span = vec_zero();
    for (uint32_t i = 2; i < face->count; i++)
        span = vec_add(span, vec_cross(vec_sub(corner_at(wrapping, face, i - 1), origin),
                                       vec_sub(corner_at(wrapping, face, i), origin)));
    face->normal = vec_normalize(span);
    face->offset = vec_dot(face->normal, origin);
    return vec_length(span);
}

struct merging {
    const struct wrapping *facets;
    struct wrapping merged;
    uint32_t *seed_of; /* by facet; NO_INDEX while it is free */
    uint32_t *members, member_count;
    uint32_t *onward; /* by point: the next on the outline */
};

static bool lies_in_plane(const struct wrapping *wrapping, const struct polytope_face *face,
                          const struct polytope_face *plane, double tolerance)
{
    for (uint32_t i = 0; i < face->count; i++)
        if (!(fabs(vec_dot(plane->normal, vec_sub(corner_at(wrapping, face, i),
                                                  corner_at(wrapping, plane, 0)))) < tolerance))
            return false;
    return true;
}

static void take(struct merging *merging, uint32_t facet, uint32_t seed)
{
    merging->seed_of[facet] = seed;
    merging->members[merging->member_count++] = facet;
}

static void grow(struct merging *merging, uint32_t seed, double tolerance)
{
    const struct wrapping *facets = merging->facets;
    merging->member_count = 0;
    take(merging, seed, seed);
    for (uint32_t i = 0; i < merging->member_count; i++) {
        const struct polytope_face *member = &facets->faces[merging->members[i]];
        for (uint32_t side = member->first; side < member->first + member->count; side++) {
            uint32_t other = facets->face_of[facets->twin[side]];
            if (merging->seed_of[other] == NO_INDEX &&
                lies_in_plane(facets, &facets->faces[other], &facets->faces[seed], tolerance))
                take(merging, other, seed);
        }
    }
}

/* Writes the members' outline as the face's corners, and tells whether it is a single loop. */
static bool trace_outline(struct merging *merging, uint32_t seed, struct polytope_face *face)
{
    const struct wrapping *facets = merging->facets;
    uint32_t start = 0;
    face->count = 0;
    for (uint32_t i = 0; i < merging->member_count; i++) {
        const struct polytope_face *member = &facets->faces[merging->members[i]];
        for (uint32_t side = member->first; side < member->first + member->count; side++) {
            if (merging->seed_of[facets->face_of[facets->twin[side]]] == seed)
                continue;
            start = facets->corners[side];
            merging->onward[start] = facets->end_of[side];
            face->count++;
        }
    }
    for (uint32_t i = 0, at = start; i < face->count; i++) {
        merging->merged.corners[face->first + i] = at;
        at = merging->onward[at];
        if (at == start)
            return i + 1 == face->count;
    }
    return false;
}

static bool is_convex(const struct wrapping *wrapping, const struct polytope_face *face,
                      double tolerance)
{
    for (uint32_t i = 0; i < face->count; i++) {
        dvec3 in = vec_sub(corner_at(wrapping, face, i + 1), corner_at(wrapping, face, i));
        dvec3 out = vec_sub(corner_at(wrapping, face, i + 2), corner_at(wrapping, face, i + 1));
        if (vec_dot(vec_cross(in, out), face->normal) < -tolerance * vec_length(vec_add(in, out)))
            return false;
    }
    return true;
}

/* On a gently curved surface the facets near a plane need not make a convex polygon. Then the
 * tolerance shrinks, if need be until the seed is on its own. */
static void add_face(struct merging *merging, uint32_t seed, double tolerance)
{
    struct wrapping *merged = &merging->merged;
    struct polytope_face face = merging->facets->faces[seed];
    face.first = merged->corner_count;
    for (;;) {
        grow(merging, seed, tolerance);
        bool is_loop = trace_outline(merging, seed, &face);
        if (merging->member_count == 1 || (is_loop && is_convex(merged, &face, tolerance)))
            break;
        for (uint32_t i = 0; i < merging->member_count; i++)
            merging->seed_of[merging->members[i]] = NO_INDEX;
        tolerance /= 16;
    }
    merged->faces[merged->face_count++] = face;
    merged->corner_count += face.count;
}

bool wrapping_merge(struct wrapping *wrapping, double tolerance)
{
    if (!tidy(wrapping))
        return false;
    struct arena *scratch = wrapping->scratch;
    uint32_t count = wrapping->face_count;
    struct ranked *order = ARENA_NEW(scratch, struct ranked, count);
    struct merging merging = {wrapping, {scratch, wrapping->points}};
    merging.merged.faces = ARENA_NEW(scratch, struct polytope_face, count);
    merging.merged.corners = ARENA_NEW(scratch, uint32_t, wrapping->corner_count);
    merging.seed_of = ARENA_NEW(scratch, uint32_t, count);
    merging.members = ARENA_NEW(scratch, uint32_t, count);
    merging.onward = ARENA_NEW(scratch, uint32_t, wrapping->points.count);
    if (scratch->failed)
        return false;

    for (uint32_t i = 0; i < count; i++) {
        order[i] = (struct ranked){-fit_plane(wrapping, &wrapping->faces[i]), i};
        merging.seed_of[i] = NO_INDEX;
    }
    qsort(order, count, sizeof *order, compare_ranked);
    for (uint32_t i = 0; i < count; i++)
        if (merging.seed_of[order[i].index] == NO_INDEX)
            add_face(&merging, order[i].index, tolerance);
    *wrapping = merging.merged;
    return tidy(wrapping);
}
