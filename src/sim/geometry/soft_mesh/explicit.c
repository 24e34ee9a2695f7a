/* A mesh that the scene spells out. */
#include "sim/geometry/soft_mesh/mesh.h"

/* rad: so that 3.1416 passes for pi. */
static const double angle_slack = 1e-3;

struct given_particle {
    dvec3 position;
    double radius;
    bool internal;
};

struct given_spring {
    int64_t a, b;
    double stiffness, rest_length, break_strain;
    struct range limits;
};

struct given_angle {
    struct indices particles;
    double min, max, stiffness;
};

struct explicit_mesh {
    struct soft_mesh mesh;
    struct list particles, springs, angles;
    struct indices outline;
    struct tuples triangles;
};

static bool prepare_spring(void *entry, struct setup *setup)
{
    const struct given_spring *spring = entry;
    if (spring->a == spring->b)
        return setup_fail(setup, "b", "a spring cannot join particle %lld to itself",
                          (long long)spring->a);
    return soft_check_limits(setup, "limits", spring->limits);
}

static bool prepare_angle(void *entry, struct setup *setup)
{
    const struct given_angle *angle = entry;
    const uint32_t *at = angle->particles.items;
    if (angle->particles.count != 3 || at[0] == at[1] || at[1] == at[2] || at[2] == at[0])
        return setup_fail(setup, "particles", "an angle takes three different particles");
    double widest = (setup_is_flat(setup) ? 2 * PI : PI) + angle_slack;
    if (angle->min > widest || angle->max > widest)
        return setup_fail(setup, angle->max > widest ? "max" : "min",
                          "an angle is from 0 to %s, in radians; for degrees, write 90*deg",
                          setup_is_flat(setup) ? "2 pi" : "pi");
    return !(angle->min > angle->max) ||
           setup_fail(setup, "min", "\"min\" is %g, which is more than \"max\"", angle->min);
}

static bool add_spring(struct soft_mesh *mesh, const struct given_spring *given, size_t index,
                       struct setup *setup)
{
    int64_t last = given->a > given->b ? given->a : given->b;
    if (last >= (int64_t)mesh->particles.count)
        return setup_fail(
            setup, "springs",
            "springs[%zu] names particle %lld, but there are only %zu, counted from 0", index,
            (long long)last, mesh->particles.count);
    struct soft_spring spring = mesh_spring(mesh, (uint32_t)given->a, (uint32_t)given->b);
    spring.rest = given_or(given->rest_length, spring.rest);
    spring.stiffness = given->stiffness;
    spring.limits = given->limits;
    spring.break_strain = given->break_strain;
    mesh_add_spring(mesh, spring);
    return true;
}

static bool add_angle(struct soft_mesh *mesh, const struct given_angle *given, size_t index,
                      struct setup *setup)
{
    const uint32_t *at = given->particles.items;
    if (!mesh_check_indices(mesh, setup, "angles", at, 3))
        return false;
    dvec3 one = vec_sub(mesh_point(mesh, at[0]), mesh_point(mesh, at[1]));
    dvec3 other = vec_sub(mesh_point(mesh, at[2]), mesh_point(mesh, at[1]));
    if (vec_is_zero(one) || vec_is_zero(other))
        return setup_fail(setup, "angles", "two particles of angles[%zu] are at one place", index);
    double widest = given->min > PI + angle_slack || given->max > PI + angle_slack ? 2 * PI : PI;
    struct soft_angle angle = {{at[0], at[1], at[2]},
                               {scalar_min(given_or(given->min, 0), widest),
                                scalar_min(given_or(given->max, widest), widest)},
                               given_or(given->stiffness, INFINITY)};
    if (!is_given(given->min) && !is_given(given->max))
        angle.range.low = angle.range.high =
            scalar_atan2(vec_length(vec_cross(one, other)), vec_dot(one, other));
    return ARRAY_APPEND(mesh->arena, mesh->angles, angle);
}

static bool add_boundary(struct explicit_mesh *given, struct setup *setup)
{
    bool flat = setup_is_flat(setup);
    if (flat && given->triangles.count)
        return setup_fail(setup, "triangles", "in 2D a mesh has an \"outline\", not triangles");
    if (!flat && given->outline.count)
        return setup_fail(setup, "outline",
                          "an outline needs \"dimensions: 2\"; in 3D a mesh has \"triangles\"");
    if (given->outline.count)
        return mesh_add_outline(&given->mesh, setup, "outline", given->outline.items,
                                given->outline.count);
    if (given->triangles.count)
        return mesh_add_surface(&given->mesh, setup, "triangles", given->triangles);
    mesh_add_spring_segments(&given->mesh);
    return true;
}

static bool prepare(void *entry, struct setup *setup)
{
    struct explicit_mesh *given = entry;
    struct soft_mesh *mesh = &given->mesh;
    if (!mesh_begin(mesh, setup, "particles", (double)given->particles.count))
        return false;
    for (size_t i = 0; i < given->particles.count; i++) {
        const struct given_particle *particle = given->particles.items[i];
        mesh_add_particle(mesh, (struct soft_particle){particle->position, particle->radius,
                                                       .internal = particle->internal});
    }
    bool added = !mesh->arena->failed;
    for (size_t i = 0; added && i < given->springs.count; i++)
        added = add_spring(mesh, given->springs.items[i], i, setup);
    for (size_t i = 0; added && i < given->angles.count; i++)
        added = add_angle(mesh, given->angles.items[i], i, setup);
    return added && add_boundary(given, setup) && mesh_finish(mesh, setup);
}

