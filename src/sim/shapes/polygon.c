#include "sim/model.h"
#include "sim/shapes/faceted.h"
#include "sim/shapes/outline.h"

struct polygon {
    struct shape shape;
    struct point_array points;
};

/* What polygons of the same points share. */
struct tiling {
    struct point_array outline;
    const struct convex_part *parts;
    uint32_t part_count;
};

static struct mass_properties unit_solid(const struct shape *shape)
{
    return outline_solid(shape->outline);
}

static double projected_area(const struct shape *shape, dvec3 direction)
{
    double low = INFINITY, high = -INFINITY;
    for (uint32_t i = 0; i < shape->outline.count; i++) {
        double across = vec_cross(direction, shape->outline.items[i]).z;
        low = scalar_min(low, across);
        high = scalar_max(high, across);
    }
    return high - low;
}

static const struct tiling *find_tiling(struct setup *setup, const char *key,
                                        struct point_array points)
{
    struct tiling *tiling = memo_record(setup->memo, &setup->model->arena, sizeof *tiling,
                                        "polygon %p", (const void *)points.items);
    if (tiling && !tiling->parts && outline_tidy(setup, key, points, &tiling->outline))
        tiling->parts = outline_split(setup, key, tiling->outline, &tiling->part_count);
    return tiling && tiling->parts ? tiling : NULL;
}

static bool prepare(void *entry, struct setup *setup)
{
    struct polygon *polygon = entry;
    struct shape *shape = &polygon->shape;
    const struct tiling *tiling = find_tiling(setup, "points", polygon->points);
    if (!tiling)
        return false;
    shape->outline = tiling->outline;
    shape->parts = tiling->parts;
    shape->part_count = tiling->part_count;
    shape->thickness = 1;
    dvec3 half = vec_zero();
    for (uint32_t i = 0; i < shape->outline.count; i++)
        half = vec_max(half, vec_abs(shape->outline.items[i]));
    shape->form = form_of_rect(half.x, half.y);
    return true;
}

static const struct key keys[] = {
    {KEY(KEY_POINTS, struct polygon, points), .unit = "m", .required = true,
     .help = "Its corners in order, either way round; it may not cross itself"},
    {0},
};

const struct shape_type polygon_shape = {
    .table.name = "polygon",
    .table.summary = "In 2D, a convex or concave polygon that is 1 m thick.",
    .table.example = "{type: polygon, points: [[0, 0], [2, 0], [2, 1], [1, 0.5], [0, 1]]}",
    .table.size = sizeof(struct polygon),
    .table.keys = keys,
    .table.base = &shape_table,
    .table.prepare = prepare,
    .worlds = ONLY_2D,
    .unit_solid = unit_solid,
    .projected_area = projected_area,
};
