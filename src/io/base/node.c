#include "io/base/node.h"

#include <assert.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "sim/expr/expr.h"

static struct node *keep(struct inputs *inputs, struct node node)
{
    struct node *copy = arena_copy(&inputs->arena, &node, 1, sizeof node);
    if (!inputs->arena.failed)
        return copy;
    problem_of_memory(inputs->problems);
    return NULL;
}

struct node *node_scalar(struct inputs *inputs, struct place place, const char *text, size_t length)
{
    return keep(inputs, (struct node){.place = place,
                                      .kind = NODE_SCALAR,
                                      .text = arena_copy_text(&inputs->arena, text, length)});
}

struct node *node_copy(struct inputs *inputs, const struct node *node)
{
    return keep(inputs, *node);
}

static bool check_keys(struct inputs *inputs, const struct node *map)
{
    enum { FEW = 32 };
    struct name_index seen = {0};
    for (uint32_t i = 0; i < map->count; i++) {
        const struct node *key = node_key(map, i);
        size_t first =
            map->count <= FEW ? node_index_of(map, key->text) : names_find(&seen, key->text);
        if (first < i)
            return problem_at(inputs->problems, key->place,
                              "duplicate key \"%s\"; it is first given on line %u", key->text,
                              node_key(map, first)->place.line);
        if (map->count > FEW && !names_set(&seen, &inputs->arena, key->text, i))
            return problem_of_memory(inputs->problems);
    }
    return true;
}

struct node *node_collection(struct inputs *inputs, struct place place, enum node_kind kind,
                             struct node *const *items, size_t count)
{
    assert(kind == NODE_LIST || (kind == NODE_MAP && count % 2 == 0));
    struct node *node = keep(
        inputs,
        (struct node){.place = place,
                      .kind = (uint8_t)kind,
                      .count = (uint32_t)(kind == NODE_MAP ? count / 2 : count),
                      .items = arena_copy(&inputs->arena, items, count, sizeof(struct node *))});
    return node && kind == NODE_MAP && !check_keys(inputs, node) ? NULL : node;
}

struct node *node_parse(struct inputs *inputs, const struct source *source)
{
    bool is_json = source_has_extension(source, ".json") ||
                   (source->text[strspn(source->text, " \t\r\n")] == '{' && json_is_valid(source));
    return is_json ? json_parse(inputs, source) : yaml_parse(inputs, source);
}

size_t node_index_of(const struct node *map, const char *key)
{
    size_t index = 0;
    while (index < map->count && (node_key(map, index)->text[0] != key[0] ||
                                  strcmp(node_key(map, index)->text, key) != 0))
        index++;
    return index;
}

struct node *node_find(const struct node *map, const char *key)
{
    if (!map || map->kind != NODE_MAP)
        return NULL;
    size_t index = node_index_of(map, key);
    return index < map->count ? node_value(map, index) : NULL;
}

const char *node_find_text(const struct node *map, const char *key)
{
    const struct node *value = node_find(map, key);
    return value && value->kind == NODE_SCALAR ? value->text : NULL;
}

struct node *node_with_room(struct inputs *inputs, const struct node *map, size_t pairs)
{
    struct node **items = ARENA_NEW(&inputs->arena, struct node *, 2 * (map->count + pairs));
    if (items && map->count)
        memcpy(items, map->items, 2 * (size_t)map->count * sizeof(struct node *));
    return keep(
        inputs,
        (struct node){.place = map->place, .kind = NODE_MAP, .count = map->count, .items = items});
}

void node_put(struct node *map, struct node *key, struct node *value)
{
    assert(map->kind == NODE_MAP);
    size_t index = node_index_of(map, key->text);
    struct node **pair = map->items + 2 * index;
    if (value) {
        pair[0] = key;
        pair[1] = value;
        map->count += index == map->count;
    } else if (index < map->count) {
        map->count--;
        memmove(pair, pair + 2, 2 * (map->count - index) * sizeof(struct node *));
    }
}

struct node *node_with(struct inputs *inputs, const struct node *map, struct node *key,
                       struct node *value)
{
    struct node *copy = node_with_room(inputs, map, 1);
    if (copy)
        node_put(copy, key, value);
    return copy;
}

