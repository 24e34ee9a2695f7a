/* The tree that YAML, JSON and CSV are all read into.
 *
 * A scalar stays text until a key gives it a type. An alias shares its anchor's nodes, so whatever
 * changes the meaning of a tree copies the nodes on its way down. The inputs' arena owns them. */
#ifndef OHAOSIM_IO_BASE_NODE_H
#define OHAOSIM_IO_BASE_NODE_H

#include "io/base/json_writer.h"
#include "io/base/source.h"

enum node_kind { NODE_EMPTY, NODE_SCALAR, NODE_LIST, NODE_MAP };

struct node {
    struct place place;
    uint8_t kind;
    bool quoted;
    uint8_t doubtful_comma; /* the item of a list after a comma that may be a decimal mark; or 0 */
    uint32_t count;         /* of items, or of pairs */
    union {
        const char *text;
        struct node **items; /* a map's keys and values alternate */
    };
};

static inline struct node *node_key(const struct node *map, size_t index)
{
    return map->items[2 * index];
}

static inline struct node *node_value(const struct node *map, size_t index)
{
    return map->items[2 * index + 1];
}

/* Each parser, and each function that makes a node, returns NULL after a problem. */
struct node *yaml_parse(struct inputs *inputs, const struct source *source);
struct node *json_parse(struct inputs *inputs, const struct source *source);

/* YAML or JSON: by the extension, or failing that by what the text is. */
struct node *node_parse(struct inputs *inputs, const struct source *source);
bool json_is_valid(const struct source *source);

struct node *node_scalar(struct inputs *inputs, struct place place, const char *text,
                         size_t length);

/* The copy shares the text or the items. */
struct node *node_copy(struct inputs *inputs, const struct node *node);

/* A list or map of a copy of `count` pointers. A map with a key twice is refused. */
struct node *node_collection(struct inputs *inputs, struct place place, enum node_kind kind,
                             struct node *const *items, size_t count);

/* The pair's index, or the map's count if there is none. */
size_t node_index_of(const struct node *map, const char *key);

/* NULL if the node is NULL, is no map or has no such key. */
struct node *node_find(const struct node *map, const char *key);

/* The same, for a value that is a scalar. */
const char *node_find_text(const struct node *map, const char *key);

/* A copy of the map with this key set, or removed if the value is NULL. */
struct node *node_with(struct inputs *inputs, const struct node *map, struct node *key,
                       struct node *value);

/* The same for many keys: one copy, with room for so many more pairs, is then changed in place. */
struct node *node_with_room(struct inputs *inputs, const struct node *map, size_t pairs);
void node_put(struct node *map, struct node *key, struct node *value);

/* Such as "a list", for a message. */
const char *node_description(const struct node *node);

/* Whether the text is a decimal number and nothing else. */
bool text_is_number(const char *text);

/* The parsers call the first on each list, to mark one like [0, -9,81]: three bare numbers, with a
 * space after one comma and none after the other. The second refuses it as a vector, if that
 * comma could be a decimal mark. */
void node_find_doubtful_comma(struct node *list);
bool node_check_vector(struct problems *problems, const struct node *list, bool flat);

/* For a list whose length is free. Refuses one like [1,5, 2], which has spaces after its commas but
 * for those that could be decimal marks. */
bool node_check_commas(struct problems *problems, const struct node *list);

void node_write(struct json *json, const char *key, const struct node *node);

#endif
