#include "sim/geometry/mesh/convex_hull.h"
#include "sim/geometry/mesh/repair.h"
#include "sim/geometry/shapes/faceted.h"
#include "sim/keys/finding.h"

/* What the meshes of the same arrays share. Each hull is made when a body first needs it. */
struct mended {
    struct surface skin;
    struct mending mending;
    const struct convex *hull;
};

/* What they share if they have the same scale too. */
struct sized {
    struct mended *mended;
    dvec3 scale;
    struct surface skin;
    struct form form;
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
    return skin_shadow(form_is_convex(&shape->form) ? &sized->hull->skin : &sized->skin, direction);
}

static bool has_volume(const struct sized *sized)
{
    double area = skin_area(&sized->skin);
    return sized->solid.mass > 1e-12 * area * sqrt(area);
}

static bool check_closed(const struct sized *sized, const char *body_name, struct setup *setup)
{
    const struct mending *mending = &sized->mended->mending;
    if (mending->is_closed)
        return has_volume(sized) ||
               setup_fail(setup, "shape",
                          "the mesh of \"%s\" encloses no volume, so it has no mass", body_name);
    char reason[64] = "it has no inside and outside, as at the edge";
    if (mending->open_edges)
        format_into(reason, sizeof reason, "it has %u open edge%s, such as the one",
                    mending->open_edges, mending->open_edges == 1 ? "" : "s");
    const dvec3 *ends = mending->fault;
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
            setup, "shape", (struct point_array){mended->skin.vertices, mended->skin.vertex_count});
    sized->hull = mended->hull ? convex_scaled(setup, mended->hull, sized->scale) : NULL;
    return sized->hull != NULL;
}

static bool make_movable(struct shape *shape, const char *body_name, struct setup *setup)
{
    struct sized *sized = ((struct mesh *)shape)->sized;
    if (form_is_convex(&shape->form))
        return true;
    if (!sized->hull && !(check_closed(sized, body_name, setup) && find_hull(sized, setup)))
        return false;
    shape->form = sized->hull->form;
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
    if (!mended ||
        (!mended->skin.triangles &&
         !(check_indices(mesh, setup) && mesh_mend(arena, &raw, &mended->skin, &mended->mending))))
        return NULL;
    if (mended->skin.triangle_count)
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
    sized->skin = mended->skin;
    if (!skin_scale(setup, &sized->skin, scale) || !skin_build_tree(arena, &sized->skin))
        return NULL;
    sized->mended = mended;
    sized->scale = scale;
    sized->form = (struct form){FORM_SURFACE, .surface = &sized->skin,
                                .outer_radius = skin_reach(&sized->skin)};
    if (mended->mending.is_closed)
        sized->solid = skin_solid(&sized->skin);
    return sized;
}

static void note_mending(const struct mesh *mesh, struct setup *setup)
{
    const struct mending *mending = &mesh->sized->mended->mending;
    bool inside_out = mending->reversed == mesh->sized->skin.triangle_count;
    const struct {
        uint32_t count;
        const char *fate;
    } repairs[] = {
        {mending->without_area, "dropped for having no area"},
        {mending->repeated, "dropped as repeats"},
        {mending->reversed,
         inside_out ? "turned, as it was inside out" : "turned to face the right way"},
    };
    struct text list = {0};
    for (size_t i = 0; i < COUNT_OF(repairs); i++)
        if (repairs[i].count)
            text_format(&list, "%s%u %s", list.length ? "; " : "", repairs[i].count,
                        repairs[i].fate);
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
    mesh->shape.form = mesh->sized->form;
    mesh->shape.skin = &mesh->sized->skin;
    mesh->shape.skin_is_closed = mended->mending.is_closed;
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
