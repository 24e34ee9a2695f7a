/* Two cylinders, by the pairs of features that can be nearest: a cap and a rim, two sides, a side
 * and a rim, or two rims.
 *
 * A pairing is accepted only if its two points are support points along the line between them. That
 * proves a distance. It proves a depth d if a ball of radius d about one point lies in the other
 * cylinder, since no shorter move could then take the point out. */
#include "sim/geometry/narrow/cylinders.h"

#include "sim/geometry/narrow/support.h"

enum { MAX_NEWTON_STEPS = 16, RIM_SAMPLES = 12 };

/* Axes are parallel while the sine of their angle is below this. */
#define PARALLEL_SINE 1e-13
/* Newton's method converges quadratically, so a relative step this small leaves only rounding. */
#define LAST_STEP 1e-9

struct cylinder {
    double radius, half_length;
};

/* One cylinder in the frame of the other, whose axis is Y. A separation in a view has its
 * normal toward the other cylinder, and its point on that. */
struct cylinder_view {
    struct cylinder own, other;
    dvec3 center, axis; /* of the other, with axis.y >= 0 */
    double sine;        /* of the angle between the axes */
    dvec3 lean;         /* the horizontal unit vector toward which the other's axis leans */
    dvec3 dip;          /* the unit vector in the other's caps that is above or below `lean` */
};

static struct cylinder cylinder_of(const struct placed_geometry *placed)
{
    return (struct cylinder){placed->geometry->radius, placed->geometry->half_length};
}

static double radial_length(dvec3 v)
{
    return sqrt(v.x * v.x + v.z * v.z);
}

static struct cylinder_view view_from(const struct placed_geometry *own,
                                      const struct placed_geometry *other)
{
    dvec3 axis = mat_apply_transposed(own->rotation, placed_axis(other));
    axis = vec_scale(axis, sign_of(axis.y));
    double sine = radial_length(axis);
    dvec3 lean = sine > 0 ? vec(axis.x / sine, 0, axis.z / sine) : vec_axis(0);
    return (struct cylinder_view){cylinder_of(own),
                                  cylinder_of(other),
                                  placed_local(own, other->position),
                                  axis,
                                  sine,
                                  lean,
                                  vec(lean.x * axis.y, -sine, lean.z * axis.y)};
}

static struct separation parallel_separation(const struct cylinder_view *view)
{
    struct cylinder own = view->own, other = view->other;
    double apart = radial_length(view->center), height = fabs(view->center.y);
    double over_side = apart - own.radius - other.radius;
    double over_cap = height - own.half_length - other.half_length;
    dvec3 side = apart > 0 ? vec(view->center.x / apart, 0, view->center.z / apart) : vec_axis(0);
    dvec3 cap = vec(0, sign_of(view->center.y), 0), normal = over_side > over_cap ? side : cap;
    double gap = scalar_max(over_side, over_cap);
    double out = apart - other.radius, up = height - other.half_length;
    if (over_side > 0 && over_cap > 0) {
        normal = vec_normalize(vec_add_scaled(vec_scale(side, over_side), cap, over_cap));
        gap = sqrt(over_side * over_side + over_cap * over_cap);
    } else if (over_side > over_cap) {
        up = scalar_max(up, 0);
    } else {
        out = scalar_max(out, 0);
    }
    return (struct separation){normal, gap, vec_add_scaled(vec_scale(side, out), cap, up)};
}

/* These two set the best separation along a normal of the own cap or side, which is a lower bound.
 * They return whether it is the true one. */
static bool cap_separation(const struct cylinder_view *view, struct separation *found)
{
    double end = sign_of(view->center.y);
    dvec3 point = vec_add_scaled(view->center, view->axis, -end * view->other.half_length);
    point = vec_add_scaled(point, view->dip, end * view->other.radius);
    *found = (struct separation){vec(0, end, 0), end * point.y - view->own.half_length, point};
    return found->gap >= -view->own.half_length &&
           radial_length(point) <= view->own.radius + scalar_min(found->gap, 0);
}

/* The point of an ellipse with the semi-axes a <= b that is nearest to (x, y), outside it in the
 * first quadrant, is (a^2 x / (t + a^2), b^2 y / (t + b^2)) for some t > 0. Finds t by Newton's
 * method on the reciprocal of that point's norm, which is concave and nearly linear (More and
 * Sorensen, SIAM J. Sci. Stat. Comput. 4, 1983). */
static double ellipse_multiplier(double a, double b, double x, double y)
{
    double t = scalar_max(scalar_max(a * (x - a), b * (y - b)), 0);
    for (int i = 0; i < 2 * MAX_NEWTON_STEPS; i++) {
        double per_a = 1 / (t + a * a), per_b = 1 / (t + b * b);
        double cc = scalar_square(a * x * per_a), ss = scalar_square(b * y * per_b);
        double step = (sqrt(cc + ss) - 1) * (cc + ss) / (cc * per_a + ss * per_b);
        t += step;
        if (step * per_a < LAST_STEP)
            return t;
    }
    return NAN;
}

