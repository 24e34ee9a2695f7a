#include "sim/geometry/mesh/convex_hull.h"
#include "sim/geometry/mesh/repair.h"
#include "sim/geometry/shapes/faceted.h"
#include "sim/keys/finding.h"

/* What the meshes of the same arrays share. Each hull is made when a body first needs it. */
struct mended {
    struct surface surface;
    struct repairs repairs;
    const struct convex *hull;
};

/* What they share if they have the same scale too. */
struct sized {
    struct mended *mended;
    dvec3 scale;
    struct surface surface;
    struct geometry geometry;
    struct mass_properties solid; /* if it is closed */
    const struct convex *hull;
};

struct mesh {
    struct shape shape;
    struct point_array vertices;
    struct tuples triangles;
    struct raw_mesh file;
    struct variable scale;
    struct sized *sized;
};

static struct mass_properties unit_solid(const struct shape *shape)
{
    return ((const struct mesh *)shape)->sized->solid;
}

static double projected_area(const struct shape *shape, dvec3 direction)
{
    const struct sized *sized = ((const struct mesh *)shape)->sized;
    return surface_shadow(
        geometry_is_convex(&shape->geometry) ? &sized->hull->surface : &sized->surface, direction);
}

static bool has_volume(const struct sized *sized)
{
    double area = surface_area(&sized->surface);
    return sized->solid.mass > 1e-12 * area * sqrt(area);
}

static bool check_closed(const struct sized *sized, const char *body_name, struct setup *setup)
{
    const struct repairs *repairs = &sized->mended->repairs;
    if (repairs->is_closed)
        return has_volume(sized) ||
               setup_fail(setup, "shape",
                          "the mesh of \"%s\" encloses no volume, so it has no mass", body_name);
    char reason[64] = "it has no inside and outside, as at the edge";
    if (repairs->open_edges)
        format_into(reason, sizeof reason, "it has %u open edge%s, such as the one",
                    repairs->open_edges, repairs->open_edges == 1 ? "" : "s");
    const dvec3 *ends = repairs->fault;
    return setup_fail(setup, "shape",
                      "the mesh of \"%s\" must be closed to have a mass, but %s from [%g, %g, %g] "
                      "to [%g, %g, %g]; close it, use a hull, or make the body static",
                      body_name, reason, ends[0].x, ends[0].y, ends[0].z, ends[1].x, ends[1].y,
                      ends[1].z);
}

static bool find_hull(struct sized *sized, struct setup *setup)
{
    struct mended *mended = sized->mended;
    if (!mended->hull)
        mended->hull = convex_around(
            setup, "shape",
            (struct point_array){mended->surface.vertices, mended->surface.vertex_count});
    sized->hull = mended->hull ? convex_scaled(setup, mended->hull, sized->scale) : NULL;
    return sized->hull != NULL;
}

static bool make_movable(struct shape *shape, const char *body_name, struct setup *setup)
{
    struct sized *sized = ((struct mesh *)shape)->sized;
    if (geometry_is_convex(&shape->geometry))
        return true;
    if (!sized->hull && !(check_closed(sized, body_name, setup) && find_hull(sized, setup)))
        return false;
    shape->geometry = sized->hull->geometry;
    double share = sized->solid.mass / sized->hull->solid.mass;
    if (fabs(share - 1) > sized->hull->volume_doubt)
        setup_note(setup, FINDING_MESH_NOT_CONVEX,
                   "The mesh of \"%s\" is not convex: it has %.5g%% of the volume of the convex "
                   "hull that it collides as.",
                   body_name, 100 * share);
    return true;
}

static bool check_indices(const struct mesh *mesh, struct setup *setup)
{
    for (size_t i = 0; i < 3 * (size_t)mesh->triangles.count; i++)
        if (mesh->triangles.items[i] >= mesh->vertices.count)
            return setup_fail(
                setup, "triangles",
                "triangles[%zu] names vertex %u, but there are only %u, counted from 0", i / 3,
                mesh->triangles.items[i], mesh->vertices.count);
    return true;
}

