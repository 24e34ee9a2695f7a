#include "io/export/gltf.h"

#include "io/result/run_writer.h"

enum { UNSIGNED_SHORT = 5123, UNSIGNED_INT = 5125, FLOAT = 5126 };
enum { ARRAY_BUFFER = 34962, ELEMENT_ARRAY_BUFFER = 34963 };
enum { MAGIC = 0x46546c67, JSON_CHUNK = 0x4e4f534a, BINARY_CHUNK = 0x004e4942 };

/* Every item is a multiple of four bytes, so nothing in the buffer needs padding. */
static const struct {
    const char *type;
    int component;
    size_t bytes;
    int target;
} kinds[] = {
    [GLTF_POSITIONS] = {"VEC3", FLOAT, 12, ARRAY_BUFFER},
    [GLTF_NORMALS] = {"VEC3", FLOAT, 12, ARRAY_BUFFER},
    [GLTF_INDICES] = {"SCALAR", UNSIGNED_INT, 4, ELEMENT_ARRAY_BUFFER},
    [GLTF_JOINTS] = {"VEC4", UNSIGNED_SHORT, 8, ARRAY_BUFFER},
    [GLTF_WEIGHTS] = {"VEC4", FLOAT, 16, ARRAY_BUFFER},
    [GLTF_MATRICES] = {"MAT4", FLOAT, 64},
    [GLTF_TIMES] = {"SCALAR", FLOAT, 4},
    [GLTF_VECTORS] = {"VEC3", FLOAT, 12},
    [GLTF_ROTATIONS] = {"VEC4", FLOAT, 16},
};

struct json *gltf_open_item(struct gltf *gltf, enum gltf_list list)
{
    gltf->counts[list]++;
    json_open(&gltf->lists[list], NULL, '{');
    return &gltf->lists[list];
}

uint32_t gltf_reserve(struct gltf *gltf, enum gltf_items kind, size_t count, const double *range)
{
    uint64_t bytes = count * kinds[kind].bytes;
    struct json *json = gltf_open_item(gltf, GLTF_VIEWS);
    json_integer(json, "buffer", 0);
    json_integer(json, "byteOffset", (int64_t)gltf->buffer_bytes);
    json_integer(json, "byteLength", (int64_t)bytes);
    if (kinds[kind].target)
        json_integer(json, "target", kinds[kind].target);
    json_close(json, '}');
    gltf->buffer_bytes += bytes;

    json = gltf_open_item(gltf, GLTF_ACCESSORS);
    json_integer(json, "bufferView", gltf->counts[GLTF_VIEWS] - 1);
    json_integer(json, "componentType", kinds[kind].component);
    json_string(json, "type", kinds[kind].type);
    json_integer(json, "count", (int64_t)count);
    if (range) {
        size_t width = kinds[kind].bytes / sizeof(float);
        json_numbers(json, "min", range, width);
        json_numbers(json, "max", range + width, width);
    }
    json_close(json, '}');
    return gltf->counts[GLTF_ACCESSORS] - 1;
}

uint32_t gltf_add_constants(struct gltf *gltf, enum gltf_items kind, const void *items,
                            size_t count)
{
    double range[] = {INFINITY, INFINITY, INFINITY, -INFINITY, -INFINITY, -INFINITY};
    for (size_t i = 0; kind == GLTF_POSITIONS && i < 3 * count; i++) {
        range[i % 3] = scalar_min(range[i % 3], ((const float *)items)[i]);
        range[3 + i % 3] = scalar_max(range[3 + i % 3], ((const float *)items)[i]);
    }
    text_append(&gltf->constants, items, count * kinds[kind].bytes);
    return gltf_reserve(gltf, kind, count, kind == GLTF_POSITIONS ? range : NULL);
}

/* No list may be empty. */
static void add_list(struct json *json, const char *key, const struct json *items)
{
    json->text.failed |= items->text.failed;
    if (items->text.length == 0)
        return;
    json_open(json, key, '[');
    json_raw(json, NULL, text_string(&items->text));
    json_close(json, ']');
}

static void open_list_of_one(struct json *json, const char *key)
{
    json_open(json, key, '[');
    json_open(json, NULL, '{');
}

static void close_list_of_one(struct json *json)
{
    json_close(json, '}');
    json_close(json, ']');
}

static void add_document(struct json *json, const struct gltf *gltf)
{
    static const char *const keys[] = {"nodes",     "meshes",      "materials", "skins",
                                       "accessors", "bufferViews", "channels",  "samplers"};
    json_open(json, NULL, '{');
    json_open(json, "asset", '{');
    json_string(json, "version", "2.0");
    json_string(json, "generator", PACKAGE_STRING);
    json_close(json, '}');
    json_integer(json, "scene", 0);
    open_list_of_one(json, "scenes");
    add_list(json, "nodes", &gltf->roots);
    close_list_of_one(json);
    for (int list = 0; list < GLTF_CHANNELS; list++)
        add_list(json, keys[list], &gltf->lists[list]);
    if (gltf->counts[GLTF_CHANNELS]) {
        open_list_of_one(json, "animations");
        json_string(json, "name", "run");
        for (int list = GLTF_CHANNELS; list < GLTF_LIST_COUNT; list++)
            add_list(json, keys[list], &gltf->lists[list]);
        close_list_of_one(json);
    }
    if (gltf->buffer_bytes) {
        open_list_of_one(json, "buffers");
        json_integer(json, "byteLength", (int64_t)gltf->buffer_bytes);
        close_list_of_one(json);
    }
    json_close(json, '}');
    text_append(&json->text, "   ", -json->text.length % 4);
}

static bool write_chunks(struct gltf *gltf, const struct text *document, struct sink *sink)
{
    uint32_t header[] = {MAGIC, 2, 0, (uint32_t)document->length, JSON_CHUNK};
    uint32_t chunk[] = {(uint32_t)gltf->buffer_bytes, BINARY_CHUNK};
    size_t chunk_bytes = gltf->buffer_bytes ? sizeof chunk : 0;
    gltf->buffer_start = sizeof header + document->length + chunk_bytes;
    uint64_t total = gltf->buffer_start + gltf->buffer_bytes;
    if (total > UINT32_MAX)
        return problem_at(sink->problems, NOWHERE,
                          "this would take %s, and a .glb holds at most %s; record fewer frames, "
                          "as with `run --every`, or export a .pvd",
                          describe_size((double)total).text, describe_size(UINT32_MAX).text);
    header[2] = (uint32_t)total;
    return part_file_reserve(&sink->file, total) && sink_write_at(sink, 0, header, sizeof header) &&
           sink_write_at(sink, sizeof header, document->bytes, document->length) &&
           sink_write_at(sink, gltf->buffer_start - chunk_bytes, chunk, chunk_bytes) &&
           sink_write_at(sink, gltf->buffer_start, gltf->constants.bytes, gltf->constants.length);
}

bool gltf_write_start(struct gltf *gltf, struct sink *sink)
{
    struct json json = {0};
    add_document(&json, gltf);
    bool written = json.text.failed || gltf->constants.failed
                       ? problem_of_memory(sink->problems)
                       : write_chunks(gltf, &json.text, sink);
    text_free(&json.text);
    return written;
}

void gltf_free(struct gltf *gltf)
{
    for (int list = 0; list < GLTF_LIST_COUNT; list++)
        text_free(&gltf->lists[list].text);
    text_free(&gltf->roots.text);
    text_free(&gltf->constants);
}
