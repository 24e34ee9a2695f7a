#include "sim/geometry/shapes/primitives.h"

static struct mass_properties unit_mass_properties(const struct shape *shape)
{
    double square = scalar_square(shape->geometry.radius), area = PI * square;
    double across = area * (3 * square + 1) / 12;
    return (struct mass_properties){
        .mass = area, .inertia = mat_diagonal(vec(across, across, area * square / 2))};
}

static double projected_area(const struct shape *shape, dvec3 direction)
{
    (void)direction;
    return 2 * shape->geometry.radius;
}

static bool prepare(void *entry, struct setup *setup)
{
    (void)setup;
    struct sphere *circle = entry;
    double r = circle->radius;
    circle->shape.geometry =
        (struct geometry){GEOMETRY_BALL, r, .inner_radius = r, .outer_radius = r, .flat = true};
    circle->shape.thickness = 1;
    return true;
}

static const struct key keys[] = {
    {KEY(KEY_NUMBER, struct sphere, radius), .unit = "m", .range = RANGE_POSITIVE, .required = true,
     .help = "The radius"},
    {0},
};

const struct shape_type circle_shape = {
    .table.name = "circle",
    .table.summary = "In 2D, a disc that is 1 m thick.",
    .table.example = "{type: circle, radius: 0.25}",
    .table.size = sizeof(struct sphere),
    .table.keys = keys,
    .table.base = &shape_table,
    .table.prepare = prepare,
    .worlds = ONLY_2D,
    .unit_mass_properties = unit_mass_properties,
    .projected_area = projected_area,
};