const char *node_description(const struct node *node)
{
    static const char *const descriptions[] = {"nothing", "a single value", "a list", "a mapping"};
    return descriptions[node->kind];
}

bool text_is_number(const char *text)
{
    text += *text == '-' || *text == '+';
    size_t length = expr_number_length(text);
    return length > 0 && text[length] == '\0';
}

static bool is_digits(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

/* Whether nothing but a comma stands between two scalars. */
static bool is_tight(const struct node *left, const struct node *right)
{
    return left->place.line == right->place.line &&
           left->place.column + strlen(left->text) + 1 == right->place.column;
}

static bool stands_before(struct place a, struct place b)
{
    return a.line < b.line || (a.line == b.line && a.column < b.column);
}

void node_find_doubtful_comma(struct node *list)
{
    if (list->kind != NODE_LIST || list->count != 3)
        return;
    struct node *const *items = list->items;
    /* An alias has the place of its anchor, which is earlier. */
    for (size_t i = 0; i < 3; i++)
        if (items[i]->kind != NODE_SCALAR || items[i]->quoted || !text_is_number(items[i]->text) ||
            !stands_before(i ? items[i - 1]->place : list->place, items[i]->place))
            return;
    if (is_tight(items[0], items[1]) != is_tight(items[1], items[2]))
        list->doubtful_comma = is_tight(items[0], items[1]) ? 1 : 2;
}

bool node_check_vector(struct problems *problems, const struct node *list, bool flat)
{
    if (!list->doubtful_comma)
        return true;
    const struct node *left = list->items[list->doubtful_comma - 1],
                      *right = list->items[list->doubtful_comma];
    return !expr_comma_is_ambiguous(left->text, right->text, flat) ||
           problem_at(problems, left->place, "%s,%s " EXPR_COMMA_MESSAGE, left->text, right->text);
}

bool node_check_commas(struct problems *problems, const struct node *list)
{
    struct node *const *split = NULL;
    bool spaced = false, was_tight = false;
    for (size_t i = 1; list->kind == NODE_LIST && i < list->count; i++) {
        const struct node *left = list->items[i - 1], *right = list->items[i];
        if (left->kind != NODE_SCALAR || right->kind != NODE_SCALAR || left->quoted ||
            right->quoted || strchr(left->text, '.') || strchr(right->text, '.'))
            return true;
        bool tight = is_tight(left, right);
        if (tight && (was_tight || !is_digits(left->text + (left->text[0] == '-')) ||
                      !is_digits(right->text)))
            return true;
        if (tight && !split && right->text[strspn(right->text, "0")])
            split = &list->items[i - 1];
        spaced |= !tight;
        was_tight = tight;
    }
    return !split || !spaced ||
           problem_at(problems, split[0]->place, "%s,%s " EXPR_COMMA_MESSAGE, split[0]->text,
                      split[1]->text);
}

/* JSON wants a digit on each side of the point, and no zero or plus in front. */
static bool is_json_literal(const char *text)
{
    const char *digits = text + (*text == '-'), *point = strchr(text, '.');
    if (text_is_number(text))
        return isdigit((unsigned char)digits[0]) &&
               !(digits[0] == '0' && isdigit((unsigned char)digits[1])) &&
               (!point || isdigit((unsigned char)point[1]));
    return strcmp(text, "true") == 0 || strcmp(text, "false") == 0;
}

void node_write(struct json *json, const char *key, const struct node *node)
{
    bool is_map = node->kind == NODE_MAP;
    if (node->kind == NODE_EMPTY) {
        json_raw(json, key, "null");
    } else if (node->kind == NODE_SCALAR) {
        (!node->quoted && is_json_literal(node->text) ? json_raw : json_string)(json, key,
                                                                                node->text);
    } else {
        json_open(json, key, is_map ? '{' : '[');
        for (size_t i = 0; i < node->count; i++)
            node_write(json, is_map ? node_key(node, i)->text : NULL,
                       is_map ? node_value(node, i) : node->items[i]);
        json_close(json, is_map ? '}' : ']');
    }
}
