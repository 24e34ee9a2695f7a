#include "sim/geometry/soft_mesh/file.h"

#include "sim/base/equals.h"
#include "sim/geometry/mesh/repair.h"

struct file_mesh {
    struct soft_mesh mesh;
    struct soft_file path;
    struct variable scale;
};

struct import {
    struct soft_mesh *mesh;
    struct setup *setup;
    const char *key;
    dvec3 scale;
    struct arena scratch;
};

static void connect_pairs(struct soft_mesh *mesh, struct tuples pairs, uint32_t first,
                          bool collides)
{
    for (size_t i = 0; !mesh->arena->failed && i < pairs.count; i++) {
        uint32_t a = first + pairs.items[2 * i], b = first + pairs.items[2 * i + 1];
        mesh_connect(mesh, a, b);
        if (collides && !mesh->particles.items[a].internal && !mesh->particles.items[b].internal)
            mesh_add_segment(mesh, a, b);
    }
}

/* Its particles and its outline. */
static bool add_qmesh_part(struct import *import, const struct qmesh_part *part)
{
    struct soft_mesh *mesh = import->mesh;
    uint32_t first = (uint32_t)mesh->particles.count;
    for (uint32_t i = 0; i < part->count; i++) {
        struct soft_particle particle = part->particles[i];
        particle.rest = vec_mul(particle.rest, import->scale);
        particle.radius *= scalar_min(fabs(import->scale.x), fabs(import->scale.y));
        mesh_add_particle(mesh, particle);
    }
    uint32_t *loop = ARENA_NEW(&import->scratch, uint32_t, part->outline.count);
    if (!loop || mesh->arena->failed)
        return false;
    for (uint32_t i = 0; i < part->outline.count; i++) {
        loop[i] = first + part->outline.items[i];
        mesh->particles.items[loop[i]].internal = false;
    }
    return !part->outline.count ||
           mesh_add_outline(mesh, import->setup, import->key, loop, part->outline.count);
}

static bool add_qmesh_parts(struct import *import, const struct list *qmesh_parts)
{
    if (!setup_is_flat(import->setup))
        return setup_fail(import->setup, import->key,
                          "a .qmesh file is flat, and needs \"dimensions: 2\" in world");
    double count = 0;
    for (size_t i = 0; i < qmesh_parts->count; i++)
        count += ((const struct qmesh_part *)qmesh_parts->items[i])->count;
    bool added = mesh_begin(import->mesh, import->setup, import->key, count);
    for (size_t i = 0; added && i < qmesh_parts->count; i++)
        added = add_qmesh_part(import, qmesh_parts->items[i]);
    for (uint32_t i = 0, first = 0; added && i < qmesh_parts->count; i++) {
        const struct qmesh_part *part = qmesh_parts->items[i];
        connect_pairs(import->mesh, part->springs, first, !part->outline.count);
        connect_pairs(import->mesh, part->internal_springs, first, false);
        first += part->count;
    }
    return added;
}

enum { IN_FACE = 1, IN_LINE = 2, ON_SURFACE = 4 };

/* For each of the file's vertices and then of the repaired surface's, the first of the file's at
 * that position. */
static const uint32_t *find_coincident(struct import *import, struct point_array given,
                                       const struct surface *surface)
{
    uint32_t total = given.count + surface->vertex_count;
    dvec3 *both = ARENA_NEW(&import->scratch, dvec3, total);
    if (!both)
        return NULL;
    for (uint32_t i = 0; i < total; i++) /* the sum makes -0 into 0 */
        both[i] = vec_add(i < given.count ? given.items[i] : surface->vertices[i - given.count],
                          vec_zero());
    return first_equal_indices(&import->scratch, both, total, sizeof *both);
}

/* Repair renumbers the vertices. This adds them in the file's order, which `pin` refers to, less
 * those that repair took out of a face. It returns the particle of each of the file's vertices, and
 * then of the surface's. */