static struct mended *find_mended(const struct mesh *mesh, struct setup *setup)
{
    struct arena *arena = setup->arena;
    struct raw_mesh raw = {mesh->vertices, mesh->triangles};
    struct mended *mended =
        memo_record(setup->memo, arena, sizeof *mended, "mesh %p %p",
                    (const void *)raw.vertices.items, (const void *)raw.triangles.items);
    if (!mended || (!mended->surface.triangles &&
                    !(check_indices(mesh, setup) &&
                      mesh_repair(arena, &raw, &mended->surface, &mended->repairs))))
        return NULL;
    if (mended->surface.triangle_count)
        return mended;
    setup_fail(setup, mesh->file.vertices.items ? "file" : "triangles", "this mesh has no %s",
               raw.triangles.count ? "triangle with an area"
                                   : "triangles; points alone make a hull");
    return NULL;
}

static struct sized *find_sized(struct mended *mended, dvec3 scale, struct setup *setup)
{
    struct arena *arena = setup->arena;
    struct sized *sized = memo_record(setup->memo, arena, sizeof *sized, "mesh %p at %a %a %a",
                                      (void *)mended, scale.x, scale.y, scale.z);
    if (!sized || sized->mended)
        return sized;
    sized->surface = mended->surface;
    if (!surface_scale(setup, &sized->surface, scale) || !surface_build_bvh(arena, &sized->surface))
        return NULL;
    sized->mended = mended;
    sized->scale = scale;
    sized->geometry = (struct geometry){GEOMETRY_SURFACE, .surface = &sized->surface,
                                        .outer_radius = surface_reach(&sized->surface)};
    if (mended->repairs.is_closed)
        sized->solid = surface_solid(&sized->surface);
    return sized;
}

static void note_mending(const struct mesh *mesh, struct setup *setup)
{
    const struct repairs *repairs = &mesh->sized->mended->repairs;
    bool inside_out = repairs->reversed == mesh->sized->surface.triangle_count;
    const struct {
        uint32_t count;
        const char *fate;
    } fates[] = {
        {repairs->without_area, "dropped for having no area"},
        {repairs->repeated, "dropped as repeats"},
        {repairs->reversed,
         inside_out ? "turned, as it was inside out" : "turned to face the right way"},
    };
    struct text list = {0};
    for (size_t i = 0; i < COUNT_OF(fates); i++)
        if (fates[i].count)
            text_format(&list, "%s%u %s", list.length ? "; " : "", fates[i].count, fates[i].fate);
    if (list.length)
        setup_note(setup, FINDING_MESH_MENDED, "A mesh of %u triangles was mended: %s.",
                   mesh->triangles.count, text_string(&list));
    setup->arena->failed |= list.failed;
    text_free(&list);
}

static bool prepare(void *entry, struct setup *setup)
{
    struct mesh *mesh = entry;
    bool from_file = mesh->file.vertices.items != NULL;
    if (from_file == (mesh->vertices.items != NULL) || from_file == (mesh->triangles.items != NULL))
        return setup_fail(setup, "file",
                          "a mesh needs either \"file\", or \"vertices\" and \"triangles\"");
    if (from_file) {
        mesh->vertices = mesh->file.vertices;
        mesh->triangles = mesh->file.triangles;
    }
    dvec3 scale;
    struct mended *mended =
        scale_factors(setup, mesh->scale, &scale) ? find_mended(mesh, setup) : NULL;
    mesh->sized = mended ? find_sized(mended, scale, setup) : NULL;
    if (!mesh->sized)
        return false;
    mesh->shape.geometry = mesh->sized->geometry;
    mesh->shape.surface = &mesh->sized->surface;
    mesh->shape.surface_is_closed = mended->repairs.is_closed;
    note_mending(mesh, setup);
    return true;
}

static const struct key keys[] = {
    {KEY(KEY_MESH_FILE, struct mesh, file), .absent = "none", .not_shown = true,
     .help = "An OBJ or STL file, in place of vertices and triangles"},
    {KEY(KEY_POINTS, struct mesh, vertices), .unit = "m", .absent = "the file's",
     .help = "A list of points"},
    {KEY(KEY_TUPLES, struct mesh, triangles), .width = 3, .absent = "the file's",
     .help = "Three indices of vertices for each, from 0, anticlockwise as seen from outside"},
    {SCALE_KEY(struct mesh)},
    {0},
};

const struct shape_type mesh_shape = {
    .table.name = "mesh",
    .table.summary =
        "Triangles. On a dynamic body they must be closed, and collide as their convex hull.",
    .table.example = "{type: mesh, vertices: [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]], "
                     "triangles: [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]}",
    .table.size = sizeof(struct mesh),
    .table.keys = keys,
    .table.base = &shape_table,
    .table.prepare = prepare,
    .unit_solid = unit_solid,
    .projected_area = projected_area,
    .make_movable = make_movable,
};
