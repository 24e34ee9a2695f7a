/* A run as an animated glTF scene. Each body and each particle is a node with its own keyframes. A
 * soft body is a skin with a joint for each particle: a morph target for each frame would need a
 * weight for every pair of frames.
 *
 * Core glTF cannot animate a mesh's indices. So an element that tears has joints of its own for all
 * corners but the first, and shrinks to a point when they move there. */
#include <float.h>

#include "io/export/gltf.h"
#include "io/export/scene_graph.h"
#include "sim/model/torn_mesh.h"

enum { BLOCK_BYTES = 8 << 20, MAX_JOINTS = 1 << 16 };
enum mode { MODE_POINTS = 0, MODE_LINES = 1, MODE_TRIANGLES = 4 };
enum property { TRANSLATION, ROTATION, SCALE, TIME };

static const char *const property_names[] = {"translation", "rotation", "scale"};

/* Linear RGB: a grey for scenery, then colours of Okabe and Ito. */
static const double colours[][4] = {
    {0.5, 0.5, 0.5, 1},   {0, 0.168, 0.445, 1},     {0.791, 0.347, 0, 1},     {0, 0.342, 0.171, 1},
    {0.665, 0.112, 0, 1}, {0.093, 0.456, 0.815, 1}, {0.604, 0.191, 0.386, 1},
};

struct track {
    uint32_t body, node;
    enum property property;
    uint64_t offset;                    /* of its next key, in the buffer */
    float *keys;                        /* a block of them */
    const struct soft_element *element; /* if it moves a corner of one that tears */
};

/* Each vertex has a joint of its own. The first vertices are the particles. */
struct skin_vertex {
    uint32_t body, node;
};

struct skin {
    ARRAY_OF(struct skin_vertex) vertices;
    struct soft_element *elements; /* their corners are vertices */
};

struct glb_writer {
    struct scene_graph graph;
    struct gltf gltf;
    dquat upright; /* turns the scene's up to glTF's, which is +Y */
    ARRAY_OF(struct track) tracks;
};

static size_t width_of(enum property property)
{
    return property == TIME ? 1 : property == ROTATION ? 4 : 3;
}

/* A run that diverges passes what a float can hold. */
static float narrow(double number)
{
    return (float)scalar_clamp(number, -FLT_MAX, FLT_MAX);
}

static void read_property(const struct glb_writer *writer, uint32_t body, enum property property,
                          float *values)
{
    const struct playback *playback = &writer->graph.playback;
    if (property == TIME) {
        values[0] = narrow(playback->time);
        return;
    }
    dvec3 vector = vec_all(state_whole_is_enabled(&playback->state, playback->model, body));
    if (property == TRANSLATION) {
        for (int axis = 0; axis < 3; axis++)
            vector.at[axis] = scalar_clamp(playback->origins[body].at[axis], -FLT_MAX, FLT_MAX);
        vector = quat_rotate(writer->upright, vector);
    } else if (property == ROTATION) {
        dquat turn =
            quat_normalize(quat_mul(writer->upright, playback->state.bodies.orientation[body]));
        vector = quat_vector(turn);
        values[3] = (float)turn.w;
    }
    for (int axis = 0; axis < 3; axis++)
        values[axis] = narrow(vector.at[axis]);
}

static void add_materials(struct gltf *gltf)
{
    for (size_t i = 0; i < COUNT_OF(colours); i++) {
        struct json *json = gltf_open_item(gltf, GLTF_MATERIALS);
        json_open(json, "pbrMetallicRoughness", '{');
        json_numbers(json, "baseColorFactor", colours[i], 4);
        json_number(json, "metallicFactor", 0);
        json_number(json, "roughnessFactor", 0.6);
        json_close(json, '}');
        json_bool(json, "doubleSided", true);
        json_close(json, '}');
    }
}

struct primitive {
    enum mode mode;
    uint32_t indices;       /* an accessor, or NO_INDEX */
    uint32_t attributes[4]; /* the same */
};

