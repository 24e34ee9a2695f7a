#include "sim/geometry/shapes/primitives.h"
#include "sim/keys/settings.h"

static struct mass_properties unit_mass_properties(const struct shape *shape)
{
    dvec3 half = ((const struct cuboid *)shape)->half_extents;
    double volume = 8 * half.x * half.y * half.z;
    dvec3 s = vec_mul(half, half);
    dvec3 moments = vec_scale(vec(s.y + s.z, s.z + s.x, s.x + s.y), volume / 3);
    return (struct mass_properties){.mass = volume, .inertia = mat_diagonal(moments)};
}

static double projected_area(const struct shape *shape, dvec3 direction)
{
    dvec3 half = ((const struct cuboid *)shape)->half_extents;
    return 4 * vec_dot(vec_abs(direction), vec(half.y * half.z, half.z * half.x, half.x * half.y));
}

bool box_resolve_extents(dvec3 *size, dvec3 *half_extents, struct setup *setup)
{
    if (is_given(size->x) == is_given(half_extents->x))
        return setup_fail(setup, "half_extents", "a box needs either \"size\" or \"half_extents\"");
    if (is_given(size->x))
        *half_extents = vec_scale(*size, 0.5);
    *size = vec_all(NAN);
    return true;
}

static bool prepare(void *entry, struct setup *setup)
{
    struct cuboid *box = entry;
    if (!box_resolve_extents(&box->size, &box->half_extents, setup))
        return false;
    dvec3 half = box->half_extents;
    bool flat = settings_are_flat(setup->settings);
    box->shape.geometry = flat ? geometry_of_rect(half.x, half.y) : geometry_of_box(half);
    box->shape.thickness = flat ? 2 * half.z : 0;
    return true;
}

static bool prepare_rect(void *entry, struct setup *setup)
{
    const struct cuboid *box = entry;
    const char *key = is_given(box->size.x) ? "size" : "half_extents";
    return prepare(entry, setup) &&
           (box->shape.thickness == 1 ||
            setup_fail(setup, key, "a rect is 1 m thick; give two lengths, or use a box"));
}

static const struct key keys[] = {BOX_EXTENT_KEYS(struct cuboid), {0}};

const struct shape_type box_shape = {
    .table.name = "box",
    .table.summary = "A solid cuboid.",
    .table.example = "{type: box, size: [1, 0.5, 2]}",
    .table.size = sizeof(struct cuboid),
    .table.keys = keys,
    .table.base = &shape_table,
    .table.prepare = prepare,
    .worlds = ANY_WORLD,
    .unit_mass_properties = unit_mass_properties,
    .projected_area = projected_area,
};

const struct shape_type rect_shape = {
    .table.name = "rect",
    .table.summary = "In 2D, a rectangle that is 1 m thick.",
    .table.example = "{type: rect, size: [2, 0.5]}",
    .table.size = sizeof(struct cuboid),
    .table.keys = keys,
    .table.base = &shape_table,
    .table.prepare = prepare_rect,
    .worlds = ONLY_2D,
    .unit_mass_properties = unit_mass_properties,
    .projected_area = projected_area,
};
