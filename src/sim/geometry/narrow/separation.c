/* GJK and EPA converge slowly on a curved surface, and lose digits in slivers. So they only
 * identify the closest features, and Newton's method finishes on those. Until the end, the point of
 * a separation is on a's core. */
#include "sim/geometry/narrow/separation.h"

#include "sim/geometry/narrow/cylinders.h"
#include "sim/geometry/narrow/ellipsoid.h"
#include "sim/geometry/narrow/epa.h"
#include "sim/geometry/narrow/nearest_features.h"

enum { MAX_NEWTON_STEPS = 12 };

/* Fractions of the pair's size: the tolerance that usually identifies the closest features, and a
 * penetration too shallow for another direction to be noticeably better. */
#define COARSE_TOLERANCE 1e-4
#define SHALLOW_DEPTH 5e-10

/* A line is level while the sine of its slope is below this. */
#define LEVEL_LINE_SINE 0.03

/* A circle, or with no radius a point. Drawn out along `line`, it is a cylinder's side or an edge.
 * An ellipsoid's core is one feature as a whole. */
struct swept_circle {
    const struct placed_geometry *ellipsoid; /* or NULL */
    dvec3 center, axis;
    double radius;
    dvec3 line; /* a unit vector, or zero */
    double length;
};

static struct swept_circle feature_toward(const struct placed_geometry *placed, dvec3 direction)
{
    struct support_feature core = core_feature(placed, direction);
    struct swept_circle feature = {
        .center = core.point, .line = vec_normalize(core.edge), .length = vec_length(core.edge)};
    if (placed->geometry->kind == GEOMETRY_CYLINDER) {
        feature.axis = core.face_normal;
        feature.center =
            vec_add_scaled(placed->position, feature.axis, placed->geometry->half_length);
        feature.radius = placed->geometry->radius;
    }
    if (placed->geometry->kind == GEOMETRY_ELLIPSOID)
        feature.ellipsoid = placed;
    return feature;
}

static dmat3 ellipsoid_core_jacobian(const struct placed_geometry *placed, dvec3 direction)
{
    dmat3 axes = placed->rotation;
    dmat3 local = ellipsoid_support_jacobian(placed->geometry->half_extents,
                                             mat_apply_transposed(axes, direction));
    return mat_add(mat_mul(mat_mul(axes, local), mat_transpose(axes)),
                   mat_along_across(direction, 0, -geometry_convex_radius(placed->geometry)));
}

/* The support point along a unit direction. Adds its derivative with respect to the direction to
 * `jacobian`. */
static dvec3 feature_support(const struct swept_circle *feature, dvec3 direction, dmat3 *jacobian)
{
    if (feature->ellipsoid) {
        *jacobian = mat_add(*jacobian, ellipsoid_core_jacobian(feature->ellipsoid, direction));
        return core_support(feature->ellipsoid, direction);
    }
    dvec3 tangent = vec_cross(feature->axis, direction);
    double across = vec_length(tangent);
    if (across == 0)
        return feature->center;
    tangent = vec_scale(tangent, 1 / across);
    *jacobian = mat_add_scaled(*jacobian, mat_outer(tangent, tangent), feature->radius / across);
    return vec_add_scaled(feature->center, vec_cross(tangent, feature->axis), feature->radius);
}

static bool feature_reaches(const struct swept_circle *feature, dvec3 point, double slack)
{
    double slide = vec_dot(vec_sub(point, feature->center), feature->line);
    return slide >= -slack && slide <= feature->length + slack;
}

/* Finds where on a's feature they meet, given a point of each that is right but for a slide along
 * its line. Parallel lines meet all along, and the estimate decides. Fails beyond a line's end. */
static bool find_witness(const struct geometry_pair *pair, const struct swept_circle *a,
                         const struct swept_circle *b, dvec3 on_a, dvec3 on_b, dvec3 *point)
{
    dvec3 toward = vec_sub(on_b, on_a), across = vec_cross(a->line, b->line);
    double slide = vec_dot(vec_is_zero(b->line) ? toward : vec_sub(*point, on_a), a->line);
    if (vec_length_squared(across) > DBL_EPSILON)
        slide = vec_dot(vec_cross(toward, b->line), across) / vec_length_squared(across);
    else if (vec_length(across) * scalar_min(a->length, b->length) > pair->tolerance)
        return false; /* they are too nearly parallel to say where they cross */
    *point = vec_add_scaled(on_a, a->line, slide);
    return feature_reaches(a, *point, pair->tolerance) &&
           feature_reaches(b, *point, pair->tolerance);
}