/* Seen along the own axis, the other is an ellipse drawn out along `lean`. If that covers the axis,
 * the gap is minus infinity. */
static bool side_separation(const struct cylinder_view *view, struct separation *found)
{
    dvec3 across = vec(-view->lean.z, 0, view->lean.x);
    double x = -vec_dot(view->center, view->lean), y = -vec_dot(view->center, across);
    double b = view->other.radius, a = b * scalar_max(view->axis.y, DBL_EPSILON);
    double end = sign_of(x), beyond = fabs(x) - view->other.half_length * view->sine;
    across = vec_scale(across, sign_of(y));
    y = fabs(y);
    if (scalar_square(scalar_max(beyond, 0) / a) + scalar_square(y / b) <= 1) {
        *found = (struct separation){.gap = -INFINITY, .point = view->center};
        return false;
    }
    if (beyond <= 0) {
        dvec3 on_axis = vec_add_scaled(view->center, view->axis, x / view->sine);
        *found = (struct separation){vec_negate(across), y - b - view->own.radius,
                                     vec_add_scaled(on_axis, across, b)};
    } else {
        double t = ellipse_multiplier(a, b, beyond, y);
        double u = beyond / (t + a * a), v = y / (t + b * b), length = sqrt(u * u + v * v);
        dvec3 point = vec_add_scaled(view->center, view->axis, end * view->other.half_length);
        point = vec_add_scaled(point, view->dip, end * b * a * u);
        *found = (struct separation){
            vec_add_scaled(vec_scale(view->lean, -end * u / length), across, -v / length),
            t * length - view->own.radius, vec_add_scaled(point, across, b * b * v)};
    }
    return fabs(found->point.y) <= view->own.half_length + scalar_min(found->gap, 0);
}

/* The other's rim, about the centre of the own rim, and mirrored so that the own cap faces up. */
struct rim {
    dvec3 center, u, v; /* u and v are radii at a right angle */
    double own_radius;
};

/* A point of the rim in the half-plane through the own axis, where the own rim is the origin. */
struct rim_point {
    dvec3 position;
    double radial;    /* its distance from the axis */
    double offset[2]; /* outward, and up */
    double rate[2];   /* of the offset, for each radian along the rim */
    double bend[2];   /* the second derivative */
};

static inline struct rim_point rim_point_at(const struct rim *rim, double cosine, double sine)
{
    dvec3 arm = vec_add_scaled(vec_scale(rim->u, cosine), rim->v, sine);
    dvec3 tangent = vec_add_scaled(vec_scale(rim->v, cosine), rim->u, -sine);
    dvec3 at = vec_add(rim->center, arm);
    double radial = radial_length(at), per_radial = 1 / radial;
    double rate = (at.x * tangent.x + at.z * tangent.z) * per_radial;
    double bend = tangent.x * tangent.x + tangent.z * tangent.z - at.x * arm.x - at.z * arm.z;
    return (struct rim_point){at,
                              radial,
                              {radial - rim->own_radius, at.y},
                              {rate, tangent.y},
                              {(bend - rate * rate) * per_radial, -arm.y}};
}

static double dot2(const double a[2], const double b[2])
{
    return a[0] * b[0] + a[1] * b[1];
}

/* Newton's method on the angle, to a local minimum of the distance between the rims. */
static bool descend_rim(const struct rim *rim, double cosine, double sine, struct rim_point *point)
{
    double step = INFINITY;
    for (int i = 0; i < MAX_NEWTON_STEPS; i++) {
        *point = rim_point_at(rim, cosine, sine);
        if (fabs(step) < LAST_STEP)
            return true;
        double slope = dot2(point->offset, point->rate);
        double curvature = dot2(point->rate, point->rate) + dot2(point->offset, point->bend);
        step = -slope / scalar_max(curvature, 4 * fabs(slope));
        double scale = 1 / (1 + step * step / 4), turned = (1 - step * step / 4) * cosine;
        turned -= step * sine;
        sine = ((1 - step * step / 4) * sine + step * cosine) * scale;
        cosine = turned * scale;
    }
    return false;
}

/* The normal is along the offset and across the tangent. The longer of them has the more digits. */
static struct separation rim_separation(const struct rim_point *point)
{
    double normal[2] = {point->offset[0], point->offset[1]};
    if (dot2(point->rate, point->rate) > dot2(normal, normal)) {
        normal[0] = point->rate[1];
        normal[1] = -point->rate[0];
    }
    double scale = sign_of(normal[0] + normal[1]) / sqrt(dot2(normal, normal));
    double outward = normal[0] * scale / point->radial;
    return (struct separation){
        vec(point->position.x * outward, normal[1] * scale, point->position.z * outward),
        dot2(point->offset, normal) * scale, point->position};
}

