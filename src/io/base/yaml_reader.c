/* From libyaml's events to nodes. Anchors, merge keys and the limits are handled here. */
#include <string.h>
#include <yaml.h>

#include "io/base/node.h"
#include "io/base/unicode.h"
#include "sim/base/limits.h"
#include "sim/base/names.h"
#include "sim/keys/keys.h"

/* Long text counts as several nodes, since an alias multiplies it as it does a list. */
enum { BYTES_PER_NODE = 32 };

struct anchor {
    struct node *node; /* NULL until it is complete */
    uint64_t size;
    unsigned height;
};

struct reader {
    struct inputs *inputs;
    const struct source *source;
    yaml_parser_t parser;
    yaml_event_t event;

    struct arena scratch;
    struct list stack; /* the children of the collections that are open */
    struct list anchors;
    struct name_index anchor_names;
    uint64_t size;    /* of all so far, with aliases expanded */
    unsigned deepest; /* below the innermost open anchor */
};

static struct place place_at(const struct reader *reader, yaml_mark_t mark)
{
    return (struct place){reader->source, (uint32_t)mark.line + 1, (uint32_t)mark.column + 1};
}

static struct node *fail(struct reader *reader, const char *message, const char *name)
{
    problem_at(reader->inputs->problems, place_at(reader, reader->event.start_mark), "%s%s",
               message, name);
    return NULL;
}

static const char *hint_for(const struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    const char *line = reader->source->text;
    for (size_t number = 0; number < parser->problem_mark.line && *line; line++)
        number += source_ends_line(line);
    if (line[strspn(line, " ")] == '\t')
        return "; YAML is indented with spaces, not tabs";
    const char *hard_space = strstr(reader->source->text, ":\xc2\xa0");
    if (hard_space && hard_space < line + strcspn(line, "\r\n"))
        return "; a colon on or above this line has a no-break space after it; type a plain one";
    const char *lookalike = lookalike_hint(line, strcspn(line, "#\r\n"));
    if (*lookalike)
        return lookalike;
    if (strncmp(line, "```", 3) == 0)
        return "; remove the Markdown fence around the scene";
    const char *slashes = strstr(reader->source->text, " //");
    if (slashes && slashes < line + strcspn(line, "\r\n"))
        return "; \"//\" on or above this line starts no comment: YAML's start with \"#\", and "
               "JSON has none";
    if (parser->context && strstr(parser->context, "flow"))
        return "; check the brackets and commas, and quote text that holds {}, [] or a comma";
    if (strstr(parser->problem, "':'") || strstr(parser->problem, "mapping values"))
        return "; check the indentation, put a space after each key's colon, and quote text that "
               "holds \": \"";
    return parser->context && strstr(parser->context, "block") ? "; check the indentation" : "";
}

static bool next_event(struct reader *reader)
{
    yaml_parser_t *parser = &reader->parser;
    struct problems *problems = reader->inputs->problems;
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(parser, &reader->event))
        return true;
    if (parser->error == YAML_MEMORY_ERROR)
        return problem_of_memory(problems);
    if (parser->error == YAML_READER_ERROR)
        return problem_at(problems, source_place_of(reader->source, parser->problem_offset), "%s",
                          parser->problem);
    char context[160] = "";
    if (parser->context)
        format_into(context, sizeof context, " (%s, from line %zu)", parser->context,
                    parser->context_mark.line + 1);
    return problem_at(problems, place_at(reader, parser->problem_mark), "%s%s%s", parser->problem,
                      context, hint_for(reader));
}

static bool push(struct reader *reader, struct node *node)
{
    return node && (list_append(&reader->stack, &reader->scratch, node) ||
                    problem_of_memory(reader->inputs->problems));
}

#define SET_TAG "tag:yaml.org,2002:set"
#define MERGE_TAG "tag:yaml.org,2002:merge"
#define TUPLE_TAG "tag:yaml.org,2002:python/tuple"

/* A tag says what a scalar is, whether or not it is in quotes. */
static bool is_text(const yaml_event_t *event)
{
    const char *tag = (const char *)event->data.scalar.tag;
    if (!tag || strcmp(tag, "!") == 0)
        return event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
    return strcmp(tag, YAML_STR_TAG) == 0 || strcmp(tag, YAML_TIMESTAMP_TAG) == 0;
}