/* Newton's method on the normal n, kept perpendicular to the lines, until the features' support
 * points lie along it. With d the vector between those points and J the sum of their Jacobians, the
 * step t solves (J + (n . d) I) t = d in the plane perpendicular to n. */
static bool solve_normal(const struct geometry_pair *pair, const struct swept_circle *a,
                         const struct swept_circle *b, struct separation *separation)
{
    dvec3 line = vec_is_zero(a->line) ? b->line : a->line, across = vec_cross(a->line, b->line);
    bool crossed = vec_length_squared(across) > DBL_EPSILON, hinged = !vec_is_zero(line);
    dvec3 normal =
        crossed ? vec_scale(across, vec_dot(across, separation->normal)) : separation->normal;
    for (int step = 0; step < MAX_NEWTON_STEPS; step++) {
        normal = vec_normalize(vec_reject(normal, line));
        dmat3 jacobian = mat_zero();
        dvec3 on_a = feature_support(a, vec_negate(normal), &jacobian);
        dvec3 on_b = feature_support(b, normal, &jacobian);
        dvec3 offset = vec_sub(on_a, on_b);
        dvec3 u = hinged ? vec_cross(line, normal) : any_perpendicular(normal);
        dvec3 v = hinged ? vec_zero() : vec_cross(normal, u);
        double gap = vec_dot(offset, normal), du = vec_dot(offset, u), dv = vec_dot(offset, v);
        double uu = gap + vec_dot(u, mat_apply(jacobian, u)),
               uv = vec_dot(u, mat_apply(jacobian, v));
        double vv = hinged ? 1 : gap + vec_dot(v, mat_apply(jacobian, v));
        double determinant = uu * vv - uv * uv;
        dvec3 turn = vec_add_scaled(vec_scale(u, vv * du - uv * dv), v, uu * dv - uv * du);
        double residual = fabs(du) + fabs(dv);
        /* Near a cylinder's axis, the least possible turn moves its support by more than rounding.
         */
        bool stalled =
            vec_norm1(turn) < 16 * DBL_EPSILON * fabs(determinant) && residual < 1e-7 * pair->size;
        if (crossed || stalled || residual <= pair->rounding) {
            separation->normal = normal;
            separation->gap = gap;
            return !vec_is_zero(normal) && find_witness(pair, a, b, on_a, on_b, &separation->point);
        }
        if (determinant == 0)
            return false;
        normal = vec_add_scaled(normal, turn, 1 / determinant);
    }
    return false;
}

/* The direction of a feature where it touches along a normal, and how far it goes on either way. */
static dvec3 feature_tangent(const struct swept_circle *feature, dvec3 normal, dvec3 point,
                             double *length)
{
    *length = feature->radius;
    if (vec_is_zero(feature->line))
        return vec_normalize(vec_cross(feature->axis, normal));
    double slide = vec_dot(vec_sub(point, feature->center), feature->line);
    *length = scalar_min(slide, feature->length - slide);
    return feature->line;
}

/* Whether no other features can be nearer than two that meet along their normal. That is so if they
 * do not overlap, and if they are a cylinder's side or two crossing edges that overlap little. */
static bool are_nearest(const struct geometry_pair *pair, const struct swept_circle *a,
                        const struct swept_circle *b, const struct separation *cores)
{
    double depth = -cores->gap, lengths[2];
    if (depth <= SHALLOW_DEPTH * pair->size)
        return true;
    if (a->ellipsoid || b->ellipsoid)
        return false;
    const struct swept_circle *features[2] = {a, b};
    dvec3 tangents[2];
    for (int i = 0; i < 2; i++) {
        tangents[i] = feature_tangent(features[i], cores->normal, cores->point, &lengths[i]);
        if (!vec_is_zero(features[i]->line) && depth < scalar_min(lengths[i], features[i]->radius))
            return true;
    }
    return crossing_is_shallowest(depth, scalar_min(lengths[0], lengths[1]),
                                  vec_length_squared(vec_cross(tangents[0], tangents[1])),
                                  pair_core_thickness(pair));
}

