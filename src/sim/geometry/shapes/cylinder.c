#include "sim/geometry/shapes/primitives.h"

static struct mass_properties unit_mass_properties(const struct shape *shape)
{
    const struct cylinder *cylinder = (const struct cylinder *)shape;
    double r = cylinder->radius, h = cylinder->height;
    double volume = PI * r * r * h, across = volume * (3 * r * r + h * h) / 12;
    return (struct mass_properties){
        .mass = volume, .inertia = mat_diagonal(vec(across, volume * r * r / 2, across))};
}

static double projected_area(const struct shape *shape, dvec3 direction)
{
    const struct cylinder *cylinder = (const struct cylinder *)shape;
    double r = cylinder->radius;
    double sine = sqrt(direction.x * direction.x + direction.z * direction.z);
    return r * (PI * r * fabs(direction.y) + 2 * cylinder->height * sine);
}

static bool prepare(void *entry, struct setup *setup)
{
    (void)setup;
    struct cylinder *cylinder = entry;
    double r = cylinder->radius, half = cylinder->height / 2;
    cylinder->shape.geometry = (struct geometry){GEOMETRY_CYLINDER, r, .half_length = half,
                                                 .inner_radius = scalar_min(r, half),
                                                 .outer_radius = sqrt(r * r + half * half)};
    return true;
}

static const struct key keys[] = {
    {KEY(KEY_NUMBER, struct cylinder, radius), .unit = "m", .range = RANGE_POSITIVE,
     .required = true, .help = "The radius"},
    {KEY(KEY_NUMBER, struct cylinder, height), .unit = "m", .range = RANGE_POSITIVE,
     .required = true, .help = "From end to end"},
    {0},
};

const struct shape_type cylinder_shape = {
    .table.name = "cylinder",
    .table.summary = "A truly round cylinder along Y.",
    .table.example = "{type: cylinder, radius: 0.3, height: 0.9}",
    .table.size = sizeof(struct cylinder),
    .table.keys = keys,
    .table.base = &shape_table,
    .table.prepare = prepare,
    .unit_mass_properties = unit_mass_properties,
    .projected_area = projected_area,
};
