#include "io/export/vtu.h"

#include <string.h>

#include "io/mesh/trapezoids.h"
#include "sim/model/torn_mesh.h"

enum cell_type { CELL_VERTEX = 1, CELL_LINE = 3, CELL_TRIANGLE = 5, CELL_POLYGON = 7 };

static size_t point_count(const struct vtu *vtu)
{
    return vtu->arrays[VTU_POINTS].length / sizeof(dvec3);
}

static void add_value(struct vtu *vtu, enum vtu_array array, const void *value, size_t size)
{
    text_append(&vtu->arrays[array], value, size);
}

static void add_point(struct vtu *vtu, dvec3 point, struct spatial velocity, int32_t body)
{
    add_value(vtu, VTU_POINTS, &point, sizeof point);
    add_value(vtu, VTU_VELOCITY, &velocity.linear, sizeof(dvec3));
    add_value(vtu, VTU_ANGULAR_VELOCITY, &velocity.angular, sizeof(dvec3));
    add_value(vtu, VTU_BODY, &body, sizeof body);
}

static void add_corners(struct vtu *vtu, size_t first, const uint32_t *corners, size_t count)
{
    for (size_t i = 0; i < count; i++)
        add_value(vtu, VTU_CONNECTIVITY, &(uint32_t){(uint32_t)first + corners[i]},
                  sizeof(uint32_t));
}

static void close_cell(struct vtu *vtu, enum cell_type type)
{
    int64_t end = (int64_t)(vtu->arrays[VTU_CONNECTIVITY].length / sizeof(uint32_t));
    add_value(vtu, VTU_OFFSETS, &end, sizeof end);
    add_value(vtu, VTU_TYPES, &(uint8_t){type}, 1);
}

/* Each point has the velocity of the material there. */
static void add_shared_mesh(struct vtu *vtu, const struct scene_graph *graph, uint32_t body,
                            int32_t label)
{
    const struct kinematics *bodies = &graph->playback.state.bodies;
    const struct tessellation *mesh =
        &graph->shared_meshes.items[graph->instances[body].shared_mesh].mesh;
    dvec3 center = graph->playback.model->dynamics[body].center;
    size_t first = point_count(vtu);
    for (uint32_t i = 0; i < mesh->vertex_count; i++) {
        dvec3 arm = quat_rotate(bodies->orientation[body], vec_sub(mesh->points[i], center));
        struct spatial velocity = kinematics_velocity(bodies, body);
        velocity.linear = vec_add(velocity.linear, vec_cross(velocity.angular, arm));
        add_point(vtu, vec_add(bodies->position[body], arm), velocity, label);
    }
    for (uint32_t i = 0; i < mesh->triangle_count; i++) {
        add_corners(vtu, first, mesh->triangles[i], 3);
        close_cell(vtu, CELL_TRIANGLE);
    }
    if (mesh->triangle_count == 0) {
        add_corners(vtu, first, &(uint32_t){0}, 1);
        close_cell(vtu, CELL_VERTEX);
    }
}

/* The particles in order, if the outline is one loop that does not touch itself; otherwise NULL. */
static const uint32_t *find_only_loop(struct arena *arena, const struct soft_body *soft)
{
    uint32_t *next = ARENA_NEW(arena, uint32_t, soft->count), count = 0;
    uint32_t *loop = ARENA_NEW(arena, uint32_t, soft->enclosing_count);
    if (!next || !loop)
        return NULL;
    for (uint32_t i = 0; i < soft->enclosing_count; i++)
        next[soft->elements[i].corners[0]] = soft->elements[i].corners[1];
    uint32_t at = soft->elements[0].corners[0];
    do {
        loop[count++] = at;
        at = next[at];
    } while (at != loop[0] && count < soft->enclosing_count);
    return at == loop[0] && count == soft->enclosing_count ? loop : NULL;
}

static dvec3 vec_between(const dvec3 *values, const uint32_t ends[2], double share)
{
    return vec_add_scaled(vec_scale(values[ends[0]], 1 - share), values[ends[1]], share);
}