/* Tries each pairing of a point or rim with an edge or side. The gap along any direction is a lower
 * bound on the true gap, so the greatest wins, of those that are the gap of the geometries
 * themselves. Returns whether it is sure to be the true one. */
static bool refine(const struct geometry_pair *pair, struct separation *separation)
{
    const struct separation start = *separation;
    const struct swept_circle of_a = feature_toward(pair->a, vec_negate(start.normal));
    const struct swept_circle of_b = feature_toward(pair->b, start.normal);
    double convex_radii = pair_convex_radii(pair);
    double best_gap = gap_along(pair, start.normal) - pair->rounding;
    /* A line that is nearly perpendicular to the normal is the likely feature, so it goes first. */
    unsigned level = (fabs(vec_dot(of_a.line, start.normal)) < LEVEL_LINE_SINE) |
                     (unsigned)(fabs(vec_dot(of_b.line, start.normal)) < LEVEL_LINE_SINE) << 1;
    for (unsigned attempt = 0; attempt < 4; attempt++) {
        unsigned lines = attempt ^ level;
        if ((lines & 1 && vec_is_zero(of_a.line)) || (lines & 2 && vec_is_zero(of_b.line)))
            continue;
        struct swept_circle a = of_a, b = of_b;
        a.line = lines & 1 ? a.line : vec_zero();
        b.line = lines & 2 ? b.line : vec_zero();
        struct separation trial = start;
        if (!solve_normal(pair, &a, &b, &trial))
            continue;
        double gap = gap_along(pair, trial.normal);
        if (gap > best_gap && fabs(trial.gap - convex_radii - gap) <= pair->tolerance) {
            best_gap = gap + pair->rounding;
            *separation = (struct separation){trial.normal, gap, trial.point};
            if (are_nearest(pair, &a, &b, &trial))
                return true;
        }
    }
    return false;
}

static bool try_face_normal(const struct geometry_pair *pair, dvec3 normal,
                            struct separation *separation)
{
    if (vec_is_zero(normal))
        return false;
    double gap = gap_along(pair, normal);
    if (gap < separation->gap - pair->tolerance)
        return false;
    separation->normal = normal;
    separation->gap = gap;
    return true;
}

static bool try_face_normals(const struct geometry_pair *pair, struct separation *separation)
{
    dvec3 normal = separation->normal;
    return try_face_normal(pair, core_feature(pair->b, normal).face_normal, separation) ||
           try_face_normal(pair, vec_negate(core_feature(pair->a, vec_negate(normal)).face_normal),
                           separation);
}

/* Where an edge lies along a face, the normal is the face's but for rounding. It is made exact. */
static void snap_to_face(const struct geometry_pair *pair, const struct support_feature *of_a,
                         const struct support_feature *of_b, struct separation *separation)
{
    const dvec3 normals[2] = {of_b->face_normal, vec_negate(of_a->face_normal)};
    for (int i = 0; i < 2; i++)
        if (vec_norm1(vec_sub(normals[i], separation->normal)) < COARSE_TOLERANCE &&
            try_face_normal(pair, normals[i], separation))
            return;
}

static bool has_kind(const struct geometry_pair *pair, enum geometry_kind kind)
{
    return pair->a->geometry->kind == kind || pair->b->geometry->kind == kind;
}

/* Takes the normal of the face that is turned to an ellipsoid, if the ellipsoid's support point
 * lies over that face. */
static bool settle_on_face(const struct geometry_pair *pair, struct separation *separation)
{
    bool of_a = pair->b->geometry->kind == GEOMETRY_ELLIPSOID;
    const struct placed_geometry *faced = of_a ? pair->a : pair->b;
    struct support_feature face = core_feature(faced, vec_scale(separation->normal, of_a ? -1 : 1));
    if (vec_is_zero(face.face_normal))
        return false;
    dvec3 nearest = core_support(of_a ? pair->b : pair->a, vec_negate(face.face_normal));
    double height = vec_dot(vec_sub(nearest, face.point), face.face_normal);

    static const struct geometry point = {GEOMETRY_BALL};
    struct placed_geometry foot = {&point, vec_add_scaled(nearest, face.face_normal, -height),
                                   mat_scalar(1)};
    struct geometry_pair probe = *pair;
    probe.a = &foot;
    probe.b = faced;
    if (height < 0 || gjk(&probe, pair->tolerance, &(struct gjk_simplex){0},
                          &(struct separation){0}) != GJK_OVERLAP)
        return false;
    *separation =
        (struct separation){of_a ? vec_negate(face.face_normal) : face.face_normal,
                            height - pair_convex_radii(pair), of_a ? foot.position : nearest};
    return true;
}

