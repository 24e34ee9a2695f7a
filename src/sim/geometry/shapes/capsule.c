#include "sim/geometry/shapes/primitives.h"
#include "sim/keys/settings.h"

/* A cylinder and two half balls, whose centres of mass lie 3r/8 beyond its ends. */
static struct mass_properties unit_mass_properties(const struct shape *shape)
{
    const struct capsule *capsule = (const struct capsule *)shape;
    double r = capsule->radius, h = shape->geometry.half_length;
    double barrel = 2 * PI * r * r * h, caps = 4 * PI / 3 * r * r * r;
    double along = (barrel / 2 + 0.4 * caps) * r * r;
    double across = barrel * (r * r / 4 + h * h / 3) + caps * (0.4 * r * r + h * h + 0.75 * h * r);
    return (struct mass_properties){.mass = barrel + caps,
                                    .inertia = mat_diagonal(vec(across, along, across))};
}

static double projected_area(const struct shape *shape, dvec3 direction)
{
    const struct capsule *capsule = (const struct capsule *)shape;
    double sine = sqrt(direction.x * direction.x + direction.z * direction.z);
    return capsule->radius * (PI * capsule->radius + 4 * shape->geometry.half_length * sine);
}

static bool prepare(void *entry, struct setup *setup)
{
    struct capsule *capsule = entry;
    double r = capsule->radius, half = capsule->height / 2 - r;
    capsule->shape.geometry = (struct geometry){half > 0 ? GEOMETRY_CAPSULE : GEOMETRY_BALL,
                                                r,
                                                .half_length = half,
                                                .inner_radius = r,
                                                .outer_radius = r + half,
                                                .flat = settings_are_flat(setup->settings)};
    return half >= 0 ||
           setup_fail(setup, "height",
                      "a capsule's height includes both caps, so it must be at least twice the "
                      "radius (%g)",
                      2 * capsule->radius);
}

static const struct key keys[] = {
    {KEY(KEY_NUMBER, struct capsule, radius), .unit = "m", .range = RANGE_POSITIVE,
     .required = true, .help = "Of the barrel and the caps"},
    {KEY(KEY_NUMBER, struct capsule, height), .unit = "m", .range = RANGE_POSITIVE,
     .required = true, .help = "From tip to tip"},
    {0},
};

const struct shape_type capsule_shape = {
    .table.name = "capsule",
    .table.summary = "A cylinder along Y with a half ball on each end.",
    .table.example = "{type: capsule, radius: 0.25, height: 1.8}",
    .table.size = sizeof(struct capsule),
    .table.keys = keys,
    .table.base = &shape_table,
    .table.prepare = prepare,
    .worlds = ANY_WORLD,
    .unit_mass_properties = unit_mass_properties,
    .projected_area = projected_area,
};
