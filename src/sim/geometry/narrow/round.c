/* Balls and capsules, whose nearest points have closed forms. */
#include "sim/geometry/narrow/clip.h"
#include "sim/geometry/narrow/routines.h"

static struct rounded_segment capsule_segment(const struct placed_geometry *capsule)
{
    dvec3 half = vec_scale(placed_axis(capsule), capsule->geometry->half_length);
    return (struct rounded_segment){vec_sub(capsule->position, half), vec_scale(half, 2),
                                    capsule->geometry->radius};
}

/* The separation of a ball at `center`, which lies at `offset` from the nearest point of a core
 * with this convex radius. */
static struct separation ball_separation(dvec3 center, double radius, dvec3 offset,
                                         double convex_radius)
{
    double distance = vec_length(offset);
    dvec3 normal = distance > 0 ? vec_normalize(offset) : vec_axis(1);
    return (struct separation){normal, distance - radius - convex_radius,
                               vec_add_scaled(center, normal, -radius)};
}

static bool is_longer_than(dvec3 offset, double reach)
{
    return reach < 0 || vec_length_squared(offset) > reach * reach;
}

int collide_ball_ball(const struct placed_geometry *a, const struct placed_geometry *b,
                      double margin, struct manifold *manifolds)
{
    struct separation separation = ball_separation(
        a->position, a->geometry->radius, vec_sub(a->position, b->position), b->geometry->radius);
    return separation.gap <= margin && manifold_of_point(separation, manifolds);
}

/* Of the ball a, whose centre lies `distance` from b's surface along a normal in b's frame. */
static int ball_manifold(const struct placed_geometry *a, const struct placed_geometry *b,
                         double margin, dvec3 local_normal, double distance,
                         struct manifold *manifold)
{
    double radius = a->geometry->radius;
    if (distance - radius > margin)
        return 0;
    dvec3 normal = mat_apply(b->rotation, local_normal);
    return manifold_of_point((struct separation){normal, distance - radius,
                                                 vec_add_scaled(a->position, normal, -radius)},
                             manifold);
}

int collide_ball_capsule(const struct placed_geometry *a, const struct placed_geometry *b,
                         double margin, struct manifold *manifolds)
{
    dvec3 offset = placed_local(b, a->position);
    offset.y -= scalar_clamp(offset.y, -b->geometry->half_length, b->geometry->half_length);
    if (is_longer_than(offset, a->geometry->radius + b->geometry->radius + margin))
        return 0;
    dvec3 normal = vec_is_zero(offset) ? vec_axis(0) : vec_normalize(offset);
    return ball_manifold(a, b, margin, normal, vec_length(offset) - b->geometry->radius, manifolds);
}

/* From the nearest point of a box about the origin. */
static dvec3 outside_box(dvec3 point, dvec3 half)
{
    return vec_sub(point, vec_min(vec_max(point, vec_negate(half)), half));
}

int collide_ball_box(const struct placed_geometry *a, const struct placed_geometry *b,
                     double margin, struct manifold *manifolds)
{
    dvec3 center = placed_local(b, a->position), half = b->geometry->half_extents;
    dvec3 offset = outside_box(center, half);
    if (!vec_is_zero(offset))
        return !is_longer_than(offset, a->geometry->radius + margin) &&
               ball_manifold(a, b, margin, vec_normalize(offset), vec_length(offset), manifolds);
    dvec3 heights = vec_sub(vec_abs(center), half);
    int axis = greatest_axis(heights);
    return ball_manifold(a, b, margin, vec_scale(vec_axis(axis), sign_of(center.at[axis])),
                         heights.at[axis], manifolds);
}

int collide_ball_cylinder(const struct placed_geometry *a, const struct placed_geometry *b,
                          double margin, struct manifold *manifolds)
{
    dvec3 center = placed_local(b, a->position), radial = vec(center.x, 0, center.z);
    double over_side = vec_length(radial) - b->geometry->radius;
    double over_cap = fabs(center.y) - b->geometry->half_length;
    dvec3 side = vec_is_zero(radial) ? vec_axis(0) : vec_normalize(radial);
    dvec3 cap = vec(0, sign_of(center.y), 0);
    if (over_side <= 0 || over_cap <= 0)
        return ball_manifold(a, b, margin, over_side > over_cap ? side : cap,
                             scalar_max(over_side, over_cap), manifolds);
    dvec3 offset = vec_add_scaled(vec_scale(side, over_side), cap, over_cap);
    return ball_manifold(a, b, margin, vec_normalize(offset), vec_length(offset), manifolds);
}

/* Between cores closer than this fraction of the radius, rounding would decide the normal, so they
 * go to the general routine. */
#define MIN_CORE_DISTANCE 1e-4

