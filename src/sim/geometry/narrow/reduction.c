#include "sim/geometry/narrow/reduction.h"

#include <assert.h>

#include "sim/geometry/narrow/support_polygon.h"

/* Points closer than this fraction of the pair's size are merged, and a later point must score
 * better by this fraction to displace an earlier one, so that rounding never breaks a tie. */
#define DISTINCT_FRACTION 1e-6

/* A direction fixed in a, to which no edge of a regular shape is perpendicular. */
static dvec3 skew_direction(const struct candidates *candidates)
{
    return mat_apply(candidates->pair->a->rotation, vec(0.83, 0.47, 0.29));
}

/* Among equals, an outermost one. */
static int deepest(const struct candidates *candidates)
{
    dvec3 skew = skew_direction(candidates);
    double level = candidates->min_gap + candidates->pair->tolerance, maximum = -INFINITY;
    int chosen = 0;
    for (int i = 0; i < candidates->count; i++) {
        double out = vec_dot(candidates->points[i].position, skew);
        if (candidates->points[i].gap <= level && out > maximum) {
            maximum = out;
            chosen = i;
        }
    }
    return chosen;
}

struct center_of_pressure candidates_center_of_pressure(const struct candidates *candidates,
                                                        dvec3 on_plane)
{
    const struct pressures *pressures = candidates->pair->pressures;
    struct center_of_pressure load = {LOAD_UNKNOWN};
    if (!pressures)
        return load;
    double best = ALIGNED_COSINE;
    for (int i = 0; i < pressures->count; i++) {
        double cosine = vec_dot(pressures->items[i].normal, candidates->normal);
        if (cosine > best) {
            best = cosine;
            load = (struct center_of_pressure){LOAD_SOLVED, pressures->items[i].center};
        }
    }
    double lift = vec_dot(pressures->gravity, candidates->normal);
    if (load.source == LOAD_SOLVED || !(fabs(lift) > ALIGNED_SINE * vec_norm1(pressures->gravity)))
        return load;
    dvec3 above = pressures->mass_centers[lift > 0];
    double drop = vec_dot(vec_sub(on_plane, above), candidates->normal) / lift;
    return (struct center_of_pressure){LOAD_GUESSED,
                                       vec_add_scaled(above, pressures->gravity, drop)};
}

static int closest(const struct candidates *candidates, dvec3 point)
{
    int nearest = 0;
    for (int i = 1; i < candidates->count; i++)
        if (vec_length_squared(vec_sub(candidates->points[i].position, point)) <
            vec_length_squared(vec_sub(candidates->points[nearest].position, point)))
            nearest = i;
    return nearest;
}

static int count_deeper(const struct candidates *candidates, int point)
{
    int count = 0;
    for (int i = 0; i < candidates->count; i++)
        count += i < point ? candidates->points[i].gap <= candidates->points[point].gap
                           : candidates->points[i].gap < candidates->points[point].gap;
    return count;
}

/* Every triangle at a vertex gives that point. */
static void merge_duplicates(struct candidates *candidates)
{
    struct manifold_point *points = candidates->points;
    double near = scalar_square(DISTINCT_FRACTION * candidates->pair->size);
    int count = 0;
    for (int i = 0; i < candidates->count; i++) {
        int same = 0;
        while (same < count &&
               vec_length_squared(vec_sub(points[same].position, points[i].position)) > near)
            same++;
        if (same == count)
            points[count++] = points[i];
        else if (points[i].gap < points[same].gap)
            points[same] = points[i];
    }
    candidates->count = count;
}

void candidates_prune(struct candidates *candidates)
{
    static const double compass[8][2] = {{7, 1},   {3, 4},   {-1, 7}, {-4, 3},
                                         {-7, -1}, {-3, -4}, {1, -7}, {4, -3}};
    merge_duplicates(candidates);
    struct manifold_point *points = candidates->points;
    dvec3 u = any_perpendicular(candidates->normal), v = vec_cross(candidates->normal, u);
    bool kept[MAX_CANDIDATES] = {false};
    for (int i = 0; i < candidates->count; i++)
        kept[i] = count_deeper(candidates, i) < 2 * MAX_POINTS;
    kept[deepest(candidates)] = true;
    struct center_of_pressure load = candidates_center_of_pressure(candidates, points[0].position);
    if (load.source != LOAD_UNKNOWN)
        kept[closest(candidates, load.point)] = true;
    for (int k = 0; k < 8; k++) {
        dvec3 direction = vec_add_scaled(vec_scale(u, compass[k][0]), v, compass[k][1]);
        int outermost = 0;
        for (int i = 1; i < candidates->count; i++)
            if (vec_dot(vec_sub(points[i].position, points[outermost].position), direction) > 0)
                outermost = i;
        kept[outermost] = true;
    }
    int count = 0;
    for (int i = 0; i < candidates->count; i++)
        if (kept[i])
            points[count++] = points[i];
    candidates->count = count;
    assert(count < MAX_CANDIDATES);
}

