#include "sim/dynamics/soft/closest_point.h"

static double fraction_along(dvec3 from, dvec3 to, dvec3 point)
{
    dvec3 line = vec_sub(to, from);
    double square = vec_length_squared(line);
    return square > 0 ? scalar_clamp(vec_dot(vec_sub(point, from), line) / square, 0, 1) : 0;
}

static dvec3 closest_in_triangle(const dvec3 at[3], dvec3 point)
{
    dvec3 u = vec_sub(at[1], at[0]), v = vec_sub(at[2], at[0]), offset = vec_sub(point, at[0]);
    double uu = vec_dot(u, u), uv = vec_dot(u, v), vv = vec_dot(v, v);
    double area = uu * vv - uv * uv;
    double second = vv * vec_dot(u, offset) - uv * vec_dot(v, offset);
    double third = uu * vec_dot(v, offset) - uv * vec_dot(u, offset);
    dvec3 inside = vec(area - second - third, second, third);
    bool degenerate = !(area > 1e-12 * uu * vv);
    if (!degenerate && inside.x >= 0 && second >= 0 && third >= 0)
        return vec_scale(inside, 1 / area);

    dvec3 best = vec(1, 0, 0);
    double min_square = INFINITY;
    for (int opposite = 0; opposite < 3; opposite++) {
        if (!degenerate && inside.at[opposite] >= 0)
            continue;
        int from = (opposite + 1) % 3, to = (opposite + 2) % 3;
        double fraction = fraction_along(at[from], at[to], point);
        double square = vec_length_squared(
            vec_add_scaled(vec_sub(at[from], point), vec_sub(at[to], at[from]), fraction));
        if (square < min_square) {
            min_square = square;
            best = vec_add_scaled(vec_scale(vec_axis(from), 1 - fraction), vec_axis(to), fraction);
        }
    }
    return best;
}

dvec3 closest_to_point(const struct soft_simplex *simplex, dvec3 point)
{
    if (simplex->count == 3)
        return closest_in_triangle(simplex->corners, point);
    double fraction =
        simplex->count == 2 ? fraction_along(simplex->corners[0], simplex->corners[1], point) : 0;
    return vec(1 - fraction, fraction, 0);
}

bool closest_between_segments(const struct soft_simplex *a, const struct soft_simplex *b,
                              dvec3 weights[2])
{
    dvec3 u = vec_sub(a->corners[1], a->corners[0]), v = vec_sub(b->corners[1], b->corners[0]);
    dvec3 apart = vec_sub(b->corners[0], a->corners[0]);
    double uu = vec_dot(u, u), uv = vec_dot(u, v), vv = vec_dot(v, v), area = uu * vv - uv * uv;
    double s =
        area > 1e-10 * uu * vv ? (vv * vec_dot(u, apart) - uv * vec_dot(v, apart)) / area : 0;
    s = scalar_clamp(s, 0, 1);
    double t = fraction_along(b->corners[0], b->corners[1], vec_add_scaled(a->corners[0], u, s));
    if (t == 0 || t == 1 || s == 0 || s == 1)
        s = fraction_along(a->corners[0], a->corners[1], vec_add_scaled(b->corners[0], v, t));
    weights[0] = vec(1 - s, s, 0);
    weights[1] = vec(1 - t, t, 0);
    return s > 0 && s < 1 && t > 0 && t < 1;
}
