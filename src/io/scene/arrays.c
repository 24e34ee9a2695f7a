/* Lists of rows: points, tuples of indices, grids of numbers and pairs of bodies. */
#include <string.h>

#include "io/scene/loader.h"
#include "sim/base/limits.h"

struct array_layout {
    const char *wanted; /* of the whole, for a message */
    uint32_t width;
    size_t row_size;
    bool (*read_row)(struct loader *loader, const struct node *row, const struct key_path *key_path,
                     uint32_t width, void *items);
};

/* What a node gave when it was last read. */
struct array_reader {
    const void *items;
    bool varies; /* it holds an expression, so the next copy of its entry may differ */
    bool broken;
};

static bool is_plain(const struct node *node)
{
    for (size_t i = 0; node->kind == NODE_LIST && i < node->count; i++)
        if (!is_plain(node->items[i]))
            return false;
    return node->kind != NODE_SCALAR || text_is_number(node->text);
}

static bool read_afresh(struct loader *loader, const struct node *node,
                        const struct key_path *key_path, const struct array_layout *layout,
                        struct array_reader *reading)
{
    struct arena scratch = {0};
    char *items = loader_check(loader, arena_allocate(&scratch, node->count, layout->row_size));
    bool read = items != NULL;
    for (size_t i = 0; read && i < node->count; i++) {
        struct key_path row = key_path_to_item(key_path, i);
        read = layout->read_row(loader, node->items[i], &row, layout->width,
                                items + i * layout->row_size);
    }
    if (read &&
        !(reading->items && memcmp(reading->items, items, node->count * layout->row_size) == 0))
        reading->items = loader_check(
            loader, arena_copy(&loader->model->arena, items, node->count, layout->row_size));
    arena_free(&scratch);
    return read && reading->items;
}

static const void *read_rows(struct loader *loader, const struct node *node,
                             const struct key_path *key_path, struct array_layout layout)
{
    if (node->kind != NODE_LIST && node->kind != NODE_EMPTY) {
        loader_expected(loader, node, key_path, layout.wanted);
        return NULL;
    }
    if (node->count > LIMIT_ENTRIES) {
        loader_fail(loader, node, "%s is limited to %d entries", key_path_describe(key_path).text,
                    LIMIT_ENTRIES);
        return NULL;
    }
    struct array_reader *reading = loader_check(
        loader, memo_record(&loader->memo, &loader->model->arena, sizeof *reading, "%p %u %s",
                            (const void *)node, layout.width, layout.wanted));
    if (reading && !reading->broken && (!reading->items || reading->varies)) {
        reading->varies = !is_plain(node);
        reading->broken = !read_afresh(loader, node, key_path, &layout, reading);
    }
    return reading && !reading->broken ? reading->items : NULL;
}

static bool read_point(struct loader *loader, const struct node *row,
                       const struct key_path *key_path, uint32_t width, void *items)
{
    (void)width;
    return read_vector(loader, row, key_path, items);
}

bool read_points(struct loader *loader, const struct node *node, const struct key_path *key_path,
                 struct point_array *points)
{
    struct array_layout layout = {"a list of points [x, y, z]", 3, sizeof(dvec3), read_point};
    *points = (struct point_array){read_rows(loader, node, key_path, layout), node->count};
    return points->items != NULL;
}

static bool check_width(struct loader *loader, const struct node *row,
                        const struct key_path *key_path, uint32_t width, const char *things)
{
    char wanted[64] = "";
    if (row->kind != NODE_LIST || row->count != width)
        format_into(wanted, sizeof wanted, "a list of %u %s", width, things);
    return check_list_length(loader, row, key_path, width, wanted);
}

static bool read_index(struct loader *loader, const struct node *node,
                       const struct key_path *key_path, uint32_t width, void *item)
{
    (void)width;
    int64_t index = 0;
    if (!read_integer(loader, node, key_path, &index))
        return false;
    *(uint32_t *)item = (uint32_t)index;
    return (index >= 0 && index < LIMIT_ENTRIES) ||
           loader_fail(loader, node, "%s is an index, from 0 to below %d, but is %lld",
                       key_path_describe(key_path).text, LIMIT_ENTRIES, (long long)index);
}

static bool read_tuple(struct loader *loader, const struct node *row,
                       const struct key_path *key_path, uint32_t width, void *items)
{
    if (!check_width(loader, row, key_path, width, "indices"))
        return false;
    for (size_t i = 0; i < width; i++) {
        struct key_path item = key_path_to_item(key_path, i);
        if (!read_index(loader, row->items[i], &item, 1, (uint32_t *)items + i))
            return false;
    }
    return true;
}

bool read_indices(struct loader *loader, const struct node *node, const struct key_path *key_path,
                  bool or_all, struct indices *indices)
{
    if (or_all && node->kind == NODE_SCALAR && !text_is_number(node->text))
        return read_bool(loader, node, key_path, &indices->all);
    struct array_layout layout = {"a list of indices", 1, sizeof(uint32_t), read_index};
    const uint32_t *items = read_rows(loader, node, key_path, layout);
    *indices = (struct indices){items, items ? node->count : 0};
    return items != NULL;
}

