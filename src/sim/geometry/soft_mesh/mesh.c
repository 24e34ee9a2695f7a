#include "sim/geometry/soft_mesh/mesh.h"

#include <assert.h>

#include "sim/base/limits.h"
#include "sim/geometry/mesh/triangle_mesh.h"

const struct key_family soft_mesh_family = {
    .noun = "soft_mesh",
    .members =
        (const struct key_table *const[]){&soft_rope.table, &soft_cloth.table, &soft_lattice.table,
                                          &soft_ring.table, &soft_sphere.table,
                                          &soft_explicit.table, &soft_file_mesh.table, NULL},
};

#define ADD(mesh, array, item)                                                                     \
    (void)((mesh)->arena->failed || ARRAY_APPEND((mesh)->arena, (mesh)->array, item))

bool mesh_begin(struct soft_mesh *mesh, struct setup *setup, const char *key, double particles)
{
    mesh->arena = setup->arena;
    if (particles < 1)
        return setup_fail(setup, key, "a mesh needs at least one particle");
    if (setup->census && particles <= LIMIT_ENTRIES) {
        *setup->census = particles;
        return false;
    }
    return particles + setup->particle_count <= LIMIT_ENTRIES ||
           setup_fail(setup, key,
                      "this mesh has %.15g particles, and a scene is limited to %d in all",
                      particles, LIMIT_ENTRIES);
}

void mesh_add_particle(struct soft_mesh *mesh, struct soft_particle particle)
{
    assert(mesh->arena);
    ADD(mesh, particles, particle);
}

void mesh_add_point(struct soft_mesh *mesh, dvec3 position, bool internal)
{
    mesh_add_particle(mesh, (struct soft_particle){position, NAN, .internal = internal});
}

struct soft_spring mesh_spring(const struct soft_mesh *mesh, uint32_t a, uint32_t b)
{
    assert(mesh->arena->failed || (a < mesh->particles.count && b < mesh->particles.count));
    double length = mesh->arena->failed ? 0 : mesh_distance(mesh, a, b);
    return (struct soft_spring){{a, b}, length, NAN, NAN, {NAN, NAN}, NAN};
}

void mesh_add_spring(struct soft_mesh *mesh, struct soft_spring spring)
{
    ADD(mesh, springs, spring);
}

void mesh_connect(struct soft_mesh *mesh, uint32_t a, uint32_t b)
{
    mesh_add_spring(mesh, mesh_spring(mesh, a, b));
}

static void add_element(struct soft_mesh *mesh, struct soft_element element)
{
    ADD(mesh, elements, element);
}

void mesh_add_segment(struct soft_mesh *mesh, uint32_t a, uint32_t b)
{
    add_element(mesh, (struct soft_element){{a, b, NO_INDEX}, 2});
}

void mesh_add_triangle(struct soft_mesh *mesh, uint32_t a, uint32_t b, uint32_t c)
{
    add_element(mesh, (struct soft_element){{a, b, c}, 3});
}

void mesh_add_spring_segments(struct soft_mesh *mesh)
{
    const struct soft_particle *particles = mesh->particles.items;
    for (size_t i = 0; !mesh->arena->failed && i < mesh->springs.count; i++) {
        const uint32_t *ends = mesh->springs.items[i].ends;
        if (!particles[ends[0]].internal && !particles[ends[1]].internal)
            mesh_add_segment(mesh, ends[0], ends[1]);
    }
}

bool mesh_check_indices(const struct soft_mesh *mesh, struct setup *setup, const char *key,
                        const uint32_t *indices, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (indices[i] >= mesh->particles.count)
            return setup_fail(setup, key,
                              "\"%s\" names particle %u, but there are only %zu, counted from 0",
                              key, indices[i], mesh->particles.count);
    return true;
}

const uint32_t *mesh_edge_rings(const struct soft_mesh *mesh, struct arena *scratch,
                                uint32_t *side_count)
{
    uint32_t sides = 0;
    while (sides / 3 < mesh->elements.count && mesh->elements.items[sides / 3].count == 3)
        sides += 3;
    uint64_t *keys = ARENA_NEW(scratch, uint64_t, sides);
    for (uint32_t side = 0; keys && side < sides; side++)
        keys[side] = edge_key(mesh_corner(mesh, side, 0), mesh_corner(mesh, side, 1));
    *side_count = sides;
    return keys ? edge_rings(scratch, keys, sides) : NULL;
}

void mesh_add_edge_springs(struct soft_mesh *mesh)
{
    struct arena scratch = {0};
    uint32_t sides = 0;
    const uint32_t *ring = mesh_edge_rings(mesh, &scratch, &sides);
    for (uint32_t side = 0; ring && side < sides; side++)
        if (ring[side] <= side)
            mesh_connect(mesh, mesh_corner(mesh, side, 0), mesh_corner(mesh, side, 1));
    mesh->arena->failed |= scratch.failed;
    arena_free(&scratch);
}

bool mesh_read_scale(struct setup *setup, struct variable given, dvec3 *scale)
{
    *scale = given.is_vector ? given.value : vec_all(given.value.x);
    if (setup_is_flat(setup))
        scale->z = 1;
    return (scale->x != 0 && scale->y != 0 && scale->z != 0) ||
           setup_fail(setup, "scale", "a scale cannot be zero");
}

static bool check_points(const struct soft_mesh *mesh, struct setup *setup)
{
    for (uint32_t i = 0; i < mesh->particles.count; i++)
        if (!isfinite(4 * vec_length_squared(mesh_point(mesh, i))))
            return setup_fail(setup, NULL, "this mesh is too large for the range of a double");
    return true;
}

static bool add_lone_particles(struct soft_mesh *mesh, struct setup *setup, bool *covered)
{
    ARRAY_EACH(const struct soft_element, element, mesh->elements)
        for (uint32_t corner = 0; corner < element->count; corner++)
            covered[element->corners[corner]] = true;
    for (uint32_t i = 0; i < mesh->particles.count; i++) {
        bool internal = mesh->particles.items[i].internal;
        if (internal && covered[i])
            return setup_fail(setup, NULL, "particle %u is internal, so it cannot be on the %s", i,
                              setup_is_flat(setup) ? "outline" : "surface");
        if (!internal && !covered[i])
            add_element(mesh, (struct soft_element){{i, NO_INDEX, NO_INDEX}, 1});
    }
    return true;
}

bool mesh_finish(struct soft_mesh *mesh, struct setup *setup)
{
    assert(mesh->arena->failed || mesh->enclosing_count <= mesh->elements.count);
    if (mesh->arena->failed || !check_points(mesh, setup))
        return false;
    struct arena scratch = {0};
    bool *covered = ARENA_NEW(&scratch, bool, mesh->particles.count);
    bool added = covered && add_lone_particles(mesh, setup, covered);
    mesh->arena->failed |= scratch.failed;
    arena_free(&scratch);
    return added && !mesh->arena->failed;
}

bool soft_check_limits(struct setup *setup, const char *key, struct range limits)
{
    /* A single number x is read as [-x, x]. */
    return !is_given(limits.low) ||
           (limits.high > 0 &&
            (limits.low >= 0 || isinf(limits.low) || limits.low == -limits.high)) ||
           setup_fail(setup, key, "\"%s\" are ratios of the rest length, as in [0.9, 1.1]", key);
}
