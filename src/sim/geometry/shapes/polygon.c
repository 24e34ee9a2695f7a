#include "sim/geometry/mesh/outline.h"
#include "sim/geometry/shapes/faceted.h"
#include "sim/geometry/soft_mesh/file.h"

struct polygon_entry {
    struct shape shape;
    struct point_array points;
    struct soft_file file;
    struct soft_mesh *mesh;
    struct variable scale;
};

/* What polygons of the same points share. */
struct decomposition {
    struct point_array outline;
    const struct convex_part *parts;
    uint32_t part_count;
};

static struct mass_properties unit_mass_properties(const struct shape *shape)
{
    return outline_mass_properties(shape->outline);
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

static const struct decomposition *find_decomposition(struct setup *setup, const char *key,
                                                      struct point_array points, dvec3 scale)
{
    struct decomposition *decomposition =
        memo_record(setup->memo, setup->arena, sizeof *decomposition, "polygon %p at %a %a",
                    (const void *)points.items, scale.x, scale.y);
    if (!decomposition || decomposition->parts)
        return decomposition;
    dvec3 *scaled = ARENA_NEW(setup->arena, dvec3, points.count);
    for (uint32_t i = 0; scaled && i < points.count; i++)
        scaled[i] = vec_mul(points.items[i], scale);
    if (scaled && outline_simplify(setup, key, (struct point_array){scaled, points.count},
                                   &decomposition->outline))
        decomposition->parts =
            outline_decompose(setup, key, decomposition->outline, &decomposition->part_count);
    return decomposition->parts ? decomposition : NULL;
}

/* The corners as they are given, and the key that gives them. */
static bool find_corners(const struct polygon_entry *polygon, struct setup *setup, const char **key,
                         struct point_array *corners)
{
    if (!!polygon->points.items + !!polygon->file.text + !!polygon->mesh != 1)
        return setup_fail(setup, NULL,
                          "a polygon needs \"points\", \"file\" or \"mesh\", and only one");
    *key = polygon->mesh ? "mesh" : polygon->file.text ? "file" : "points";
    *corners = polygon->points;
    if (!polygon->file.text)
        return !polygon->mesh || mesh_outline(polygon->mesh, setup, *key, corners);

    struct {
        struct soft_mesh mesh;
        struct point_array outline;
    } *traced = memo_record(setup->memo, setup->arena, sizeof *traced, "outline of %p",
                            (const void *)polygon->file.text);
    if (!traced)
        return false;
    if (!traced->mesh.arena) {
        struct point_array outline;
        if (!mesh_from_file(&traced->mesh, setup, *key, &polygon->file,
                            (struct variable){.value.x = 1}) ||
            !mesh_outline(&traced->mesh, setup, *key, &outline))
            return false;
        traced->outline = outline;
    }
    *corners = traced->outline;
    return corners->items || setup_fail(setup, *key, "this file gives no polygon");
}

static bool prepare(void *entry, struct setup *setup)
{
    struct polygon_entry *polygon = entry;
    struct shape *shape = &polygon->shape;
    const char *key = NULL;
    struct point_array corners = {0};
    dvec3 scale;
    if (!find_corners(polygon, setup, &key, &corners) ||
        !mesh_read_scale(setup, polygon->scale, &scale))
        return false;
    const struct decomposition *decomposition = find_decomposition(setup, key, corners, scale);
    if (!decomposition)
        return false;
    shape->outline = decomposition->outline;
    shape->parts = decomposition->parts;
    shape->part_count = decomposition->part_count;
    shape->thickness = 1;
    dvec3 half = vec_zero();
    for (uint32_t i = 0; i < shape->outline.count; i++)
        half = vec_max(half, vec_abs(shape->outline.items[i]));
    shape->geometry = geometry_of_rect(half.x, half.y);
    return true;
}

static const struct key keys[] = {
    {KEY(KEY_POINTS, struct polygon_entry, points), .unit = "m", .absent = "from the file or mesh",
     .help = "Its corners in order, either way round; it may not cross itself"},
    {KEY(KEY_SOFT_FILE, struct polygon_entry, file), .absent = "none",
     .help = "A QuarkPhysics .qmesh or a flat OBJ file, whose outline it takes"},
    {KEY(KEY_ENTRY, struct polygon_entry, mesh), .family = &soft_mesh_family, .absent = "none",
     .help = "A soft mesh, whose outline it takes"},
    {KEY(KEY_VALUE, struct polygon_entry, scale), .fallback = 1,
     .help = "Multiplies its corners: one number, or one for each axis"},
    {0},
};

const struct shape_type polygon_shape = {
    .table.name = "polygon",
    .table.summary = "In 2D, a convex or concave polygon that is 1 m thick.",
    .table.example = "{type: polygon, points: [[0, 0], [2, 0], [2, 1], [1, 0.5], [0, 1]]}",
    .table.size = sizeof(struct polygon_entry),
    .table.keys = keys,
    .table.base = &shape_table,
    .table.prepare = prepare,
    .worlds = ONLY_2D,
    .unit_mass_properties = unit_mass_properties,
    .projected_area = projected_area,
};