static bool read_one_number(struct loader *loader, const struct node *node,
                            const struct key_path *key_path, uint32_t width, void *item)
{
    (void)width;
    return read_number(loader, node, key_path, item);
}

bool read_number_list(struct loader *loader, const struct node *node,
                      const struct key_path *key_path, struct numbers *numbers)
{
    struct array_layout layout = {"a list of numbers", 1, sizeof(double), read_one_number};
    struct variable one;
    if (!node_check_vector(loader->problems, node, loader->flat))
        return false;
    if (node->kind != NODE_SCALAR) {
        *numbers = (struct numbers){read_rows(loader, node, key_path, layout), node->count};
    } else if (read_variable(loader, node, key_path, &one)) {
        numbers->count = !one.is_vector ? 1 : loader->flat ? 2 : 3;
        numbers->items = loader_check(loader, arena_copy(&loader->model->arena, one.value.at,
                                                         numbers->count, sizeof(double)));
    }
    return numbers->items != NULL;
}

bool read_tuples(struct loader *loader, const struct node *node, const struct key_path *key_path,
                 uint32_t width, struct tuples *tuples)
{
    struct array_layout layout = {"a list of lists of indices", width, width * sizeof(uint32_t),
                                  read_tuple};
    *tuples = (struct tuples){read_rows(loader, node, key_path, layout), node->count};
    return tuples->items != NULL;
}

static bool read_grid_row(struct loader *loader, const struct node *row,
                          const struct key_path *key_path, uint32_t width, void *items)
{
    return node_check_commas(loader->problems, row) &&
           check_width(loader, row, key_path, width, "numbers, like the first row,") &&
           read_numbers(loader, row, key_path, items, width, "a row of numbers");
}

bool read_grid(struct loader *loader, const struct node *node, const struct key_path *key_path,
               struct grid *grid)
{
    const char *wanted = "a list of rows, each a list of numbers";
    const struct node *first = node->kind == NODE_LIST && node->count ? node->items[0] : node;
    if (first->kind != NODE_LIST)
        return loader_expected(loader, first, key_path, wanted);
    if ((uint64_t)node->count * first->count > LIMIT_ENTRIES)
        return loader_fail(loader, node, "%s is limited to %d numbers",
                           key_path_describe(key_path).text, LIMIT_ENTRIES);
    struct array_layout layout = {wanted, first->count, first->count * sizeof(double),
                                  read_grid_row};
    *grid = (struct grid){read_rows(loader, node, key_path, layout), node->count, first->count};
    return grid->items != NULL;
}

struct body_pair {
    uint32_t a, b;
};

static bool prepare_pair(void *entry, struct setup *setup)
{
    const struct body_pair *pair = entry;
    return pair->a != pair->b || setup_fail(setup, "b", "\"%s\" cannot be paired with itself",
                                            model_whole_body(setup->model, pair->a)->name);
}

static const struct key_table pair_table = {
    .size = sizeof(struct body_pair),
    .keys =
        (const struct key[]){
            {KEY(KEY_BODY, struct body_pair, a), .whole_body = true, .required = true},
            {KEY(KEY_BODY, struct body_pair, b), .whole_body = true, .required = true},
            {0}},
    .prepare = prepare_pair,
};

/* [A, B] stands for {a: A, b: B}. */
static struct node *pair_as_mapping(struct loader *loader, struct node *pair,
                                    const struct key_path *key_path)
{
    if (pair->kind == NODE_MAP)
        return pair;
    if (pair->kind != NODE_LIST || pair->count != 2) {
        loader_fail(loader, pair, "%s must be a pair of bodies, as [A, B] or {a: A, b: B}",
                    key_path_describe(key_path).text);
        return NULL;
    }
    struct node *items[] = {node_scalar(loader->inputs, pair->place, "a", 1), pair->items[0],
                            node_scalar(loader->inputs, pair->place, "b", 1), pair->items[1]};
    return items[0] && items[2]
               ? node_collection(loader->inputs, pair->place, NODE_MAP, items, COUNT_OF(items))
               : NULL;
}

bool read_body_pairs(struct loader *loader, const struct node *node, const struct key *key,
                     const struct key_path *key_path, struct tuples *pairs)
{
    if (node->kind != NODE_LIST)
        return node->kind == NODE_EMPTY ||
               loader_expected(loader, node, key_path, "a list of pairs, as in [[A, B]]");
    struct node *mappings =
        node_collection(loader->inputs, node->place, NODE_LIST, node->items, node->count);
    for (size_t i = 0; mappings && i < node->count; i++) {
        struct key_path item = key_path_to_item(key_path, i);
        mappings->items[i] = pair_as_mapping(loader, node->items[i], &item);
        if (!mappings->items[i])
            return false;
    }
    struct list list = {0};
    struct key list_key = {.name = key->name, .type = KEY_LIST, .table = &pair_table};
    if (!mappings || !decode_list(loader, mappings, &list_key, key_path, &list))
        return false;
    uint32_t *items =
        loader_check(loader, ARENA_NEW(&loader->model->arena, uint32_t, 2 * list.count));
    for (size_t i = 0; items && i < list.count; i++)
        memcpy(items + 2 * i, list.items[i], sizeof(struct body_pair));
    *pairs = (struct tuples){items, items ? (uint32_t)list.count : 0};
    return items != NULL;
}
