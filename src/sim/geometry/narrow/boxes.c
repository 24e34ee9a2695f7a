/* Two boxes, by their fifteen separating axes (Gottschalk, Lin and Manocha, 1996).
 *
 * The best axis gives the depth of an overlap. It gives the distance of boxes that are apart only
 * if two of their points lie that far apart along it, and otherwise a corner is nearest.
 */
#include "sim/geometry/narrow/clip.h"
#include "sim/geometry/narrow/routines.h"

/* One box in the frame of the other. */
struct relative_box {
    dvec3 center;
    dvec3 arms[3];      /* its axes, times its half extents */
    dvec3 inverse_half; /* in proportion to the reciprocals of those */
};

struct edge_axis {
    double gap;
    int of_a, of_b; /* the axes that the edges run along */
    dvec3 normal;   /* in b's frame */
};

/* A point projected along the normal onto the reference face: its two coordinates there, and its
 * gap. */
struct projected_point {
    double across[2], gap;
};

/* Each of four cuts adds at most one corner to a convex outline, and rounding can at most double
 * them. A cut writes one more. */
enum { MAX_OUTLINE_CORNERS = 64 + 1 };

static inline struct relative_box box_in_frame(const struct placed_geometry *frame,
                                               const struct placed_geometry *box, dmat3 axes)
{
    dvec3 half = box->geometry->half_extents;
    return (struct relative_box){placed_local(frame, box->position),
                                 {vec_scale(axes.row[0], half.x), vec_scale(axes.row[1], half.y),
                                  vec_scale(axes.row[2], half.z)},
                                 vec(half.y * half.z, half.z * half.x, half.x * half.y)};
}

/* Along each axis of the frame. */
static inline dvec3 face_gaps(const struct relative_box *view, dvec3 half)
{
    dvec3 reach =
        vec_add(vec_add(vec_abs(view->arms[0]), vec_abs(view->arms[1])), vec_abs(view->arms[2]));
    return vec_sub(vec_sub(vec_abs(view->center), reach), half);
}

/* Tries the three axes that cross b's axis j with an edge of a. They have no part along j. */
static inline void try_edges(const struct relative_box *a, dvec3 half, int j,
                             struct edge_axis *best)
{
    int u = (j + 1) % 3, v = (j + 2) % 3;
    dvec3 us = vec(a->arms[0].at[u], a->arms[1].at[u], a->arms[2].at[u]);
    dvec3 vs = vec(a->arms[0].at[v], a->arms[1].at[v], a->arms[2].at[v]);
    dvec3 spans = vec_abs(vec_cross(us, vs));
    dvec3 reach = vec(spans.y + spans.z, spans.z + spans.x, spans.x + spans.y);
    for (int i = 0; i < 3; i++) {
        double x = -vs.at[i], y = us.at[i], squared = x * x + y * y;
        double offset = x * a->center.at[u] + y * a->center.at[v];
        double gap = fabs(offset) - fabs(x) * half.at[u] - fabs(y) * half.at[v] - reach.at[i];
        if (gap * fabs(gap) <= best->gap * fabs(best->gap) * squared || squared < DBL_MIN)
            continue;
        double scale = 1 / sqrt(squared);
        *best = (struct edge_axis){.gap = gap * scale, .of_a = i, .of_b = j};
        best->normal.at[u] = x * copysign(scale, offset);
        best->normal.at[v] = y * copysign(scale, offset);
    }
}

static inline struct projected_point projected_add_scaled(struct projected_point a,
                                                          struct projected_point b, double s)
{
    return (struct projected_point){{a.across[0] + b.across[0] * s, a.across[1] + b.across[1] * s},
                                    a.gap + b.gap * s};
}

/* Clips a polygon to side * coordinate <= limit (Sutherland and Hodgman, 1974). */
static inline int clip_polygon(const struct projected_point *corners, int count, int axis,
                               double side, double limit, double slack,
                               struct projected_point *kept)
{
    int kept_count = 0;
    for (int i = 0, previous = count - 1; i < count; previous = i++) {
        double before = side * corners[previous].across[axis] - limit;
        double here = side * corners[i].across[axis] - limit;
        if (scalar_max(before, here) > slack && scalar_min(before, here) < -slack)
            kept[kept_count++] = projected_add_scaled(
                corners[previous], projected_add_scaled(corners[i], corners[previous], -1),
                before / (before - here));
        kept[kept_count] = corners[i];
        kept_count += here <= slack;
    }
    return kept_count;
}

/* Clips the incident face of the viewed box to the reference face of the frame's box, projected
 * along a normal. The result is in one of the two buffers. */
