/* GJK and EPA only approach a cylinder's curve, and lose digits in slivers. So they are used to
 * learn which features meet, and Newton's method finishes on those. Until the end, the point of a
 * separation is on a's core. */
#include "sim/geometry/narrow/separation.h"

#include "sim/geometry/narrow/epa.h"

enum { MAX_NEWTON_STEPS = 12 };

/* Shares of the size: an estimate that mostly tells which features meet, and an overlap that is too
 * slight for another direction to be noticeably better. */
#define ROUGH 1e-4
#define SLIGHT 5e-10

/* A circle, or with no radius a point. Drawn out along `line`, it is a cylinder's side or an edge.
 */
struct feature {
    dvec3 centre, axis;
    double radius;
    dvec3 line; /* a unit vector, or zero */
    double length;
};

static struct feature feature_toward(const struct placed *placed, dvec3 direction)
{
    struct support_feature core = core_feature(placed, direction);
    struct feature feature = {
        .centre = core.point, .line = vec_normalize(core.edge), .length = vec_length(core.edge)};
    if (placed->geometry->kind == GEOMETRY_CYLINDER) {
        feature.axis = core.face_normal;
        feature.centre =
            vec_add_scaled(placed->position, feature.axis, placed->geometry->half_length);
        feature.radius = placed->geometry->radius;
    }
    return feature;
}

/* The farthest point along a unit direction. Adds its derivative by the direction to `bending`. */
static dvec3 feature_support(const struct feature *feature, dvec3 direction, dmat3 *bending)
{
    dvec3 tangent = vec_cross(feature->axis, direction);
    double across = vec_length(tangent);
    if (across == 0)
        return feature->centre;
    tangent = vec_scale(tangent, 1 / across);
    *bending = mat_add_scaled(*bending, mat_outer(tangent, tangent), feature->radius / across);
    return vec_add_scaled(feature->centre, vec_cross(tangent, feature->axis), feature->radius);
}

static bool feature_reaches(const struct feature *feature, dvec3 point, double slack)
{
    double slide = vec_dot(vec_sub(point, feature->centre), feature->line);
    return slide >= -slack && slide <= feature->length + slack;
}

/* Finds where on a's feature they meet, given a point of each that is right but for a slide along
 * its line. Parallel lines meet all along, and the estimate decides. Fails beyond a line's end. */
static bool meet(const struct geometry_pair *pair, const struct feature *a, const struct feature *b,
                 dvec3 on_a, dvec3 on_b, dvec3 *point)
{
    dvec3 toward = vec_sub(on_b, on_a), across = vec_cross(a->line, b->line);
    double slide = vec_dot(vec_is_zero(b->line) ? toward : vec_sub(*point, on_a), a->line);
    if (vec_length_squared(across) > DBL_EPSILON)
        slide = vec_dot(vec_cross(toward, b->line), across) / vec_length_squared(across);
    *point = vec_add_scaled(on_a, a->line, slide);
    return feature_reaches(a, *point, pair->tie) && feature_reaches(b, *point, pair->tie);
}

/* Turns the normal n, keeping it perpendicular to the lines, until the features' support points lie
 * along it. With d between those and B their bending, the turn t solves (B + n . d) t = d across n.
 */
static bool align(const struct geometry_pair *pair, const struct feature *a,
                  const struct feature *b, struct separation *separation)
{
    dvec3 line = vec_is_zero(a->line) ? b->line : a->line, across = vec_cross(a->line, b->line);
    bool crossed = vec_length_squared(across) > DBL_EPSILON, hinged = !vec_is_zero(line);
    dvec3 normal =
        crossed ? vec_scale(across, vec_dot(across, separation->normal)) : separation->normal;
    for (int step = 0; step < MAX_NEWTON_STEPS; step++) {
        normal = vec_normalize(vec_reject(normal, line));
        dmat3 bending = mat_zero();
        dvec3 on_a = feature_support(a, vec_negate(normal), &bending);
        dvec3 on_b = feature_support(b, normal, &bending);
        dvec3 apart = vec_sub(on_a, on_b);
        dvec3 u = hinged ? vec_cross(line, normal) : any_perpendicular(normal);
        dvec3 v = hinged ? vec_zero() : vec_cross(normal, u);
        double gap = vec_dot(apart, normal), du = vec_dot(apart, u), dv = vec_dot(apart, v);
        double uu = gap + vec_dot(u, mat_apply(bending, u)), uv = vec_dot(u, mat_apply(bending, v));
        double vv = hinged ? 1 : gap + vec_dot(v, mat_apply(bending, v));
        double determinant = uu * vv - uv * uv;
        dvec3 turn = vec_add_scaled(vec_scale(u, vv * du - uv * dv), v, uu * dv - uv * du);
        double aside = fabs(du) + fabs(dv);
        /* Near a cylinder's axis, the least possible turn moves its support by more than rounding.
         */
        bool stuck =
            vec_norm1(turn) < 16 * DBL_EPSILON * fabs(determinant) && aside < 1e-7 * pair->size;
        if (crossed || stuck || aside <= pair->rounding) {
            separation->normal = normal;
            separation->gap = gap;
            return !vec_is_zero(normal) && meet(pair, a, b, on_a, on_b, &separation->point);
        }
        if (determinant == 0)
            return false;
        normal = vec_add_scaled(normal, turn, 1 / determinant);
    }
    return false;
}

