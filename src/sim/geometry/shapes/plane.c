#include "sim/geometry/shapes/primitives.h"
#include "sim/keys/settings.h"

static bool prepare(void *entry, struct setup *setup)
{
    struct plane *plane = entry;
    if (!is_given(plane->normal.x))
        plane->normal = settings_up(setup->settings);
    plane->shape.geometry =
        (struct geometry){GEOMETRY_PLANE, .plane = {vec_normalize(plane->normal), plane->offset},
                          .inner_radius = INFINITY, .outer_radius = INFINITY,
                          .flat = settings_are_flat(setup->settings)};
    return true;
}

static const struct key keys[] = {
    {KEY(KEY_VECTOR, struct plane, normal), .range = RANGE_NOT_ZERO, .absent = "up",
     .help = "Points out of the solid side; its length does not matter"},
    {KEY(KEY_NUMBER, struct plane, offset), .unit = "m",
     .help = "The distance from the origin, along the normal"},
    {0},
};

const struct shape_type plane_shape = {
    .table.name = "plane",
    .table.summary = "An infinite plane with solid behind it. Its body is static or kinematic.",
    .table.law = "normal . x = offset",
    .table.example = "{type: plane, normal: [0, 1, 0], offset: -2}",
    .table.size = sizeof(struct plane),
    .table.keys = keys,
    .table.base = &shape_table,
    .table.prepare = prepare,
    .worlds = ANY_WORLD,
};
