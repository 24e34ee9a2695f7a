#include "sim/dynamics/soft/nearest.h"

static double share_along(dvec3 from, dvec3 to, dvec3 point)
{
    dvec3 line = vec_sub(to, from);
    double square = vec_length_squared(line);
    return square > 0 ? scalar_clamp(vec_dot(vec_sub(point, from), line) / square, 0, 1) : 0;
}

static dvec3 nearest_in_triangle(const dvec3 at[3], dvec3 point)
{
    dvec3 u = vec_sub(at[1], at[0]), v = vec_sub(at[2], at[0]), offset = vec_sub(point, at[0]);
    double uu = vec_dot(u, u), uv = vec_dot(u, v), vv = vec_dot(v, v);
    double area = uu * vv - uv * uv;
    double second = vv * vec_dot(u, offset) - uv * vec_dot(v, offset);
    double third = uu * vec_dot(v, offset) - uv * vec_dot(u, offset);
    dvec3 inside = vec(area - second - third, second, third);
    bool flat = !(area > 1e-12 * uu * vv);
    if (!flat && inside.x >= 0 && second >= 0 && third >= 0)
        return vec_scale(inside, 1 / area);

    dvec3 best = vec(1, 0, 0);
    double least = INFINITY;
    for (int opposite = 0; opposite < 3; opposite++) {
        if (!flat && inside.at[opposite] >= 0)
            continue;
        int from = (opposite + 1) % 3, to = (opposite + 2) % 3;
        double share = share_along(at[from], at[to], point);
        double square = vec_length_squared(
            vec_add_scaled(vec_sub(at[from], point), vec_sub(at[to], at[from]), share));
        if (square < least) {
            least = square;
            best = vec_add_scaled(vec_scale(vec_axis(from), 1 - share), vec_axis(to), share);
        }
    }
    return best;
}

dvec3 nearest_to_point(const struct simplex *simplex, dvec3 point)
{
    if (simplex->count == 3)
        return nearest_in_triangle(simplex->corners, point);
    double share =
        simplex->count == 2 ? share_along(simplex->corners[0], simplex->corners[1], point) : 0;
    return vec(1 - share, share, 0);
}

bool nearest_of_segments(const struct simplex *a, const struct simplex *b, dvec3 weights[2])
{
    dvec3 u = vec_sub(a->corners[1], a->corners[0]), v = vec_sub(b->corners[1], b->corners[0]);
    dvec3 apart = vec_sub(b->corners[0], a->corners[0]);
    double uu = vec_dot(u, u), uv = vec_dot(u, v), vv = vec_dot(v, v), area = uu * vv - uv * uv;
    double s =
        area > 1e-10 * uu * vv ? (vv * vec_dot(u, apart) - uv * vec_dot(v, apart)) / area : 0;
    s = scalar_clamp(s, 0, 1);
    double t = share_along(b->corners[0], b->corners[1], vec_add_scaled(a->corners[0], u, s));
    if (t == 0 || t == 1 || s == 0 || s == 1)
        s = share_along(a->corners[0], a->corners[1], vec_add_scaled(b->corners[0], v, t));
    weights[0] = vec(1 - s, s, 0);
    weights[1] = vec(1 - t, t, 0);
    return s > 0 && s < 1 && t > 0 && t < 1;
}
