#include "sim/geometry/fluid/flat.h"

#include <assert.h>

/* A convex polygon, anticlockwise. Each cut adds at most one corner, rounding aside. */
struct wet_polygon {
    int count;
    dvec3 corners[2 * (4 + MAX_POOL_BOUNDARIES)];
};

static struct wet_polygon clip_polygon(const struct wet_polygon *whole,
                                       const struct pool_boundary *line)
{
    struct wet_polygon rest = {0};
    for (int i = 0; i < whole->count && rest.count + 2 <= (int)COUNT_OF(rest.corners); i++) {
        dvec3 from = whole->corners[i], to = whole->corners[(i + 1) % whole->count];
        double start = boundary_depth(line, from), end = boundary_depth(line, to);
        if (start > 0)
            rest.corners[rest.count++] = from;
        if ((start > 0) != (end > 0))
            rest.corners[rest.count++] =
                vec_add_scaled(from, vec_sub(to, from), start / (start - end));
    }
    return rest;
}

/* Clips it to the straight boundaries, and returns the circular one, or NULL. */
static const struct pool_boundary *clip_to_lines(struct wet_polygon *polygon,
                                                 const struct fluid_pool *pool)
{
    const struct pool_boundary *circle = NULL;
    for (const struct pool_boundary *boundary = pool->boundaries;
         boundary < pool->boundaries + pool->count; boundary++) {
        if (boundary->radius > 0)
            circle = boundary;
        else
            *polygon = clip_polygon(polygon, boundary);
    }
    return circle;
}

/* The triangle and the sector have signed areas, and their apex at the origin. */
static void add_triangle(struct moments *sum, dvec3 a, dvec3 b)
{
    portion_add(sum, vec_cross(a, b).z / 2, vec_scale(vec_add(a, b), 1.0 / 3));
}

static void add_sector(struct moments *sum, dvec3 a, dvec3 b, double radius)
{
    dvec3 chord = vec_sub(vec_normalize(b), vec_normalize(a));
    sum->size += radius * radius * scalar_atan2(vec_cross(a, b).z, vec_dot(a, b)) / 2;
    sum->moment =
        vec_add_scaled(sum->moment, vec(chord.y, -chord.x, 0), radius * radius * radius / 3);
}

/* The part within a disc of the triangle that a side makes with the disc's centre, the origin. */
static void add_wedge(struct moments *sum, dvec3 from, dvec3 to, double radius)
{
    dvec3 side = vec_sub(to, from);
    double square = vec_length_squared(side);
    if (square == 0)
        return;
    double middle = -vec_dot(from, side) / square;
    double half_chord_squared =
        radius * radius - vec_length_squared(vec_add_scaled(from, side, middle));
    double half = sqrt(scalar_max(half_chord_squared, 0) / square);
    double enters = scalar_clamp(middle - half, 0, 1), leaves = scalar_clamp(middle + half, 0, 1);
    dvec3 in = vec_add_scaled(from, side, enters), out = vec_add_scaled(from, side, leaves);
    if (enters > 0)
        add_sector(sum, from, in, radius);
    add_triangle(sum, in, out);
    if (leaves < 1)
        add_sector(sum, out, to, radius);
}

/* Adds the area that lies within a disc, or with NULL all of it. */
static void add_polygon(struct moments *sum, const struct wet_polygon *polygon,
                        const struct pool_boundary *disc)
{
    dvec3 origin = disc ? disc->center : vec_zero();
    struct moments about = {0};
    for (int i = 0; i < polygon->count; i++) {
        dvec3 from = vec_sub(polygon->corners[i], origin);
        dvec3 to = vec_sub(polygon->corners[(i + 1) % polygon->count], origin);
        if (disc)
            add_wedge(&about, from, to, disc->radius);
        else
            add_triangle(&about, from, to);
    }
    portion_add(sum, about.size, origin);
    sum->moment = vec_add(sum->moment, about.moment);
}

static struct wet_polygon rectangle(double x, double y)
{
    return (struct wet_polygon){4, {vec(x, -y, 0), vec(x, y, 0), vec(-x, y, 0), vec(-x, -y, 0)}};
}

static void add_crossing(struct moments *waterline, const struct fluid_pool *culled, dvec3 from,
                         dvec3 to)
{
    if (culled->count != 1 || culled->boundaries->radius > 0)
        return;
    double start = boundary_depth(culled->boundaries, from),
           end = boundary_depth(culled->boundaries, to);
    if ((start > 0) != (end > 0))
        portion_add(waterline, 1, vec_add_scaled(from, vec_sub(to, from), start / (start - end)));
}