static int clip_incident_face(const struct relative_box *view, dvec3 half, int face, dvec3 normal,
                              double slack, struct projected_point outlines[2][MAX_OUTLINE_CORNERS],
                              const struct projected_point **clipped)
{
    const int axes[2] = {face == 2 ? 0 : face + 1, face == 0 ? 2 : face - 1};
    dvec3 rises = mat_apply(mat(view->arms[0], view->arms[1], view->arms[2]), normal);
    int incident = greatest_axis(vec_mul(vec_abs(rises), view->inverse_half));
    dvec3 middle =
        vec_add_scaled(view->center, view->arms[incident], -copysign(1, rises.at[incident]));
    middle.at[face] -= copysign(half.at[face], normal.at[face]);
    const dvec3 *parts[3] = {&middle, &view->arms[incident == 2 ? 0 : incident + 1],
                             &view->arms[incident == 0 ? 2 : incident - 1]};
    struct projected_point projections[3];
    double per_height = 1 / normal.at[face];
    for (int i = 0; i < 3; i++) {
        projections[i].gap = parts[i]->at[face] * per_height;
        for (int k = 0; k < 2; k++)
            projections[i].across[k] =
                parts[i]->at[axes[k]] - projections[i].gap * normal.at[axes[k]];
    }
    struct projected_point ahead = projected_add_scaled(projections[0], projections[1], 1),
                           behind = projected_add_scaled(projections[0], projections[1], -1);
    outlines[0][0] = projected_add_scaled(ahead, projections[2], 1);
    outlines[0][1] = projected_add_scaled(behind, projections[2], 1);
    outlines[0][2] = projected_add_scaled(behind, projections[2], -1);
    outlines[0][3] = projected_add_scaled(ahead, projections[2], -1);

    int count = 4, latest = 0;
    for (int k = 0; k < 2; k++) {
        double reach = fabs(projections[1].across[k]) + fabs(projections[2].across[k]),
               limit = half.at[axes[k]];
        for (int side = -1; side < 2; side += 2) {
            if (side * projections[0].across[k] + reach <= limit + slack)
                continue;
            count = clip_polygon(outlines[latest], count, k, side, limit, slack, outlines[!latest]);
            latest = !latest;
        }
    }
    *clipped = outlines[latest];
    return count;
}

/* A face contact, for a normal in the frame that is at or near a face's. Fails if no clipped point
 * has the expected gap. */
static bool face_manifold(const struct geometry_pair *pair, const struct placed_geometry *frame,
                          const struct relative_box *view, dvec3 normal, double gap,
                          struct manifold *manifold)
{
    int face = greatest_axis(vec_abs(normal));
    dvec3 half = frame->geometry->half_extents;
    struct projected_point outlines[2][MAX_OUTLINE_CORNERS];
    const struct projected_point *clipped;
    int count = clip_incident_face(view, half, face, normal, pair->tolerance, outlines, &clipped);

    dvec3 outward = mat_apply(frame->rotation, normal);
    dvec3 middle = vec_add_scaled(frame->position, mat_column(frame->rotation, face),
                                  copysign(half.at[face], normal.at[face]));
    dvec3 u = mat_column(frame->rotation, face == 2 ? 0 : face + 1),
          v = mat_column(frame->rotation, face == 0 ? 2 : face - 1);
    struct candidates candidates;
    candidates_start(&candidates, pair, outward);
    for (const struct projected_point *projected = clipped; projected < clipped + count;
         projected++) {
        dvec3 foot = vec_add_scaled(vec_add_scaled(middle, u, projected->across[0]), v,
                                    projected->across[1]);
        candidates_add(&candidates, vec_add_scaled(foot, outward, projected->gap), projected->gap);
    }
    if (fabs(candidates.min_gap - gap) > 4 * pair->tolerance)
        return false;
    candidates_reduce(&candidates, manifold);
    if (frame == pair->a)
        manifold_flip(manifold);
    return true;
}

/* Fails unless the two edges cross, seen along the axis. */
static bool edge_manifold(const struct geometry_pair *pair, const struct relative_box *view,
                          const struct edge_axis *axis, struct manifold *manifold)
{
    struct rounded_segment a = {.from = view->center}, b = {.convex_radius = 0};
    for (int i = 0; i < 3; i++) {
        double side = sign_of(vec_dot(view->arms[i], axis->normal));
        a.from = vec_add_scaled(a.from, view->arms[i], -side);
        if (i == axis->of_a)
            a.along = vec_scale(view->arms[i], 2 * side);
        b.from.at[i] = copysign(pair->b->geometry->half_extents.at[i], axis->normal.at[i]);
    }
    b.along.at[axis->of_b] = -2 * b.from.at[axis->of_b];
    dvec3 point = vec_add_scaled(a.from, a.along, segments_closest_fraction(&a, &b));
    dvec3 aside = vec_cross(vec_sub(point, segment_closest_point(&b, point)), axis->normal);
    if (vec_norm1(aside) > 4 * pair->tolerance)
        return false;
    struct separation separation = {mat_apply(pair->b->rotation, axis->normal), axis->gap,
                                    placed_point(pair->b, point)};
    a = (struct rounded_segment){placed_point(pair->b, a.from),
                                 mat_apply(pair->b->rotation, a.along), 0};
    b = (struct rounded_segment){placed_point(pair->b, b.from),
                                 mat_apply(pair->b->rotation, b.along), 0};
    struct candidates candidates;
    candidates_start(&candidates, pair, separation.normal);
    clip_segments(&a, &b, &candidates);
    return manifold_finish(&candidates, &separation, manifold);
}

