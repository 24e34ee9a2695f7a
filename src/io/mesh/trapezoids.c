/* A sweep upward. Between two successive heights of vertices the same edges cross every level line,
 * and the inside lies between pairs of them. A trapezoid grows for as long as its pair stays one.
 */
#include "io/mesh/trapezoids.h"

#include <stdlib.h>

#include "sim/base/names.h"

struct crossing {
    uint32_t edge;
    double order;            /* its lowest y while it waits; then its x across the slab in hand */
    uint32_t right, renewed; /* across the open trapezoid, and across the slab; or NO_INDEX */
    double bottom;           /* of the open trapezoid */
};

struct sweep {
    const struct boundary_edge *edges;
    struct crossing *crossings; /* those that the sweep has passed, is at, and has yet to reach */
    uint32_t first, end;        /* of those that it is at */
    struct arena *arena;
    struct list *trapezoids;
};

static int compare_crossings(const void *a, const void *b)
{
    const struct crossing *left = a, *right = b;
    if (left->order != right->order)
        return left->order < right->order ? -1 : 1;
    return (left->edge > right->edge) - (left->edge < right->edge);
}

static double top_of(const struct boundary_edge *edge)
{
    return scalar_max(edge->from.y, edge->to.y);
}

static double share_at(const struct boundary_edge *edge, double y)
{
    return (y - edge->from.y) / (edge->to.y - edge->from.y);
}

static double x_at(const struct boundary_edge *edge, double y)
{
    double share = share_at(edge, y);
    return (1 - share) * edge->from.x + share * edge->to.x;
}

static void close_trapezoid(struct sweep *sweep, struct crossing *left, double top)
{
    struct trapezoid trapezoid = {0};
    const uint32_t sides[] = {left->edge, left->right, left->right, left->edge};
    for (int i = 0; left->right != NO_INDEX && i < 4; i++) {
        const struct boundary_edge *edge = &sweep->edges[sides[i]];
        double y = i < 2 ? left->bottom : top;
        if (i % 2 == 0 || x_at(edge, y) != x_at(&sweep->edges[sides[i - 1]], y))
            trapezoid.corners[trapezoid.count++] = (struct edge_point){sides[i], share_at(edge, y)};
    }
    if (trapezoid.count >= 3)
        list_append(sweep->trapezoids, sweep->arena,
                    arena_copy(sweep->arena, &trapezoid, 1, sizeof trapezoid));
}

/* Inside is where the winding number is not zero. */
static void cross_slab(struct sweep *sweep, double bottom, double top)
{
    struct crossing *first = sweep->crossings + sweep->first, *end = sweep->crossings + sweep->end;
    for (struct crossing *at = first; at < end; at++) {
        const struct boundary_edge *edge = &sweep->edges[at->edge];
        at->order = x_at(edge, bottom) + x_at(edge, top);
        at->renewed = NO_INDEX;
    }
    qsort(first, sweep->end - sweep->first, sizeof *first, compare_crossings);
    int winding = 0;
    for (struct crossing *at = first, *left = first; at < end; at++) {
        left = winding == 0 ? at : left;
        winding += sweep->edges[at->edge].to.y < sweep->edges[at->edge].from.y ? 1 : -1;
        if (winding == 0)
            left->renewed = at->edge;
    }
    for (struct crossing *at = first; at < end; at++) {
        if (at->renewed != at->right) {
            close_trapezoid(sweep, at, bottom);
            at->right = at->renewed;
            at->bottom = bottom;
        }
        if (top_of(&sweep->edges[at->edge]) == top) {
            close_trapezoid(sweep, at, top);
            *at = sweep->crossings[sweep->first++];
        }
    }
}

bool trapezoids_cover(const struct boundary_edge *edges, uint32_t count, struct arena *arena,
                      struct list *trapezoids)
{
    struct crossing *crossings = ARENA_NEW(arena, struct crossing, count);
    if (!crossings)
        return false;
    uint32_t sloping = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!isfinite(2 * (vec_norm1(edges[i].from) + vec_norm1(edges[i].to))))
            return true;
        if (edges[i].from.y != edges[i].to.y)
            crossings[sloping++] =
                (struct crossing){i, scalar_min(edges[i].from.y, edges[i].to.y), NO_INDEX};
    }
    qsort(crossings, sloping, sizeof *crossings, compare_crossings);
    struct sweep sweep = {edges, crossings, .arena = arena, .trapezoids = trapezoids};
    double bottom = -INFINITY;
    while (sweep.first < sloping) {
        while (sweep.end < sloping && crossings[sweep.end].order <= bottom)
            sweep.end++;
        double top = sweep.end < sloping ? crossings[sweep.end].order : INFINITY;
        for (uint32_t i = sweep.first; i < sweep.end; i++)
            top = scalar_min(top, top_of(&edges[crossings[i].edge]));
        cross_slab(&sweep, bottom, top);
        bottom = top;
    }
    return !arena->failed;
}
