/* A convex part of a polygon has normals that the polygon has not: those of its seams, and of the
 * corners that they end at. A contact with one of these is taken against a true side instead, much
 * as with the ghost vertices of Box2D's chains. */
#include "sim/geometry/narrow/section.h"

static const double min_sine = 1e-9;

/* How much deeper a corrected contact may be, as a fraction of the other body's inner radius. */
static const double max_added_depth = 0.05;

/* A corner with the polygon's own two sides, of which the part may have either, both or neither. */
struct true_corner {
    struct section_edge sides[2]; /* that arrive, and leave */
    bool own[2];
    const double *max_extension;
    bool convex;
};

static struct true_corner true_corner_of(const struct section *part, uint32_t i)
{
    const struct outline_corner *corner = &part->outline[i];
    dvec3 point = section_corner(part, i);
    struct true_corner found = {{side_between(section_point(part, corner->before), point),
                                 side_between(point, section_point(part, corner->after))},
                                {!part->outline[section_previous(part, i)].seam, !corner->seam},
                                corner->max_extension};
    found.convex = vec_cross(found.sides[0].normal, found.sides[1].normal).z > 0;
    return found;
}

static bool is_true_normal(const struct section *part, dvec3 normal)
{
    uint32_t i = section_support(part, normal);
    if (!part->outline[i].seam && !part->outline[section_previous(part, i)].seam)
        return true;
    struct true_corner corner = true_corner_of(part, i);
    for (int end = 0; end < 2; end++)
        if (corner.own[end] && vec_norm1(vec_sub(corner.sides[end].normal, normal)) < min_sine)
            return true;
    return corner.convex && vec_cross(corner.sides[0].normal, normal).z >= 0 &&
           vec_cross(normal, corner.sides[1].normal).z >= 0;
}

static uint32_t nearest_corner(const struct section *part, dvec3 point)
{
    uint32_t best = 0;
    double min_squared = INFINITY;
    for (uint32_t i = 0; i < part->count; i++) {
        double square = vec_length_squared(vec_sub(section_corner(part, i), point));
        if (square < min_squared) {
            best = i;
            min_squared = square;
        }
    }
    return best;
}

/* At a reflex corner the part's own side is extended behind the other, to catch a body that slides
 * toward it. */
static bool choose_side(const struct true_corner *corner, dvec3 normal, double margin,
                        struct section_edge *side)
{
    int end = corner->convex ? vec_dot(corner->sides[1].normal, normal) >
                                   vec_dot(corner->sides[0].normal, normal)
                             : corner->own[1];
    *side = corner->sides[end];
    if (corner->convex)
        return true;
    double extra = scalar_min(margin, corner->max_extension[end]);
    dvec3 along = vec(-side->normal.y, side->normal.x, 0);
    if (end)
        side->from = vec_add_scaled(side->from, along, -extra);
    else
        side->to = vec_add_scaled(side->to, along, extra);
    return corner->own[end];
}

/* For a body whose centre is inside the part, the true side of least penetration. */
static bool find_exit_side(const struct section *a, const struct section *part,
                           struct section_edge *exit_side)
{
    double best = -INFINITY;
    for (uint32_t i = 0; i < part->count; i++) {
        struct section_edge side = section_side(part, i);
        if (vec_dot(vec_sub(a->placed->position, side.from), side.normal) > 0)
            return false;
        double clearance = section_separation(a, side.from, side.normal);
        if (!part->outline[i].seam && clearance > best) {
            best = clearance;
            *exit_side = side;
        }
    }
    return best > -INFINITY;
}

static struct manifold_point deepest_of(const struct manifold *manifold)
{
    return manifold
        ->points[manifold->count > 1 && manifold->points[1].gap < manifold->points[0].gap];
}

int seams_correct(const struct section *a, const struct section *part, double margin,
                  struct manifold *manifold)
{
    if (is_true_normal(part, manifold->normal))
        return 1;
    struct section_edge side;
    if (find_exit_side(a, part, &side))
        return section_clip(a, side, 0, margin, manifold);
    struct manifold_point deepest = deepest_of(manifold);
    dvec3 on_part = vec_add_scaled(deepest.position, manifold->normal, -deepest.gap);
    struct true_corner corner = true_corner_of(part, nearest_corner(part, on_part));
    /* What is far behind the side is not on it, but beyond a thin wall. */
    return choose_side(&corner, manifold->normal, margin, &side) &&
           section_clip(a, side, 0, margin, manifold) &&
           deepest_of(manifold).gap >=
               scalar_min(deepest.gap, 0) - max_added_depth * a->placed->geometry->inner_radius;
}
