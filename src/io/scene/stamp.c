/* Lists of entries, and the copies that `repeat` and `table` stamp out. */
#include <string.h>

#include "io/scene/loader.h"
#include "io/scene/override.h"
#include "sim/base/limits.h"
#include "sim/forces/sensor.h"
#include "sim/math/random.h"
#include "sim/query/ray.h"

/* A scene with a problem is read on, to find the others, but not at any cost. */
enum { MOST_FUTILE_COPIES = 100000 };

struct stamping {
    struct loader *loader;
    const struct key *key;
    struct list *list; /* NULL in a survey */
    struct trail trail;
    double before; /* entries of the list before this one's copies */

    struct node *entry; /* as its copies are made, without `repeat` and `table` */
    const struct node *rows;
    const struct node *counters[LIMIT_NESTING], *counts[LIMIT_NESTING]; /* from the outermost */
    size_t depth;

    bool counting; /* the copies, before any is made */
    double copies, passes;
    bool all_read;
};

static bool makes_bodies(const struct stamping *stamping)
{
    return stamping->key->table == &body_table || stamping->key->table == &soft_body_table;
}

/* Applies each of the scene's `overrides` that starts with this list and this copy's name. */
static struct node *apply_overrides(struct stamping *stamping, const struct trail *trail)
{
    struct loader *loader = stamping->loader;
    struct node *entry = stamping->entry;
    if (!loader->overrides || trail->parent->parent)
        return entry;
    char numbered[32];
    bool is_soft = stamping->key->table == &soft_body_table;
    format_into(numbered, sizeof numbered, "%s_%zu", is_soft ? "soft" : "body",
                stamping->list->count);
    const char *name = makes_bodies(stamping) ? numbered : entry_default_name(entry);
    struct trail name_trail = trail_to(trail, "name");
    if (node_find(entry, "name") &&
        !read_name(loader, node_find(entry, "name"), &name_trail, &name))
        return NULL;
    uint32_t first =
        name ? names_find_span(&loader->first_override, name, strcspn(name, ".")) : NO_INDEX;
    for (uint32_t i = first; entry && i != NO_INDEX; i = loader->next_override[i]) {
        const struct node *path = node_key(loader->overrides, i);
        const char *rest = path_after(path->text, stamping->key->name);
        rest = rest ? path_after(rest, name) : NULL;
        if (rest) {
            entry = override_path(loader->inputs, entry, rest, node_value(loader->overrides, i),
                                  path->place);
            loader->overrides_used[i] = true;
        }
    }
    return entry;
}

static bool is_census(const struct stamping *stamping)
{
    return stamping->loader->census && stamping->key->table == &soft_body_table;
}

/* False once there is no more to count: if all copies have one mesh, the first tells. */
static bool count_particles(struct stamping *stamping, const struct trail *trail)
{
    struct loader *loader = stamping->loader;
    const struct node *mesh = node_find(stamping->entry, "mesh");
    struct soft_body unmade;
    *loader->census = 0;
    decode_key(loader, stamping->entry, key_table_find(&soft_body_table, "mesh"), &unmade, trail);
    if (*loader->census == 0)
        return false;
    bool varies = loader_varies(loader, mesh);
    loader->particles += *loader->census * (varies ? 1 : stamping->copies);
    if (loader->particles <= LIMIT_ENTRIES)
        return varies;
    loader->stopped = true;
    return loader_fail(loader, mesh,
                       "this would bring the scene to %.15g particles, over the limit of %d",
                       loader->particles, LIMIT_ENTRIES);
}

/* After a problem, copies of a body are still made, so that their names are known to what follows.
 */
static bool make_copy(struct stamping *stamping, uint64_t identity)
{
    struct loader *loader = stamping->loader;
    struct trail trail = stamping->trail;
    trail.identity = identity;
    const struct node *node = apply_overrides(stamping, &trail);
    void *entry = NULL;
    bool read = node && decode_entry(loader, node, stamping->key, &trail, NULL, &entry);
    stamping->all_read &= read;
    loader->stopped |= loader->problems->count && ++loader->futile_copies > MOST_FUTILE_COPIES;
    if (entry && !loader_append(loader, stamping->list, &loader->model->arena, entry))
        return false;
    return (read || (entry && makes_bodies(stamping))) && !loader_has_stopped(loader);
}

static bool read_list(struct loader *loader, struct node *node, const struct key *key,
                      const struct trail *trail, struct list *list);

static bool is_stamp_key(const struct node *key)
{
    return strcmp(key->text, "repeat") == 0 || strcmp(key->text, "table") == 0;
}

