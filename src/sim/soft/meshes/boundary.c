/* Outlines and surfaces that come from the scene, in whatever winding. */
#include <string.h>

#include "sim/shapes/mend.h"
#include "sim/soft/meshes/mesh.h"

bool mesh_add_outline(struct soft_mesh *mesh, struct setup *setup, const char *key,
                      const uint32_t *loop, uint32_t count)
{
    if (!mesh_check_indices(mesh, setup, key, loop, count))
        return false;
    count -= count > 1 && loop[0] == loop[count - 1];
    if (count < 3)
        return setup_fail(setup, key, "an outline needs at least three particles");
    dvec3 origin = mesh_point(mesh, loop[0]);
    double twice_area = 0;
    for (uint32_t i = 1; i + 1 < count; i++)
        twice_area += vec_cross(vec_sub(mesh_point(mesh, loop[i]), origin),
                                vec_sub(mesh_point(mesh, loop[i + 1]), origin))
                          .z;
    for (uint32_t i = 0; i < count; i++) {
        if (twice_area > 0)
            mesh_add_segment(mesh, loop[i], loop[(i + 1) % count]);
        else
            mesh_add_segment(mesh, loop[(count - i) % count], loop[count - 1 - i]);
    }
    mesh->enclosing_count += count;
    return true;
}

static bool add_wound(struct soft_mesh *mesh, struct setup *setup, const char *key,
                      struct tuples given, struct arena *scratch)
{
    dvec3 *vertices = ARENA_NEW(scratch, dvec3, mesh->particles.count);
    struct triangle *triangles = ARENA_NEW(scratch, struct triangle, given.count);
    if (!vertices || !triangles)
        return false;
    for (uint32_t i = 0; i < mesh->particles.count; i++)
        vertices[i] = mesh_point(mesh, i);
    for (size_t i = 0; i < given.count; i++) {
        memcpy(triangles[i].corners, given.items + 3 * i, sizeof triangles[i].corners);
        if (!triangle_has_area(vertices, &triangles[i]))
            return setup_fail(setup, key, "the triangle of particles %u, %u and %u has no area",
                              triangles[i].corners[0], triangles[i].corners[1],
                              triangles[i].corners[2]);
    }
    struct mending mending = {0};
    struct draft draft = {scratch,     vertices, triangles, (uint32_t)mesh->particles.count,
                          given.count, &mending};
    if (!draft_wind(&draft))
        return false;
    for (uint32_t i = 0; i < given.count; i++)
        mesh_add_triangle(mesh, triangles[i].corners[0], triangles[i].corners[1],
                          triangles[i].corners[2]);
    mesh->enclosing_count = mending.is_closed ? given.count : 0;
    return true;
}

bool mesh_add_surface(struct soft_mesh *mesh, struct setup *setup, const char *key,
                      struct tuples triangles)
{
    struct arena scratch = {0};
    bool added =
        mesh_check_indices(mesh, setup, key, triangles.items, 3 * (size_t)triangles.count) &&
        add_wound(mesh, setup, key, triangles, &scratch);
    mesh->arena->failed |= scratch.failed;
    arena_free(&scratch);
    return added;
}
