/* Contacts in a 2D world, by the separating axis test on sections. The side of greatest separation
 * is the reference, and the other section's incident side is clipped to it, unless two corners are
 * closest. No normal can leave the plane. */
#include "sim/geometry/narrow/routines.h"
#include "sim/geometry/narrow/section.h"

struct reference_side {
    uint32_t index;
    double clearance; /* ignoring the radii */
};

/* Stops early at a side whose clearance exceeds `enough`. */
static struct reference_side find_reference_side(const struct section *section,
                                                 const struct section *other, double enough)
{
    struct reference_side best = {0, -INFINITY};
    for (uint32_t i = 0; section->count > 1 && i < section->count && best.clearance <= enough;
         i++) {
        double clearance =
            section_separation(other, section_corner(section, i), section_normal(section, i));
        if (clearance > best.clearance)
            best = (struct reference_side){i, clearance};
    }
    return best;
}

static dvec3 nearest_on(struct section_edge side, dvec3 point)
{
    dvec3 along = vec_sub(side.to, side.from);
    double square = vec_length_squared(along), fraction = vec_dot(vec_sub(point, side.from), along);
    if (fraction <= 0)
        return side.from;
    return fraction >= square ? side.to : vec_add_scaled(side.from, along, fraction / square);
}

/* For two sides that do not cross: the shortest vector from b to a, and its end on a. */
static dvec3 closest_offset(struct section_edge a, struct section_edge b, dvec3 *on_a)
{
    dvec3 best = vec_all(INFINITY);
    for (int end = 0; end < 4; end++) {
        dvec3 tip = end < 2 ? (end ? a.to : a.from) : (end == 3 ? b.to : b.from);
        dvec3 point = end < 2 ? tip : nearest_on(a, tip);
        dvec3 offset = vec_sub(point, end < 2 ? nearest_on(b, tip) : tip);
        if (end == 0 || vec_length_squared(offset) < vec_length_squared(best)) {
            best = offset;
            *on_a = point;
        }
    }
    return best;
}

static int corner_manifold(const struct section *a, dvec3 corner, dvec3 normal, double gap,
                           double margin, struct manifold *manifold)
{
    struct separation separation = {normal, gap, vec_add_scaled(corner, normal, -a->radius)};
    return gap <= margin && manifold_of_point(separation, manifold);
}

static int collide_with_side(const struct section *a, const struct section *b,
                             struct reference_side best, const struct geometry_pair *pair,
                             struct manifold *manifold)
{
    struct section_edge side = section_side(b, best.index);
    double radii = a->radius + b->radius;
    if (best.clearance > -pair->rounding) {
        dvec3 corner, offset = closest_offset(section_incident_side(a, side.normal), side, &corner);
        double distance = vec_length(offset);
        if (distance > scalar_max(best.clearance, 0) + pair->tolerance)
            return corner_manifold(a, corner, vec_scale(offset, 1 / distance), distance - radii,
                                   pair->margin, manifold);
    }
    return section_clip(a, side, b->radius, pair->margin, manifold) ||
           corner_manifold(a, section_corner(a, section_support(a, vec_negate(side.normal))),
                           side.normal, best.clearance - radii, pair->margin, manifold);
}

static int collide_sections(const struct section *a, const struct section *b, double margin,
                            struct manifold *manifold)
{
    double enough = margin + a->radius + b->radius;
    struct reference_side of_b = find_reference_side(b, a, enough);
    if (of_b.clearance > enough)
        return 0;
    struct reference_side of_a = find_reference_side(a, b, enough);
    if (of_a.clearance > enough)
        return 0;
    struct geometry_pair pair = geometry_pair(a->placed, b->placed, margin);
    if (of_a.clearance <= of_b.clearance + pair.tolerance)
        return collide_with_side(a, b, of_b, &pair, manifold);
    if (!collide_with_side(b, a, of_a, &pair, manifold))
        return 0;
    manifold_flip(manifold);
    return 1;
}

/* The lowest corner, and its neighbours. */
static int collide_with_plane(const struct section *a, const struct placed_geometry *plane,
                              double margin, struct manifold *manifold)
{
    dvec3 normal = mat_apply(plane->rotation, plane->geometry->plane.normal);
    double level = plane->geometry->plane.offset + vec_dot(normal, plane->position) + a->radius;
    uint32_t i = section_previous(a, section_support(a, vec_negate(normal)));
    manifold->normal = normal;
    manifold->count = 0;
    manifold->leeway = 0;
    for (uint32_t step = 0; step < 3 && step < a->count; step++, i = section_next(a, i)) {
        dvec3 corner = section_corner(a, i);
        double gap = vec_dot(corner, normal) - level;
        if (gap <= margin)
            manifold->points[manifold->count++] =
                (struct manifold_point){vec_add_scaled(corner, normal, -a->radius), gap};
    }
    return manifold->count > 0;
}

int collide_flat(const struct placed_geometry *a, const struct placed_geometry *b, double margin,
                 struct manifold *manifolds)
{
    if (a->geometry->kind == GEOMETRY_BALL && b->geometry->kind == GEOMETRY_BALL)
        return collide_ball_ball(a, b, margin, manifolds);
    struct section first, second;
    section_of(a, &first);
    if (b->geometry->kind == GEOMETRY_PLANE)
        return collide_with_plane(&first, b, margin, manifolds);
    section_of(b, &second);
    if (!collide_sections(&first, &second, margin, manifolds) ||
        (second.outline && !seams_correct(&first, &second, margin, manifolds)))
        return 0;
    if (!first.outline)
        return 1;
    manifold_flip(manifolds);
    int count = seams_correct(&second, &first, margin, manifolds);
    manifold_flip(manifolds);
    return count;
}