static uint32_t add_mesh(struct gltf *gltf, const struct primitive *primitives, size_t count,
                         bool is_scenery)
{
    static const char *const names[] = {"POSITION", "NORMAL", "JOINTS_0", "WEIGHTS_0"};
    uint32_t index = gltf->counts[GLTF_MESHES];
    struct json *json = gltf_open_item(gltf, GLTF_MESHES);
    json_open(json, "primitives", '[');
    for (const struct primitive *part = primitives; part < primitives + count; part++) {
        json_open(json, NULL, '{');
        json_open(json, "attributes", '{');
        for (size_t i = 0; i < COUNT_OF(names); i++)
            if (part->attributes[i] != NO_INDEX)
                json_integer(json, names[i], part->attributes[i]);
        json_close(json, '}');
        if (part->indices != NO_INDEX)
            json_integer(json, "indices", part->indices);
        json_integer(json, "mode", part->mode);
        json_integer(json, "material",
                     is_scenery ? 0 : 1 + index % (uint32_t)(COUNT_OF(colours) - 1));
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
    return index;
}

static void add_shared_mesh(struct gltf *gltf, const struct shared_mesh *shared_mesh)
{
    const struct tessellation *mesh = &shared_mesh->mesh;
    struct primitive primitive = {MODE_POINTS, NO_INDEX, {0, NO_INDEX, NO_INDEX, NO_INDEX}};
    primitive.attributes[0] =
        gltf_add_constants(gltf, GLTF_POSITIONS, mesh->positions, mesh->vertex_count);
    if (mesh->triangle_count) {
        primitive.mode = MODE_TRIANGLES;
        primitive.attributes[1] =
            gltf_add_constants(gltf, GLTF_NORMALS, mesh->normals, mesh->vertex_count);
        primitive.indices = gltf_add_constants(gltf, GLTF_INDICES, mesh->triangles,
                                               3 * (size_t)mesh->triangle_count);
    }
    add_mesh(gltf, &primitive, 1, shared_mesh->is_scenery);
}

static struct json *open_node(struct gltf *gltf, const char *name, bool is_root)
{
    if (is_root)
        json_integer(&gltf->roots, NULL, gltf->counts[GLTF_NODES]);
    struct json *json = gltf_open_item(gltf, GLTF_NODES);
    json_string(json, "name", name);
    return json;
}

/* Gives the open node a property of the body, and a track if that changes. */
static void add_property(struct glb_writer *writer, uint32_t body, enum property property,
                         bool changes)
{
    struct json *json = &writer->gltf.lists[GLTF_NODES];
    struct track track = {body, writer->gltf.counts[GLTF_NODES] - 1, property};
    if (changes)
        ARRAY_APPEND(&writer->graph.arena, writer->tracks, track);
    float values[4];
    read_property(writer, body, property, values);
    json_open(json, property_names[property], '[');
    for (size_t i = 0; i < width_of(property); i++)
        json_number(json, NULL, values[i]);
    json_close(json, ']');
}

static void add_body(struct glb_writer *writer, uint32_t body)
{
    const struct model *model = writer->graph.playback.model;
    const struct mesh_instance *instance = &writer->graph.instances[body];
    bool is_rigid = body < model->rigid_count;
    struct json *json = open_node(&writer->gltf, model_name(model, body), is_rigid);
    if (instance->shared_mesh != NO_INDEX)
        json_integer(json, "mesh", instance->shared_mesh);
    add_property(writer, body, TRANSLATION, instance->moves);
    if (is_rigid) {
        add_property(writer, body, ROTATION, instance->turns);
        add_property(writer, body, SCALE, instance->vanishes);
    }
    json_close(json, '}');
}

static struct skin_vertex add_tearing_corner(struct glb_writer *writer,
                                             const struct soft_body *soft, uint32_t element,
                                             uint32_t corner)
{
    struct skin_vertex vertex = {soft->first + soft->elements[element].corners[corner],
                                 writer->gltf.counts[GLTF_NODES]};
    struct text name = {0};
    text_format(&name, "%s of element %u", model_name(writer->graph.playback.model, vertex.body),
                element);
    struct json *json = open_node(&writer->gltf, text_string(&name), false);
    add_property(writer, vertex.body, TRANSLATION, false);
    json_close(json, '}');
    json->text.failed |= name.failed;
    text_free(&name);
    struct track track = {vertex.body, vertex.node, TRANSLATION,
                          .element = &soft->elements[element]};
    ARRAY_APPEND(&writer->graph.arena, writer->tracks, track);
    return vertex;
}

/* Adds the nodes of its joints. The graph's arena owns it. NULL when memory ran out. */
static const struct skin *add_joints(struct glb_writer *writer, const struct soft_body *soft)
{
    struct arena *arena = &writer->graph.arena;
    struct skin *skin = ARENA_NEW(arena, struct skin, 1);
    if (!skin)
        return NULL;
    skin->elements = arena_copy(arena, soft->elements, soft->element_count, sizeof *soft->elements);
    for (uint32_t body = soft->first; body < soft->first + soft->count; body++) {
        struct skin_vertex vertex = {body, writer->gltf.counts[GLTF_NODES]};
        ARRAY_APPEND(arena, skin->vertices, vertex);
        add_body(writer, body);
    }
    for (uint32_t i = 0; skin->elements && i < soft->element_count; i++) {
        if (!soft_element_is_gone(soft, &writer->graph.tears, &soft->elements[i]))
            continue;
        for (uint32_t k = 1; k < soft->elements[i].count; k++) {
            struct skin_vertex vertex = add_tearing_corner(writer, soft, i, k);
            skin->elements[i].corners[k] = (uint32_t)skin->vertices.count;
            ARRAY_APPEND(arena, skin->vertices, vertex);
        }
    }
    return arena->failed ? NULL : skin;
}

static void list_joints(struct json *json, const char *key, const struct skin *skin)
{
    json_open(json, key, '[');
    ARRAY_EACH(const struct skin_vertex, vertex, skin->vertices)
        json_integer(json, NULL, vertex->node);
    json_close(json, ']');
}

/* Each vertex is bound, where it starts, to its own joint alone. */
static void bind_vertices(struct glb_writer *writer, const struct skin *skin,
                          uint32_t attributes[4])
{
    struct arena *arena = &writer->graph.arena;
    struct gltf *gltf = &writer->gltf;
    size_t count = skin->vertices.count;
    float(*positions)[3] = arena_allocate(arena, count, sizeof *positions);
    uint16_t(*joints)[4] = arena_allocate(arena, count, sizeof *joints);
    float(*weights)[4] = arena_allocate(arena, count, sizeof *weights);
    float(*inverses)[4][4] = arena_allocate(arena, count, sizeof *inverses);
    if (!positions || !joints || !weights || !inverses)
        return;
    for (size_t i = 0; i < count; i++) {
        read_property(writer, skin->vertices.items[i].body, TRANSLATION, positions[i]);
        joints[i][0] = (uint16_t)i;
        weights[i][0] = inverses[i][3][3] = 1;
        for (int axis = 0; axis < 3; axis++) {
            inverses[i][axis][axis] = 1;
            inverses[i][3][axis] = -positions[i][axis];
        }
    }
    attributes[0] = gltf_add_constants(gltf, GLTF_POSITIONS, positions, count);
    attributes[1] = NO_INDEX;
    attributes[2] = gltf_add_constants(gltf, GLTF_JOINTS, joints, count);
    attributes[3] = gltf_add_constants(gltf, GLTF_WEIGHTS, weights, count);
    struct json *json = gltf_open_item(gltf, GLTF_SKINS);
    json_integer(json, "inverseBindMatrices",
                 gltf_add_constants(gltf, GLTF_MATRICES, inverses, count));
    list_joints(json, "joints", skin);
    json_close(json, '}');
}

/* It has no normals, so a viewer finds those of the surface as it bends. */
static void add_skin(struct glb_writer *writer, const struct soft_body *soft,
                     const struct skin *skin)
{
    uint32_t *corners = ARENA_NEW(&writer->graph.arena, uint32_t, 3 * (size_t)soft->element_count);
    struct primitive primitives[2] = {0};
    size_t used = 0;
    for (uint32_t width = 3; corners && width >= 2; width--) {
        size_t count = 0;
        for (uint32_t i = 0; i < soft->element_count; i++)
            for (uint32_t k = 0; skin->elements[i].count == width && k < width; k++)
                corners[count++] = skin->elements[i].corners[k];
        if (count == 0)
            continue;
        if (used == 0)
            bind_vertices(writer, skin, primitives[0].attributes);
        primitives[used] = primitives[0];
        primitives[used].mode = width == 3 ? MODE_TRIANGLES : MODE_LINES;
        primitives[used++].indices =
            gltf_add_constants(&writer->gltf, GLTF_INDICES, corners, count);
    }
    if (used == 0)
        return;
    struct json *json = open_node(&writer->gltf, soft->body.name, true);
    json_integer(json, "mesh", add_mesh(&writer->gltf, primitives, used, false));
    json_integer(json, "skin", writer->gltf.counts[GLTF_SKINS] - 1);
    json_close(json, '}');
}

static bool add_soft_body(struct glb_writer *writer, const struct soft_body *soft,
                          struct problems *problems)
{
    const struct skin *skin = add_joints(writer, soft);
    if (!skin)
        return problem_of_memory(problems);
    if (skin->vertices.count > MAX_JOINTS)
        return problem_at(
            problems, NOWHERE,
            "\"%s\" has %zu particles%s, and a glTF skin holds at most %d; export a .pvd",
            soft->body.name, skin->vertices.count,
            skin->vertices.count > soft->count ? " and torn corners" : "", MAX_JOINTS);
    struct text name = {0};
    text_format(&name, "%s[]", soft->body.name);
    struct json *json = open_node(&writer->gltf, text_string(&name), true);
    list_joints(json, "children", skin);
    add_property(writer, soft->first, SCALE, writer->graph.instances[soft->first].vanishes);
    json_close(json, '}');
    json->text.failed |= name.failed;
    text_free(&name);
    add_skin(writer, soft, skin);
    return true;
}

static bool add_scene(struct glb_writer *writer, struct problems *problems)
{
    struct scene_graph *graph = &writer->graph;
    const struct model *model = graph->playback.model;
    writer->upright = quat_between(settings_up(&model->settings), vec_axis(1));
    add_materials(&writer->gltf);
    ARRAY_EACH(const struct shared_mesh, shared_mesh, graph->shared_meshes)
        add_shared_mesh(&writer->gltf, shared_mesh);
    for (uint32_t i = 0; i < model->rigid_count; i++)
        if (graph->instances[i].shown)
            add_body(writer, i);
    for (uint32_t i = 0; i < model->soft_bodies.count; i++)
        if (graph->instances[model_soft(model, i)->first].shown &&
            !add_soft_body(writer, model_soft(model, i), problems))
            return false;
    return !graph->arena.failed || problem_of_memory(problems);
}

/* Keyframe times must increase as floats, so a frame that rounds to the previous time is skipped.
 */
static bool is_key(double time, double *last)
{
    bool ascends = narrow(time) > *last;
    if (ascends)
        *last = narrow(time);
    return ascends;
}

static void add_channel(struct glb_writer *writer, struct track *track, uint32_t times, size_t keys)
{
    struct gltf *gltf = &writer->gltf;
    track->offset = gltf->buffer_bytes;
    enum gltf_items kind = track->property == ROTATION ? GLTF_ROTATIONS : GLTF_VECTORS;
    struct json *json = gltf_open_item(gltf, GLTF_SAMPLERS);
    json_integer(json, "input", times);
    json_integer(json, "output", gltf_reserve(gltf, kind, keys, NULL));
    json_string(json, "interpolation", track->property == SCALE ? "STEP" : "LINEAR");
    json_close(json, '}');
    json = gltf_open_item(gltf, GLTF_CHANNELS);
    json_integer(json, "sampler", gltf->counts[GLTF_SAMPLERS] - 1);
    json_open(json, "target", '{');
    json_integer(json, "node", track->node);
    json_string(json, "path", property_names[track->property]);
    json_close(json, '}');
    json_close(json, '}');
}

static bool add_animation(struct glb_writer *writer, struct problems *problems)
{
    struct playback *playback = &writer->graph.playback;
    if (writer->tracks.count == 0)
        return true;
    struct cursor cursor = {&playback->reader, "/time", H5_REAL, 1, playback->frame_count, 4096};
    double range[] = {narrow(playback->time), -INFINITY};
    size_t keys = 0;
    for (size_t frame = 0; frame < playback->frame_count; frame++) {
        const double *time = cursor_row(&cursor, frame);
        if (!time)
            return false;
        keys += is_key(*time, &range[1]);
    }
    struct track clock = {.property = TIME, .offset = writer->gltf.buffer_bytes};
    uint32_t times = gltf_reserve(&writer->gltf, GLTF_TIMES, keys, range);
    ARRAY_EACH(struct track, track, writer->tracks)
        add_channel(writer, track, times, keys);
    return ARRAY_APPEND(&writer->graph.arena, writer->tracks, clock) || problem_of_memory(problems);
}

static bool write_block(struct glb_writer *writer, struct sink *sink, size_t keys)
{
    ARRAY_EACH(struct track, track, writer->tracks) {
        size_t bytes = keys * width_of(track->property) * sizeof(float);
        if (!sink_write_at(sink, writer->gltf.buffer_start + track->offset, track->keys, bytes))
            return false;
        track->offset += bytes;
    }
    return true;
}

static uint32_t followed_body(const struct glb_writer *writer, const struct track *track)
{
    const struct playback *playback = &writer->graph.playback;
    const struct soft_body *soft =
        track->element ? model_owner(playback->model, track->body) : NULL;
    return soft && soft_element_is_gone(soft, &playback->state.tears, track->element)
               ? soft->first + track->element->corners[0]
               : track->body;
}

/* A result is stored by frame and an animation by track, so each block of frames is transposed. */
static bool write_keys(struct glb_writer *writer, struct export_job *job, struct sink *sink)
{
    struct scene_graph *graph = &writer->graph;
    size_t frames = graph->playback.frame_count, held = 0;
    size_t block = BLOCK_BYTES / (sizeof(float[4]) * (writer->tracks.count + 1)) + 1;
    block = block < frames ? block : frames;
    ARRAY_EACH(struct track, track, writer->tracks)
        track->keys = ARENA_NEW(&graph->arena, float, width_of(track->property) * block);
    if (graph->arena.failed)
        return problem_of_memory(job->problems);
    double last = -INFINITY;
    for (size_t frame = 0; frame < frames; frame++) {
        if (!scene_graph_seek(graph, job, frame))
            return false;
        if (!is_key(graph->playback.time, &last))
            continue;
        ARRAY_EACH(struct track, track, writer->tracks)
            read_property(writer, followed_body(writer, track), track->property,
                          track->keys + held * width_of(track->property));
        job->count++;
        held = (held + 1) % block;
        if (held == 0 && !write_block(writer, sink, block))
            return false;
    }
    return write_block(writer, sink, held);
}

bool export_glb(struct export_job *job)
{
    struct glb_writer writer = {0};
    struct sink sink;
    bool written = scene_graph_open(&writer.graph, job) && add_scene(&writer, job->problems) &&
                   add_animation(&writer, job->problems) &&
                   sink_open(&sink, job->output, job->problems);
    if (written)
        written = sink_close(&sink, gltf_write_start(&writer.gltf, &sink) &&
                                        write_keys(&writer, job, &sink));
    gltf_free(&writer.gltf);
    scene_graph_close(&writer.graph);
    return written;
}
