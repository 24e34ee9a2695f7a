#include "io/mesh/qmesh.h"

#include <stdlib.h>
#include <string.h>

#include "io/base/node.h"
#include "sim/geometry/soft_mesh/file.h"

#define DEFAULT_RADIUS 0.5 /* pixels */

/* Each function that takes a node leaves its result as it was if the node is NULL. */
struct qmesh_reader {
    struct problems *problems;
    struct arena *arena;
};

static bool expected(struct qmesh_reader reader, const struct node *node, const char *wanted)
{
    return problem_at(reader.problems, node->place, "expected %s here in a .qmesh file", wanted);
}

static bool read_number(struct qmesh_reader reader, const struct node *node, double *number)
{
    if (!node)
        return true;
    bool is_number = node->kind == NODE_SCALAR && text_is_number(node->text);
    *number = is_number ? strtod(node->text, NULL) : NAN;
    return isfinite(*number) || expected(reader, node, "a finite number");
}

static bool read_flag(struct qmesh_reader reader, const struct node *node, bool *flag)
{
    if (!node)
        return true;
    const char *word = node->kind == NODE_SCALAR ? node->text : "";
    *flag = strcmp(word, "true") == 0;
    return *flag || strcmp(word, "false") == 0 || expected(reader, node, "true or false");
}

static bool read_point(struct qmesh_reader reader, const struct node *node, dvec3 *point)
{
    if (!node)
        return true;
    if (node->kind != NODE_LIST || node->count != 2)
        return expected(reader, node, "[x, y]");
    return read_number(reader, node->items[0], &point->x) &&
           read_number(reader, node->items[1], &point->y);
}

/* Room for `size` bytes an item. NULL after a problem. */
static void *allocate_for(struct qmesh_reader reader, const struct node *list, size_t size)
{
    if (list->kind != NODE_LIST) {
        expected(reader, list, "a list");
        return NULL;
    }
    void *items = arena_allocate(reader.arena, list->count, size);
    if (!items)
        problem_of_memory(reader.problems);
    return items;
}

static bool read_particle(struct qmesh_reader reader, const struct node *node,
                          struct soft_particle *particle)
{
    bool enabled = true;
    particle->radius = DEFAULT_RADIUS;
    if (node->kind != NODE_MAP)
        return expected(reader, node, "a particle, as {\"position\": [x, y]}");
    bool read = read_point(reader, node_find(node, "position"), &particle->rest) &&
                read_number(reader, node_find(node, "radius"), &particle->radius) &&
                read_flag(reader, node_find(node, "is_internal"), &particle->internal) &&
                read_flag(reader, node_find(node, "lazy"), &particle->lazy) &&
                read_flag(reader, node_find(node, "enabled"), &enabled);
    particle->disabled = !enabled;
    return read && (particle->radius >= 0 ||
                    expected(reader, node_find(node, "radius"), "a radius of 0 or more"));
}

static bool read_particles(struct qmesh_reader reader, const struct node *mesh,
                           struct qmesh_part *sketch)
{
    const struct node *list = node_find(mesh, "particles");
    dvec3 origin = vec_zero();
    double degrees = 0;
    if (!list)
        return expected(reader, mesh, "a mesh with \"particles\"");
    struct soft_particle *particles = allocate_for(reader, list, sizeof *particles);
    if (!particles || !read_point(reader, node_find(mesh, "position"), &origin) ||
        !read_number(reader, node_find(mesh, "rotation"), &degrees))
        return false;
    double cosine = scalar_cos(degrees * (PI / 180)), sine = scalar_sin(degrees * (PI / 180));
    for (uint32_t i = 0; i < list->count; i++) {
        if (!read_particle(reader, list->items[i], &particles[i]))
            return false;
        dvec3 at = particles[i].rest;
        particles[i].rest = vec(origin.x + cosine * at.x - sine * at.y,
                                -(origin.y + sine * at.x + cosine * at.y), 0);
    }
    sketch->particles = particles;
    sketch->count = list->count;
    return true;
}

static bool read_indices(struct qmesh_reader reader, const struct node *list,
                         uint32_t particle_count, uint32_t *indices)
{
    for (uint32_t i = 0; i < list->count; i++) {
        double index = 0;
        if (!read_number(reader, list->items[i], &index))
            return false;
        if (index < 0 || index >= particle_count || index != round(index))
            return problem_at(reader.problems, list->items[i]->place,
                              "there is no particle %.10g: this mesh has %u, counted from 0", index,
                              particle_count);
        indices[i] = (uint32_t)index;
    }
    return true;
}

/* One from a particle to itself holds nothing, and is left out: QuarkPhysics's own files have them.
 */
static bool read_springs(struct qmesh_reader reader, const struct node *list,
                         uint32_t particle_count, struct tuples *springs)
{
    if (!list)
        return true;
    uint32_t *ends = allocate_for(reader, list, 2 * sizeof *ends);
    size_t count = 0;
    for (size_t i = 0; ends && i < list->count; i++) {
        const struct node *pair = list->items[i];
        if (pair->kind != NODE_LIST || pair->count != 2)
            return expected(reader, pair, "a pair of particles");
        if (!read_indices(reader, pair, particle_count, ends + 2 * count))
            return false;
        count += ends[2 * count] != ends[2 * count + 1];
    }
    *springs = (struct tuples){ends, (uint32_t)count};
    return ends != NULL;
}

static bool read_outline(struct qmesh_reader reader, const struct node *list,
                         struct qmesh_part *sketch)
{
    if (!list)
        return true;
    uint32_t *loop = allocate_for(reader, list, sizeof *loop);
    sketch->outline = (struct indices){loop, list->count};
    return loop && read_indices(reader, list, sketch->count, loop);
}

static bool read_mesh(struct qmesh_reader reader, const struct node *mesh,
                      struct qmesh_part *sketch)
{
    return read_particles(reader, mesh, sketch) &&
           read_springs(reader, node_find(mesh, "springs"), sketch->count, &sketch->springs) &&
           read_springs(reader, node_find(mesh, "internal_springs"), sketch->count,
                        &sketch->internal_springs) &&
           read_outline(reader, node_find(mesh, "polygon"), sketch);
}

bool qmesh_parse(struct inputs *inputs, const struct source *source, struct arena *arena,
                 struct list *qmesh_parts)
{
    struct qmesh_reader reader = {inputs->problems, arena};
    const struct node *root = json_parse(inputs, source), *meshes = node_find(root, "meshes");
    if (!meshes)
        return root && expected(reader, root, "{\"meshes\": [...]}");
    struct qmesh_part *all = allocate_for(reader, meshes, sizeof *all);
    for (uint32_t i = 0; all && i < meshes->count; i++) {
        if (!read_mesh(reader, meshes->items[i], &all[i]))
            return false;
        if (!list_append(qmesh_parts, arena, &all[i]))
            return problem_of_memory(reader.problems);
    }
    return all != NULL;
}
