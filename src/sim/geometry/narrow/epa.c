#include "sim/geometry/narrow/epa.h"

#include <assert.h>

/* A closed hull of V vertices has 2 V - 4 triangles. */
enum { MAX_VERTICES = 128, MAX_FACETS = 2 * MAX_VERTICES };

/* Its side i runs from corner i to corner i + 1, anticlockwise from outside. */
struct epa_facet {
    dvec3 normal;
    double offset;
    uint8_t corners[3];
};

struct epa_hull {
    int vertex_count, facet_count;
    struct minkowski_point vertices[MAX_VERTICES];
    struct epa_facet facets[MAX_FACETS];
};

/* The sides of removed facets that no other removed facet shares. */
struct horizon {
    int count;
    uint8_t ends[3 * MAX_FACETS][2];
};

static bool add_facet(struct epa_hull *hull, uint8_t a, uint8_t b, uint8_t c)
{
    dvec3 corner = hull->vertices[a].point;
    dvec3 area = triangle_cross(corner, hull->vertices[b].point, hull->vertices[c].point);
    if (hull->facet_count == MAX_FACETS || vec_is_zero(area))
        return false;
    dvec3 normal = vec_normalize(area);
    hull->facets[hull->facet_count++] =
        (struct epa_facet){normal, vec_dot(normal, corner), {a, b, c}};
    return true;
}

static void horizon_toggle(struct horizon *horizon, uint8_t from, uint8_t to)
{
    for (int i = 0; i < horizon->count; i++) {
        if (horizon->ends[i][0] == to && horizon->ends[i][1] == from) {
            horizon->count--;
            horizon->ends[i][0] = horizon->ends[horizon->count][0];
            horizon->ends[i][1] = horizon->ends[horizon->count][1];
            return;
        }
    }
    horizon->ends[horizon->count][0] = from;
    horizon->ends[horizon->count++][1] = to;
}

/* Replaces the facets that face a new vertex with a cone to it. */
static bool expand(struct epa_hull *hull, struct minkowski_point vertex, double rounding)
{
    if (hull->vertex_count == MAX_VERTICES)
        return false;
    uint8_t apex = (uint8_t)hull->vertex_count++;
    hull->vertices[apex] = vertex;
    struct horizon horizon;
    horizon.count = 0;
    for (int i = hull->facet_count - 1; i >= 0; i--) {
        const struct epa_facet *facet = &hull->facets[i];
        if (vec_dot(facet->normal, vertex.point) - facet->offset <= rounding)
            continue;
        for (int side = 0; side < 3; side++)
            horizon_toggle(&horizon, facet->corners[side], facet->corners[(side + 1) % 3]);
        hull->facets[i] = hull->facets[--hull->facet_count];
    }
    for (int i = 0; i < horizon.count; i++)
        if (!add_facet(hull, horizon.ends[i][0], horizon.ends[i][1], apex))
            return false;
    return horizon.count > 0;
}

/* Adds corners until the simplex is a tetrahedron. Fails if the Minkowski difference has no
 * thickness along some direction, which is left in `across`. */
static bool complete_simplex(const struct geometry_pair *pair, struct gjk_simplex *simplex,
                             dvec3 *across)
{
    struct minkowski_point *corners = simplex->corners;
    for (; simplex->count < 4; simplex->count++) {
        dvec3 base = corners[0].point;
        if (simplex->count == 1)
            *across = vec_axis(1);
        else if (simplex->count == 2)
            *across = any_perpendicular(vec_sub(corners[1].point, base));
        else
            *across = vec_normalize(triangle_cross(base, corners[1].point, corners[2].point));
        struct minkowski_point above = minkowski_support(pair, *across);
        struct minkowski_point below = minkowski_support(pair, vec_negate(*across));
        double rise = vec_dot(vec_sub(above.point, base), *across);
        double fall = vec_dot(vec_sub(base, below.point), *across);
        if (scalar_max(rise, fall) <= pair->tolerance)
            return false;
        corners[simplex->count] = rise > fall ? above : below;
    }
    return true;
}

static void start_hull(struct epa_hull *hull, const struct minkowski_point *corners)
{
    dvec3 area = triangle_cross(corners[0].point, corners[1].point, corners[2].point);
    bool inside_out = vec_dot(area, vec_sub(corners[3].point, corners[0].point)) > 0;
    for (int i = 0; i < 4; i++)
        hull->vertices[i] = corners[i < 2 && inside_out ? 1 - i : i];
    hull->vertex_count = 4;
    hull->facet_count = 0;
    add_facet(hull, 0, 1, 2);
    for (uint8_t i = 0; i < 3; i++)
        add_facet(hull, (i + 1) % 3, i, 3);
}

/* The witness point on a of the hull's point nearest a target. A face of the Minkowski difference
 * may be several facets, and the last one searched need not be the one that holds the target. */
static dvec3 witness_on_a(const struct epa_hull *hull, dvec3 target)
{
    dvec3 point = hull->vertices[0].on_a;
    double min_squared = INFINITY;
    for (int i = 0; i < hull->facet_count; i++) {
        const struct epa_facet *facet = &hull->facets[i];
        if (scalar_square(vec_dot(facet->normal, target) - facet->offset) >= min_squared)
            continue;
        struct gjk_simplex triangle = {.count = 3};
        for (int k = 0; k < 3; k++) {
            struct minkowski_point corner = hull->vertices[facet->corners[k]];
            triangle.corners[k] =
                (struct minkowski_point){vec_sub(corner.point, target), corner.on_a};
        }
        struct minkowski_point nearest = simplex_nearest(&triangle);
        if (vec_length_squared(nearest.point) < min_squared) {
            min_squared = vec_length_squared(nearest.point);
            point = nearest.on_a;
        }
    }
    return point;
}

struct separation epa(const struct geometry_pair *pair, struct gjk_simplex *simplex)
{
    assert(simplex->count >= 1 && simplex->count <= 4);
    struct gjk_simplex touching = *simplex;
    dvec3 outward = vec_axis(1);
    if (!complete_simplex(pair, simplex, &outward))
        return (struct separation){outward, 0, simplex_nearest(&touching).on_a};

    struct epa_hull hull;
    start_hull(&hull, simplex->corners);
    double depth = INFINITY;
    for (bool growing = hull.facet_count > 0; growing;) {
        const struct epa_facet *nearest = &hull.facets[0];
        for (int i = 1; i < hull.facet_count; i++)
            if (hull.facets[i].offset < nearest->offset)
                nearest = &hull.facets[i];
        struct minkowski_point next = minkowski_support(pair, nearest->normal);
        double reach = vec_dot(next.point, nearest->normal);
        if (reach < depth) {
            depth = reach;
            outward = nearest->normal;
        }
        growing = depth - nearest->offset > pair->tolerance && expand(&hull, next, pair->rounding);
    }
    return (struct separation){vec_negate(outward), -depth,
                               witness_on_a(&hull, vec_scale(outward, depth))};
}
