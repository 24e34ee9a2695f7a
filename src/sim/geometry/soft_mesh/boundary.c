/* A mesh's outline or surface, from indices in whatever winding. */
#include <string.h>

#include "sim/geometry/mesh/outline.h"
#include "sim/geometry/mesh/repair.h"
#include "sim/geometry/soft_mesh/mesh.h"

bool mesh_add_outline(struct soft_mesh *mesh, struct setup *setup, const char *key,
                      const uint32_t *loop, uint32_t count)
{
    if (!mesh_check_indices(mesh, setup, key, loop, count))
        return false;
    count -= count > 1 && loop[0] == loop[count - 1];
    if (count < 3)
        return setup_fail(setup, key, "an outline needs at least three particles");
    dvec3 *points = ARENA_NEW(mesh->arena, dvec3, count);
    double twice_area = 0;
    for (uint32_t i = 0; points && i < count; i++) {
        points[i] = mesh_point(mesh, loop[i]);
        twice_area += outline_turn(points[0], points[i], mesh_point(mesh, loop[(i + 1) % count]));
        if (mesh_distance(mesh, loop[i], loop[(i + 1) % count]) == 0)
            return setup_fail(setup, key,
                              "the outline has a side of no length, from particle %u to %u",
                              loop[i], loop[(i + 1) % count]);
    }
    struct point_array simplified;
    if (!points || !outline_simplify(setup, key, (struct point_array){points, count}, &simplified))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        if (twice_area > 0)
            mesh_add_segment(mesh, loop[i], loop[(i + 1) % count]);
        else
            mesh_add_segment(mesh, loop[(count - i) % count], loop[count - 1 - i]);
    }
    mesh->enclosing_count += count;
    return true;
}

/* Follows the sides from a particle until they lead back to it, and uses them up. */
static struct point_array trace_loop(const struct soft_mesh *mesh, uint32_t *next, uint32_t at,
                                     dvec3 *points)
{
    uint32_t count = 0;
    while (next[at] != NO_INDEX) {
        uint32_t from = at;
        points[count++] = mesh_point(mesh, from);
        at = next[from];
        next[from] = NO_INDEX;
    }
    return (struct point_array){points, count};
}

static bool is_anticlockwise(struct point_array loop)
{
    double twice_area = 0;
    for (uint32_t i = 2; i < loop.count; i++)
        twice_area += outline_turn(loop.items[0], loop.items[i - 1], loop.items[i]);
    return twice_area > 0;
}

bool mesh_outlines(const struct soft_mesh *mesh, struct setup *setup, const char *key,
                   struct outlines *outlines)
{
    if (!mesh->enclosing_count)
        return setup_fail(setup, key, "this mesh has no outline to make a polygon of");
    const struct soft_element *sides = mesh->elements.items, *end = sides + mesh->enclosing_count;
    uint32_t *next = ARENA_NEW(mesh->arena, uint32_t, mesh->particles.count);
    dvec3 *points = ARENA_NEW(mesh->arena, dvec3, mesh->enclosing_count);
    struct point_array *loops = ARENA_NEW(mesh->arena, struct point_array, mesh->enclosing_count);
    if (!next || !points || !loops)
        return false;
    for (size_t i = 0; i < mesh->particles.count; i++)
        next[i] = NO_INDEX;
    for (const struct soft_element *side = sides; side < end; side++) {
        if (next[side->corners[0]] != NO_INDEX)
            return setup_fail(setup, key,
                              "the outline meets itself at particle %u; give each piece its own "
                              "entry in \"shapes\"",
                              side->corners[0]);
        next[side->corners[0]] = side->corners[1];
    }
    uint32_t count = 0, anticlockwise = 0;
    for (const struct soft_element *side = sides; side < end; side++) {
        struct point_array loop = trace_loop(mesh, next, side->corners[0], points);
        points += loop.count;
        anticlockwise += is_anticlockwise(loop);
        if (loop.count)
            loops[count++] = loop;
    }
    if (count > 1 && anticlockwise < count)
        return setup_fail(
            setup, key,
            "a polygon has no holes, but this mesh does; cut it into pieces without any");
    *outlines = (struct outlines){loops, count};
    return true;
}

static bool add_oriented(struct soft_mesh *mesh, struct setup *setup, const char *key,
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
    struct repair_report repairs = {0};
    struct working_mesh working = {
        scratch, vertices, triangles, (uint32_t)mesh->particles.count, given.count, &repairs};
    if (!working_mesh_orient(&working))
        return false;
    for (uint32_t i = 0; i < given.count; i++)
        mesh_add_triangle(mesh, triangles[i].corners[0], triangles[i].corners[1],
                          triangles[i].corners[2]);
    mesh->enclosing_count = repairs.is_closed ? given.count : 0;
    return true;
}

bool mesh_add_surface(struct soft_mesh *mesh, struct setup *setup, const char *key,
                      struct tuples triangles)
{
    struct arena scratch = {0};
    bool added =
        mesh_check_indices(mesh, setup, key, triangles.items, 3 * (size_t)triangles.count) &&
        add_oriented(mesh, setup, key, triangles, &scratch);
    mesh->arena->failed |= scratch.failed;
    arena_free(&scratch);
    return added;
}