/* The weight of a point's distance or area. On rough ground it falls as the point's gap grows, so
 * the points that are kept are those that the body would come to rest on. */
static double weight_of(const struct candidates *candidates, int point, bool rough)
{
    double level = DISTINCT_FRACTION * candidates->pair->size;
    return rough ? level / (candidates->points[point].gap - candidates->min_gap + level) : 1;
}

/* The point farthest from the origin across the normal, or -1 if no squared distance exceeds the
 * floor. */
static int farthest_from(const struct candidates *candidates, dvec3 origin, double floor,
                         bool rough)
{
    int best = -1;
    double maximum = 0;
    for (int i = 0; i < candidates->count; i++) {
        dvec3 offset = vec_sub(candidates->points[i].position, origin);
        double squared = vec_length_squared(vec_cross(offset, candidates->normal));
        double score = squared * scalar_square(weight_of(candidates, i, rough));
        if (squared > floor && score > maximum) {
            maximum = score * (1 + DISTINCT_FRACTION);
            best = i;
        }
    }
    return best;
}

/* The point that adds most area to an anticlockwise outline, and the side that it goes on. */
static int widest(const struct candidates *candidates, const struct manifold *outline, double floor,
                  bool rough, int *side)
{
    int best = -1;
    double maximum = 0;
    for (int k = 0; k < outline->count; k++) {
        dvec3 from = outline->points[k].position;
        dvec3 to = outline->points[k + 1 < outline->count ? k + 1 : 0].position;
        dvec3 outward = vec_cross(vec_sub(to, from), candidates->normal);
        for (int i = 0; i < candidates->count; i++) {
            double area = vec_dot(vec_sub(candidates->points[i].position, from), outward);
            double score = area * weight_of(candidates, i, rough);
            if (area > floor && score > maximum) {
                maximum = score * (1 + DISTINCT_FRACTION);
                best = i;
                *side = k;
            }
        }
    }
    return best;
}

/* Whether they are one point, or a few that already run round a convex outline. */
static bool is_reduced(const struct candidates *candidates)
{
    const struct manifold_point *points = candidates->points;
    int count = candidates->count;
    if (count < 3 || count > MAX_POINTS)
        return count == 1;
    double minimum = INFINITY, maximum = -INFINITY;
    dvec3 side = vec_sub(points[count - 1].position, points[count - 2].position);
    for (int i = 0, previous = count - 1; i < count; previous = i++) {
        dvec3 next = vec_sub(points[i].position, points[previous].position);
        double turn = vec_dot(vec_cross(side, next), candidates->normal);
        minimum = scalar_min(minimum, turn);
        maximum = scalar_max(maximum, turn);
        side = next;
    }
    return scalar_max(minimum, -maximum) >
           DISTINCT_FRACTION * scalar_square(candidates->pair->size);
}

/* Greedily picks the points of greatest area, anticlockwise from the given one. */
static void maximize_area(const struct candidates *candidates, int first, bool rough,
                          struct manifold *manifold)
{
    struct manifold_point *kept = manifold->points;
    manifold->count = 1;
    kept[0] = candidates->points[first];
    int next = farthest_from(candidates, kept[0].position,
                             scalar_square(DISTINCT_FRACTION * candidates->pair->size), rough);
    if (next < 0)
        return;
    kept[manifold->count++] = candidates->points[next];

    double span = vec_length_squared(
        vec_reject(vec_sub(kept[1].position, kept[0].position), candidates->normal));
    while (manifold->count < MAX_POINTS && manifold->count < candidates->count) {
        int side = 0;
        next = widest(candidates, manifold, DISTINCT_FRACTION * span, rough, &side);
        /* In a row of points, the deepest need not be at an end. */
        if (next < 0 && manifold->count == 2)
            next =
                farthest_from(candidates, kept[1].position, span * (1 + DISTINCT_FRACTION), rough);
        if (next < 0)
            break;
        for (int i = manifold->count++; i > side + 1; i--)
            kept[i] = kept[i - 1];
        kept[side + 1] = candidates->points[next];
    }
}

