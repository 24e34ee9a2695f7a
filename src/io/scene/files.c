/* Keys that name a mesh or a grid in a file.
 *
 * {path, text} takes the path's place in the tree, so that the scene in a result needs no file. A
 * mesh's text is OBJ, unless it is a .qmesh. As one scalar it takes a tenth of the memory that a
 * node for each number would, and a repeat does not multiply it toward LIMIT_NODES. */
#include <string.h>

#include "io/mesh/formats.h"
#include "io/mesh/qmesh.h"
#include "io/scene/loader.h"
#include "sim/geometry/soft_mesh/file.h"

struct contents {
    struct raw_mesh mesh;
    struct grid grid;
    struct list qmesh_parts;
    struct node *text; /* NULL if it could not be read */
    bool tried;
};

static struct node *text_node(struct loader *loader, struct place place, const char *text)
{
    struct node *node = node_scalar(loader->inputs, place, text, strlen(text));
    if (node)
        node->quoted = true;
    return node;
}

static struct node *read_path(struct loader *loader, const struct node *path, enum key_type type,
                              struct contents *contents)
{
    struct inputs *inputs = loader->inputs;
    struct arena *arena = &loader->model->arena;
    bool is_qmesh = source_has_extension(&(struct source){.path = path->text}, ".qmesh");
    if (type == KEY_GRID_FILE || (type == KEY_SOFT_FILE && is_qmesh)) {
        const struct source *source = source_read_text(inputs, path->text, path->place);
        return source && (type == KEY_GRID_FILE
                              ? grid_parse(inputs, source, arena, &contents->grid)
                              : qmesh_parse(inputs, source, arena, &contents->qmesh_parts))
                   ? text_node(loader, path->place, source->text)
                   : NULL;
    }
    if (!mesh_read(inputs, path->text, path->place, arena, &contents->mesh))
        return NULL;
    struct text text = {0};
    obj_write(&text, &contents->mesh);
    struct node *node = text.failed ? loader_check(loader, NULL)
                                    : text_node(loader, path->place, text_string(&text));
    text_free(&text);
    return node;
}

static struct node *read_text(struct loader *loader, struct node *text,
                              const struct key_path *key_path, enum key_type type,
                              struct contents *contents)
{
    struct inputs *inputs = loader->inputs;
    struct arena *arena = &loader->model->arena;
    char label[sizeof(struct key_path_text) + 8];
    format_into(label, sizeof label, "<%s.text>", key_path_describe(key_path).text);
    const struct source *source = source_of_text(inputs, label, text->text);
    if (!source)
        return NULL;
    bool is_json = text->text[strspn(text->text, " \t\r\n")] == '{';
    bool read = type == KEY_GRID_FILE ? grid_parse(inputs, source, arena, &contents->grid)
                : type == KEY_SOFT_FILE && is_json
                    ? qmesh_parse(inputs, source, arena, &contents->qmesh_parts)
                    : obj_parse(inputs, source, arena, &contents->mesh);
    return read ? text : NULL;
}

static bool inline_text(struct loader *loader, struct node *path, struct node *text)
{
    struct node *items[] = {text_node(loader, path->place, "path"),
                            text_node(loader, path->place, path->text),
                            text_node(loader, path->place, "text"), text};
    const struct node *map =
        items[0] && items[1] && items[2]
            ? node_collection(loader->inputs, path->place, NODE_MAP, items, COUNT_OF(items))
            : NULL;
    if (map)
        *path = *map;
    return map != NULL;
}

static struct contents *contents_of(struct loader *loader, enum key_type type, const void *owner,
                                    const char *path)
{
    return loader_check(loader,
                        memo_record(&loader->memo, &loader->model->arena, sizeof(struct contents),
                                    "file %d %p %s", (int)type, owner, path));
}

/* Entries that name the same path from the same file share its contents. Once inlined, these are
 * identified by their text. */
static bool replace_path(struct loader *loader, struct node *path, enum key_type type)
{
    struct contents *contents = contents_of(loader, type, path->place.source, path->text);
    if (contents && !contents->tried) {
        contents->tried = true;
        contents->text = read_path(loader, path, type, contents);
    }
    struct contents *by_text =
        contents && contents->text ? contents_of(loader, type, contents->text->text, "") : NULL;
    if (!by_text)
        return false;
    *by_text = *contents;
    return inline_text(loader, path, contents->text);
}

bool read_file(struct loader *loader, struct node *node, const struct key *key,
               const struct key_path *key_path, void *field)
{
    enum key_type type = key->type;
    if (node->kind == NODE_SCALAR && !replace_path(loader, node, type))
        return false;
    struct node *text = node_find(node, "text");
    if (!text || text->kind != NODE_SCALAR || node->count != (node_find(node, "path") ? 2 : 1))
        return loader_expected(loader, node, key_path, "a path, or {path, text}");
    struct contents *contents = contents_of(loader, type, text->text, "");
    if (contents && !contents->tried) {
        contents->tried = true;
        contents->text = read_text(loader, text, key_path, type, contents);
    }
    if (!contents || !contents->text)
        return false;
    if (type == KEY_MESH_FILE)
        *(struct raw_mesh *)field = contents->mesh;
    else if (type == KEY_SOFT_FILE)
        *(struct soft_file *)field = (struct soft_file){node_find_text(node, "path"), text->text,
                                                        contents->qmesh_parts, contents->mesh};
    else
        *(struct grid *)field = contents->grid;
    return true;
}