/* A VTK polygon has one outline and no holes, so any other area is cut into pieces. */
static void add_trapezoids(struct vtu *vtu, const struct playback *playback,
                           const struct soft_body *soft, int32_t label)
{
    const dvec3 *points = playback->origins + soft->first;
    const dvec3 *velocities = playback->state.bodies.velocity + soft->first;
    struct boundary_edge *edges =
        ARENA_NEW(&vtu->scratch, struct boundary_edge, soft->enclosing_count);
    for (uint32_t i = 0; edges && i < soft->enclosing_count; i++)
        edges[i] = (struct boundary_edge){points[soft->elements[i].corners[0]],
                                          points[soft->elements[i].corners[1]]};
    struct list pieces = {0};
    if (!edges || !trapezoids_cover(edges, soft->enclosing_count, &vtu->scratch, &pieces))
        return;
    for (size_t i = 0; i < pieces.count; i++) {
        const struct trapezoid *piece = pieces.items[i];
        add_corners(vtu, point_count(vtu), (const uint32_t[]){0, 1, 2, 3}, piece->count);
        close_cell(vtu, CELL_POLYGON);
        for (const struct edge_point *at = piece->corners; at < piece->corners + piece->count;
             at++) {
            const uint32_t *ends = soft->elements[at->edge].corners;
            add_point(vtu, vec_between(points, ends, at->share),
                      (struct spatial){.linear = vec_between(velocities, ends, at->share)}, label);
        }
    }
}

static void add_soft_body(struct vtu *vtu, const struct scene_graph *graph,
                          const struct soft_body *whole, int32_t label)
{
    static const enum cell_type types[] = {[1] = CELL_VERTEX, CELL_LINE, CELL_TRIANGLE};
    const struct playback *playback = &graph->playback;
    arena_reset(&vtu->scratch);
    const struct soft_body *soft = soft_remains(whole, &playback->state.tears, &vtu->scratch);
    size_t first = point_count(vtu);
    for (uint32_t i = soft->first; i < soft->first + soft->count; i++)
        add_point(vtu, playback->origins[i], kinematics_velocity(&playback->state.bodies, i),
                  label);
    for (uint32_t i = 0; i < soft->element_count; i++) {
        add_corners(vtu, first, soft->elements[i].corners, soft->elements[i].count);
        close_cell(vtu, types[soft->elements[i].count]);
    }
    if (settings_are_flat(&playback->model->settings) && soft->enclosing_count) {
        const uint32_t *loop = find_only_loop(&vtu->scratch, soft);
        if (loop) {
            add_corners(vtu, first, loop, soft->enclosing_count);
            close_cell(vtu, CELL_POLYGON);
        } else {
            add_trapezoids(vtu, playback, soft, label);
        }
    }
    vtu->xml.failed |= vtu->scratch.failed;
    for (uint32_t i = soft->first; i < soft->first + soft->count; i++)
        if (graph->instances[i].shared_mesh != NO_INDEX)
            add_shared_mesh(vtu, graph, i, label);
}

/* A body's label is its place among the names: the rigid bodies, then the soft ones. */
static size_t add_bodies(struct vtu *vtu, const struct scene_graph *graph)
{
    const struct model *model = graph->playback.model;
    uint32_t count = model->rigid_count + (uint32_t)model->soft_bodies.count;
    for (uint32_t i = 0; i < count; i++) {
        const struct soft_body *soft =
            i < model->rigid_count ? NULL : model_soft(model, i - model->rigid_count);
        const char *name = soft ? soft->body.name : model_name(model, i);
        add_value(vtu, VTU_NAMES, name, strlen(name) + 1);
        uint32_t body = soft ? soft->first : i;
        if (!graph->instances[body].shown ||
            !state_whole_is_enabled(&graph->playback.state, model, body))
            continue;
        if (soft)
            add_soft_body(vtu, graph, soft, (int32_t)i);
        else
            add_shared_mesh(vtu, graph, i, (int32_t)i);
    }
    return count;
}

