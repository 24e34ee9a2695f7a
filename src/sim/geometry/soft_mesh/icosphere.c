/* An icosphere: an icosahedron whose triangles are repeatedly split in four and projected onto a
 * sphere. */
#include "sim/geometry/soft_mesh/mesh.h"

struct icosphere {
    struct soft_mesh mesh;
    double radius;
    int64_t subdivisions;
};

static void add_toward(struct icosphere *sphere, dvec3 direction)
{
    mesh_add_point(&sphere->mesh, vec_scale(vec_normalize(direction), sphere->radius), false);
}

/* The corners of three golden rectangles. */
static void add_corners(struct icosphere *sphere)
{
    for (int i = 0; i < 12; i++) {
        dvec3 corner = vec_zero();
        corner.at[i / 4] = i & 1 ? -1 : 1;
        corner.at[(i / 4 + 1) % 3] = (i & 2 ? -1 : 1) * (1 + sqrt(5)) / 2;
        add_toward(sphere, corner);
    }
}

static dvec3 direction_of(const struct icosphere *sphere, uint32_t particle)
{
    return vec_scale(mesh_point(&sphere->mesh, particle), 1 / sphere->radius);
}

/* Corners that share an edge are the only ones less than a right angle apart. */
static void add_faces(struct icosphere *sphere)
{
    for (uint32_t i = 0; i < 12; i++) {
        for (uint32_t j = i + 1; j < 12; j++) {
            for (uint32_t k = i + 1; k < 12; k++) {
                dvec3 a = direction_of(sphere, i), b = direction_of(sphere, j),
                      c = direction_of(sphere, k);
                if (j != k && vec_dot(a, b) > 0 && vec_dot(b, c) > 0 && vec_dot(c, a) > 0 &&
                    vec_dot(vec_cross(a, b), c) > 0)
                    mesh_add_triangle(&sphere->mesh, i, j, k);
            }
        }
    }
}

static void subdivide(struct icosphere *sphere, struct arena *scratch)
{
    struct soft_mesh *mesh = &sphere->mesh;
    uint32_t sides = 0;
    const uint32_t *twins = mesh_edge_rings(mesh, scratch, &sides);
    uint32_t *midpoints = ARENA_NEW(scratch, uint32_t, sides);
    mesh->arena->failed |= scratch->failed;
    for (uint32_t side = 0; !mesh->arena->failed && side < sides; side++) {
        if (twins[side] < side)
            continue;
        midpoints[side] = midpoints[twins[side]] = (uint32_t)mesh->particles.count;
        add_toward(sphere, vec_add(direction_of(sphere, mesh_corner(mesh, side, 0)),
                                   direction_of(sphere, mesh_corner(mesh, side, 1))));
    }
    for (uint32_t side = 0; !mesh->arena->failed && side < sides; side += 3) {
        const uint32_t *midpoint = midpoints + side;
        for (uint32_t i = 0; i < 3; i++) {
            mesh_add_triangle(mesh, mesh_corner(mesh, side, i), midpoint[i], midpoint[(i + 2) % 3]);
            mesh->elements.items[side / 3].corners[i] = midpoint[i];
        }
    }
}

static bool prepare(void *entry, struct setup *setup)
{
    struct icosphere *sphere = entry;
    struct soft_mesh *mesh = &sphere->mesh;
    if (setup_is_flat(setup))
        return setup_fail(setup, "type", "a 2D world has no soft sphere; use a ring");
    if (!isnormal(4 * scalar_square(sphere->radius)))
        return setup_fail(setup, "radius", "the radius is beyond the range of a double");
    double count = ldexp(10, 2 * (int)scalar_min((double)sphere->subdivisions, 1000)) + 2;
    if (!mesh_begin(mesh, setup, "subdivisions", count))
        return false;
    add_corners(sphere);
    if (mesh->arena->failed)
        return false;
    add_faces(sphere);
    for (int64_t i = 0; i < sphere->subdivisions; i++) {
        struct arena scratch = {0};
        subdivide(sphere, &scratch);
        arena_free(&scratch);
    }
    mesh_add_edge_springs(mesh);
    mesh->enclosing_count = (uint32_t)mesh->elements.count;
    return mesh_finish(mesh, setup);
}

static const struct key keys[] = {
    {KEY(KEY_NUMBER, struct icosphere, radius), .unit = "m", .range = RANGE_POSITIVE,
     .required = true, .help = "To its particles"},
    {KEY(KEY_INTEGER, struct icosphere, subdivisions), .range = RANGE_NOT_NEGATIVE, .fallback = 2,
     .help = "Each quarters the triangles: 12 particles with 0, then 42, 162, 642"},
    {0},
};

const struct soft_mesh_type soft_sphere = {
    .table = {.name = "sphere",
              .summary = "A hollow, centred ball of triangles, whose edges are springs.",
              .example = "{type: sphere, radius: 0.5, subdivisions: 2}",
              .size = sizeof(struct icosphere),
              .keys = keys,
              .prepare = prepare},
};