/* Separated boxes that are closest at a corner usually have their closest points on the support
 * edges along the best axis. Fails unless the direction between those points is a separating axis
 * with their distance as its gap. */
static bool corner_separation(const struct geometry_pair *pair, dvec3 axis,
                              struct separation *separation)
{
    for (int attempt = 0; attempt < 2; attempt++) {
        struct support_feature of_a = core_feature(pair->a, vec_negate(axis)),
                               of_b = core_feature(pair->b, axis);
        struct rounded_segment a = {of_a.point, of_a.edge, 0}, b = {of_b.point, of_b.edge, 0};
        dvec3 point = vec_add_scaled(a.from, a.along, segments_closest_fraction(&a, &b));
        dvec3 offset = vec_sub(point, segment_closest_point(&b, point));
        axis = vec_normalize(offset);
        *separation = (struct separation){axis, vec_length(offset), point};
        if (separation->gap > pair->tolerance &&
            gap_along(pair, axis) >= separation->gap - pair->tolerance)
            return true;
    }
    return false;
}

static bool is_near_face(dvec3 normal)
{
    return scalar_max(scalar_max(fabs(normal.x), fabs(normal.y)), fabs(normal.z)) >= ALIGNED_COSINE;
}

static dvec3 face_toward(const struct relative_box *view, int face)
{
    return vec_scale(vec_axis(face), copysign(1, view->center.at[face]));
}

int collide_box_box(const struct placed_geometry *a, const struct placed_geometry *b, double margin,
                    struct manifold *manifolds)
{
    dmat3 axes = mat_mul(mat_transpose(a->rotation), b->rotation);
    struct relative_box view_of_a = box_in_frame(b, a, axes);
    dvec3 over_b = face_gaps(&view_of_a, b->geometry->half_extents);
    int face_of_b = greatest_axis(over_b);
    if (over_b.at[face_of_b] > margin)
        return 0;
    struct relative_box view_of_b = box_in_frame(a, b, mat_transpose(axes));
    dvec3 over_a = face_gaps(&view_of_b, a->geometry->half_extents);
    int face_of_a = greatest_axis(over_a);
    if (over_a.at[face_of_a] > margin)
        return 0;

    struct geometry_pair pair = geometry_pair(a, b, margin);
    bool on_a = over_a.at[face_of_a] > over_b.at[face_of_b] + pair.tolerance;
    double face_gap = on_a ? over_a.at[face_of_a] : over_b.at[face_of_b];
    struct edge_axis edges = {.gap = face_gap + pair.tolerance, .of_a = -1};
    try_edges(&view_of_a, b->geometry->half_extents, 0, &edges);
    try_edges(&view_of_a, b->geometry->half_extents, 1, &edges);
    try_edges(&view_of_a, b->geometry->half_extents, 2, &edges);

    if (edges.of_a >= 0 && edges.gap > margin)
        return 0;

    /* The best axis, as a normal of each box in its own frame. */
    double gap = edges.of_a >= 0 ? edges.gap : face_gap;
    dvec3 of_b = edges.of_a >= 0 ? edges.normal : face_toward(&view_of_a, face_of_b);
    dvec3 of_a = vec_negate(mat_apply(axes, of_b));
    if (edges.of_a < 0 && on_a) {
        of_a = face_toward(&view_of_b, face_of_a);
        of_b = vec_negate(mat_apply_transposed(axes, of_a));
    } else {
        on_a = !is_near_face(of_b) && is_near_face(of_a);
    }
    bool found;
    if (on_a)
        found = face_manifold(&pair, a, &view_of_b, of_a, gap, manifolds);
    else if (is_near_face(of_b))
        found = face_manifold(&pair, b, &view_of_a, of_b, gap, manifolds);
    else
        found = edge_manifold(&pair, &view_of_a, &edges, manifolds);
    if (found)
        return 1;
    struct separation separation;
    if (corner_separation(&pair, mat_apply(b->rotation, of_b), &separation))
        return separation.gap <= margin && manifold_from_separation(&pair, &separation, manifolds);
    return collide_convex_convex(a, b, margin, NULL, manifolds);
}