static const uint32_t *add_vertices(struct import *import, const struct raw_mesh *raw,
                                    const struct surface *surface)
{
    uint32_t count = raw->vertices.count, total = count + surface->vertex_count;
    const uint32_t *coincident = find_coincident(import, raw->vertices, surface);
    uint8_t *uses = ARENA_NEW(&import->scratch, uint8_t, count);
    uint32_t *particles = ARENA_NEW(&import->scratch, uint32_t, total);
    if (!coincident || !uses || !particles)
        return NULL;
    for (size_t i = 0; i < 3 * (size_t)raw->triangles.count; i++)
        uses[raw->triangles.items[i]] |= IN_FACE;
    for (size_t i = 0; i < 2 * (size_t)raw->lines.count; i++)
        uses[raw->lines.items[i]] |= IN_LINE;
    for (uint32_t i = count; i < total; i++)
        uses[coincident[i]] |= ON_SURFACE;
    for (uint32_t i = 0; i < total; i++) {
        if (i >= count ||
            (coincident[i] != i && (uses[i] & IN_FACE) && (uses[coincident[i]] & ON_SURFACE))) {
            particles[i] = particles[coincident[i]];
        } else if (uses[i] != IN_FACE) {
            particles[i] = (uint32_t)import->mesh->particles.count;
            mesh_add_point(import->mesh, raw->vertices.items[i], false);
        }
    }
    return import->mesh->arena->failed ? NULL : particles;
}

/* A spring for each line that does not lie on an edge or an earlier line. */
static bool add_lines(struct import *import, struct tuples lines, const uint32_t *particles)
{
    struct soft_mesh *mesh = import->mesh;
    uint32_t edges = (uint32_t)mesh->springs.count, total = edges + lines.count;
    uint32_t *pairs = ARENA_NEW(&import->scratch, uint32_t, 2 * (size_t)total);
    if (!pairs)
        return false;
    for (size_t i = 0; i < total; i++) {
        uint32_t ends[2];
        for (size_t end = 0; end < 2; end++)
            ends[end] = i < edges ? mesh->springs.items[i].ends[end]
                                  : particles[lines.items[2 * (i - edges) + end]];
        pairs[2 * i] = ends[ends[1] < ends[0]];
        pairs[2 * i + 1] = ends[ends[1] >= ends[0]];
    }
    const uint32_t *first = first_equal_indices(&import->scratch, pairs, total, 2 * sizeof *pairs);
    for (size_t i = edges; first && i < total; i++)
        if (first[i] == i && pairs[2 * i] != pairs[2 * i + 1])
            connect_pairs(mesh, (struct tuples){pairs + 2 * i, 1}, 0, true);
    return first != NULL;
}

static bool is_level(const struct soft_mesh *mesh, int axis)
{
    for (uint32_t i = 1; i < mesh->particles.count; i++)
        if (mesh_point(mesh, i).at[axis] != mesh_point(mesh, 0).at[axis])
            return false;
    return true;
}

/* Modelling tools write a flat drawing on the floor as often as on a wall. */
static bool lay_flat(struct import *import)
{
    bool on_wall = is_level(import->mesh, 2);
    if (!on_wall && !is_level(import->mesh, 1))
        return setup_fail(import->setup, import->key,
                          "in 2D a mesh must be flat, with one z or one y for all its vertices");
    ARRAY_EACH(struct soft_particle, particle, import->mesh->particles)
        particle->rest = vec(particle->rest.x, on_wall ? particle->rest.y : -particle->rest.z, 0);
    return true;
}

/* Replaces flat triangles by their outlines, of which those of holes run clockwise. */
static bool keep_boundary(struct import *import)
{
    struct soft_mesh *mesh = import->mesh;
    uint32_t sides = 0, count = 0;
    const uint32_t *ring = mesh_edge_rings(mesh, &import->scratch, &sides);
    uint32_t *boundary = ARENA_NEW(&import->scratch, uint32_t, 2 * (size_t)sides);
    if (!ring || !boundary)
        return false;
    for (uint32_t side = 0; side < sides; side++) {
        dvec3 a = mesh_point(mesh, mesh_corner(mesh, side, 0));
        bool clockwise = vec_cross(vec_sub(mesh_point(mesh, mesh_corner(mesh, side, 1)), a),
                                   vec_sub(mesh_point(mesh, mesh_corner(mesh, side, 2)), a))
                             .z < 0;
        for (uint32_t end = 0; ring[side] == side && end < 2; end++)
            boundary[count++] = mesh_corner(mesh, side, end ^ clockwise);
    }
    for (uint32_t side = 0; side < sides; side++)
        mesh->particles.items[mesh_corner(mesh, side, 0)].internal = true;
    mesh->elements.count = 0;
    for (uint32_t i = 0; i < count; i += 2) {
        mesh_add_segment(mesh, boundary[i], boundary[i + 1]);
        mesh->particles.items[boundary[i]].internal =
            mesh->particles.items[boundary[i + 1]].internal = false;
    }
    mesh->enclosing_count = count / 2;
    return true;
}

