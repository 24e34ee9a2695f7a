/* Finds a soft mesh's bending elements: the edges between two triangles, or the corners of a
 * chain. */
#include "sim/geometry/mesh/triangle_mesh.h"
#include "sim/geometry/soft_mesh/mesh.h"
#include "sim/model/soft_body.h"

static bool find_hinges(const struct soft_mesh *mesh, struct soft_body *soft, struct arena *scratch)
{
    uint32_t sides = 0;
    const uint32_t *ring = mesh_edge_rings(mesh, scratch, &sides);
    struct soft_bend *bends = ring ? ARENA_NEW(mesh->arena, struct soft_bend, sides / 2) : NULL;
    for (uint32_t side = 0; bends && side < sides; side++) {
        uint32_t twin = ring_twin(ring, side);
        if (twin != NO_INDEX && twin > side &&
            mesh_corner(mesh, side, 2) != mesh_corner(mesh, twin, 2))
            bends[soft->bend_count++] =
                (struct soft_bend){{mesh_corner(mesh, side, 0), mesh_corner(mesh, side, 1),
                                    mesh_corner(mesh, side, 2), mesh_corner(mesh, twin, 2)}};
    }
    soft->bends = bends;
    return bends != NULL;
}

/* A particle's neighbours: those on its outline, or else those that it has springs to. */
struct chain_neighbours {
    uint32_t first_two[2], count;
    bool on_outline;
};

static void add_neighbour(struct chain_neighbours *neighbours, uint32_t other)
{
    if (neighbours->count < 2)
        neighbours->first_two[neighbours->count] = other;
    neighbours->count++;
}

static bool find_corners(const struct soft_mesh *mesh, struct soft_body *soft,
                         struct arena *scratch)
{
    struct chain_neighbours *all =
        ARENA_NEW(scratch, struct chain_neighbours, mesh->particles.count);
    struct soft_bend *bends = ARENA_NEW(mesh->arena, struct soft_bend, mesh->particles.count);
    if (!all || !bends)
        return false;
    for (uint32_t i = 0; i < mesh->enclosing_count; i++) {
        const uint32_t *ends = mesh->elements.items[i].corners;
        for (int end = 0; end < 2; end++) {
            all[ends[end]].first_two[!end] = ends[!end];
            all[ends[end]].count++;
            all[ends[end]].on_outline = true;
        }
    }
    ARRAY_EACH(const struct soft_spring, spring, mesh->springs)
        for (int end = 0; end < 2; end++)
            if (!all[spring->ends[end]].on_outline)
                add_neighbour(&all[spring->ends[end]], spring->ends[!end]);

    for (uint32_t i = 0; i < mesh->particles.count; i++) {
        uint32_t before = all[i].first_two[0], after = all[i].first_two[1];
        if (all[i].count == 2 && before != after && mesh_distance(mesh, before, i) > 0 &&
            mesh_distance(mesh, i, after) > 0)
            bends[soft->bend_count++] =
                (struct soft_bend){{before, i, after, NO_INDEX}, mesh->type->rests_straight};
    }
    soft->bends = bends;
    return true;
}

bool mesh_find_bends(const struct soft_mesh *mesh, struct soft_body *soft)
{
    struct arena scratch = {0};
    bool has_triangles = mesh->elements.count && mesh->elements.items[0].count == 3;
    bool found = (has_triangles ? find_hinges : find_corners)(mesh, soft, &scratch);
    mesh->arena->failed |= scratch.failed;
    arena_free(&scratch);
    return found;
}
