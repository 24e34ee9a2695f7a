#include "sim/geometry/narrow/clip.h"

/* A face that leans further from the normal is seen too nearly edge-on to measure gaps to. */
#define MIN_FACING 0.1

/* A patch, seen along the normal. */
struct window {
    const struct support_face *face;
    bool of_a;
    double facing;                  /* its normal . the contact's */
    dvec3 inward[MAX_FACE_CORNERS]; /* across each side of a polygon, with a 1-norm of 1 */
};

static void window_open(struct window *window, const struct support_face *face, bool of_a,
                        dvec3 normal)
{
    window->face = face;
    window->of_a = of_a;
    window->facing = vec_dot(face->normal, normal);
    if (face->radius > 0 || fabs(window->facing) < MIN_FACING)
        return;
    for (int i = 0; i < face->count; i++) {
        dvec3 side = vec_sub(face->corners[i + 1 < face->count ? i + 1 : 0], face->corners[i]);
        dvec3 across = vec_cross(normal, side);
        window->inward[i] = vec_scale(across, sign_of(window->facing) / vec_norm1(across));
    }
}

/* How far a point lies from the window's plane, along the normal. */
static double height_over(const struct window *window, dvec3 point)
{
    const struct support_face *face = window->face;
    return vec_dot(vec_sub(point, face->corners[0]), face->normal) / window->facing;
}

/* From a disc's centre to where a point is seen in its plane. */
static dvec3 seen_in_disc(const struct window *disc, dvec3 point, dvec3 normal)
{
    return vec_add_scaled(vec_sub(point, disc->face->centre), normal, -height_over(disc, point));
}

/* Adds a point of the other patch, which has this skin. */
static void add_point(const struct window *window, dvec3 point, double convex_radius,
                      struct candidates *candidates)
{
    double height = height_over(window, point);
    candidates_add(
        candidates,
        vec_add_scaled(point, candidates->normal, window->of_a ? -height : -convex_radius),
        (window->of_a ? -height : height) - convex_radius);
}

static bool window_holds(const struct window *window, dvec3 point,
                         const struct candidates *candidates)
{
    const struct support_face *face = window->face;
    double slack = candidates->pair->tie;
    if (face->radius > 0)
        return vec_length(seen_in_disc(window, point, candidates->normal)) <= face->radius + slack;
    for (int i = 0; i < face->count; i++)
        if (vec_dot(vec_sub(point, face->corners[i]), window->inward[i]) < -slack)
            return false;
    return true;
}

static void add_corners(const struct support_face *face, const struct window *window,
                        struct candidates *candidates)
{
    for (int i = 0; i < face->count; i++)
        if (window_holds(window, face->corners[i], candidates))
            add_point(window, face->corners[i], face->convex_radius, candidates);
}

/* Each of these narrows the shares of a segment that lie in a window, and says if any are left. */
static bool polygon_span(const struct window *window, dvec3 from, dvec3 to, double slack,
                         double shares[2])
{
    for (int i = 0; i < window->face->count; i++) {
        double start = vec_dot(vec_sub(from, window->face->corners[i]), window->inward[i]);
        double end = vec_dot(vec_sub(to, window->face->corners[i]), window->inward[i]);
        if (start < -slack && end < -slack)
            return false;
        if (start < -slack)
            shares[0] = scalar_max(shares[0], scalar_min(start / (start - end), 1));
        else if (end < -slack)
            shares[1] = scalar_min(shares[1], scalar_max(start / (start - end), 0));
    }
    return shares[0] <= shares[1];
}

static bool disc_span(const struct window *disc, dvec3 from, dvec3 to, dvec3 normal,
                      double shares[2])
{
    dvec3 start = seen_in_disc(disc, from, normal);
    dvec3 along = vec_sub(seen_in_disc(disc, to, normal), start);
    double squared = vec_length_squared(along);
    if (squared == 0)
        return false;
    double middle = -vec_dot(start, along) / squared;
    double room = scalar_square(disc->face->radius) -
                  vec_length_squared(vec_add_scaled(start, along, middle));
    if (room < 0)
        return false;
    shares[0] = scalar_max(shares[0], middle - sqrt(room / squared));
    shares[1] = scalar_min(shares[1], middle + sqrt(room / squared));
    return shares[0] <= shares[1];
}