/* RFC 4648. */
static void add_base64(struct text *xml, const void *data, size_t length)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const unsigned char *bytes = data;
    char buffer[4096];
    size_t used = 0;
    for (size_t at = 0; at < length; at += 3) {
        size_t left = length - at;
        uint32_t group = (uint32_t)bytes[at] << 16 | (left > 1 ? (uint32_t)bytes[at + 1] << 8 : 0) |
                         (left > 2 ? bytes[at + 2] : 0);
        for (size_t i = 0; i < 4; i++)
            buffer[used++] = (char)(i <= left ? digits[group >> (18 - 6 * i) & 63] : '=');
        if (used == sizeof buffer || left <= 3) {
            text_append(xml, buffer, used);
            used = 0;
        }
    }
}

/* Its bytes follow their count in one run of base64. The first of them pads the count to a whole
 * number of groups. */
static void write_array(struct vtu *vtu, enum vtu_array array, const char *element,
                        const char *attributes)
{
    const struct text *values = &vtu->arrays[array];
    uint64_t length = values->length;
    unsigned char head[sizeof length + 1];
    memcpy(head, &length, sizeof length);
    head[sizeof length] = (unsigned char)text_string(values)[0];
    text_format(&vtu->xml, "<%s %s format=\"binary\">", element, attributes);
    add_base64(&vtu->xml, head, sizeof length + (length > 0));
    if (length > 0)
        add_base64(&vtu->xml, values->bytes + 1, length - 1);
    text_format(&vtu->xml, "</%s>\n", element);
    vtu->xml.failed |= values->failed;
}

#define VECTORS(name) "type=\"Float64\" Name=\"" name "\" NumberOfComponents=\"3\""

void vtu_compose(struct vtu *vtu, const struct scene_graph *graph)
{
    struct text *xml = &vtu->xml;
    text_truncate(xml, 0);
    for (int i = 0; i < VTU_ARRAY_COUNT; i++)
        text_truncate(&vtu->arrays[i], 0);
    char names[80];
    format_into(names, sizeof names, "type=\"String\" Name=\"body_name\" NumberOfTuples=\"%zu\"",
                add_bodies(vtu, graph));
    text_add(xml, "<?xml version=\"1.0\"?>\n<VTKFile type=\"UnstructuredGrid\" version=\"1.0\" "
                  "byte_order=\"LittleEndian\" header_type=\"UInt64\">\n"
                  "<UnstructuredGrid>\n<FieldData>\n");
    write_array(vtu, VTU_NAMES, "Array", names);
    text_format(xml,
                "</FieldData>\n<Piece NumberOfPoints=\"%zu\" NumberOfCells=\"%zu\">\n"
                "<PointData Vectors=\"velocity\">\n",
                point_count(vtu), vtu->arrays[VTU_TYPES].length);
    write_array(vtu, VTU_VELOCITY, "DataArray", VECTORS("velocity"));
    write_array(vtu, VTU_ANGULAR_VELOCITY, "DataArray", VECTORS("angular_velocity"));
    write_array(vtu, VTU_BODY, "DataArray", "type=\"Int32\" Name=\"body\"");
    text_add(xml, "</PointData>\n<Points>\n");
    write_array(vtu, VTU_POINTS, "DataArray", VECTORS("position"));
    text_add(xml, "</Points>\n<Cells>\n");
    write_array(vtu, VTU_CONNECTIVITY, "DataArray", "type=\"UInt32\" Name=\"connectivity\"");
    write_array(vtu, VTU_OFFSETS, "DataArray", "type=\"Int64\" Name=\"offsets\"");
    write_array(vtu, VTU_TYPES, "DataArray", "type=\"UInt8\" Name=\"types\"");
    text_add(xml, "</Cells>\n</Piece>\n</UnstructuredGrid>\n</VTKFile>\n");
}

void vtu_free(struct vtu *vtu)
{
    for (int i = 0; i < VTU_ARRAY_COUNT; i++)
        text_free(&vtu->arrays[i]);
    text_free(&vtu->xml);
    arena_free(&vtu->scratch);
}
