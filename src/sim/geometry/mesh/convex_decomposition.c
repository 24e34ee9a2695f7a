/* Convex decomposition of a simple polygon. Each reflex corner is joined by a diagonal to a corner
 * that is visible from it, preferring a short diagonal that leaves neither end reflex. */
#include <assert.h>

#include "sim/geometry/mesh/outline.h"

/* Indices in the outline, anticlockwise. */
struct subpolygon {
    uint32_t *corners, count;
};

struct subpolygon_view {
    const dvec3 *points;
    struct subpolygon piece;
};

static dvec3 corner(const struct subpolygon_view *view, uint32_t index)
{
    return view->points[view->piece.corners[index % view->piece.count]];
}

/* The sine of the turn, or 0 where rounding could have given it either sign. */
static double turn_sine(dvec3 a, dvec3 b, dvec3 c)
{
    double sine = outline_turn(a, b, c) / (vec_length(vec_sub(b, a)) * vec_length(vec_sub(c, b)));
    return fabs(sine) > 1e-13 ? sine : 0;
}

static bool is_reflex(const struct subpolygon_view *view, uint32_t i)
{
    return turn_sine(corner(view, i + view->piece.count - 1), corner(view, i),
                     corner(view, i + 1)) < 0;
}

/* How many of the two angles that a cut makes at corner i are under half a turn: 2 if it leaves the
 * corner convex, and 0 if it starts outside the piece. */
static int convex_angles(const struct subpolygon_view *view, uint32_t i, dvec3 toward)
{
    dvec3 at = corner(view, i);
    double first = turn_sine(corner(view, i + view->piece.count - 1), at, toward);
    double second = turn_sine(toward, at, corner(view, i + 1));
    int count = (first > 0) + (second > 0);
    if (!is_reflex(view, i))
        return count == 2 ? 2 : 0;
    return count == 1 && first >= 0 && second >= 0 ? 2 : count;
}

static bool is_visible(const struct subpolygon_view *view, uint32_t i, uint32_t j)
{
    dvec3 from = corner(view, i), to = corner(view, j);
    for (uint32_t k = 0; k < view->piece.count; k++) {
        uint32_t next = (k + 1) % view->piece.count;
        if (k == i || k == j)
            continue;
        dvec3 a = corner(view, k), b = corner(view, next);
        if (vec_dot(vec_sub(a, from), vec_sub(a, to)) < 0 && turn_sine(from, a, to) == 0)
            return false;
        if (next != i && next != j &&
            (outline_turn(from, to, a) > 0) != (outline_turn(from, to, b) > 0) &&
            turn_sine(a, b, from) * turn_sine(a, b, to) < 0)
            return false;
    }
    return true;
}

static uint32_t best_diagonal(const struct subpolygon_view *view, uint32_t i)
{
    uint32_t best = NO_INDEX, count = view->piece.count;
    double min_cost = INFINITY;
    for (uint32_t step = 2; step + 1 < count; step++) {
        /* The nearest along the outline go first, so that few others need the visibility test. */
        uint32_t j = (step % 2 ? i + count - 1 - step / 2 : i + 1 + step / 2) % count;
        double cost = vec_length_squared(vec_sub(corner(view, j), corner(view, i)));
        if (cost >= min_cost)
            continue;
        int here = convex_angles(view, i, corner(view, j));
        int there = convex_angles(view, j, corner(view, i));
        cost *= (here == 2 ? 1 : 16) * (there == 2 && is_reflex(view, j) ? 1 : 4);
        if (here && there && cost < min_cost && is_visible(view, i, j)) {
            min_cost = cost;
            best = j;
        }
    }
    return best;
}

static struct subpolygon subpolygon_between(struct arena *arena, struct subpolygon piece,
                                            uint32_t first, uint32_t last)
{
    uint32_t count = (last + piece.count - first) % piece.count + 1;
    uint32_t *corners = ARENA_NEW(arena, uint32_t, count);
    for (uint32_t i = 0; corners && i < count; i++)
        corners[i] = piece.corners[(first + i) % piece.count];
    return (struct subpolygon){corners, count};
}

/* The search starts half way round from the last cut, which tends to halve the piece. */
static uint32_t find_reflex(const struct subpolygon_view *view)
{
    for (uint32_t step = 0; step < view->piece.count; step++) {
        uint32_t i = (view->piece.count / 2 + step) % view->piece.count;
        if (is_reflex(view, i))
            return i;
    }
    return NO_INDEX;
}

/* Returns the number of pieces, or 0. There is room for as many as the outline has corners. */
static uint32_t decompose(struct arena *scratch, struct point_array outline,
                          struct subpolygon *pieces)
{
    pieces[0] = (struct subpolygon){ARENA_NEW(scratch, uint32_t, outline.count), outline.count};
    for (uint32_t i = 0; pieces[0].corners && i < outline.count; i++)
        pieces[0].corners[i] = i;
    uint32_t count = 1;
    for (uint32_t done = 0; done < count && pieces[done].corners;) {
        struct subpolygon_view view = {outline.items, pieces[done]};
        uint32_t i = find_reflex(&view);
        if (i == NO_INDEX) {
            done++;
            continue;
        }
        uint32_t j = best_diagonal(&view, i);
        if (j == NO_INDEX)
            return 0;
        pieces[done] = subpolygon_between(scratch, view.piece, i, j);
        pieces[count++] = subpolygon_between(scratch, view.piece, j, i);
    }
    return scratch->failed ? 0 : count;
}

/* Contacts take their tolerances from the inner radius, which a sliver should not shrink. A ball of
 * the area over the perimeter fits in any polygon. */
static void widen_slivers(struct point_array outline, struct convex_part *parts, uint32_t count)
{
    double perimeter = 0;
    for (uint32_t i = 0; i < outline.count; i++)
        perimeter += vec_length(vec_sub(outline.items[(i + 1) % outline.count], outline.items[i]));
    double radius = outline_mass_properties(outline).mass / perimeter;
    for (uint32_t i = 0; i < count; i++)
        parts[i].geometry.inner_radius = scalar_max(parts[i].geometry.inner_radius, radius);
}

const struct convex_part *outline_decompose(struct setup *setup, const char *key,
                                            struct point_array outline, uint32_t *count)
{
    assert(outline.count >= 3);
    struct arena *arena = setup->arena, scratch = {0};
    struct subpolygon *pieces = ARENA_NEW(&scratch, struct subpolygon, outline.count);
    *count = pieces ? decompose(&scratch, outline, pieces) : 0;
    struct convex_part *parts = *count ? ARENA_NEW(arena, struct convex_part, *count) : NULL;
    for (uint32_t i = 0; parts && i < *count; i++)
        if (!prism_create(arena, outline, pieces[i].corners, pieces[i].count, &parts[i]))
            parts = NULL;
    arena->failed |= scratch.failed;
    arena_free(&scratch);
    if (parts)
        widen_slivers(outline, parts, *count);
    else
        setup_fail(setup, key, "the polygon is too thin somewhere to be split into convex parts");
    return parts;
}