static struct node *read_scalar(struct reader *reader)
{
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
    const yaml_event_t *event = &reader->event;
    const char *text = (const char *)event->data.scalar.value;
    if (strlen(text) != event->data.scalar.length)
        return fail(reader, "text cannot hold a NUL character", "");
    struct node *node =
        node_scalar(reader->inputs, place_at(reader, event->start_mark), text, strlen(text));
    if (!node)
        return NULL;
    reader->size += event->data.scalar.length / BYTES_PER_NODE;
    node->quoted = is_text(event);
    if (!node->quoted && choice_find(nulls, text) != ABSENT_CHOICE)
        node->kind = NODE_EMPTY;
    return node;
}

/* The keys that a mapping has so far. */
struct present {
    struct arena arena;
    struct name_index keys;
};

static bool take_missing(struct reader *reader, struct present *present, const struct node *from)
{
    for (size_t i = 0; from->kind == NODE_LIST && i < from->count; i++)
        if (!take_missing(reader, present, from->items[i]))
            return false;
    if (from->kind != NODE_MAP)
        return from->kind == NODE_LIST ||
               problem_at(reader->inputs->problems, from->place,
                          "\"<<\" merges mappings, but this is %s", node_description(from));
    for (size_t i = 0; i < from->count; i++) {
        struct node *key = node_key(from, i);
        if (names_find(&present->keys, key->text) == NO_INDEX &&
            !(names_set(&present->keys, &present->arena, key->text, 0) && push(reader, key) &&
              push(reader, node_value(from, i))))
            return false;
    }
    return true;
}

/* `<<` gives a mapping the keys that it lacks, from one mapping or from several in turn. */
static bool merge(struct reader *reader, size_t first, const struct node *from)
{
    struct present present = {0};
    for (size_t i = first; i < reader->stack.count; i += 2)
        names_set(&present.keys, &present.arena,
                  ((const struct node *)reader->stack.items[i])->text, 0);
    bool merged = !present.arena.failed && take_missing(reader, &present, from);
    if (present.arena.failed)
        problem_of_memory(reader->inputs->problems);
    arena_free(&present.arena);
    return merged;
}

static struct node *read_node(struct reader *reader, unsigned depth);

static bool read_pair(struct reader *reader, unsigned depth, struct node **merged)
{
    struct node *key = read_node(reader, depth);
    if (key && key->kind != NODE_SCALAR)
        return problem_at(reader->inputs->problems, key->place,
                          "a key must be a word, but this is %s", node_description(key));
    struct node *value = key && next_event(reader) ? read_node(reader, depth) : NULL;
    if (value && value->kind == NODE_EMPTY && !key->quoted && text_is_number(key->text))
        return problem_at(reader->inputs->problems, key->place,
                          "%s stands where a key should; a decimal mark is a point, as in 1.5, and "
                          "a vector needs its brackets",
                          key->text);
    if (!value || key->quoted || strcmp(key->text, "<<") != 0)
        return value && push(reader, key) && push(reader, value);
    if (*merged)
        return problem_at(reader->inputs->problems, key->place,
                          "duplicate key \"<<\"; merge a list, as in <<: [*a, *b]");
    *merged = value;
    return true;
}

/* A set is written as a mapping with no values, and read as a list. */
static struct node *keys_of_set(struct reader *reader, struct node *set)
{
    for (size_t i = 0; i < set->count; i++) {
        if (node_value(set, i)->kind != NODE_EMPTY) {
            problem_at(reader->inputs->problems, node_value(set, i)->place,
                       "the members of a set have no values");
            return NULL;
        }
        set->items[i] = node_key(set, i);
    }
    set->kind = NODE_LIST;
    return set;
}

static struct node *read_collection(struct reader *reader, unsigned depth)
{
    const char *tag = (const char *)reader->event.data.mapping_start.tag;
    bool is_map = reader->event.type == YAML_MAPPING_START_EVENT;
    bool is_set = is_map && tag && strcmp(tag, SET_TAG) == 0;
    struct place place = place_at(reader, reader->event.start_mark);
    size_t first = reader->stack.count;
    struct node *merged = NULL;
    for (;;) {
        if (!next_event(reader))
            return NULL;
        if (reader->event.type == YAML_MAPPING_END_EVENT ||
            reader->event.type == YAML_SEQUENCE_END_EVENT)
            break;
        if (!(is_map ? read_pair(reader, depth + 1, &merged)
                     : push(reader, read_node(reader, depth + 1))))
            return NULL;
    }
    if (merged && !merge(reader, first, merged))
        return NULL;
    size_t count = reader->stack.count - first;
    reader->stack.count = first;
    struct node *node =
        node_collection(reader->inputs, place, is_map ? NODE_MAP : NODE_LIST,
                        count ? (struct node **)reader->stack.items + first : NULL, count);
    if (node)
        node_find_doubtful_comma(node);
    return node && is_set ? keys_of_set(reader, node) : node;
}

