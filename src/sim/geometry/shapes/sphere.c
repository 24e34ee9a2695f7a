#include "sim/geometry/shapes/primitives.h"
#include "sim/keys/settings.h"

static struct mass_properties unit_mass_properties(const struct shape *shape)
{
    double r = ((const struct sphere *)shape)->radius;
    double volume = 4 * PI / 3 * r * r * r;
    return (struct mass_properties){.mass = volume, .inertia = mat_scalar(0.4 * volume * r * r)};
}

static double projected_area(const struct shape *shape, dvec3 direction)
{
    (void)direction;
    return PI * scalar_square(((const struct sphere *)shape)->radius);
}

static bool prepare(void *entry, struct setup *setup)
{
    struct sphere *sphere = entry;
    double r = sphere->radius;
    sphere->shape.geometry =
        (struct geometry){GEOMETRY_BALL, r, .inner_radius = r, .outer_radius = r,
                          .flat = settings_are_flat(setup->settings)};
    return true;
}

static const struct key keys[] = {
    {KEY(KEY_NUMBER, struct sphere, radius), .unit = "m", .range = RANGE_POSITIVE, .required = true,
     .help = "The radius"},
    {0},
};

const struct shape_type sphere_shape = {
    .table.name = "sphere",
    .table.summary = "A solid ball.",
    .table.example = "{type: sphere, radius: 0.1}",
    .table.size = sizeof(struct sphere),
    .table.keys = keys,
    .table.base = &shape_table,
    .table.prepare = prepare,
    .worlds = ANY_WORLD,
    .unit_mass_properties = unit_mass_properties,
    .projected_area = projected_area,
};