/* Surveys the lists anywhere inside a mapping. */
static bool survey_inside(struct loader *loader, const struct node *map, const struct trail *parent)
{
    bool all = true;
    for (size_t i = 0; all && map->kind == NODE_MAP && i < map->count; i++) {
        struct node *value = node_value(map, i);
        struct trail trail = trail_to(parent, node_key(map, i)->text);
        if (value->count == 0 || is_stamp_key(node_key(map, i)))
            continue;
        all = value->kind == NODE_LIST
                  ? read_list(loader, value, &(struct key){.name = trail.key}, &trail, NULL)
                  : survey_inside(loader, value, &trail);
    }
    return all;
}

static bool check_count(struct stamping *stamping, const struct node *node)
{
    const struct key_table *table = stamping->key->table;
    int limit = table == &soft_body_table                            ? LIMIT_SOFT_BODIES
                : table == &sensor_type.table || table == &ray_table ? LIMIT_SENSES
                                                                     : LIMIT_ENTRIES;
    if (stamping->before + stamping->copies <= limit && stamping->passes <= LIMIT_ENTRIES)
        return true;
    stamping->loader->stopped = true;
    return loader_fail(stamping->loader, node, "this would make more than %d %s", limit,
                       stamping->key->name);
}

static bool run_counters(struct stamping *stamping, size_t level, uint64_t identity)
{
    struct loader *loader = stamping->loader;
    struct trail entry = stamping->trail;
    entry.identity = identity;
    if (level == stamping->depth) {
        stamping->copies += stamping->counting;
        if (stamping->counting)
            return true;
        if (stamping->list)
            return make_copy(stamping, identity);
        return is_census(stamping) ? count_particles(stamping, &entry)
                                   : survey_inside(loader, stamping->entry, &entry);
    }
    struct trail trail = trail_to(&entry, "repeat");
    const struct node *node = stamping->counts[level];
    int64_t count = 0;
    if (!read_integer(loader, node, &trail, &count))
        return false;
    if (count < 0)
        return loader_fail(loader, node, "a repeat's count cannot be negative, but is %lld",
                           (long long)count);
    if (stamping->counting) {
        bool innermost = level + 1 == stamping->depth;
        *(innermost ? &stamping->copies : &stamping->passes) += (double)count;
        if (!check_count(stamping, node) || innermost)
            return check_count(stamping, node);
    }

    struct local local = {.outer = loader->locals, .name = stamping->counters[level]->text};
    loader->locals = &local;
    bool going = true;
    for (int64_t i = 0; going && i < count; i++) {
        local.value = (double)i;
        going = run_counters(stamping, level + 1, random_mix(identity, (uint64_t)i));
    }
    loader->locals = local.outer;
    return going;
}