/* Adds where the sides of a polygon or a segment enter and leave a window. */
static void add_crossings(const struct support_face *face, const struct window *window,
                          struct candidates *candidates)
{
    int sides = face->count > 2 ? face->count : face->count - 1;
    for (int i = 0; i < sides; i++) {
        dvec3 from = face->corners[i], to = face->corners[i + 1 < face->count ? i + 1 : 0];
        double shares[2] = {0, 1};
        if (window->face->radius > 0
                ? !disc_span(window, from, to, candidates->normal, shares)
                : !polygon_span(window, from, to, candidates->pair->tie, shares))
            continue;
        for (int end = 0; end < 2; end++)
            if (shares[end] != end)
                add_point(window, vec_add_scaled(from, vec_sub(to, from), shares[end]),
                          face->convex_radius, candidates);
    }
}

/* Adds where the rims of two discs cross, and the middle of each arc between. The second is seen as
 * an ellipse, and a circle inside that stands in for it. */
static void add_lens(const struct window *first, const struct window *second,
                     struct candidates *candidates)
{
    dvec3 centre = first->face->centre;
    dvec3 toward = seen_in_disc(first, second->face->centre, candidates->normal);
    double apart = vec_length(toward), r = first->face->radius,
           s = second->face->radius * fabs(second->facing);
    if (apart <= fabs(r - s) + candidates->pair->tie || apart >= r + s ||
        fabs(vec_dot(first->face->normal, second->face->normal)) < TOGETHER_COSINE)
        return;
    toward = vec_scale(toward, 1 / apart);
    double chord = (apart + (r - s) * (r + s) / apart) / 2;
    dvec3 middle = vec_add_scaled(centre, toward, chord);
    dvec3 half = vec_scale(vec_cross(first->face->normal, toward),
                           sqrt(scalar_max(r * r - chord * chord, 0)));
    add_point(second, vec_add(middle, half), 0, candidates);
    add_point(second, vec_sub(middle, half), 0, candidates);
    add_point(second, vec_add_scaled(centre, toward, r), 0, candidates);
    add_point(second, vec_add_scaled(centre, toward, apart - s), 0, candidates);
}

void clip_corners(const struct support_face *a, const struct support_face *b,
                  struct candidates *candidates)
{
    struct window of_b;
    window_open(&of_b, b, false, candidates->normal);
    add_corners(a, &of_b, candidates);
}

void clip_faces(const struct support_face *a, const struct support_face *b,
                struct candidates *candidates)
{
    struct window of_a, of_b;
    window_open(&of_a, a, true, candidates->normal);
    window_open(&of_b, b, false, candidates->normal);
    if (fabs(of_b.facing) >= MIN_FACING)
        add_corners(a, &of_b, candidates);
    if (fabs(of_a.facing) >= MIN_FACING)
        add_corners(b, &of_a, candidates);

    if (a->radius > 0 && b->radius > 0)
        add_lens(&of_a, &of_b, candidates);
    else if (a->radius > 0 || (b->radius == 0 && fabs(of_b.facing) < TOGETHER_COSINE))
        add_crossings(b, &of_a, candidates);
    else
        add_crossings(a, &of_b, candidates);
}

double segments_nearest(const struct line *a, const struct line *b)
{
    dvec3 across = vec_cross(a->along, b->along);
    double squared = vec_length_squared(across), share = 0;
    if (squared > 0)
        share = vec_dot(vec_cross(vec_sub(b->from, a->from), b->along), across) / squared;
    dvec3 on_b = line_nearest(b, vec_add_scaled(a->from, a->along, scalar_clamp(share, 0, 1)));
    share = vec_dot(vec_sub(on_b, a->from), a->along) / vec_length_squared(a->along);
    return scalar_clamp(share, 0, 1);
}

