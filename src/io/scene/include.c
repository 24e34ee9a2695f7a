#include "io/scene/include.h"

#include <stdlib.h>
#include <string.h>

#include "io/scene/override.h"
#include "io/scene/scene.h"
#include "io/unicode.h"
#include "sim/base/limits.h"

/* The files that are being read, from the innermost. */
struct chain {
    const struct source *source;
    const struct chain *includer;
    unsigned depth;
};

struct merging {
    struct inputs *inputs;
    struct list merged; /* sources */
};

/* A single word, as in `presets: earth`, is a list of one. */
static size_t length_of(const struct node *list)
{
    return list->kind == NODE_SCALAR ? 1 : list->count;
}

static struct node *item_of(struct node *list, size_t index)
{
    return list->kind == NODE_SCALAR ? list : list->items[index];
}

static struct node *join_lists(struct inputs *inputs, struct node *first, struct node *second)
{
    size_t split = length_of(first), count = split + length_of(second);
    struct node **items = ARENA_NEW(&inputs->arena, struct node *, count);
    if (!items) {
        problem_of_memory(inputs->problems);
        return NULL;
    }
    for (size_t i = 0; i < count; i++)
        items[i] = i < split ? item_of(first, i) : item_of(second, i - split);
    return node_collection(inputs, second->place, NODE_LIST, items, count);
}

static bool is_list_section(const char *name)
{
    const struct key *key = key_table_find(&scene_table, name);
    return key && (key->type == KEY_LIST || key->type == KEY_FLAGS);
}

/* `section` is the top-level key that the two stand under, or NULL at the top. Only lists at the
 * top are joined: those below are vectors. A measurement is one thing, and is replaced whole. */
static struct node *lay_over(struct inputs *inputs, struct node *base, const struct node *top,
                             const char *section)
{
    base = node_with_room(inputs, base, top->count);
    for (size_t i = 0; base && i < top->count; i++) {
        struct node *key = node_key(top, i), *value = node_value(top, i),
                    *old = node_find(base, key->text);
        bool whole =
            section ? strcmp(section, "metrics") == 0 : strcmp(key->text, "stop_when") == 0;
        if (old && !section && value->kind == NODE_EMPTY)
            continue;
        if (old && !section && (is_list_section(key->text) || old->kind == NODE_LIST)) {
            /* A mapping in a list's place is kept, to be refused when it is read. */
            if (old->kind == NODE_MAP)
                continue;
            value = value->kind == NODE_MAP ? value : join_lists(inputs, old, value);
        } else if (old && old->kind == NODE_MAP && value->kind == NODE_MAP && !whole) {
            value = lay_over(inputs, old, value, section ? section : key->text);
        }
        if (!value)
            return NULL;
        if (section && strcmp(section, "world") == 0)
            override_rivals(base, key, top);
        node_put(base, key, value);
    }
    return base;
}

static bool is_same_file(const struct source *a, const struct source *b)
{
    return a->device == b->device && a->inode == b->inode;
}

static struct node *parse_chain(struct merging *merging, const struct chain *chain);

static struct node *include_one(struct merging *merging, struct node *base, const struct node *path,
                                const struct chain *chain)
{
    struct inputs *inputs = merging->inputs;
    const char *fault = NULL;
    if (path->kind != NODE_SCALAR)
        fault = "\"include\" takes a path, or a list of paths";
    else if (chain->depth == LIMIT_NESTING)
        fault = "includes nest too deep here";
    struct source *source = fault ? NULL : source_read_text(inputs, path->text, path->place);
    for (const struct chain *link = chain; source && link; link = link->includer)
        if (is_same_file(link->source, source))
            fault = "this file is already being read: the includes go in a circle";
    if (fault)
        problem_at(inputs->problems, path->place, "%s", fault);
    if (fault || !source)
        return NULL;
    for (size_t i = 0; i < merging->merged.count; i++)
        if (is_same_file(merging->merged.items[i], source))
            return base;
    if (!list_append(&merging->merged, &inputs->arena, source) &&
        !problem_of_memory(inputs->problems))
        return NULL;
    const struct node *tree =
        parse_chain(merging, &(struct chain){source, chain, chain->depth + 1});
    return tree ? lay_over(inputs, base, tree, NULL) : NULL;
}

bool include_check_version(struct problems *problems, const struct node *node, double version)
{
    return version == SCENE_VERSION ||
           problem_at(problems, node->place, "this ohaosim reads scenes of version %d, not %.15g%s",
                      SCENE_VERSION, version, version > SCENE_VERSION ? "; upgrade it" : "");
}

static struct node *parse_chain(struct merging *merging, const struct chain *chain)
{
    struct inputs *inputs = merging->inputs;
    struct node *tree = node_parse(inputs, chain->source);
    if (!tree)
        return NULL;
    if (tree->kind != NODE_MAP) {
        problem_at(
            inputs->problems, tree->place,
            "a scene is a mapping with keys such as \"world\" and \"bodies\", but this is %s%s",
            node_description(tree),
            tree->kind == NODE_SCALAR ? lookalike_hint(tree->text, strlen(tree->text)) : "");
        return NULL;
    }
    /* Each file for itself, and first: in another version, any key may mean something else. */
    const char *version = node_find_text(tree, "version");
    if (version && text_is_number(version) &&
        !include_check_version(inputs->problems, node_find(tree, "version"), strtod(version, NULL)))
        return NULL;
    const struct node *paths = node_find(tree, "include");
    if (!paths)
        return tree;

    struct node *base = node_collection(inputs, tree->place, NODE_MAP, NULL, 0);
    if (paths->kind == NODE_LIST || paths->kind == NODE_EMPTY)
        for (size_t i = 0; base && i < paths->count; i++)
            base = include_one(merging, base, paths->items[i], chain);
    else if (base)
        base = include_one(merging, base, paths, chain);
    tree = node_with(inputs, tree, node_key(tree, node_index_of(tree, "include")), NULL);
    return base && tree ? lay_over(inputs, base, tree, NULL) : NULL;
}

struct node *include_parse(struct inputs *inputs, const struct source *source)
{
    return parse_chain(&(struct merging){.inputs = inputs}, &(struct chain){source, NULL, 1});
}