static bool add_raw_mesh(struct import *import, const struct raw_mesh *raw)
{
    struct soft_mesh *mesh = import->mesh;
    struct surface surface;
    struct repair_report repairs;
    bool flat = setup_is_flat(import->setup), mirrored = scale_mirrors(import->scale);
    if (!mesh_repair(&import->scratch, raw, &surface, &repairs))
        return false;
    if (!surface.triangle_count && !raw->lines.count)
        return setup_fail(import->setup, import->key,
                          "this file has no face with an area, and no line");
    if (!mesh_begin(mesh, import->setup, import->key, raw->vertices.count))
        return false;
    const uint32_t *particles = add_vertices(import, raw, &surface);
    if (!particles || (flat && !lay_flat(import)))
        return false;
    ARRAY_EACH(struct soft_particle, particle, mesh->particles)
        particle->rest = vec_mul(particle->rest, import->scale);
    const uint32_t *of_surface = particles + raw->vertices.count;
    for (uint32_t i = 0; i < surface.triangle_count; i++) {
        const uint32_t *corners = surface.triangles[i].corners;
        mesh_add_triangle(mesh, of_surface[corners[0]], of_surface[corners[1 + mirrored]],
                          of_surface[corners[2 - mirrored]]);
    }
    mesh_add_edge_springs(mesh);
    mesh->enclosing_count = repairs.is_closed ? surface.triangle_count : 0;
    return (!flat || keep_boundary(import)) && add_lines(import, raw->lines, particles);
}

bool mesh_from_file(struct soft_mesh *mesh, struct setup *setup, const char *key,
                    const struct soft_file *file, struct variable scale)
{
    struct import import = {mesh, setup, key};
    if (!mesh_read_scale(setup, scale, &import.scale))
        return false;
    bool added = file->raw.vertices.items ? add_raw_mesh(&import, &file->raw)
                                          : add_qmesh_parts(&import, &file->qmesh_parts);
    setup->arena->failed |= import.scratch.failed;
    arena_free(&import.scratch);
    return added && mesh_finish(mesh, setup);
}

static bool prepare(void *entry, struct setup *setup)
{
    struct file_mesh *file = entry;
    return mesh_from_file(&file->mesh, setup, "path", &file->path, file->scale);
}

/* A radius in the scene wins over those in the file. */
static bool fit(struct soft_mesh *mesh, const struct soft_mesh_owner *owner, struct setup *setup)
{
    (void)setup;
    ARRAY_EACH(struct soft_particle, particle, mesh->particles)
        particle->radius = given_or(owner->particle_radius, particle->radius);
    return true;
}

static const struct key keys[] = {
    {KEY(KEY_SOFT_FILE, struct file_mesh, path), .required = true,
     .help = "An OBJ or STL file, or a QuarkPhysics .qmesh"},
    {KEY(KEY_VALUE, struct file_mesh, scale), .fallback = 1,
     .help = "Metres for each of the file's units: one number, or one for each axis"},
    {0},
};

const struct soft_mesh_type soft_file_mesh = {
    .table = {.name = "file",
              .summary =
                  "A mesh from a file. The edges of its triangles, and its lines, are springs.",
              .example = "{type: file, path: {text: \"v 0 0 0\\nv 1 0 0\\nv 0 0 1\\nf 1 2 3\"}}",
              .size = sizeof(struct file_mesh),
              .keys = keys,
              .prepare = prepare},
    .fit = fit,
};
