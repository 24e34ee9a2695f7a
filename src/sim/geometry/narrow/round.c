/* Balls and capsules, whose nearest points have closed forms. */
#include "sim/geometry/narrow/clip.h"
#include "sim/geometry/narrow/routines.h"

static struct line capsule_line(const struct placed *capsule)
{
    dvec3 half = vec_scale(placed_axis(capsule), capsule->geometry->half_length);
    return (struct line){vec_sub(capsule->position, half), vec_scale(half, 2),
                         capsule->geometry->radius};
}

/* Of a ball at `centre`, which lies `apart` from the nearest point of a core with this skin. */
static struct separation ball_separation(dvec3 centre, double radius, dvec3 apart,
                                         double convex_radius)
{
    double distance = vec_length(apart);
    dvec3 normal = distance > 0 ? vec_normalize(apart) : vec_axis(1);
    return (struct separation){normal, distance - radius - convex_radius,
                               vec_add_scaled(centre, normal, -radius)};
}

static bool beyond(dvec3 apart, double reach)
{
    return reach < 0 || vec_length_squared(apart) > reach * reach;
}

int collide_ball_ball(const struct placed *a, const struct placed *b, double margin,
                      struct manifold *manifolds)
{
    struct separation separation = ball_separation(
        a->position, a->geometry->radius, vec_sub(a->position, b->position), b->geometry->radius);
    return separation.gap <= margin && manifold_of_point(separation, manifolds);
}

/* Of the ball a, whose centre lies `distance` from b's surface along a normal in b's frame. */
static int ball_manifold(const struct placed *a, const struct placed *b, double margin,
                         dvec3 local_normal, double distance, struct manifold *manifold)
{
    double radius = a->geometry->radius;
    if (distance - radius > margin)
        return 0;
    dvec3 normal = mat_apply(b->rotation, local_normal);
    return manifold_of_point((struct separation){normal, distance - radius,
                                                 vec_add_scaled(a->position, normal, -radius)},
                             manifold);
}

int collide_ball_capsule(const struct placed *a, const struct placed *b, double margin,
                         struct manifold *manifolds)
{
    dvec3 apart = placed_local(b, a->position);
    apart.y -= scalar_clamp(apart.y, -b->geometry->half_length, b->geometry->half_length);
    if (beyond(apart, a->geometry->radius + b->geometry->radius + margin))
        return 0;
    dvec3 normal = vec_is_zero(apart) ? vec_axis(0) : vec_normalize(apart);
    return ball_manifold(a, b, margin, normal, vec_length(apart) - b->geometry->radius, manifolds);
}

/* From the nearest point of a box about the origin. */
static dvec3 outside_box(dvec3 point, dvec3 half)
{
    return vec_sub(point, vec_min(vec_max(point, vec_negate(half)), half));
}

int collide_ball_box(const struct placed *a, const struct placed *b, double margin,
                     struct manifold *manifolds)
{
    dvec3 centre = placed_local(b, a->position), half = b->geometry->half_extents;
    dvec3 apart = outside_box(centre, half);
    if (!vec_is_zero(apart))
        return !beyond(apart, a->geometry->radius + margin) &&
               ball_manifold(a, b, margin, vec_normalize(apart), vec_length(apart), manifolds);
    dvec3 heights = vec_sub(vec_abs(centre), half);
    int axis = greatest_axis(heights);
    return ball_manifold(a, b, margin, vec_scale(vec_axis(axis), sign_of(centre.at[axis])),
                         heights.at[axis], manifolds);
}

int collide_ball_cylinder(const struct placed *a, const struct placed *b, double margin,
                          struct manifold *manifolds)
{
    dvec3 centre = placed_local(b, a->position), radial = vec(centre.x, 0, centre.z);
    double over_side = vec_length(radial) - b->geometry->radius;
    double over_cap = fabs(centre.y) - b->geometry->half_length;
    dvec3 side = vec_is_zero(radial) ? vec_axis(0) : vec_normalize(radial);
    dvec3 cap = vec(0, sign_of(centre.y), 0);
    if (over_side <= 0 || over_cap <= 0)
        return ball_manifold(a, b, margin, over_side > over_cap ? side : cap,
                             scalar_max(over_side, over_cap), manifolds);
    dvec3 apart = vec_add_scaled(vec_scale(side, over_side), cap, over_cap);
    return ball_manifold(a, b, margin, vec_normalize(apart), vec_length(apart), manifolds);
}

/* Cores closer than this share of the radius leave their direction to rounding, and are left to the
 * general routine. */
#define CORES_MEET 1e-4

