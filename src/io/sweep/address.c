#include "io/sweep/address.h"

#include <string.h>

#include "io/scene/override.h"

struct search {
    const struct node *marker;
    struct address *address;
    struct arena *arena;
    struct text path;
};

static void add_path(struct search *search)
{
    const char *path = text_string(&search->path), *entry = path_after(path, "overrides");
    path = entry && *entry ? entry : path;
    list_append(&search->address->paths, search->arena,
                arena_copy_text(search->arena, path, strlen(path)));
}

/* An assignment copies only the nodes on its way down, so no others are entered. */
static void find_markers(struct search *search, const struct node *node, const struct node *old)
{
    if (node == search->marker)
        add_path(search);
    size_t length = search->path.length;
    for (size_t i = 0; node != old && i < node->count; i++) {
        text_add(&search->path, length ? "." : "");
        if (node->kind == NODE_MAP) {
            text_add(&search->path, node_key(node, i)->text);
            find_markers(search, node_value(node, i), node_find(old, node_key(node, i)->text));
        } else {
            text_format(&search->path, "%zu", i);
            find_markers(search, node->items[i], old->items[i]);
        }
        text_truncate(&search->path, length);
    }
}

/* The key is set to a marker, so that the rules of paths stay in one place. One that leads nowhere
 * yet, as below a value that another key replaces, stands as it is written. */
bool address_find(struct address *address, struct scene *scene, const char *key, size_t length)
{
    struct problems ignored = {0};
    struct inputs scratch = {.problems = &ignored};
    struct node marker = {0}, *name = node_scalar(&scratch, NOWHERE, key, length);
    const struct node *tree = name ? override_assign(&scratch, scene->tree, name, &marker) : NULL;
    struct search search = {&marker, address, &scene->inputs.arena};
    *address = (struct address){0};
    if (tree) {
        find_markers(&search, tree, scene->tree);
    } else if (name) {
        const struct node *head = node_scalar(&scratch, NOWHERE, key, strcspn(name->text, "."));
        bool is_param = head && node_find(node_find(scene->tree, "params"), head->text);
        text_format(&search.path, "%s%s", is_param ? "params." : "", name->text);
        add_path(&search);
    }
    bool failed = ignored.of_system || search.path.failed || search.arena->failed;
    text_free(&search.path);
    arena_free(&scratch.arena);
    return !failed || problem_of_memory(scene->inputs.problems);
}

/* The user's own names have no rivals. */
static bool ends_in_own_name(const char *path)
{
    const char *dot = strchr(path, '.');
    return dot && dot == strrchr(path, '.') && !path_after(path, "world");
}

bool path_replaces(const char *path, const char *other)
{
    if (path_after(other, path))
        return true;
    for (size_t end = 0; other[end] && !ends_in_own_name(path);) {
        end += 1 + strcspn(other + end + 1, ".");
        if (paths_are_rivals(other, end, path))
            return true;
    }
    return false;
}

bool address_replaces(const struct address *address, const struct address *other)
{
    bool all = true;
    for (size_t i = 0; all && i < other->paths.count; i++) {
        all = false;
        for (size_t k = 0; !all && k < address->paths.count; k++)
            all = path_replaces(address->paths.items[k], other->paths.items[i]);
    }
    return all;
}

bool address_meets_path(const struct address *address, const char *path)
{
    for (size_t i = 0; i < address->paths.count; i++)
        if (path_replaces(address->paths.items[i], path) ||
            path_replaces(path, address->paths.items[i]))
            return true;
    return false;
}

bool addresses_meet(const struct address *a, const struct address *b)
{
    for (size_t i = 0; i < b->paths.count; i++)
        if (address_meets_path(a, b->paths.items[i]))
            return true;
    return false;
}