int collide_capsule_capsule(const struct placed_geometry *a, const struct placed_geometry *b,
                            double margin, struct manifold *manifolds)
{
    struct rounded_segment first = capsule_segment(a), second = capsule_segment(b);
    dvec3 nearest =
        vec_add_scaled(first.from, first.along, segments_closest_fraction(&first, &second));
    dvec3 offset = vec_sub(nearest, segment_closest_point(&second, nearest));
    if (is_longer_than(offset, first.convex_radius + second.convex_radius + margin))
        return 0;
    if (!is_longer_than(offset, MIN_CORE_DISTANCE * first.convex_radius))
        return collide_convex_convex(a, b, margin, NULL, manifolds);
    struct separation separation =
        ball_separation(nearest, first.convex_radius, offset, second.convex_radius);
    struct geometry_pair pair = geometry_pair(a, b, margin);
    struct candidates candidates;
    candidates_start(&candidates, &pair, separation.normal);
    clip_segments(&first, &second, &candidates);
    return manifold_finish(&candidates, &separation, manifolds);
}

/* Half the derivative of the squared distance to a box, along a line. */
static double box_slope(const struct rounded_segment *segment, dvec3 half, double fraction)
{
    return vec_dot(outside_box(vec_add_scaled(segment->from, segment->along, fraction), half),
                   segment->along);
}

/* The derivative is monotone, and linear between the points where the segment crosses the planes of
 * the faces. So bracketing its root by two of those finds it exactly. */
static double nearest_to_box(const struct rounded_segment *segment, dvec3 half)
{
    double low = 0, high = 1;
    double at_low = box_slope(segment, half, low), at_high = box_slope(segment, half, high);
    if (at_low >= 0 || at_high <= 0)
        return at_low >= 0 ? low : high;
    for (int face = 0; face < 6; face++) {
        int axis = face / 2;
        if (segment->along.at[axis] == 0)
            continue;
        double level = face % 2 ? half.at[axis] : -half.at[axis];
        double fraction = (level - segment->from.at[axis]) / segment->along.at[axis];
        if (fraction <= low || fraction >= high)
            continue;
        double slope = box_slope(segment, half, fraction);
        if (slope < 0) {
            low = fraction;
            at_low = slope;
        } else {
            high = fraction;
            at_high = slope;
        }
    }
    return low + (high - low) * at_low / (at_low - at_high);
}

/* Adds the ends of the part of a line, in a box's frame, that lies over one of its faces. */
static void clip_to_face(const struct rounded_segment *segment, const struct placed_geometry *box,
                         int face, struct candidates *candidates)
{
    dvec3 half = box->geometry->half_extents;
    double fractions[2] = {0, 1};
    for (int axis = 0; axis < 3; axis++) {
        double start = segment->from.at[axis], run = segment->along.at[axis];
        double limit = copysign(half.at[axis], run);
        if (axis == face || fabs(run) <= candidates->pair->tolerance)
            continue;
        fractions[0] = scalar_max(fractions[0], (-limit - start) / run);
        fractions[1] = scalar_min(fractions[1], (limit - start) / run);
    }
    double outward = sign_of(vec_dot(candidates->normal, mat_column(box->rotation, face)));
    for (int i = 0; i < 2 && fractions[0] < fractions[1]; i++) {
        dvec3 end = vec_add_scaled(segment->from, segment->along, fractions[i]);
        candidates_add(
            candidates,
            vec_add_scaled(placed_point(box, end), candidates->normal, -segment->convex_radius),
            outward * end.at[face] - half.at[face] - segment->convex_radius);
    }
}

int collide_capsule_box(const struct placed_geometry *a, const struct placed_geometry *b,
                        double margin, struct manifold *manifolds)
{
    dvec3 half = b->geometry->half_extents, middle = placed_local(b, a->position);
    dvec3 arm =
        vec_scale(mat_apply_transposed(b->rotation, placed_axis(a)), a->geometry->half_length);
    struct rounded_segment segment = {vec_sub(middle, arm), vec_scale(arm, 2), a->geometry->radius};
    if (is_longer_than(outside_box(middle, vec_add(half, vec_abs(arm))),
                       scalar_max(segment.convex_radius + margin, 0)))
        return 0;
    dvec3 nearest = vec_add_scaled(segment.from, segment.along, nearest_to_box(&segment, half));
    dvec3 offset = outside_box(nearest, half);
    if (!is_longer_than(offset, MIN_CORE_DISTANCE * segment.convex_radius))
        return collide_convex_convex(a, b, margin, NULL, manifolds);
    if (is_longer_than(offset, segment.convex_radius + margin))
        return 0;

    struct geometry_pair pair = geometry_pair(a, b, margin);
    int face = greatest_axis(vec_abs(offset));
    bool over_face = vec_norm1(offset) - fabs(offset.at[face]) <= pair.rounding;
    dvec3 normal =
        mat_apply(b->rotation, vec_normalize(over_face ? vec_mul(offset, vec_axis(face)) : offset));
    struct separation separation = {
        normal, vec_length(offset) - segment.convex_radius,
        vec_add_scaled(placed_point(b, nearest), normal, -segment.convex_radius)};
    if (!over_face)
        return manifold_from_separation(&pair, &separation, manifolds);
    struct candidates candidates;
    candidates_start(&candidates, &pair, normal);
    clip_to_face(&segment, b, face, &candidates);
    return manifold_finish(&candidates, &separation, manifolds);
}