int collide_capsule_capsule(const struct placed *a, const struct placed *b, double margin,
                            struct manifold *manifolds)
{
    struct line first = capsule_line(a), second = capsule_line(b);
    dvec3 nearest = vec_add_scaled(first.from, first.along, segments_nearest(&first, &second));
    dvec3 apart = vec_sub(nearest, line_nearest(&second, nearest));
    if (beyond(apart, first.convex_radius + second.convex_radius + margin))
        return 0;
    if (!beyond(apart, CORES_MEET * first.convex_radius))
        return collide_convex_convex(a, b, margin, NULL, manifolds);
    struct separation separation =
        ball_separation(nearest, first.convex_radius, apart, second.convex_radius);
    struct geometry_pair pair = geometry_pair(a, b, margin);
    struct candidates candidates;
    candidates_start(&candidates, &pair, separation.normal);
    clip_lines(&first, &second, &candidates);
    return manifold_finish(&candidates, &separation, manifolds);
}

/* Half the derivative of the squared distance to a box, along a line. */
static double box_slope(const struct line *line, dvec3 half, double share)
{
    return vec_dot(outside_box(vec_add_scaled(line->from, line->along, share), half), line->along);
}

/* The slope never falls, and is straight between the places where the line crosses the planes of
 * the faces. So narrowing its root to two of those finds it exactly. */
static double nearest_to_box(const struct line *line, dvec3 half)
{
    double low = 0, high = 1;
    double at_low = box_slope(line, half, low), at_high = box_slope(line, half, high);
    if (at_low >= 0 || at_high <= 0)
        return at_low >= 0 ? low : high;
    for (int face = 0; face < 6; face++) {
        int axis = face / 2;
        if (line->along.at[axis] == 0)
            continue;
        double level = face % 2 ? half.at[axis] : -half.at[axis];
        double share = (level - line->from.at[axis]) / line->along.at[axis];
        if (share <= low || share >= high)
            continue;
        double slope = box_slope(line, half, share);
        if (slope < 0) {
            low = share;
            at_low = slope;
        } else {
            high = share;
            at_high = slope;
        }
    }
    return low + (high - low) * at_low / (at_low - at_high);
}

/* Adds the ends of the part of a line, in a box's frame, that lies over one of its faces. */
static void clip_to_face(const struct line *line, const struct placed *box, int face,
                         struct candidates *candidates)
{
    dvec3 half = box->geometry->half_extents;
    double shares[2] = {0, 1};
    for (int axis = 0; axis < 3; axis++) {
        double start = line->from.at[axis], run = line->along.at[axis];
        double limit = copysign(half.at[axis], run);
        if (axis == face || fabs(run) <= candidates->pair->tie)
            continue;
        shares[0] = scalar_max(shares[0], (-limit - start) / run);
        shares[1] = scalar_min(shares[1], (limit - start) / run);
    }
    double outward = sign_of(vec_dot(candidates->normal, mat_column(box->rotation, face)));
    for (int i = 0; i < 2 && shares[0] < shares[1]; i++) {
        dvec3 end = vec_add_scaled(line->from, line->along, shares[i]);
        candidates_add(
            candidates,
            vec_add_scaled(placed_point(box, end), candidates->normal, -line->convex_radius),
            outward * end.at[face] - half.at[face] - line->convex_radius);
    }
}

int collide_capsule_box(const struct placed *a, const struct placed *b, double margin,
                        struct manifold *manifolds)
{
    dvec3 half = b->geometry->half_extents, middle = placed_local(b, a->position);
    dvec3 arm =
        vec_scale(mat_apply_transposed(b->rotation, placed_axis(a)), a->geometry->half_length);
    struct line line = {vec_sub(middle, arm), vec_scale(arm, 2), a->geometry->radius};
    if (beyond(outside_box(middle, vec_add(half, vec_abs(arm))),
               scalar_max(line.convex_radius + margin, 0)))
        return 0;
    dvec3 nearest = vec_add_scaled(line.from, line.along, nearest_to_box(&line, half));
    dvec3 apart = outside_box(nearest, half);
    if (!beyond(apart, CORES_MEET * line.convex_radius))
        return collide_convex_convex(a, b, margin, NULL, manifolds);
    if (beyond(apart, line.convex_radius + margin))
        return 0;

    struct geometry_pair pair = geometry_pair(a, b, margin);
    int face = greatest_axis(vec_abs(apart));
    bool over_face = vec_norm1(apart) - fabs(apart.at[face]) <= pair.rounding;
    dvec3 normal =
        mat_apply(b->rotation, vec_normalize(over_face ? vec_mul(apart, vec_axis(face)) : apart));
    struct separation separation = {
        normal, vec_length(apart) - line.convex_radius,
        vec_add_scaled(placed_point(b, nearest), normal, -line.convex_radius)};
    if (!over_face)
        return manifold_around(&pair, &separation, manifolds);
    struct candidates candidates;
    candidates_start(&candidates, &pair, normal);
    clip_to_face(&line, b, face, &candidates);
    return manifold_finish(&candidates, &separation, manifolds);
}