void clip_lines(const struct line *a, const struct line *b, struct candidates *candidates)
{
    dvec3 normal = candidates->normal;
    double squared = vec_length_squared(a->along), run = vec_dot(a->along, b->along);
    if (run * run <= scalar_square(TOGETHER_COSINE) * squared * vec_length_squared(b->along) ||
        scalar_square(vec_dot(a->along, normal)) > scalar_square(TOGETHER_SINE) * squared)
        return;
    double start = vec_dot(vec_sub(b->from, a->from), a->along) / squared;
    double end = start + run / squared;
    double shares[2] = {scalar_max(scalar_min(start, end), 0),
                        scalar_min(scalar_max(start, end), 1)};
    for (int i = 0; i < 2 && shares[0] < shares[1]; i++) {
        dvec3 point = vec_add_scaled(a->from, a->along, shares[i]);
        dvec3 apart = vec_sub(point, line_nearest(b, point));
        /* Lines that cross at a slight angle part sideways, and must not hold each other there. */
        double height = vec_dot(apart, normal);
        double gap =
            height > 0 ? vec_length(apart) : height + vec_length(vec_reject(apart, normal));
        candidates_add(candidates, vec_add_scaled(point, normal, -a->convex_radius),
                       gap - a->convex_radius - b->convex_radius);
    }
}

static void add_nearest(struct candidates *candidates, const struct separation *separation)
{
    /* A point that was let in just outside a steep face can seem deeper than is possible. */
    for (int i = 0; i < candidates->count; i++)
        candidates->points[i].gap =
            scalar_max(candidates->points[i].gap, separation->gap - candidates->pair->tie);
    candidates->min_gap = scalar_max(candidates->min_gap, separation->gap - candidates->pair->tie);
    if (candidates->min_gap > separation->gap + 2 * candidates->pair->tie)
        candidates_add(candidates, separation->point, separation->gap);
}

int manifold_finish(struct candidates *candidates, const struct separation *separation,
                    struct manifold *manifold)
{
    if (candidates->count == 0)
        return manifold_of_point(*separation, manifold);
    add_nearest(candidates, separation);
    return candidates_reduce(candidates, manifold);
}

static void clip_summits(struct candidates *candidates)
{
    const struct geometry_pair *pair = candidates->pair;
    dvec3 up = candidates->normal, down = vec_negate(up);
    struct support_feature of_a = core_feature(pair->a, down), of_b = core_feature(pair->b, up);
    if (scalar_max(vec_dot(of_a.face_normal, down), vec_dot(of_b.face_normal, up)) >=
        TOGETHER_COSINE) {
        struct support_face a, b;
        support_face_toward(pair->a, down, &of_a, &a);
        support_face_toward(pair->b, up, &of_b, &b);
        support_face_follow_load(&a, candidates);
        support_face_follow_load(&b, candidates);
        clip_faces(&a, &b, candidates);
    }
    if (candidates->count < 2) {
        struct line a = line_toward(pair->a, down, &of_a), b = line_toward(pair->b, up, &of_b);
        clip_lines(&a, &b, candidates);
    }
}

void clip_around(const struct geometry_pair *pair, const struct separation *separation,
                 struct candidates *candidates)
{
    candidates_start(candidates, pair, separation->normal);
    if (pair->a->geometry->kind != GEOMETRY_BALL && pair->b->geometry->kind != GEOMETRY_BALL)
        clip_summits(candidates);
    add_nearest(candidates, separation);
}

int manifold_around(const struct geometry_pair *pair, const struct separation *separation,
                    struct manifold *manifold)
{
    struct candidates candidates;
    clip_around(pair, separation, &candidates);
    return candidates_reduce(&candidates, manifold) || manifold_of_point(*separation, manifold);
}
