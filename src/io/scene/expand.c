/* Lists of entries, and the copies that `repeat` and `table` expand to. */
#include <string.h>

#include "io/scene/loader.h"
#include "io/scene/override.h"
#include "sim/base/limits.h"
#include "sim/forces/sensor.h"
#include "sim/math/random.h"
#include "sim/query/ray.h"

/* After an error the loader goes on, to report others too, but makes at most this many more copies.
 */
enum { MAX_COPIES_AFTER_ERROR = 100000 };

struct expansion {
    struct loader *loader;
    const struct key *key;
    struct list *list; /* NULL when entries are only counted */
    struct key_path key_path;
    double before; /* entries of the list before this one's copies */

    struct node *entry; /* as its copies are made, without `repeat` and `table` */
    const struct node *rows;
    const struct node *counters[LIMIT_NESTING], *counts[LIMIT_NESTING]; /* from the outermost */
    size_t depth;

    bool counting; /* the copies, before any is made */
    double copies, passes;
    bool all_read;
};

static bool makes_bodies(const struct expansion *expansion)
{
    return expansion->key->table == &body_table || expansion->key->table == &soft_body_table;
}

/* Applies each of the scene's `overrides` that starts with this list and this copy's name. */
static struct node *apply_overrides(struct expansion *expansion, const struct key_path *key_path)
{
    struct loader *loader = expansion->loader;
    struct node *entry = expansion->entry;
    if (!loader->overrides || key_path->parent->parent)
        return entry;
    char numbered[32];
    bool is_soft = expansion->key->table == &soft_body_table;
    format_into(numbered, sizeof numbered, "%s_%zu", is_soft ? "soft" : "body",
                expansion->list->count);
    const char *name = makes_bodies(expansion) ? numbered : entry_default_name(entry);
    struct key_path name_path = key_path_to(key_path, "name");
    if (node_find(entry, "name") && !read_name(loader, node_find(entry, "name"), &name_path, &name))
        return NULL;
    uint32_t first =
        name ? names_find_span(&loader->first_override, name, strcspn(name, ".")) : NO_INDEX;
    for (uint32_t i = first; entry && i != NO_INDEX; i = loader->next_override[i]) {
        const struct node *path = node_key(loader->overrides, i);
        const char *rest = path_after(path->text, expansion->key->name);
        rest = rest ? path_after(rest, name) : NULL;
        if (rest) {
            entry = override_path(loader->inputs, entry, rest, node_value(loader->overrides, i),
                                  path->place);
            loader->overrides_used[i] = true;
        }
    }
    return entry;
}

static bool counts_particles(const struct expansion *expansion)
{
    return expansion->loader->census && expansion->key->table == &soft_body_table;
}

/* False once there is no more to count: if all copies have the same mesh, the first gives the
 * total. */
static bool count_particles(struct expansion *expansion, const struct key_path *key_path)
{
    struct loader *loader = expansion->loader;
    const struct node *mesh = node_find(expansion->entry, "mesh");
    struct soft_body unmade;
    *loader->census = 0;
    decode_key(loader, expansion->entry, key_table_find(&soft_body_table, "mesh"), &unmade,
               key_path);
    if (*loader->census == 0)
        return false;
    bool varies = loader_varies(loader, mesh);
    loader->particles += *loader->census * (varies ? 1 : expansion->copies);
    if (loader->particles <= LIMIT_ENTRIES)
        return varies;
    loader->stopped = true;
    return loader_fail(loader, mesh,
                       "this would bring the scene to %.15g particles, over the limit of %d",
                       loader->particles, LIMIT_ENTRIES);
}

/* After a problem, copies of a body are still made, so that their names are known to what follows.
 */
static bool make_copy(struct expansion *expansion, uint64_t identity)
{
    struct loader *loader = expansion->loader;
    struct key_path key_path = expansion->key_path;
    key_path.identity = identity;
    const struct node *node = apply_overrides(expansion, &key_path);
    void *entry = NULL;
    bool read = node && decode_entry(loader, node, expansion->key, &key_path, NULL, &entry);
    expansion->all_read &= read;
    loader->stopped |=
        loader->problems->count && ++loader->copies_after_error > MAX_COPIES_AFTER_ERROR;
    if (entry && !loader_append(loader, expansion->list, &loader->model->arena, entry))
        return false;
    return (read || (entry && makes_bodies(expansion))) && !loader_has_stopped(loader);
}

