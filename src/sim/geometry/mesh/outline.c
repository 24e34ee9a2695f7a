#include "sim/geometry/mesh/outline.h"

enum { MAX_OUTLINE_POINTS = 10000 };

/* Relative to the outline's width: points closer than this to each other, or to a line, coincide
 * with it. */
static const double relative_tolerance = 1e-12;

static double width_of(struct point_array points)
{
    double width = 0;
    for (uint32_t i = 1; i < points.count; i++)
        width = scalar_max(width, vec_norm1(vec_sub(points.items[i], points.items[0])));
    return width;
}

static dvec3 nearest_on_side(dvec3 from, dvec3 to, dvec3 point)
{
    dvec3 side = vec_sub(to, from);
    double square = vec_length_squared(side), along = vec_dot(vec_sub(point, from), side);
    return square > 0 ? vec_add_scaled(from, side, scalar_clamp(along / square, 0, 1)) : from;
}

static bool is_on_side(dvec3 from, dvec3 to, dvec3 point, double tolerance)
{
    return vec_length_squared(vec_sub(point, nearest_on_side(from, to, point))) <=
           tolerance * tolerance;
}

/* Lists the points that are corners, and returns how many there are. */
static uint32_t find_corners(struct point_array points, double tolerance, uint32_t *corners)
{
    const dvec3 *at = points.items;
    uint32_t count = 0;
    for (uint32_t i = 0; i < points.count; i++) {
        while (count >= 2 &&
               is_on_side(at[corners[count - 2]], at[i], at[corners[count - 1]], tolerance))
            count--;
        if (count != 1 || vec_norm1(vec_sub(at[i], at[corners[0]])) > tolerance)
            corners[count++] = i;
    }
    while (count >= 3) {
        dvec3 first = at[corners[0]], last = at[corners[count - 1]];
        if (is_on_side(at[corners[count - 2]], first, last, tolerance)) {
            count--;
        } else if (is_on_side(last, at[corners[1]], first, tolerance)) {
            count--;
            for (uint32_t i = 0; i < count; i++)
                corners[i] = corners[i + 1];
        } else {
            break;
        }
    }
    return count;
}

static bool sides_intersect(const dvec3 a[2], const dvec3 b[2], double tolerance, dvec3 *place)
{
    for (int end = 0; end < 4; end++) {
        const dvec3 *side = end < 2 ? b : a;
        *place = end < 2 ? a[end] : b[end - 2];
        if (is_on_side(side[0], side[1], *place, tolerance))
            return true;
    }
    double start = outline_turn(b[0], b[1], a[0]), finish = outline_turn(b[0], b[1], a[1]);
    if ((start > 0) == (finish > 0))
        return false;
    *place = vec_add_scaled(a[0], vec_sub(a[1], a[0]), start / (start - finish));
    return vec_dot(vec_sub(*place, b[0]), vec_sub(*place, b[1])) < 0;
}

static bool boxes_are_disjoint(const dvec3 a[2], const dvec3 b[2], double tolerance)
{
    dvec3 gaps = vec_max(vec_sub(vec_min(a[0], a[1]), vec_max(b[0], b[1])),
                         vec_sub(vec_min(b[0], b[1]), vec_max(a[0], a[1])));
    return gaps.x > tolerance || gaps.y > tolerance;
}

static bool check_crossings(struct setup *setup, const char *key, const dvec3 *at,
                            const uint32_t *corners, uint32_t count, double tolerance)
{
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t j = i + 2; j < count - (i == 0); j++) {
            uint32_t ends[] = {corners[i], corners[i + 1], corners[j], corners[(j + 1) % count]};
            dvec3 a[] = {at[ends[0]], at[ends[1]]}, b[] = {at[ends[2]], at[ends[3]]}, place;
            if (!boxes_are_disjoint(a, b, tolerance) && sides_intersect(a, b, tolerance, &place))
                return setup_fail(setup, key,
                                  "the polygon crosses itself at [%g, %g], where the side from "
                                  "point %u to %u meets the side from point %u to %u",
                                  place.x, place.y, ends[0], ends[1], ends[2], ends[3]);
        }
    }
    return true;
}

bool outline_simplify(struct setup *setup, const char *key, struct point_array points,
                      struct point_array *outline)
{
    if (points.count < 3 || points.count > MAX_OUTLINE_POINTS)
        return setup_fail(setup, key, "a polygon needs from 3 to %d points, but has %u",
                          MAX_OUTLINE_POINTS, points.count);
    double width = width_of(points);
    if (width > 1e30 || (width > 0 && width < 1e-30))
        return setup_fail(setup, key, "a polygon must be between 1e-30 and 1e30 across");
    uint32_t *corners = ARENA_NEW(setup->arena, uint32_t, points.count);
    dvec3 *kept = ARENA_NEW(setup->arena, dvec3, points.count);
    if (!corners || !kept)
        return false;
    uint32_t count = find_corners(points, relative_tolerance * width, corners);
    if (!check_crossings(setup, key, points.items, corners, count, relative_tolerance * width))
        return false;
    double area = 0;
    for (uint32_t i = 2; i < count; i++)
        area += outline_turn(points.items[corners[0]], points.items[corners[i - 1]],
                             points.items[corners[i]]);
    if (fabs(area) <= relative_tolerance * width * width)
        return setup_fail(setup, key, "these points lie on one line, so the polygon has no area");
    for (uint32_t i = 0; i < count; i++)
        kept[i] = points.items[corners[area > 0 ? i : count - 1 - i]];
    *outline = (struct point_array){kept, count};
    return true;
}

/* Sums over the triangles that each side makes with one point: first a corner, then the centre. */
struct mass_properties outline_mass_properties(struct point_array outline)
{
    const dvec3 *at = outline.items;
    double area = 0;
    dvec3 moment = vec_zero();
    for (uint32_t i = 2; i < outline.count; i++) {
        dvec3 a = vec_sub(at[i - 1], at[0]), b = vec_sub(at[i], at[0]);
        double piece = vec_cross(a, b).z / 2;
        area += piece;
        moment = vec_add_scaled(moment, vec_add(a, b), piece / 3);
    }
    dvec3 center = vec_add_scaled(at[0], moment, 1 / area);
    dmat3 inertia = mat_scale(mat_point_inertia(vec_axis(2)), area / 12);
    for (uint32_t i = 0; i < outline.count; i++) {
        dvec3 a = vec_sub(at[i], center), b = vec_sub(at[(i + 1) % outline.count], center);
        dmat3 spread = mat_add(mat_add(mat_point_inertia(a), mat_point_inertia(b)),
                               mat_point_inertia(vec_add(a, b)));
        inertia = mat_add_scaled(inertia, spread, vec_cross(a, b).z / 24);
    }
    return (struct mass_properties){area, center, inertia};
}
