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

/* The point of a simplex that is nearest the origin, as a mean of some of its corners. */
struct foot {
    dvec3 point;
    int count, corners[3];
    double weights[3];
};

static inline struct foot segment_foot(const struct minkowski_point *corners, int first, int second)
{
    dvec3 from = corners[first].point, to = corners[second].point, along = vec_sub(to, from);
    double before = -vec_dot(from, along), after = vec_dot(to, along);
    if (before <= 0)
        return (struct foot){from, 1, {first}};
    if (after <= 0)
        return (struct foot){to, 1, {second}};
    double per_squared = 1 / vec_length_squared(along), fraction = before * per_squared;
    dvec3 point = vec_add_scaled(from, along, fraction);
    /* A second projection makes even a tiny remainder perpendicular. */
    point = vec_add_scaled(point, along, -vec_dot(point, along) * per_squared);
    return (struct foot){point, 2, {first, second}, {1 - fraction, fraction}};
}

static inline void keep_nearer(struct foot *nearest, const struct foot *other)
{
    if (!nearest->count || vec_length_squared(other->point) < vec_length_squared(nearest->point))
        *nearest = *other;
}

static void triangle_foot(const struct minkowski_point *corners, int i, int j, int k,
                          struct foot *foot)
{
    dvec3 a = corners[i].point, b = corners[j].point, c = corners[k].point;
    dvec3 area = triangle_cross(a, b, c);
    double weights[3] = {vec_dot(area, vec_cross(b, vec_sub(c, b))),
                         vec_dot(area, vec_cross(c, vec_sub(a, c))),
                         vec_dot(area, vec_cross(a, vec_sub(b, a)))};
    const int sides[3][2] = {{j, k}, {k, i}, {i, j}};
    foot->count = 0;
    for (int side = 0; side < 3; side++) {
        if (weights[side] <= 0) {
            struct foot on_side = segment_foot(corners, sides[side][0], sides[side][1]);
            keep_nearer(foot, &on_side);
        }
    }
    if (foot->count)
        return;
    double scale = 1 / (weights[0] + weights[1] + weights[2]);
    *foot = (struct foot){vec_scale(area, vec_dot(area, a) / vec_length_squared(area)),
                          3,
                          {i, j, k},
                          {weights[0] * scale, weights[1] * scale, weights[2] * scale}};
}

/* Keeps only the foot's corners. */
static inline struct minkowski_point reduce_to(struct gjk_simplex *simplex, const struct foot *foot)
{
    struct minkowski_point kept[3] = {simplex->corners[foot->corners[0]],
                                      simplex->corners[foot->corners[1]],
                                      simplex->corners[foot->corners[2]]};
    dvec3 on_a = kept[0].on_a;
    for (int i = 1; i < 3; i++)
        on_a = vec_add_scaled(on_a, vec_sub(kept[i].on_a, kept[0].on_a), foot->weights[i]);
    for (int i = 0; i < 3; i++)
        simplex->corners[i] = kept[i];
    simplex->count = foot->count;
    return (struct minkowski_point){foot->point, on_a};
}

struct minkowski_point simplex_nearest(struct gjk_simplex *simplex)
{
    if (simplex->count == 1)
        return simplex->corners[0];
    struct foot foot;
    if (simplex->count == 2)
        foot = segment_foot(simplex->corners, 0, 1);
    else
        triangle_foot(simplex->corners, 0, 1, 2, &foot);
    return reduce_to(simplex, &foot);
}

/* The nearest point of a tetrahedron's sides that lie opposite the corners in a bit mask. */
static struct minkowski_point sides_nearest(struct gjk_simplex *simplex, unsigned opposite)
{
    struct foot nearest = {.count = 0}, on_side;
    for (int i = 0; i < 3; i++) {
        if (opposite >> i & 1) {
            triangle_foot(simplex->corners, (i + 1) % 3, (i + 2) % 3, 3, &on_side);
            keep_nearer(&nearest, &on_side);
        }
    }
    return reduce_to(simplex, &nearest);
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
    dvec3 start =
        vec_is_zero(pair->guess) ? vec_sub(pair->a->position, pair->b->position) : pair->guess;
    struct minkowski_point nearest = minkowski_support(pair, vec_negate(start));
    double first_bound = vec_dot(nearest.point, start);
    if (first_bound > 0 && first_bound > reach * vec_length(start))
        return GJK_FAR;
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
    }
    return upper < INFINITY ? GJK_APART : GJK_FAR;
}