static bool read_list(struct loader *loader, struct node *node, const struct key *key,
                      const struct key_path *key_path, struct list *list);

static bool is_expansion_key(const struct node *key)
{
    return strcmp(key->text, "repeat") == 0 || strcmp(key->text, "table") == 0;
}

/* Counts the entries of the lists anywhere inside a mapping. */
static bool count_nested_lists(struct loader *loader, const struct node *map,
                               const struct key_path *parent)
{
    bool all = true;
    for (size_t i = 0; all && map->kind == NODE_MAP && i < map->count; i++) {
        struct node *value = node_value(map, i);
        struct key_path key_path = key_path_to(parent, node_key(map, i)->text);
        if (value->count == 0 || is_expansion_key(node_key(map, i)))
            continue;
        all = value->kind == NODE_LIST
                  ? read_list(loader, value, &(struct key){.name = key_path.key}, &key_path, NULL)
                  : count_nested_lists(loader, value, &key_path);
    }
    return all;
}

static bool check_count(struct expansion *expansion, const struct node *node)
{
    const struct key_table *table = expansion->key->table;
    int limit = table == &soft_body_table                            ? LIMIT_SOFT_BODIES
                : table == &sensor_type.table || table == &ray_table ? LIMIT_SENSES
                                                                     : LIMIT_ENTRIES;
    if (expansion->before + expansion->copies <= limit && expansion->passes <= LIMIT_ENTRIES)
        return true;
    expansion->loader->stopped = true;
    return loader_fail(expansion->loader, node, "this would make more than %d %s", limit,
                       expansion->key->name);
}

static bool run_counters(struct expansion *expansion, size_t level, uint64_t identity)
{
    struct loader *loader = expansion->loader;
    struct key_path entry = expansion->key_path;
    entry.identity = identity;
    if (level == expansion->depth) {
        expansion->copies += expansion->counting;
        if (expansion->counting)
            return true;
        if (expansion->list)
            return make_copy(expansion, identity);
        return counts_particles(expansion) ? count_particles(expansion, &entry)
                                           : count_nested_lists(loader, expansion->entry, &entry);
    }
    struct key_path key_path = key_path_to(&entry, "repeat");
    const struct node *node = expansion->counts[level];
    int64_t count = 0;
    if (!read_integer(loader, node, &key_path, &count))
        return false;
    if (count < 0)
        return loader_fail(loader, node, "a repeat's count cannot be negative, but is %lld",
                           (long long)count);
    if (expansion->counting) {
        bool innermost = level + 1 == expansion->depth;
        *(innermost ? &expansion->copies : &expansion->passes) += (double)count;
        if (!check_count(expansion, node) || innermost)
            return check_count(expansion, node);
    }

    struct local local = {.outer = loader->locals, .name = expansion->counters[level]->text};
    loader->locals = &local;
    bool going = true;
    for (int64_t i = 0; going && i < count; i++) {
        local.value = (double)i;
        going = run_counters(expansion, level + 1, random_mix(identity, (uint64_t)i));
    }
    loader->locals = local.outer;
    return going;
}

/* A table is outside the counters, so that a count may be one of its columns. */
static bool run_rows(struct expansion *expansion)
{
    struct loader *loader = expansion->loader;
    if (!expansion->rows)
        return run_counters(expansion, 0, expansion->key_path.identity);
    struct local local = {.outer = loader->locals};
    loader->locals = &local;
    bool going = true;
    for (size_t i = 0; going && i < expansion->rows->count; i++) {
        local.row = expansion->rows->items[i];
        going = run_counters(expansion, 0, random_mix(expansion->key_path.identity, i));
    }
    loader->locals = local.outer;
    return going;
}

static bool mentions(const struct node *count, const char *name)
{
    for (const char *at = count->kind == NODE_SCALAR ? count->text : ""; *at;) {
        size_t length = expr_name_length(at), digits = expr_number_length(at);
        if (length && span_is(at, length, name))
            return true;
        at += length ? length : digits ? digits : 1;
    }
    return false;
}