static const struct key_table particle_table = {
    .name = "particle",
    .summary = "A particle of an explicit mesh. A bare position stands for one.",
    .example = "{position: [0, 1, 0], radius: 0.05}",
    .size = sizeof(struct given_particle),
    .shorthand = "position",
    .keys =
        (const struct key[]){
            {KEY(KEY_VECTOR, struct given_particle, position), .unit = "m", .required = true,
             .help = "In the body's frame"},
            {KEY(KEY_NUMBER, struct given_particle, radius), .unit = "m",
             .range = RANGE_NOT_NEGATIVE, .absent = "the body's particle_radius",
             .help = "How far from it the surface lies"},
            {KEY(KEY_BOOL, struct given_particle, internal), .help = "It touches nothing"},
            {0},
        },
};

static const struct key_table spring_table = {
    .name = "mesh_spring",
    .summary = "A spring of an explicit mesh. [A, B] stands for {a: A, b: B}.",
    .example = "{a: 0, b: 1, stiffness: 200, limits: [0.5, 1.1]}",
    .size = sizeof(struct given_spring),
    .or_pair = true,
    .prepare = prepare_spring,
    .keys =
        (const struct key[]){
            {KEY(KEY_INTEGER, struct given_spring, a), .range = RANGE_NOT_NEGATIVE,
             .required = true, .help = "A particle, counted from 0"},
            {KEY(KEY_INTEGER, struct given_spring, b), .range = RANGE_NOT_NEGATIVE,
             .required = true, .help = "Another"},
            {KEY(KEY_NUMBER, struct given_spring, stiffness), .unit = "N/m",
             .range = RANGE_NOT_NEGATIVE, .absent = "the body's", .help = "Of this spring"},
            {KEY(KEY_NUMBER, struct given_spring, rest_length), .unit = "m",
             .range = RANGE_NOT_NEGATIVE, .absent = "the initial length",
             .help = "At which it pulls nothing"},
            {KEY(KEY_RANGE, struct given_spring, limits), .absent = "the body's stretch_limits",
             .help = "Its least and greatest length, as ratios of the rest length"},
            {KEY(KEY_NUMBER, struct given_spring, break_strain), .range = RANGE_POSITIVE,
             .no_limit = 1, .absent = "the body's",
             .help = "It tears when it has stretched by this share of its rest length"},
            {0},
        },
};

static const struct key_table angle_table = {
    .name = "mesh_angle",
    .summary = "Keeps the angle at the second of three particles in a range, or else as it starts.",
    .example = "{particles: [0, 1, 2], min: 60*deg, max: 120*deg}",
    .size = sizeof(struct given_angle),
    .shorthand = "particles",
    .prepare = prepare_angle,
    .keys =
        (const struct key[]){
            {KEY(KEY_INDICES, struct given_angle, particles), .required = true,
             .help = "Three, with the corner in the middle"},
            {KEY(KEY_NUMBER, struct given_angle, min), .unit = "rad", .range = RANGE_NOT_NEGATIVE,
             .absent = "0, or with no max the initial angle", .help = "The least angle"},
            {KEY(KEY_NUMBER, struct given_angle, max), .unit = "rad", .range = RANGE_NOT_NEGATIVE,
             .absent = "pi, or with no min the initial angle",
             .help =
                 "The greatest angle. In 2D it may pass pi, and is then measured anticlockwise"},
            {KEY(KEY_NUMBER, struct given_angle, stiffness), .unit = "N m/rad",
             .range = RANGE_POSITIVE, .no_limit = 1, .absent = "rigid",
             .help = "Outside its range"},
            {0},
        },
};

static const struct key keys[] = {
    {KEY(KEY_LIST, struct explicit_mesh, particles), .table = &particle_table, .required = true,
     .help = "Each is a position, or {position, radius, internal}"},
    {KEY(KEY_LIST, struct explicit_mesh, springs), .table = &spring_table,
     .help =
         "Each is a pair of particles, or {a, b, stiffness, rest_length, limits, break_strain}"},
    {KEY(KEY_LIST, struct explicit_mesh, angles), .table = &angle_table,
     .help = "Each is {particles, min, max, stiffness}"},
    {KEY(KEY_INDICES, struct explicit_mesh, outline), .absent = "none",
     .help = "In 2D, the particles around its area, in either winding"},
    {KEY(KEY_TUPLES, struct explicit_mesh, triangles), .width = 3, .absent = "none",
     .help = "In 3D, its surface, in any winding"},
    {0},
};

const struct soft_mesh_type soft_explicit = {
    .table = {.name = "explicit",
              .summary = "Particles and springs, one by one. With no outline or triangles, its "
                         "springs are what touches.",
              .example = "{type: explicit, particles: [[0, 0, 0], [0, -1, 0]], springs: [[0, 1]]}",
              .size = sizeof(struct explicit_mesh),
              .keys = keys,
              .prepare = prepare},
};