/* Whether the gaps do not lie in one plane, so that an inner point could penetrate while the
 * outermost do not. */
static bool is_rough(const struct candidates *candidates, const struct manifold *manifold)
{
    if (manifold->count < 3 || manifold->count == candidates->count)
        return false;
    const struct manifold_point *kept = manifold->points;
    dvec3 u = vec_sub(kept[1].position, kept[0].position),
          v = vec_sub(kept[2].position, kept[0].position);
    dvec3 across =
        vec_sub(vec_scale(u, kept[2].gap - kept[0].gap), vec_scale(v, kept[1].gap - kept[0].gap));
    dvec3 slope = vec_cross(candidates->normal, across);
    double area = vec_dot(vec_cross(u, v), candidates->normal);
    for (int i = 0; i < candidates->count; i++) {
        const struct manifold_point *point = &candidates->points[i];
        double off = (point->gap - kept[0].gap) * area -
                     vec_dot(slope, vec_sub(point->position, kept[0].position));
        if (fabs(off) > DISTINCT_FRACTION * candidates->pair->size * fabs(area))
            return true;
    }
    return false;
}

static bool leaves_flat_region_out(const struct candidates *candidates,
                                   const struct manifold *manifold)
{
    if (candidates->round)
        return manifold->count > 1;
    if (manifold->count < MAX_POINTS || candidates->count == MAX_POINTS)
        return false;
    for (int i = 0; i < candidates->count; i++)
        if (candidates->points[i].gap - candidates->min_gap >
            2 * FLAT_SINE * candidates->pair->size)
            return false;
    return true;
}

static double clearance_in(const struct manifold *manifold, dvec3 load)
{
    struct support_polygon polygon = support_polygon_of_manifold(manifold);
    return support_polygon_clearance(&polygon, load);
}

/* Soft contact rows that are close together let a small moment cause a large tilt. So the widest
 * points are kept, unless others give the centre of pressure twice the clearance. */
static void widen_around_load(const struct candidates *candidates, dvec3 load,
                              struct manifold *manifold)
{
    const struct geometry_pair *pair = candidates->pair;
    int first = closest(candidates, load);
    if (candidates->points[first].gap <=
        candidates->min_gap + pair->tolerance + pair->pressures->slack)
        maximize_area(candidates, first, false, manifold);
    struct manifold surrounding = *manifold;
    support_polygon_surround(candidates, load, &surrounding);
    double maximum = clearance_in(&surrounding, load);
    if (clearance_in(manifold, load) < maximum - fabs(maximum) / 2 - pair->tolerance)
        *manifold = surrounding;
}

static void follow_load(const struct candidates *candidates, struct manifold *manifold)
{
    struct support_polygon polygon = support_polygon_of_manifold(manifold);
    double edge = EDGE_TOLERANCE * candidates->pair->size;
    double ample =
        scalar_max(support_polygon_clearance(&polygon, support_polygon_center(&polygon)) / 2, edge);
    struct center_of_pressure load = candidates_center_of_pressure(candidates, polygon.corners[0]);
    double clearance =
        load.source == LOAD_UNKNOWN ? ample : support_polygon_clearance(&polygon, load.point);
    if (clearance < ample) {
        struct manifold better = *manifold;
        widen_around_load(candidates, load.point, &better);
        clearance = clearance_in(&better, load.point);
        if (load.source == LOAD_SOLVED || clearance > edge)
            *manifold = better;
        else
            clearance = ample;
    }
    /* A line across a disc has no room to gain. */
    if (manifold->count > 2 || load.source != LOAD_SOLVED)
        manifold->leeway = (float)scalar_clamp(clearance / 2, edge / 1000, ample / 2);
}

int candidates_reduce(const struct candidates *candidates, struct manifold *manifold)
{
    assert(candidates->count <= MAX_CANDIDATES);
    if (candidates->count == 0)
        return 0;
    manifold->normal = candidates->normal;
    manifold->leeway = 0;
    if (!candidates->round && is_reduced(candidates)) {
        manifold->count = candidates->count;
        for (int i = 0; i < candidates->count; i++)
            manifold->points[i] = candidates->points[i];
        return 1;
    }
    maximize_area(candidates, deepest(candidates), false, manifold);
    if (candidates->scattered && is_rough(candidates, manifold))
        maximize_area(candidates, deepest(candidates), true, manifold);
    else if (candidates->pair->pressures && leaves_flat_region_out(candidates, manifold))
        follow_load(candidates, manifold);
    return 1;
}