/* Whether the count at this level reads a counter from `first` on, other than its own. */
static bool awaits_counter(const struct expansion *expansion, size_t first, size_t level)
{
    for (size_t other = first; other < expansion->depth; other++) {
        const char *name = expansion->counters[other]->text;
        if (other != level && mentions(expansion->counts[level], name) &&
            !loader_knows_name(expansion->loader, name))
            return true;
    }
    return false;
}

/* The keys of a mapping may have been sorted. From `first` on they keep their order, except that a
 * counter goes inside those that its count reads. */
static bool order_counters(struct expansion *expansion, size_t first)
{
    for (; first < expansion->depth; first++) {
        size_t ready = first;
        while (ready < expansion->depth && awaits_counter(expansion, first, ready))
            ready++;
        if (ready == expansion->depth)
            return loader_fail(expansion->loader, expansion->counters[first],
                               "the counts of this repeat depend on each other");
        const struct node *counter = expansion->counters[ready], *count = expansion->counts[ready];
        for (; ready > first; ready--) {
            expansion->counters[ready] = expansion->counters[ready - 1];
            expansion->counts[ready] = expansion->counts[ready - 1];
        }
        expansion->counters[first] = counter;
        expansion->counts[first] = count;
    }
    return true;
}

static bool collect_counters(struct expansion *expansion, const struct node *repeat)
{
    struct loader *loader = expansion->loader;
    for (size_t i = 0; repeat->kind == NODE_LIST && i < repeat->count; i++)
        if (!collect_counters(expansion, repeat->items[i]))
            return false;
    if (repeat->count == 0)
        return loader_fail(loader, repeat,
                           "\"repeat\" names a counter and its count, as in {i: 10}");
    for (size_t i = 0; repeat->kind == NODE_MAP && i < repeat->count; i++) {
        const struct node *counter = node_key(repeat, i);
        if (!counter->text[0] || counter->text[expr_name_length(counter->text)] ||
            name_is_reserved(counter->text))
            return loader_fail(loader, counter,
                               "\"%s\" cannot name a counter; write it as in {i: 10}",
                               counter->text);
        if (expansion->depth == LIMIT_NESTING)
            return loader_fail(loader, counter, "a repeat may nest only %d deep", LIMIT_NESTING);
        expansion->counters[expansion->depth] = counter;
        expansion->counts[expansion->depth++] = node_value(repeat, i);
    }
    return repeat->kind != NODE_MAP || order_counters(expansion, expansion->depth - repeat->count);
}

/* The rows take the path's place in the tree, so that the scene in a result needs no file. */
static bool read_table(struct expansion *expansion, struct node *table)
{
    struct loader *loader = expansion->loader;
    if (!inline_table(loader, expansion->entry, table))
        return false;
    bool valid = table->kind == NODE_LIST;
    for (size_t i = 0; valid && i < table->count; i++)
        valid = table->items[i]->kind == NODE_MAP;
    expansion->rows = table;
    return valid ||
           loader_fail(loader, table, "\"table\" is the path of a CSV file, or a list of mappings");
}

static bool take_key(struct expansion *expansion, const char *key)
{
    struct node *entry = expansion->entry;
    expansion->entry = node_with(expansion->loader->inputs, entry,
                                 node_key(entry, node_index_of(entry, key)), NULL);
    return expansion->entry != NULL;
}

/* The nodes of one copy. `expansion_keys` counts the `repeat` and `table` keys, which are left out.
 */
static double count_nodes(const struct node *node, size_t *expansion_keys)
{
    double size = 1;
    for (size_t i = 0; i < node->count; i++) {
        if (node->kind == NODE_MAP && is_expansion_key(node_key(node, i)))
            ++*expansion_keys;
        else
            size += count_nodes(node->kind == NODE_MAP ? node_value(node, i) : node->items[i],
                                expansion_keys);
    }
    return size;
}

static bool add_nodes(struct loader *loader, const struct node *node, double count)
{
    if ((double)loader->size + count <= LIMIT_NODES) {
        loader->size += (uint64_t)count;
        return true;
    }
    loader->stopped = true;
    return loader_fail(loader, node,
                       "with its repeats expanded, the scene is over the limit of %d nodes",
                       LIMIT_NODES);
}

