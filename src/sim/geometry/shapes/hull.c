#include "sim/geometry/mesh/convex_hull.h"
#include "sim/geometry/shapes/faceted.h"

struct hull_entry {
    struct shape shape;
    struct point_array points;
    struct raw_mesh file;
    struct variable scale;
    const struct convex_hull *convex;
};

static struct mass_properties unit_mass_properties(const struct shape *shape)
{
    return ((const struct hull_entry *)shape)->convex->solid;
}

static double projected_area(const struct shape *shape, dvec3 direction)
{
    return surface_projected_area(shape->surface, direction);
}

bool scale_factors(struct setup *setup, struct variable scale, dvec3 *factors)
{
    *factors = scale.is_vector ? scale.value : vec_all(scale.value.x);
    return (factors->x != 0 && factors->y != 0 && factors->z != 0) ||
           setup_fail(setup, "scale", "a scale of zero would flatten the shape");
}

/* Shapes with the same points share one unscaled hull, and at the same scale the scaled one too. */
static const struct convex_hull *find_hull(struct setup *setup, const char *key,
                                           struct point_array points, dvec3 scale)
{
    struct arena *arena = setup->arena;
    const void *id = points.items;
    size_t size = sizeof(const struct convex_hull *);
    const struct convex_hull **unscaled = memo_record(setup->memo, arena, size, "hull %p", id);
    const struct convex_hull **scaled =
        memo_record(setup->memo, arena, size, "hull %p %a %a %a", id, scale.x, scale.y, scale.z);
    if (!unscaled || !scaled)
        return NULL;
    if (!*unscaled)
        *unscaled = convex_hull_create(setup, key, points);
    if (*unscaled && !*scaled)
        *scaled = convex_hull_scale(setup, *unscaled, scale);
    return *scaled;
}

static bool prepare(void *entry, struct setup *setup)
{
    struct hull_entry *hull = entry;
    bool from_file = hull->file.vertices.items != NULL;
    if (from_file == (hull->points.items != NULL))
        return setup_fail(setup, "file", "a hull needs either \"points\" or \"file\"");
    if (from_file)
        hull->points = hull->file.vertices;
    dvec3 scale;
    if (!scale_factors(setup, hull->scale, &scale))
        return false;
    hull->convex = find_hull(setup, from_file ? "file" : "points", hull->points, scale);
    if (!hull->convex)
        return false;
    hull->shape.geometry = hull->convex->geometry;
    hull->shape.surface = &hull->convex->surface;
    hull->shape.surface_is_closed = true;
    return true;
}

static const struct key keys[] = {
    {KEY(KEY_POINTS, struct hull_entry, points), .unit = "m", .absent = "the file's vertices",
     .help = "At least four, not all in one plane; those inside are ignored"},
    {KEY(KEY_MESH_FILE, struct hull_entry, file), .absent = "none", .not_shown = true,
     .help = "An OBJ or STL file, in place of points"},
    {SCALE_KEY(struct hull_entry)},
    {0},
};

const struct shape_type hull_shape = {
    .table.name = "hull",
    .table.summary = "The smallest convex solid around some points.",
    .table.example = "{type: hull, points: [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]}",
    .table.size = sizeof(struct hull_entry),
    .table.keys = keys,
    .table.base = &shape_table,
    .table.prepare = prepare,
    .unit_mass_properties = unit_mass_properties,
    .projected_area = projected_area,
};