/* The normal alone fixes an ellipsoid's point of contact, and better than GJK's simplex does. */
static dvec3 ellipsoid_witness(const struct geometry_pair *pair,
                               const struct separation *separation)
{
    if (geometry_is_strictly_convex(pair->a->geometry))
        return placed_support(pair->a, vec_negate(separation->normal));
    return vec_add_scaled(placed_support(pair->b, separation->normal), separation->normal,
                          separation->gap);
}

/* To within the pair's tolerance. Fails if the gap is surely more than the margin. */
static bool estimate(const struct geometry_pair *pair, struct separation *separation)
{
    double convex_radii = pair_convex_radii(pair);
    struct gjk_simplex simplex;
    enum gjk_result result = gjk(pair, scalar_max(pair->margin + convex_radii, 0) + pair->tolerance,
                                 &simplex, separation);
    if (result == GJK_FAR)
        return false;
    if (result == GJK_OVERLAP)
        *separation = epa(pair, &simplex);
    separation->gap -= convex_radii;
    return true;
}

static bool settle_on_edges(const struct geometry_pair *pair, const struct support_feature *of_a,
                            const struct support_feature *of_b, struct separation *separation)
{
    const struct geometry *b = pair->b->geometry;
    if (has_kind(pair, GEOMETRY_CYLINDER))
        return refine(pair, separation);
    if (pair->a->geometry->kind <= GEOMETRY_CAPSULE && b->kind == GEOMETRY_POLYTOPE &&
        b->polytope->vertex_count == 3)
        return triangle_edges_separation(pair, of_a, separation);
    return edges_separation(pair, of_a, of_b, separation);
}

/* From a normal that is nearly right. Fails unless the result is sure. */
static bool settle(const struct geometry_pair *pair, struct separation *separation)
{
    struct support_feature of_a = core_feature(pair->a, vec_negate(separation->normal)),
                           of_b = core_feature(pair->b, separation->normal);
    if (faces_separation(pair, &of_a, &of_b, separation))
        return true;
    if (!settle_on_edges(pair, &of_a, &of_b, separation))
        return false;
    snap_to_face(pair, &of_a, &of_b, separation);
    return true;
}

/* Curves are slow to approach, so they first get a rough estimate. */
static bool separate_cores(const struct geometry_pair *pair, struct separation *separation)
{
    bool smooth = has_kind(pair, GEOMETRY_ELLIPSOID);
    bool curved = smooth || has_kind(pair, GEOMETRY_CYLINDER);
    if (!smooth && !vec_is_zero(pair->guess)) {
        *separation = (struct separation){pair->guess, 0, pair->a->position};
        if (settle(pair, separation))
            return true;
    }
    bool converged = false;
    if (curved) {
        struct geometry_pair coarse = *pair;
        coarse.tolerance += COARSE_TOLERANCE * pair->size;
        if (!estimate(&coarse, separation))
            return false;
        if (smooth ? settle_on_face(pair, separation) : settle(pair, separation))
            return true;
        converged = smooth && refine(pair, separation);
    }
    if (!converged) {
        if (!estimate(pair, separation))
            return false;
        if (!curved && (settle(pair, separation) || try_face_normals(pair, separation)))
            return true;
        refine(pair, separation);
    }
    try_face_normals(pair, separation);
    return true;
}

bool separation_find(const struct geometry_pair *pair, struct separation *separation)
{
    if (pair->a->geometry->kind == GEOMETRY_CYLINDER &&
        pair->b->geometry->kind == GEOMETRY_CYLINDER && cylinders_separation(pair, separation))
        return separation->gap <= pair->margin;
    if (!separate_cores(pair, separation))
        return false;
    separation->point = has_kind(pair, GEOMETRY_ELLIPSOID)
                            ? ellipsoid_witness(pair, separation)
                            : vec_add_scaled(separation->point, separation->normal,
                                             -geometry_convex_radius(pair->a->geometry));
    return separation->gap <= pair->margin;
}