static bool expand(struct expansion *expansion)
{
    struct loader *loader = expansion->loader;
    const struct node *whole = expansion->entry;
    struct node *repeat = node_find(whole, "repeat"), *table = node_find(whole, "table");
    if ((repeat && !collect_counters(expansion, repeat)) ||
        (table && !read_table(expansion, table)))
        return false;

    expansion->counting = true;
    if (!run_rows(expansion) || !check_count(expansion, whole))
        return false;
    expansion->counting = false;
    size_t expansion_keys = 0, own = (size_t)(repeat != NULL) + (size_t)(table != NULL);
    double size = expansion->copies * count_nodes(whole, &expansion_keys);
    bool counted =
        own == 0 && expansion->key_path.parent->parent; /* with the entry that holds it */
    if (!counted && !add_nodes(loader, repeat ? repeat : whole, size))
        return false;
    if (!expansion->list)
        return (expansion_keys == own && !counts_particles(expansion)) || run_rows(expansion);
    return (!repeat || take_key(expansion, "repeat")) && (!table || take_key(expansion, "table")) &&
           run_rows(expansion) && expansion->all_read;
}

/* An entry's random stream is seeded by its name and by the number of earlier entries of that name.
 * So adding an entry of another name changes no other entry's draws. */
static bool identify(struct loader *loader, struct name_index *seen, struct arena *arena,
                     const struct node *entry, uint64_t *identity)
{
    const char *name =
        node_find(entry, "name") ? node_find_text(entry, "name") : entry_default_name(entry);
    name = name ? name : "";
    uint32_t before = names_find(seen, name);
    before = before == NO_INDEX ? 0 : before;
    *identity = random_mix_text(before, name);
    return names_set(seen, arena, name, before + 1) || problem_of_memory(loader->problems);
}

/* With no list to append to, the entries are only counted. */
static bool read_list(struct loader *loader, struct node *node, const struct key *key,
                      const struct key_path *key_path, struct list *list)
{
    bool single = node->kind == NODE_SCALAR, all = true;
    struct name_index seen = {0};
    struct arena scratch = {0};
    double count = 0;
    for (size_t i = 0; i < (single ? 1 : node->count) && !loader_has_stopped(loader); i++) {
        struct expansion expansion = {.loader = loader,
                                      .key = key,
                                      .list = list,
                                      .key_path = key_path_to_item(key_path, i),
                                      .before = list ? (double)list->count : count,
                                      .entry = single ? node : node->items[i],
                                      .all_read = true};
        if (!list && expansion.entry->kind != NODE_MAP)
            continue;
        all &= (!node_find(expansion.entry, "name") && key_path->parent) ||
               identify(loader, &seen, &scratch, expansion.entry, &expansion.key_path.identity);
        all &= expand(&expansion);
        count += expansion.copies;
    }
    arena_free(&scratch);
    return all && !loader->stopped;
}

bool decode_list(struct loader *loader, struct node *node, const struct key *key,
                 const struct key_path *key_path, struct list *list)
{
    if (node->kind == NODE_MAP || (node->kind == NODE_SCALAR && !key->family))
        return loader_expected(loader, node, key_path, "a list (with \"- \" before each entry)");
    return read_list(loader, node, key, key_path, list);
}

void check_list_limits(struct loader *loader)
{
    const struct key *key = NULL;
    for (size_t i = 0; (key = key_table_at(&scene_table, i)); i++) {
        struct node *node = node_find(loader->scene->tree, key->name);
        bool holds_entries = key->type == KEY_LIST || key->type == KEY_BODY_PAIRS;
        if (holds_entries && node && node->kind == NODE_LIST)
            read_list(loader, node, key, &(struct key_path){.key = key->name}, NULL);
    }
    loader->size = 0;
}

void check_particle_limit(struct loader *loader)
{
    const struct key *key = key_table_find(&scene_table, "soft_bodies");
    struct node *node = node_find(loader->scene->tree, key->name);
    if (!node || node->kind != NODE_LIST || loader->overrides || loader->problems->count)
        return;
    uint64_t size = loader->size;
    double census = 0;
    loader->census = &census;
    read_list(loader, node, key, &(struct key_path){.key = key->name}, NULL);
    loader->census = NULL;
    loader->size = size;
}
