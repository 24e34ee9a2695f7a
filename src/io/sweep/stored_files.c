#include "io/sweep/stored_files.h"

#include <string.h>

#include "io/mesh/formats.h"

/* What a place in a scene may hold. From SLOT_GEOMETRY on, a scalar there names a file. */
enum slot {
    SLOT_NO_FILES,
    SLOT_SCENE,
    SLOT_ENTRY,
    SLOT_SOFT_MESH,
    SLOT_GEOMETRY,
    SLOT_TABLE,
    SLOT_STATE
};

static enum slot section_slot(const char *word, size_t length)
{
    const struct key *key = scene_table.keys;
    while (key->name && !span_is(word, length, key->name))
        key++;
    if (key->name && key->type == KEY_OVERRIDES)
        return SLOT_SCENE;
    if (key->name && (key->type == KEY_LIST || key->type == KEY_BODY_PAIRS))
        return key->or_path ? SLOT_STATE : SLOT_ENTRY;
    return SLOT_NO_FILES;
}

static enum slot entry_slot(enum slot parent, const char *word, size_t length)
{
    bool is_row = parent == SLOT_TABLE && strspn(word, "0123456789") == length;
    if (is_row || span_is(word, length, "repeat"))
        return SLOT_NO_FILES;
    if (span_is(word, length, parent == SLOT_SOFT_MESH ? "path" : "file"))
        return SLOT_GEOMETRY;
    if (span_is(word, length, parent == SLOT_TABLE ? "path" : "table"))
        return SLOT_TABLE;
    return span_is(word, length, "mesh") ? SLOT_SOFT_MESH : SLOT_ENTRY;
}

static enum slot slot_below(enum slot slot, const char *path)
{
    while (*path && slot != SLOT_NO_FILES) {
        size_t length = strcspn(path, ".");
        slot = slot == SLOT_SCENE ? section_slot(path, length) : entry_slot(slot, path, length);
        path += length + (path[length] == '.');
    }
    return slot;
}

static bool is_stored(const struct node *node)
{
    return node_find_text(node, "path") && node_find_text(node, "text") && node->count == 2;
}

struct visitor {
    struct inputs *inputs;
    /* Gives what takes the place of a path, or of a {path, text}. */
    struct node *(*replace)(struct visitor *visitor, enum slot slot, struct node *file);
    struct loader *loader;
    const struct problem *read_error; /* of the first file that could not be read */
};

/* Only the nodes above a file that changes are copied. */
static struct node *visit(struct visitor *visitor, enum slot slot, struct node *node)
{
    if (slot >= SLOT_GEOMETRY && (node->kind == NODE_SCALAR || is_stored(node)))
        return visitor->replace(visitor, slot, node);
    bool is_map = node->kind == NODE_MAP;
    if (slot == SLOT_NO_FILES || (slot == SLOT_TABLE && !is_map))
        return node;
    struct node *copy = node;
    size_t step = is_map ? 2 : 1, count = step * node->count;
    for (size_t i = step - 1; i < count; i += step) {
        struct node *item =
            visit(visitor, is_map ? slot_below(slot, node->items[i - 1]->text) : SLOT_ENTRY,
                  node->items[i]);
        if (item && item != node->items[i] && copy == node)
            copy = node_collection(visitor->inputs, node->place, node->kind, node->items, count);
        if (!item || !copy)
            return NULL;
        if (copy != node)
            copy->items[i] = item;
    }
    return copy;
}

/* As in the scene of a result, a mesh's text is OBJ. */
static const char *read_mesh(struct loader *loader, const struct node *path)
{
    struct arena arena = {0};
    struct raw_mesh mesh = {0};
    struct text text = {0};
    const char *kept = NULL;
    if (mesh_read(loader->inputs, path->text, path->place, &arena, &mesh)) {
        obj_write(&text, &mesh);
        kept =
            text.failed ? loader_check(loader, NULL) : loader_keep_text(loader, text_string(&text));
    }
    text_free(&text);
    arena_free(&arena);
    return kept;
}

static const char *read_contents(struct loader *loader, enum slot slot, const struct node *path)
{
    const struct source named = {.path = path->text};
    if (slot == SLOT_GEOMETRY &&
        (source_has_extension(&named, ".obj") || source_has_extension(&named, ".stl")))
        return read_mesh(loader, path);
    const struct source *source = slot == SLOT_STATE
                                      ? read_last_frame(loader, path)
                                      : source_read_text(loader->inputs, path->text, path->place);
    return source ? source->text : NULL;
}

/* It has one or the other, once the file has been tried. */
struct stored_contents {
    const char *text;
    const struct problem *read_error;
};