static double reach_along(struct cylinder cylinder, dvec3 axis, dvec3 normal)
{
    return cylinder.half_length * fabs(vec_dot(axis, normal)) +
           cylinder.radius * vec_length(vec_cross(axis, normal));
}

static bool are_nearest_rims(const struct cylinder_view *view, const struct rim_point *point,
                             const struct separation *found, double tolerance)
{
    struct cylinder own = view->own, other = view->other;
    double gap = vec_dot(view->center, found->normal) -
                 reach_along(own, vec_axis(1), found->normal) -
                 reach_along(other, view->axis, found->normal);
    double sine_squared = dot2(point->rate, point->rate) / scalar_square(other.radius);
    return gap >= found->gap - tolerance &&
           (gap >= 0 || crossing_is_shallowest(-gap, scalar_min(own.radius, other.radius),
                                               sine_squared, own.half_length + other.half_length));
}

/* The distance between two circles has several local minima, so each one among some samples is
 * tried. `ends` has the sign of each rim along its axis in the view. */
static bool rims_separation(const struct cylinder_view *view, const double ends[2],
                            double tolerance, struct separation *found)
{
    static const double cosines[RIM_SAMPLES] = {
        1,  0.8660254037844386,  0.5,  0, -0.5, -0.8660254037844386,
        -1, -0.8660254037844386, -0.5, 0, 0.5,  0.8660254037844386};
    dvec3 mirror = vec(1, ends[0], 1), cap = vec(0, view->own.half_length, 0);
    dvec3 center = vec_add_scaled(view->center, view->axis, ends[1] * view->other.half_length);
    struct rim rim = {vec_sub(vec_mul(center, mirror), cap),
                      vec_scale(vec_mul(view->dip, mirror), view->other.radius),
                      vec_scale(vec(-view->lean.z, 0, view->lean.x), view->other.radius),
                      view->own.radius};
    double sines[RIM_SAMPLES], squares[RIM_SAMPLES];
    for (int i = 0; i < RIM_SAMPLES; i++) {
        sines[i] = cosines[(i + 3 * RIM_SAMPLES / 4) % RIM_SAMPLES];
        struct rim_point sample = rim_point_at(&rim, cosines[i], sines[i]);
        squares[i] = dot2(sample.offset, sample.offset);
    }
    for (int i = 0; i < RIM_SAMPLES; i++) {
        struct rim_point point;
        if (squares[i] > squares[(i + 1) % RIM_SAMPLES] ||
            squares[i] > squares[(i + RIM_SAMPLES - 1) % RIM_SAMPLES] ||
            !descend_rim(&rim, cosines[i], sines[i], &point))
            continue;
        *found = rim_separation(&point);
        found->normal = vec_mul(found->normal, mirror);
        found->point = vec_mul(vec_add(found->point, cap), mirror);
        if (are_nearest_rims(view, &point, found, tolerance))
            return true;
    }
    return false;
}

/* From b's view, or from a's. */
static bool leave_view(const struct geometry_pair *pair, bool of_a, struct separation *separation)
{
    const struct placed_geometry *frame = of_a ? pair->a : pair->b;
    separation->normal = mat_apply(frame->rotation, separation->normal);
    separation->point = placed_point(frame, separation->point);
    if (of_a) {
        separation->normal = vec_negate(separation->normal);
        separation->point = vec_add_scaled(separation->point, separation->normal, separation->gap);
    }
    return true;
}

bool cylinders_separation(const struct geometry_pair *pair, struct separation *separation)
{
    const struct cylinder_view views[2] = {view_from(pair->b, pair->a),
                                           view_from(pair->a, pair->b)};
    if (views[0].sine < PARALLEL_SINE) {
        *separation = parallel_separation(&views[0]);
        return leave_view(pair, false, separation);
    }
    for (int i = 0; i < 2; i++)
        if (cap_separation(&views[i], separation) || separation->gap > pair->margin)
            return leave_view(pair, i, separation);

    /* The gap is concave in the normal. So if the best normal of a side has its point beyond one
     * end, the best of all is a normal of that end. */
    double ends[2];
    for (int i = 0; i < 2; i++) {
        if (side_separation(&views[i], separation) || separation->gap > pair->margin)
            return leave_view(pair, i, separation);
        ends[i] = sign_of(separation->point.y);
    }
    dvec3 axis = mat_apply(pair->b->rotation, views[0].axis);
    ends[1] *= sign_of(vec_dot(axis, placed_axis(pair->a)));
    return rims_separation(&views[0], ends, pair->tolerance, separation) &&
           leave_view(pair, false, separation);
}
