#include "io/regression/scene_changes.h"

#include <stdlib.h>
#include <string.h>

#include "io/base/node.h"

struct tree_walk {
    struct json *json;
    struct arena *arena;
    struct text path;
};

/* The members of a mapping or a list, each under the word that a path calls it by. */
struct members {
    size_t count;
    const char **words;
    struct name_index index;
};

static void compare_nodes(struct tree_walk *walk, const struct node *a, const struct node *b);

/* 1 and 1.0 are one value. Vectors are compared whole. */
static bool same_value(const struct node *a, const struct node *b)
{
    if (!a || !b || a->kind != b->kind || a->kind == NODE_MAP)
        return false;
    if (a->kind == NODE_SCALAR)
        return text_is_number(a->text) && text_is_number(b->text)
                   ? strtod(a->text, NULL) == strtod(b->text, NULL)
                   : strcmp(a->text, b->text) == 0;
    for (size_t i = 0; a->count == b->count && i < a->count; i++)
        if (!same_value(a->items[i], b->items[i]))
            return false;
    return a->count == b->count;
}

/* A mapping, or a list that holds more than plain values. */
static bool has_parts(const struct node *node)
{
    for (size_t i = 0; node && node->kind == NODE_LIST && i < node->count; i++)
        if (node->items[i]->kind == NODE_MAP || node->items[i]->kind == NODE_LIST)
            return true;
    return node && node->kind == NODE_MAP;
}

static const struct node *member_at(const struct node *node, uint32_t index)
{
    if (index == NO_INDEX)
        return NULL;
    return node->kind == NODE_MAP ? node_value(node, index) : node->items[index];
}

/* An entry goes by its name, so that one put before it changes nothing else. */
static struct members list_members(const struct node *node, struct arena *arena)
{
    struct members members = {.words = ARENA_NEW(arena, const char *, node ? node->count : 0)};
    for (uint32_t i = 0; node && members.words && i < node->count; i++) {
        const char *word = node->kind == NODE_MAP ? node_key(node, i)->text
                                                  : node_find_text(node->items[i], "name");
        if (!word || names_find(&members.index, word) != NO_INDEX) {
            char number[16];
            format_into(number, sizeof number, "%u", i);
            word = arena_copy_text(arena, number, strlen(number));
        }
        if (!word || !names_set(&members.index, arena, word, i))
            break;
        members.words[members.count++] = word;
    }
    return members;
}

static void compare_member(struct tree_walk *walk, const char *word, const struct node *a,
                           const struct node *b)
{
    size_t length = walk->path.length;
    text_format(&walk->path, "%s%s", length ? "." : "", word);
    compare_nodes(walk, a, b);
    text_truncate(&walk->path, length);
}

static void compare_members(struct tree_walk *walk, const struct node *a, const struct node *b)
{
    struct members left = list_members(a, walk->arena), right = list_members(b, walk->arena);
    for (uint32_t i = 0; i < left.count; i++)
        compare_member(walk, left.words[i], member_at(a, i),
                       b ? member_at(b, names_find(&right.index, left.words[i])) : NULL);
    for (uint32_t i = 0; i < right.count; i++)
        if (names_find(&left.index, right.words[i]) == NO_INDEX)
            compare_member(walk, right.words[i], NULL, member_at(b, i));
}

/* A section that one side lacks is listed key by key; an entry that one side lacks is shown whole.
 */
static void compare_nodes(struct tree_walk *walk, const struct node *a, const struct node *b)
{
    bool is_section = !strchr(text_string(&walk->path), '.');
    bool comparable = a && b ? a->kind == b->kind : is_section;
    if (comparable && (has_parts(a) || has_parts(b))) {
        compare_members(walk, a, b);
    } else if (!same_value(a, b)) {
        json_open(walk->json, NULL, '{');
        json_string(walk->json, "path", text_string(&walk->path));
        if (a)
            node_write(walk->json, "a", a);
        if (b)
            node_write(walk->json, "b", b);
        json_close(walk->json, '}');
    }
}

static const struct node *parse_scene(struct inputs *inputs, const struct trajectory *side)
{
    const struct source *source = source_of_text(inputs, side->label, side->scene);
    return source ? json_parse(inputs, source) : NULL;
}

bool scene_changes_report(struct json *json, const char *key,
                          const struct trajectory *const sides[2], struct problems *problems)
{
    struct inputs inputs = {.problems = problems};
    struct tree_walk walk = {json, &inputs.arena};
    json_open(json, key, '[');
    if (sides[0]->scene && sides[1]->scene) {
        const struct node *a = parse_scene(&inputs, sides[0]), *b = parse_scene(&inputs, sides[1]);
        if (a && b)
            compare_nodes(&walk, a, b);
    }
    json_close(json, ']');
    if (inputs.arena.failed || walk.path.failed)
        problem_of_memory(problems);
    text_free(&walk.path);
    arena_free(&inputs.arena);
    return problems->count == 0;
}