/* Tries each form's point or rim, and its edge or side. No direction can overstate the gap, so the
 * greatest is right. Fails if no two features meet where the forms themselves do. */
static bool refine(const struct geometry_pair *pair, struct separation *separation)
{
    const struct separation start = *separation;
    const struct feature of_a = feature_toward(pair->a, vec_negate(start.normal));
    const struct feature of_b = feature_toward(pair->b, start.normal);
    double convex_radii = pair_convex_radii(pair);
    double to_beat = gap_along(pair, start.normal) - pair->rounding;
    bool found = false;
    for (unsigned lines = 0; lines < 4; lines++) {
        struct feature a = of_a, b = of_b;
        a.line = lines & 1 ? a.line : vec_zero();
        b.line = lines & 2 ? b.line : vec_zero();
        struct separation trial = start;
        if (!align(pair, &a, &b, &trial))
            continue;
        double gap = gap_along(pair, trial.normal);
        if (gap > to_beat && fabs(trial.gap - convex_radii - gap) <= pair->tie) {
            to_beat = gap + pair->rounding;
            *separation = (struct separation){trial.normal, gap, trial.point};
            found = true;
        }
    }
    return found;
}

static bool take_face(const struct geometry_pair *pair, dvec3 normal, struct separation *separation)
{
    if (vec_is_zero(normal))
        return false;
    double gap = gap_along(pair, normal);
    if (gap < separation->gap - pair->tie)
        return false;
    separation->normal = normal;
    separation->gap = gap;
    return true;
}

static bool take_either_face(const struct geometry_pair *pair, struct separation *separation)
{
    dvec3 normal = separation->normal;
    return take_face(pair, core_feature(pair->b, normal).face_normal, separation) ||
           take_face(pair, vec_negate(core_feature(pair->a, vec_negate(normal)).face_normal),
                     separation);
}

/* To within the pair's tie. Fails if the gap is surely more than the margin. */
static bool estimate(const struct geometry_pair *pair, struct separation *separation)
{
    double convex_radii = pair_convex_radii(pair);
    struct simplex simplex;
    enum gjk_result result =
        gjk(pair, scalar_max(pair->margin + convex_radii, 0) + pair->tie, &simplex, separation);
    if (result == GJK_FAR)
        return false;
    if (result == GJK_OVERLAP)
        *separation = epa(pair, &simplex);
    separation->gap -= convex_radii;
    return true;
}

/* Curves are slow to approach, so they first get a rough estimate. Features that meet and do not
 * overlap are sure to be the nearest; in an overlap, others may be shallower. */
static bool find_cores(const struct geometry_pair *pair, struct separation *separation)
{
    bool curved = pair->a->geometry->kind == GEOMETRY_CYLINDER ||
                  pair->b->geometry->kind == GEOMETRY_CYLINDER;
    bool settled = false;
    if (curved) {
        struct geometry_pair rough = *pair;
        rough.tie += ROUGH * pair->size;
        if (!estimate(&rough, separation))
            return false;
        settled = refine(pair, separation) &&
                  separation->gap + pair_convex_radii(pair) >= -SLIGHT * pair->size;
    }
    if (!settled) {
        if (!estimate(pair, separation))
            return false;
        if (!curved && take_either_face(pair, separation))
            return true;
        refine(pair, separation);
    }
    take_either_face(pair, separation);
    return true;
}

bool separation_find(const struct geometry_pair *pair, struct separation *separation)
{
    if (!find_cores(pair, separation))
        return false;
    separation->point = vec_add_scaled(separation->point, separation->normal,
                                       -geometry_convex_radius(pair->a->geometry));
    return separation->gap <= pair->margin;
}
