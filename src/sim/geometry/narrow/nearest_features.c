#include "sim/geometry/narrow/nearest_features.h"

#include "sim/geometry/narrow/clip.h"

/* Whether a point lies over a face, at least `clearance` inside its outline. */
static bool is_over_face(const struct placed_geometry *placed, uint32_t face, dvec3 point,
                         double clearance)
{
    const struct geometry *geometry = placed->geometry;
    dvec3 local = placed_local(placed, point);
    if (geometry->kind == GEOMETRY_CYLINDER)
        return sqrt(local.x * local.x + local.z * local.z) <= geometry->radius - clearance;
    if (geometry->kind == GEOMETRY_BOX) {
        dvec3 room = vec_sub(geometry->half_extents, vec_abs(local));
        return scalar_min(room.at[(face + 1) % 3], room.at[(face + 2) % 3]) >= clearance;
    }
    const struct polytope *polytope = geometry->polytope;
    const struct polytope_face *outline = &polytope->faces[face];
    const uint32_t *corners = polytope->corners + outline->first;
    for (uint32_t i = 0, previous = outline->count - 1; i < outline->count; previous = i++) {
        dvec3 from = polytope->vertices[corners[previous]];
        dvec3 inward = vec_cross(outline->normal, vec_sub(polytope->vertices[corners[i]], from));
        if (!(vec_dot(vec_sub(local, from), inward) >= clearance * vec_norm1(inward)))
            return false;
    }
    return true;
}

static bool face_separation(const struct geometry_pair *pair, bool of_a,
                            const struct support_feature *face, struct separation *separation)
{
    if (vec_is_zero(face->face_normal))
        return false;
    dvec3 nearest = core_support(of_a ? pair->b : pair->a, vec_negate(face->face_normal));
    double height = vec_dot(vec_sub(nearest, face->point), face->face_normal);
    double depth = scalar_max(-height, 0);
    if (depth > pair_core_thickness(pair) / SHALLOW_RATIO ||
        !is_over_face(of_a ? pair->a : pair->b, face->face, nearest, SHALLOW_RATIO * depth))
        return false;
    *separation = (struct separation){face->face_normal, height - pair_convex_radii(pair), nearest};
    if (of_a) {
        separation->normal = vec_negate(face->face_normal);
        separation->point = vec_add_scaled(nearest, face->face_normal, -height);
    }
    return true;
}

bool faces_separation(const struct geometry_pair *pair, const struct support_feature *of_a,
                      const struct support_feature *of_b, struct separation *separation)
{
    return face_separation(pair, false, of_b, separation) ||
           face_separation(pair, true, of_a, separation);
}

/* Where the lines cross inside both edges, seen along their common normal. */
static bool crossing_separation(const struct geometry_pair *pair, const struct rounded_segment *a,
                                const struct rounded_segment *b, dvec3 guess,
                                struct separation *cores)
{
    dvec3 across = vec_cross(a->along, b->along), toward = vec_sub(b->from, a->from);
    double squared = vec_length_squared(across);
    double aa = vec_length_squared(a->along), bb = vec_length_squared(b->along);
    if (!(squared > scalar_square(MIN_CLEAR_GAP) * aa * bb))
        return false;
    double s = vec_dot(vec_cross(toward, b->along), across) / squared;
    double t = vec_dot(vec_cross(toward, a->along), across) / squared;
    if (s < 0 || s > 1 || t < 0 || t > 1)
        return false;
    dvec3 normal = vec_scale(across, sign_of(vec_dot(across, guess)) / sqrt(squared));
    *cores =
        (struct separation){normal, -vec_dot(toward, normal), vec_add_scaled(a->from, a->along, s)};
    return cores->gap >= 0 ||
           crossing_is_shallowest(
               -cores->gap,
               scalar_min(scalar_min(s, 1 - s) * sqrt(aa), scalar_min(t, 1 - t) * sqrt(bb)),
               squared / (aa * bb), pair_core_thickness(pair));
}

/* If the cores' points are support points along the normal. */
static bool try_points(const struct geometry_pair *pair, struct separation cores,
                       struct separation *separation)
{
    cores.gap -= pair_convex_radii(pair);
    if (!(gap_along(pair, cores.normal) >= cores.gap - pair->tolerance))
        return false;
    *separation = cores;
    return true;
}

bool edges_separation(const struct geometry_pair *pair, const struct support_feature *of_a,
                      const struct support_feature *of_b, struct separation *separation)
{
    if (vec_is_zero(of_a->edge) || vec_is_zero(of_b->edge))
        return false;
    struct rounded_segment a = {of_a->point, of_a->edge, 0}, b = {of_b->point, of_b->edge, 0};
    struct separation cores;
    if (!crossing_separation(pair, &a, &b, separation->normal, &cores)) {
        dvec3 point = vec_add_scaled(a.from, a.along, segments_closest_fraction(&a, &b));
        dvec3 offset = vec_sub(point, segment_closest_point(&b, point));
        cores = (struct separation){vec_normalize(offset), vec_length(offset), point};
        if (!(cores.gap > MIN_CLEAR_GAP * pair->size))
            return false;
    }
    return try_points(pair, cores, separation);
}

bool triangle_edges_separation(const struct geometry_pair *pair, const struct support_feature *of_a,
                               struct separation *separation)
{
    const dvec3 *vertices = pair->b->geometry->polytope->vertices;
    struct rounded_segment core = {of_a->point, of_a->edge, 0};
    dvec3 from = placed_point(pair->b, vertices[2]), offset = vec_zero(), nearest = core.from;
    double min_squared = INFINITY;
    for (int i = 0; i < 3; i++) {
        dvec3 to = placed_point(pair->b, vertices[i]), point = core.from;
        struct rounded_segment edge = {from, vec_sub(to, from), 0};
        if (!vec_is_zero(core.along))
            point = vec_add_scaled(point, core.along, segments_closest_fraction(&core, &edge));
        dvec3 apart = vec_sub(point, segment_closest_point(&edge, point));
        if (vec_length_squared(apart) < min_squared) {
            min_squared = vec_length_squared(apart);
            offset = apart;
            nearest = point;
        }
        from = to;
    }
    struct separation cores = {vec_normalize(offset), vec_length(offset), nearest};
    return cores.gap > MIN_CLEAR_GAP * pair->size && try_points(pair, cores, separation);
}
