#include "sim/geometry/narrow/gjk.h"

/* Near the end the direction can still improve while the distance is lost in rounding, so a few
 * steps may gain nothing. */
enum { MAX_STEPS = 100, MAX_IDLE_STEPS = 4 };

struct minkowski_point minkowski_support(const struct geometry_pair *pair, dvec3 direction)
{
    dvec3 on_a = core_support(pair->a, direction);
    return (struct minkowski_point){vec_sub(on_a, core_support(pair->b, vec_negate(direction))),
                                    on_a};
}

dvec3 triangle_cross(dvec3 a, dvec3 b, dvec3 c)
{
    dvec3 sides[3] = {vec_sub(b, a), vec_sub(c, b), vec_sub(a, c)};
    int longest = greatest_axis(vec(vec_norm1(sides[0]), vec_norm1(sides[1]), vec_norm1(sides[2])));
    return vec_cross(sides[(longest + 1) % 3], sides[(longest + 2) % 3]);
}

static struct minkowski_point segment_nearest(struct gjk_simplex *simplex)
{
    struct minkowski_point from = simplex->corners[0], to = simplex->corners[1];
    dvec3 along = vec_sub(to.point, from.point);
    double before = -vec_dot(from.point, along), after = vec_dot(to.point, along);
    if (before <= 0 || after <= 0) {
        simplex->count = 1;
        return simplex->corners[0] = before <= 0 ? from : to;
    }
    double squared = vec_length_squared(along), fraction = before / squared;
    dvec3 point = vec_add_scaled(from.point, along, fraction);
    /* A second projection makes even a tiny remainder perpendicular. */
    point = vec_add_scaled(point, along, -vec_dot(point, along) / squared);
    return (struct minkowski_point){
        point, vec_add_scaled(from.on_a, vec_sub(to.on_a, from.on_a), fraction)};
}

/* The nearest point of the sides that lie opposite the corners in a bit mask. */
static struct minkowski_point sides_nearest(struct gjk_simplex *simplex, unsigned opposite)
{
    struct gjk_simplex whole = *simplex;
    struct minkowski_point nearest = whole.corners[0];
    double min_squared = INFINITY;
    for (int dropped = 0; dropped < whole.count; dropped++) {
        if (!(opposite >> dropped & 1))
            continue;
        struct gjk_simplex side = whole;
        side.corners[dropped] = side.corners[--side.count];
        struct minkowski_point candidate = simplex_nearest(&side);
        if (vec_length_squared(candidate.point) < min_squared) {
            min_squared = vec_length_squared(candidate.point);
            nearest = candidate;
            *simplex = side;
        }
    }
    return nearest;
}

static struct minkowski_point triangle_nearest(struct gjk_simplex *simplex)
{
    const struct minkowski_point *corners = simplex->corners;
    dvec3 area = triangle_cross(corners[0].point, corners[1].point, corners[2].point);
    dvec3 on_a = vec_zero();
    double total = 0;
    unsigned outside = 0;
    for (int i = 0; i < 3; i++) {
        dvec3 from = corners[(i + 1) % 3].point, to = corners[(i + 2) % 3].point;
        double weight = vec_dot(area, vec_cross(from, vec_sub(to, from)));
        outside |= (unsigned)(weight <= 0) << i;
        on_a = vec_add_scaled(on_a, corners[i].on_a, weight);
        total += weight;
    }
    if (outside)
        return sides_nearest(simplex, outside);
    return (struct minkowski_point){
        vec_scale(area, vec_dot(area, corners[0].point) / vec_length_squared(area)),
        vec_scale(on_a, 1 / total)};
}

struct minkowski_point simplex_nearest(struct gjk_simplex *simplex)
{
    if (simplex->count == 1)
        return simplex->corners[0];
    return simplex->count == 2 ? segment_nearest(simplex) : triangle_nearest(simplex);
}

/* Which of a tetrahedron's first three corners have the origin beyond their opposite side. It is
 * never beyond the last side, from which the search went toward it. */
static unsigned sides_facing_origin(const struct minkowski_point *corners)
{
    unsigned facing = 0;
    dvec3 apex = corners[3].point;
    for (int i = 0; i < 3; i++) {
        dvec3 area = triangle_cross(apex, corners[(i + 1) % 3].point, corners[(i + 2) % 3].point);
        double inward = vec_dot(area, vec_sub(corners[i].point, apex));
        facing |= (unsigned)(inward * vec_dot(area, apex) >= 0) << i;
    }
    return facing;
}

enum gjk_result gjk(const struct geometry_pair *pair, double reach, struct gjk_simplex *simplex,
                    struct separation *cores)
{
    struct minkowski_point nearest =
        minkowski_support(pair, vec_sub(pair->b->position, pair->a->position));
    simplex->count = 1;
    simplex->corners[0] = nearest;
    double lower = -INFINITY, upper = INFINITY;
    for (int step = 0, idle = 0; step < MAX_STEPS && idle < MAX_IDLE_STEPS; step++) {
        double distance = vec_length(nearest.point);
        if (distance <= 4 * pair->tolerance)
            return GJK_OVERLAP;
        if (distance < upper) {
            cores->gap = upper = distance;
            cores->point = nearest.on_a;
        } else {
            idle++;
        }

        dvec3 normal = vec_normalize(nearest.point);
        struct minkowski_point next = minkowski_support(pair, vec_negate(normal));
        double bound = vec_dot(next.point, normal);
        if (bound > reach)
            return GJK_FAR;
        if (bound > lower) {
            lower = bound;
            cores->normal = normal;
        }
        if (distance - bound <= pair->tolerance)
            break;

        simplex->corners[simplex->count++] = next;
        if (simplex->count < 4) {
            nearest = simplex_nearest(simplex);
            continue;
        }
        unsigned facing = sides_facing_origin(simplex->corners);
        if (!facing)
            return GJK_OVERLAP;
        nearest = sides_nearest(simplex, facing);
        if (simplex->count == 4) /* no side was nearest: the squares overflowed */
            break;
    }
    return upper < INFINITY ? GJK_APART : GJK_FAR;
}
