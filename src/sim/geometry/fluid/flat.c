#include "sim/geometry/fluid/flat.h"

/* A convex polygon, anticlockwise. Each cut adds at most one corner, rounding aside. */
struct wet_manifold {
    int count;
    dvec3 corners[2 * (4 + MAX_BOUNDS)];
};

static struct wet_manifold cut(const struct wet_manifold *whole, const struct bound *line)
{
    struct wet_manifold rest = {0};
    for (int i = 0; i < whole->count && rest.count + 2 <= (int)COUNT_OF(rest.corners); i++) {
        dvec3 from = whole->corners[i], to = whole->corners[(i + 1) % whole->count];
        double start = bound_depth(line, from), end = bound_depth(line, to);
        if (start > 0)
            rest.corners[rest.count++] = from;
        if ((start > 0) != (end > 0))
            rest.corners[rest.count++] =
                vec_add_scaled(from, vec_sub(to, from), start / (start - end));
    }
    return rest;
}

/* Cuts it by the straight bounds, and returns the round one, or NULL. */
static const struct bound *cut_by_lines(struct wet_manifold *manifold, const struct pool *pool)
{
    const struct bound *round = NULL;
    for (const struct bound *bound = pool->bounds; bound < pool->bounds + pool->count; bound++) {
        if (bound->radius > 0)
            round = bound;
        else
            *manifold = cut(manifold, bound);
    }
    return round;
}

/* These two are signed, and have their tips at the origin. */
static void add_triangle(struct portion *sum, dvec3 a, dvec3 b)
{
    portion_add(sum, vec_cross(a, b).z / 2, vec_scale(vec_add(a, b), 1.0 / 3));
}

static void add_sector(struct portion *sum, dvec3 a, dvec3 b, double radius)
{
    dvec3 chord = vec_sub(vec_normalize(b), vec_normalize(a));
    sum->size += radius * radius * scalar_atan2(vec_cross(a, b).z, vec_dot(a, b)) / 2;
    sum->moment =
        vec_add_scaled(sum->moment, vec(chord.y, -chord.x, 0), radius * radius * radius / 3);
}

/* The part within a disc of the triangle that a side makes with the disc's centre, the origin. */
static void add_wedge(struct portion *sum, dvec3 from, dvec3 to, double radius)
{
    dvec3 side = vec_sub(to, from);
    double square = vec_length_squared(side);
    if (square == 0)
        return;
    double middle = -vec_dot(from, side) / square;
    double room = radius * radius - vec_length_squared(vec_add_scaled(from, side, middle));
    double half = sqrt(scalar_max(room, 0) / square);
    double enters = scalar_clamp(middle - half, 0, 1), leaves = scalar_clamp(middle + half, 0, 1);
    dvec3 in = vec_add_scaled(from, side, enters), out = vec_add_scaled(from, side, leaves);
    if (enters > 0)
        add_sector(sum, from, in, radius);
    add_triangle(sum, in, out);
    if (leaves < 1)
        add_sector(sum, out, to, radius);
}

/* Adds the area that lies within a disc, or with NULL all of it. */
static void add_manifold(struct portion *sum, const struct wet_manifold *manifold,
                         const struct bound *disc)
{
    dvec3 origin = disc ? disc->center : vec_zero();
    struct portion about = {0};
    for (int i = 0; i < manifold->count; i++) {
        dvec3 from = vec_sub(manifold->corners[i], origin);
        dvec3 to = vec_sub(manifold->corners[(i + 1) % manifold->count], origin);
        if (disc)
            add_wedge(&about, from, to, disc->radius);
        else
            add_triangle(&about, from, to);
    }
    portion_add(sum, about.size, origin);
    sum->moment = vec_add(sum->moment, about.moment);
}

static struct wet_manifold rectangle(double x, double y)
{
    return (struct wet_manifold){4, {vec(x, -y, 0), vec(x, y, 0), vec(-x, y, 0), vec(-x, -y, 0)}};
}

static void add_crossing(struct portion *waterline, const struct pool *near, dvec3 from, dvec3 to)
{
    if (near->count != 1 || near->bounds->radius > 0)
        return;
    double start = bound_depth(near->bounds, from), end = bound_depth(near->bounds, to);
    if ((start > 0) != (end > 0))
        portion_add(waterline, 1, vec_add_scaled(from, vec_sub(to, from), start / (start - end)));
}