static bool count_nodes(struct reader *reader, uint64_t size, unsigned depth)
{
    struct place place = place_at(reader, reader->event.start_mark);
    reader->size += size;
    reader->deepest = depth > reader->deepest ? depth : reader->deepest;
    if (depth > LIMIT_NESTING)
        return problem_at(reader->inputs->problems, place, "a scene may nest only %d deep",
                          LIMIT_NESTING);
    return reader->size <= LIMIT_NODES ||
           problem_at(reader->inputs->problems, place,
                      "with its aliases expanded, the scene is over the limit of %d nodes",
                      LIMIT_NODES);
}

static struct node *read_alias(struct reader *reader, unsigned depth)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    uint32_t index = names_find(&reader->anchor_names, name);
    if (index == NO_INDEX)
        return fail(reader, "no anchor before this is named ", name);
    const struct anchor *anchor = reader->anchors.items[index];
    if (!anchor->node)
        return fail(reader, "an alias cannot stand inside its own anchor, ", name);
    if (!count_nodes(reader, anchor->size, depth + anchor->height))
        return NULL;
    /* Loading replaces a path's node with the file's contents, so each alias needs its own node. */
    return anchor->node->kind == NODE_SCALAR ? node_copy(reader->inputs, anchor->node)
                                             : anchor->node;
}

static struct anchor *open_anchor(struct reader *reader, const char *name)
{
    struct anchor *anchor = ARENA_NEW(&reader->scratch, struct anchor, 1);
    const char *copy = arena_copy_text(&reader->scratch, name, strlen(name));
    if (anchor && copy &&
        names_set(&reader->anchor_names, &reader->scratch, copy, (uint32_t)reader->anchors.count) &&
        list_append(&reader->anchors, &reader->scratch, anchor))
        return anchor;
    problem_of_memory(reader->inputs->problems);
    return NULL;
}

static struct node *read_node(struct reader *reader, unsigned depth)
{
    static const char *const plain_tags[] = {
        "!",           YAML_STR_TAG, YAML_INT_TAG, YAML_FLOAT_TAG,     YAML_BOOL_TAG,
        YAML_NULL_TAG, YAML_SEQ_TAG, YAML_MAP_TAG, YAML_TIMESTAMP_TAG, SET_TAG,
        MERGE_TAG,     TUPLE_TAG,    NULL};
    if (reader->event.type == YAML_ALIAS_EVENT)
        return read_alias(reader, depth);
    /* The events of scalars, sequences and mappings all begin with these two fields. */
    const char *name = (const char *)reader->event.data.scalar.anchor,
               *tag = (const char *)reader->event.data.scalar.tag;
    if (tag && choice_find(plain_tags, tag) == ABSENT_CHOICE)
        return fail(reader, "a scene holds plain data, so it has no use for the tag ", tag);

    struct anchor *anchor = name ? open_anchor(reader, name) : NULL;
    uint64_t size_before = reader->size;
    unsigned deepest_before = reader->deepest;
    reader->deepest = 0;
    if ((name && !anchor) || !count_nodes(reader, 1, depth))
        return NULL;
    struct node *node = reader->event.type == YAML_SCALAR_EVENT ? read_scalar(reader)
                                                                : read_collection(reader, depth);
    if (anchor)
        *anchor = (struct anchor){node, reader->size - size_before, reader->deepest - depth};
    reader->deepest = deepest_before > reader->deepest ? deepest_before : reader->deepest;
    return node;
}

/* Documents that are empty, as after a closing `---`, do not count. */
static struct node *read_stream(struct reader *reader)
{
    struct node *root = NULL;
    while (next_event(reader)) {
        if (reader->event.type == YAML_STREAM_END_EVENT) {
            if (!root)
                problem_at(reader->inputs->problems, (struct place){reader->source, 1, 1},
                           "there is nothing here to read");
            return root;
        }
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        struct node *node = next_event(reader) ? read_node(reader, 1) : NULL;
        if (!node)
            break;
        if (root && node->kind != NODE_EMPTY) {
            problem_at(reader->inputs->problems, node->place,
                       "a second YAML document starts here; a scene is one");
            break;
        }
        root = node->kind == NODE_EMPTY ? root : node;
    }
    return NULL;
}

struct node *yaml_parse(struct inputs *inputs, const struct source *source)
{
    struct reader reader = {.inputs = inputs, .source = source};
    if (!yaml_parser_initialize(&reader.parser)) {
        problem_of_memory(inputs->problems);
        return NULL;
    }
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)source->text,
                                 source->length);
    struct node *root = read_stream(&reader);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    arena_free(&reader.scratch);
    return root;
}