/* A table is outside the counters, so that a count may be one of its columns. */
static bool run_rows(struct stamping *stamping)
{
    struct loader *loader = stamping->loader;
    if (!stamping->rows)
        return run_counters(stamping, 0, stamping->trail.identity);
    struct local local = {.outer = loader->locals};
    loader->locals = &local;
    bool going = true;
    for (size_t i = 0; going && i < stamping->rows->count; i++) {
        local.row = stamping->rows->items[i];
        going = run_counters(stamping, 0, random_mix(stamping->trail.identity, i));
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
static bool awaits_counter(const struct stamping *stamping, size_t first, size_t level)
{
    for (size_t other = first; other < stamping->depth; other++) {
        const char *name = stamping->counters[other]->text;
        if (other != level && mentions(stamping->counts[level], name) &&
            !loader_knows_name(stamping->loader, name))
            return true;
    }
    return false;
}

/* The keys of a mapping may have been sorted. From `first` on they keep their order, except that a
 * counter goes inside those that its count reads. */
static bool order_counters(struct stamping *stamping, size_t first)
{
    for (; first < stamping->depth; first++) {
        size_t ready = first;
        while (ready < stamping->depth && awaits_counter(stamping, first, ready))
            ready++;
        if (ready == stamping->depth)
            return loader_fail(stamping->loader, stamping->counters[first],
                               "the counts of this repeat depend on each other");
        const struct node *counter = stamping->counters[ready], *count = stamping->counts[ready];
        for (; ready > first; ready--) {
            stamping->counters[ready] = stamping->counters[ready - 1];
            stamping->counts[ready] = stamping->counts[ready - 1];
        }
        stamping->counters[first] = counter;
        stamping->counts[first] = count;
    }
    return true;
}

static bool collect_counters(struct stamping *stamping, const struct node *repeat)
{
    struct loader *loader = stamping->loader;
    for (size_t i = 0; repeat->kind == NODE_LIST && i < repeat->count; i++)
        if (!collect_counters(stamping, repeat->items[i]))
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
        if (stamping->depth == LIMIT_NESTING)
            return loader_fail(loader, counter, "a repeat may nest only %d deep", LIMIT_NESTING);
        stamping->counters[stamping->depth] = counter;
        stamping->counts[stamping->depth++] = node_value(repeat, i);
    }
    return repeat->kind != NODE_MAP || order_counters(stamping, stamping->depth - repeat->count);
}

/* The rows take the path's place in the tree, so that the scene in a result needs no file. */
static bool read_table(struct stamping *stamping, struct node *table)
{
    struct loader *loader = stamping->loader;
    if (!inline_table(loader, stamping->entry, table))
        return false;
    bool valid = table->kind == NODE_LIST;
    for (size_t i = 0; valid && i < table->count; i++)
        valid = table->items[i]->kind == NODE_MAP;
    stamping->rows = table;
    return valid ||
           loader_fail(loader, table, "\"table\" is the path of a CSV file, or a list of mappings");
}

static bool take_key(struct stamping *stamping, const char *key)
{
    struct node *entry = stamping->entry;
    stamping->entry = node_with(stamping->loader->inputs, entry,
                                node_key(entry, node_index_of(entry, key)), NULL);
    return stamping->entry != NULL;
}

/* The nodes of one copy. `stamped` counts the `repeat` and `table` keys, which are left out. */
static double count_nodes(const struct node *node, size_t *stamped)
{
    double size = 1;
    for (size_t i = 0; i < node->count; i++) {
        if (node->kind == NODE_MAP && is_stamp_key(node_key(node, i)))
            ++*stamped;
        else
            size +=
                count_nodes(node->kind == NODE_MAP ? node_value(node, i) : node->items[i], stamped);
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

static bool stamp(struct stamping *stamping)
{
    struct loader *loader = stamping->loader;
    const struct node *whole = stamping->entry;
    struct node *repeat = node_find(whole, "repeat"), *table = node_find(whole, "table");
    if ((repeat && !collect_counters(stamping, repeat)) || (table && !read_table(stamping, table)))
        return false;

    stamping->counting = true;
    if (!run_rows(stamping) || !check_count(stamping, whole))
        return false;
    stamping->counting = false;
    size_t stamped = 0, own = (size_t)(repeat != NULL) + (size_t)(table != NULL);
    double size = stamping->copies * count_nodes(whole, &stamped);
    bool counted = own == 0 && stamping->trail.parent->parent; /* with the entry that holds it */
    if (!counted && !add_nodes(loader, repeat ? repeat : whole, size))
        return false;
    if (!stamping->list)
        return (stamped == own && !is_census(stamping)) || run_rows(stamping);
    return (!repeat || take_key(stamping, "repeat")) && (!table || take_key(stamping, "table")) &&
           run_rows(stamping) && stamping->all_read;
}

/* An entry is known to its random draws by its name as written or by default, and by how many
 * before it have the same: so adding an entry of another name changes none of them. */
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
                      const struct trail *trail, struct list *list)
{
    bool single = node->kind == NODE_SCALAR, all = true;
    struct name_index seen = {0};
    struct arena scratch = {0};
    double count = 0;
    for (size_t i = 0; i < (single ? 1 : node->count) && !loader_has_stopped(loader); i++) {
        struct stamping stamping = {.loader = loader,
                                    .key = key,
                                    .list = list,
                                    .trail = trail_to_item(trail, i),
                                    .before = list ? (double)list->count : count,
                                    .entry = single ? node : node->items[i],
                                    .all_read = true};
        if (!list && stamping.entry->kind != NODE_MAP)
            continue;
        all &= (!node_find(stamping.entry, "name") && trail->parent) ||
               identify(loader, &seen, &scratch, stamping.entry, &stamping.trail.identity);
        all &= stamp(&stamping);
        count += stamping.copies;
    }
    arena_free(&scratch);
    return all && !loader->stopped;
}

bool decode_list(struct loader *loader, struct node *node, const struct key *key,
                 const struct trail *trail, struct list *list)
{
    if (node->kind == NODE_MAP || (node->kind == NODE_SCALAR && !key->family))
        return loader_expected(loader, node, trail, "a list (with \"- \" before each entry)");
    return read_list(loader, node, key, trail, list);
}

void survey_lists(struct loader *loader)
{
    const struct key *key = NULL;
    for (size_t i = 0; (key = key_table_at(&scene_table, i)); i++) {
        struct node *node = node_find(loader->scene->tree, key->name);
        bool holds_entries = key->type == KEY_LIST || key->type == KEY_BODY_PAIRS;
        if (holds_entries && node && node->kind == NODE_LIST)
            read_list(loader, node, key, &(struct trail){.key = key->name}, NULL);
    }
    loader->size = 0;
}

void survey_particles(struct loader *loader)
{
    const struct key *key = key_table_find(&scene_table, "soft_bodies");
    struct node *node = node_find(loader->scene->tree, key->name);
    if (!node || node->kind != NODE_LIST || loader->overrides || loader->problems->count)
        return;
    uint64_t size = loader->size;
    double census = 0;
    loader->census = &census;
    read_list(loader, node, key, &(struct trail){.key = key->name}, NULL);
    loader->census = NULL;
    loader->size = size;
}