/* Two discs share a segment of each, on either side of the line through their crossings. */
static void add_lens(struct portion *sum, const struct wet_manifold *manifold,
                     const struct bound *own, const struct bound *other)
{
    double distance = vec_length(other->center);
    if (distance <= own->radius - other->radius) {
        add_manifold(sum, manifold, other);
        return;
    }
    dvec3 toward = vec_scale(other->center, 1 / distance);
    double offset =
        ((distance - other->radius) * (distance + other->radius) + scalar_square(own->radius)) /
        (2 * distance);
    struct wet_manifold near = cut(manifold, &(struct bound){.normal = toward, .offset = offset});
    struct wet_manifold far =
        cut(manifold, &(struct bound){.normal = vec_negate(toward), .offset = -offset});
    add_manifold(sum, &near, other);
    add_manifold(sum, &far, own);
}

static struct immersion immerse_disc(const struct pool *near, double radius)
{
    struct immersion sum = {0};
    if (near->count == 0)
        return (struct immersion){.volume.size = PI * radius * radius};
    struct wet_manifold manifold = rectangle(2 * radius, 2 * radius);
    const struct bound own = {.radius = radius}, *round = cut_by_lines(&manifold, near);
    if (round)
        add_lens(&sum.volume, &manifold, &own, round);
    else
        add_manifold(&sum.volume, &manifold, &own);
    if (near->count == 1 && !round)
        portion_add(&sum.waterline, 2, vec_scale(near->bounds->normal, near->bounds->offset));
    return sum;
}

static struct immersion immerse_rect(const struct pool *near, dvec3 half)
{
    struct immersion sum = {0};
    struct wet_manifold manifold = rectangle(half.x, half.y);
    for (int i = 0; i < 4; i++)
        add_crossing(&sum.waterline, near, manifold.corners[i], manifold.corners[(i + 1) % 4]);
    const struct bound *round = cut_by_lines(&manifold, near);
    add_manifold(&sum.volume, &manifold, round);
    return sum;
}

void flat_immerse_side(const struct pool *near, dvec3 from, dvec3 to, bool is_seam,
                       struct immersion *sum)
{
    struct wet_manifold manifold = {3, {vec_zero(), from, to}};
    const struct bound *round = cut_by_lines(&manifold, near);
    add_manifold(&sum->volume, &manifold, round);
    if (!is_seam)
        add_crossing(&sum->waterline, near, from, to);
}

static struct immersion immerse_prism(const struct pool *near, const struct polytope *prism)
{
    struct immersion sum = {0};
    uint32_t count = prism->vertex_count / 2;
    for (uint32_t i = 0; i < count; i++)
        flat_immerse_side(near, prism->outline[i].point, prism->outline[(i + 1) % count].point,
                          prism->outline[i].seam, &sum);
    return sum;
}

static struct immersion immerse_geometry(struct pool near, const struct geometry *geometry)
{
    if (!pool_narrow(&near, geometry->outer_radius))
        return (struct immersion){0};
    if (geometry->kind == GEOMETRY_BALL)
        return immerse_disc(&near, geometry->radius);
    return geometry->kind == GEOMETRY_BOX ? immerse_rect(&near, geometry->half_extents)
                                          : immerse_prism(&near, geometry->polytope);
}

static struct portion thickened(struct portion portion, double thickness)
{
    return (struct portion){portion.size * thickness, vec_scale(portion.moment, thickness)};
}

struct immersion flat_immerse(const struct pool *pool, const struct shape *shape)
{
    struct immersion sum =
        shape->parts ? (struct immersion){0} : immerse_geometry(*pool, &shape->geometry);
    for (uint32_t i = 0; shape->parts && i < shape->part_count; i++) {
        const struct convex_part *part = &shape->parts[i];
        struct pool seen = pool_seen_from(pool, part->center, quat_identity());
        immersion_add(&sum, immerse_geometry(seen, &part->geometry), part->center, quat_identity());
    }
    return (struct immersion){thickened(sum.volume, shape->thickness),
                              thickened(sum.waterline, shape->thickness)};
}