/* A file that cannot be read fails only the runs that name it, unless the machine is at fault. */
static const struct stored_contents *read_once(struct loader *loader, enum slot slot,
                                               const struct node *path)
{
    struct inputs *inputs = loader->inputs;
    const char *full = source_note_file(inputs, path->text, path->place);
    if (!full)
        return NULL;
    /* Reading it lists it among the inputs again. */
    const struct source *noted = inputs->sources.items[--inputs->sources.count];
    struct stored_contents *contents =
        loader_check(loader, memo_record(&loader->memo, &inputs->arena, sizeof *contents,
                                         "%d %jx %jx %s", slot, (uintmax_t)noted->device,
                                         (uintmax_t)noted->inode, noted->is_file ? "" : full));
    if (!contents || contents->text || contents->read_error)
        return contents;
    struct problems *problems = loader->problems, own = {0};
    loader->problems = inputs->problems = &own;
    contents->text = read_contents(loader, slot, path);
    loader->problems = inputs->problems = problems;
    if (own.of_system) {
        problem_of_system(problems, "%s", own.items[own.count - 1].message);
        return NULL;
    }
    if (!contents->text)
        contents->read_error =
            loader_check(loader, arena_copy(&inputs->arena, own.items, 1, sizeof *own.items));
    return contents->text || contents->read_error ? contents : NULL;
}

static struct node *quoted_node(struct inputs *inputs, struct place place, const char *text)
{
    return node_copy(
        inputs, &(struct node){.place = place, .kind = NODE_SCALAR, .quoted = true, .text = text});
}

static struct node *store(struct visitor *visitor, enum slot slot, struct node *path)
{
    if (path->kind != NODE_SCALAR)
        return path;
    const struct stored_contents *contents = read_once(visitor->loader, slot, path);
    if (!contents || !contents->text) {
        visitor->read_error =
            visitor->read_error || !contents ? visitor->read_error : contents->read_error;
        return contents ? path : NULL;
    }
    struct inputs *inputs = visitor->inputs;
    struct node *items[] = {quoted_node(inputs, path->place, "path"), path,
                            quoted_node(inputs, path->place, "text"),
                            quoted_node(inputs, path->place, contents->text)};
    return items[0] && items[2] && items[3]
               ? node_collection(inputs, path->place, NODE_MAP, items, COUNT_OF(items))
               : NULL;
}

static struct node *label(struct visitor *visitor, enum slot slot, struct node *file)
{
    (void)visitor, (void)slot;
    return is_stored(file) ? node_find(file, "path") : file;
}

bool files_store_varied(struct loader *loader, struct variation *variation)
{
    struct inputs *inputs = loader->inputs;
    const struct node *given = variation->values;
    if (given->kind != NODE_LIST)
        return true;
    struct node *values =
        node_collection(inputs, given->place, NODE_LIST, given->items, given->count);
    variation->labels = ARENA_NEW(&inputs->arena, const struct node *, given->count);
    variation->read_errors = ARENA_NEW(&inputs->arena, const struct problem *, given->count);
    if (inputs->arena.failed)
        return problem_of_memory(loader->problems);
    enum slot slot = slot_below(SLOT_SCENE, variation->address.paths.items[0]);
    for (size_t i = 0; i < given->count; i++) {
        struct visitor storing = {inputs, store, loader};
        variation->labels[i] = visit(&(struct visitor){inputs, label}, slot, given->items[i]);
        values->items[i] = visit(&storing, slot, given->items[i]);
        variation->read_errors[i] = storing.read_error;
        if (!variation->labels[i] || !values->items[i])
            return false;
    }
    variation->values = values;
    return true;
}

struct node *files_store_unread(struct loader *loader, struct node *tree)
{
    return visit(&(struct visitor){loader->inputs, store, loader}, SLOT_SCENE, tree);
}

/* The loader takes a mesh or a grid as it is stored, and the others as preloaded sources. */
static struct node *supply(struct visitor *visitor, enum slot slot, struct node *file)
{
    struct inputs *inputs = visitor->inputs;
    if (slot == SLOT_GEOMETRY || !is_stored(file))
        return file;
    struct source *source =
        source_of_text(inputs, node_find_text(file, "path"), node_find_text(file, "text"));
    if (!source || (!list_append(&inputs->preloaded, &inputs->arena, source) &&
                    !problem_of_memory(inputs->problems)))
        return NULL;
    return quoted_node(inputs, file->place, source->path);
}

struct node *files_supply(struct inputs *inputs, struct node *tree)
{
    return visit(&(struct visitor){inputs, supply}, SLOT_SCENE, tree);
}
