#include "io/scene/loader.h"

#include <string.h>
#include <strings.h>

#include "io/base/unicode.h"
#include "sim/math/random.h"

struct key_path_text key_path_describe(const struct key_path *key_path)
{
    struct key_path_text whole = {"the scene"};
    if (!key_path)
        return whole;
    struct key_path_text above =
        key_path->parent ? key_path_describe(key_path->parent) : (struct key_path_text){""};
    if (key_path->key)
        format_into(whole.text, sizeof whole.text, "%s%s%s", above.text,
                    key_path->parent ? "." : "", key_path->key);
    else
        format_into(whole.text, sizeof whole.text, "%s[%zu]", above.text, key_path->index);
    return whole;
}

uint64_t key_path_stream(const struct loader *loader, const struct key_path *key_path)
{
    if (!key_path)
        return random_mix(0, loader->seed);
    uint64_t stream = key_path_stream(loader, key_path->parent);
    return key_path->key ? random_mix_text(stream, key_path->key)
                         : random_mix(stream, key_path->identity);
}

/* Says which copy of an entry is at fault, from the outermost counter or table inward. */
static void describe_copy(struct text *text, const struct local *local, const struct node *node)
{
    if (!local)
        return;
    describe_copy(text, local->outer, node);
    const char *lead = text->length ? ", " : " (for ";
    if (local->name)
        text_format(text, "%s%s = %.0f", lead, local->name, local->value);
    else if (local->row && (local->row->place.source != node->place.source ||
                            local->row->place.line != node->place.line))
        text_format(text, "%sthe row at %s:%u", lead, local->row->place.source->path,
                    local->row->place.line);
}

bool loader_fail(struct loader *loader, const struct node *node, const char *format, ...)
{
    char message[sizeof loader->problems->items->message];
    va_list arguments;
    va_start(arguments, format);
    format_list_into(message, sizeof message, format, arguments);
    va_end(arguments);

    struct text copy = {0};
    describe_copy(&copy, loader->locals, node);
    problem_at(loader->problems, node->place, "%s%s%s%s", message, text_string(&copy),
               copy.length ? ")" : "",
               node->kind == NODE_SCALAR ? lookalike_hint(node->text, strlen(node->text)) : "");
    text_free(&copy);
    return false;
}

bool loader_expected(struct loader *loader, const struct node *node,
                     const struct key_path *key_path, const char *wanted)
{
    if (node->kind == NODE_SCALAR)
        return loader_fail(loader, node, "expected %s for %s, but found \"%.60s\"", wanted,
                           key_path_describe(key_path).text, node->text);
    return loader_fail(loader, node, "expected %s for %s, but found %s", wanted,
                       key_path_describe(key_path).text, node_description(node));
}

bool loader_fail_setup(struct loader *loader, const struct node *node, const struct setup *setup)
{
    if (loader->model->arena.failed)
        return problem_of_memory(loader->problems);
    const struct node *value = setup->key ? node_find(node, setup->key) : NULL;
    return loader_fail(loader, value ? value : node, "%s", setup->message);
}

bool loader_check_case(struct loader *loader, const struct node *map, const char *const *keys)
{
    for (size_t i = 0; map->kind == NODE_MAP && i < map->count; i++) {
        const struct node *given = node_key(map, i);
        for (const char *const *key = keys; *key; key++)
            if (strcasecmp(given->text, *key) == 0 && strcmp(given->text, *key) != 0)
                return loader_fail(loader, given,
                                   "unknown key \"%s\"; did you mean \"%s\"? Case matters",
                                   given->text, *key);
    }
    return true;
}

void *loader_check(struct loader *loader, void *pointer)
{
    if (!pointer)
        problem_of_memory(loader->problems);
    return pointer;
}

bool loader_append(struct loader *loader, struct list *list, struct arena *arena, void *item)
{
    return (item && list_append(list, arena, item)) || problem_of_memory(loader->problems);
}

const char *loader_keep_text(struct loader *loader, const char *text)
{
    return loader_check(loader, arena_copy_text(&loader->model->arena, text, strlen(text)));
}