/* Two discs share a segment of each, on either side of the line through their crossings. */
static void add_lens(struct moments *sum, const struct wet_polygon *polygon,
                     const struct pool_boundary *own, const struct pool_boundary *other)
{
    double distance = vec_length(other->center);
    if (distance <= own->radius - other->radius) {
        add_polygon(sum, polygon, other);
        return;
    }
    dvec3 toward = vec_scale(other->center, 1 / distance);
    double offset =
        ((distance - other->radius) * (distance + other->radius) + scalar_square(own->radius)) /
        (2 * distance);
    struct wet_polygon near =
        clip_polygon(polygon, &(struct pool_boundary){.normal = toward, .offset = offset});
    struct wet_polygon far = clip_polygon(
        polygon, &(struct pool_boundary){.normal = vec_negate(toward), .offset = -offset});
    add_polygon(sum, &near, other);
    add_polygon(sum, &far, own);
}

static struct immersion immerse_disc(const struct fluid_pool *culled, double radius)
{
    struct immersion sum = {0};
    if (culled->count == 0)
        return (struct immersion){.volume.size = PI * radius * radius};
    struct wet_polygon polygon = rectangle(2 * radius, 2 * radius);
    const struct pool_boundary own = {.radius = radius}, *circle = clip_to_lines(&polygon, culled);
    if (circle)
        add_lens(&sum.volume, &polygon, &own, circle);
    else
        add_polygon(&sum.volume, &polygon, &own);
    if (culled->count == 1 && !circle)
        portion_add(&sum.waterline, 2,
                    vec_scale(culled->boundaries->normal, culled->boundaries->offset));
    return sum;
}

static struct immersion immerse_rect(const struct fluid_pool *culled, dvec3 half)
{
    struct immersion sum = {0};
    struct wet_polygon polygon = rectangle(half.x, half.y);
    for (int i = 0; i < 4; i++)
        add_crossing(&sum.waterline, culled, polygon.corners[i], polygon.corners[(i + 1) % 4]);
    const struct pool_boundary *circle = clip_to_lines(&polygon, culled);
    add_polygon(&sum.volume, &polygon, circle);
    return sum;
}

void flat_immerse_side(const struct fluid_pool *culled, dvec3 from, dvec3 to, bool is_seam,
                       struct immersion *sum)
{
    struct wet_polygon polygon = {3, {vec_zero(), from, to}};
    const struct pool_boundary *circle = clip_to_lines(&polygon, culled);
    add_polygon(&sum->volume, &polygon, circle);
    if (!is_seam)
        add_crossing(&sum->waterline, culled, from, to);
}

static struct immersion immerse_prism(const struct fluid_pool *culled, const struct polytope *prism)
{
    struct immersion sum = {0};
    uint32_t count = prism->vertex_count / 2;
    for (uint32_t i = 0; i < count; i++)
        flat_immerse_side(culled, prism->outline[i].point, prism->outline[(i + 1) % count].point,
                          prism->outline[i].seam, &sum);
    return sum;
}

static struct immersion immerse_geometry(struct fluid_pool culled, const struct geometry *geometry)
{
    if (!pool_cull(&culled, geometry->outer_radius))
        return (struct immersion){0};
    if (geometry->kind == GEOMETRY_BALL)
        return immerse_disc(&culled, geometry->radius);
    return geometry->kind == GEOMETRY_BOX ? immerse_rect(&culled, geometry->half_extents)
                                          : immerse_prism(&culled, geometry->polytope);
}

static struct moments thickened(struct moments portion, double thickness)
{
    return (struct moments){portion.size * thickness, vec_scale(portion.moment, thickness)};
}

struct immersion flat_immerse(const struct fluid_pool *pool, const struct shape *shape)
{
    assert(shape->thickness > 0);
    struct immersion sum =
        shape->parts ? (struct immersion){0} : immerse_geometry(*pool, &shape->geometry);
    for (uint32_t i = 0; shape->parts && i < shape->part_count; i++) {
        const struct convex_part *part = &shape->parts[i];
        struct fluid_pool local = pool_in_frame(pool, part->center, quat_identity());
        immersion_add(&sum, immerse_geometry(local, &part->geometry), part->center,
                      quat_identity());
    }
    return (struct immersion){thickened(sum.volume, shape->thickness),
                              thickened(sum.waterline, shape->thickness)};
}
