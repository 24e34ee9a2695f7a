/* The JSON Schema, made from the key tables. */
#include "io/scene/catalogue.h"
#include "io/scene/scene.h"

#define REF(name) "{\"$ref\": \"#/$defs/" name "\"}"
#define SOME(item, least, most)                                                                    \
    "{\"type\": \"array\", \"items\": " item ", \"minItems\": " #least ", \"maxItems\": " #most "}"
#define TUPLE(item, count) SOME(item, count, count)
#define RECORD(properties, required)                                                               \
    "{\"type\": \"object\", \"properties\": {" properties "}, \"required\": [" required            \
    "], \"additionalProperties\": false}"
#define NUMBER_KEY(name) "\"" name "\": " REF("number")
#define XYZ_KEYS NUMBER_KEY("x") ", " NUMBER_KEY("y") ", " NUMBER_KEY("z")
#define EITHER(choices) "{\"anyOf\": [" choices "]}"
#define LIST(item) "{\"type\": \"array\", \"items\": " item "}"
#define TEXT "{\"type\": \"string\"}"
#define PAIR_KEYS "\"a\": " REF("name") ", \"b\": " REF("name")
#define STAMP_KEYS "\"repeat\": " REF("repeat") ", \"table\": " REF("table")
#define PAIR EITHER(TUPLE(REF("name"), 2) ", " RECORD(PAIR_KEYS ", " STAMP_KEYS, "\"a\", \"b\""))
#define POINT SOME(REF("number"), 2, 3)
#define QUATERNION RECORD(NUMBER_KEY("w") ", " XYZ_KEYS, "\"w\", \"x\", \"y\", \"z\"")
#define AXIS_ANGLE                                                                                 \
    RECORD("\"axis\": " REF("vector") ", " NUMBER_KEY("angle"), "\"axis\", \"angle\"")
#define EULER RECORD("\"euler\": " REF("vector"), "\"euler\"")
#define INLINED_FILE RECORD("\"path\": " REF("name") ", \"text\": " TEXT, "\"text\"")

/* Wherever a number may stand, so may an expression. The forms of a 2D world are allowed in all. */
static const char *const basics[][2] = {
    {"number", "{\"type\": [\"number\", \"string\"]}"},
    {"integer", "{\"type\": [\"integer\", \"string\"]}"},
    {"boolean", "{\"type\": [\"boolean\", \"string\"]}"},
    {"name", "{\"type\": [\"string\", \"integer\"]}"},
    {"names", "{\"type\": [\"array\", \"string\", \"null\"], \"items\": " REF("name") "}"},
    {"vector", EITHER(POINT ", " REF("number") ", " RECORD(XYZ_KEYS, ""))},
    {"value", EITHER(REF("number") ", " POINT)},
    {"range", EITHER(REF("number") ", " TUPLE(REF("number"), 2))},
    {"level_vector", EITHER(POINT ", " TEXT)},
    {"points", LIST(EITHER(POINT ", " TEXT))},
    {"tuples", LIST(LIST(REF("integer")))},
    {"indices", EITHER(LIST(REF("integer")) ", " REF("boolean"))},
    {"numbers", EITHER(LIST(REF("number")) ", " REF("number"))},
    {"grid", LIST(LIST(REF("number")))},
    {"body_pairs", "{\"type\": [\"array\", \"null\"], \"items\": " PAIR "}"},
    {"file", EITHER(TEXT ", " INLINED_FILE)},
    {"inertia", EITHER(REF("vector") ", " TUPLE(REF("vector"), 3))},
    {"orientation",
     EITHER(TUPLE(REF("number"), 4) ", " REF("number") ", " QUATERNION ", " AXIS_ANGLE ", " EULER)},
    {"params", "{\"type\": [\"object\", \"null\"], \"additionalProperties\": " EITHER(
                   REF("vector") ", " REF("number") ", " REF("boolean")) "}"},
    {"overrides", "{\"type\": [\"object\", \"null\"]}"},
    {"repeat", "{\"description\": \"Stamps the entry out: {i: 10}, or nested as a list of those\", "
               "\"type\": [\"object\", \"array\"]}"},
    {"table", "{\"description\": \"Stamps the entry out once for each row of a CSV file\", "
              "\"type\": [\"string\", \"array\", \"object\"], \"required\": [\"path\"], "
              "\"properties\": {\"path\": {\"type\": \"string\"}, \"last_row\": {\"enum\": "
              "[\"data\", \"totals\"]}}, \"additionalProperties\": false}"},
};

static const char *const basic_of[KEY_TYPE_COUNT] = {
    [KEY_NUMBER] = "number",
    [KEY_INTEGER] = "integer",
    [KEY_BOOL] = "boolean",
    [KEY_VECTOR] = "vector",
    [KEY_VALUE] = "value",
    [KEY_LEVEL_VECTOR] = "level_vector",
    [KEY_RANGE] = "range",
    [KEY_ORIENTATION] = "orientation",
    [KEY_INERTIA] = "inertia",
    [KEY_TEXT] = "name",
    [KEY_NAME] = "name",
    [KEY_NAMES] = "names",
    [KEY_BODY] = "name",
    [KEY_BODY_PAIRS] = "body_pairs",
    [KEY_POINTS] = "points",
    [KEY_TUPLES] = "tuples",
    [KEY_INDICES] = "indices",
    [KEY_NUMBERS] = "numbers",
    [KEY_GRID] = "grid",
    [KEY_MESH_FILE] = "file",
    [KEY_GRID_FILE] = "file",
    [KEY_SOFT_FILE] = "file",
    [KEY_TARGETS] = "names",
    [KEY_FORMULA] = "number",
    [KEY_VECTOR_FORMULA] = "vector",
    [KEY_ORIENTATION_FORMULA] = "orientation",
    [KEY_PARAMS] = "params",
    [KEY_INCLUDE] = "names",
    [KEY_OVERRIDES] = "overrides",
};

struct label {
    char text[80];
};

static struct label label_of(struct topic topic)
{
    struct label label;
    format_into(label.text, sizeof label.text, "%s%s%s", topic.family ? topic.family->noun : "",
                topic.family && topic.table ? "." : "", topic.table ? topic.table->name : "");
    return label;
}

static void write_reference(struct json *json, const char *name)
{
    char path[96];
    format_into(path, sizeof path, "#/$defs/%s", name);
    json_string(json, "$ref", path);
}

static void write_reference_object(struct json *json, const char *key, const char *name)
{
    json_open(json, key, '{');
    write_reference(json, name);
    json_close(json, '}');
}

static void write_choices(struct json *json, const char *const *choices)
{
    json_open(json, "enum", '[');
    for (; *choices; choices++)
        json_string(json, NULL, *choices);
    json_close(json, ']');
}

static void write_key(struct json *json, const struct key *key)
{
    char fallback[96], description[320];
    key_describe_default(key, fallback, sizeof fallback);
    format_into(description, sizeof description, "%s%s%s%s. %s%s.", key->help,
                key->unit ? " (" : "", key->unit ? key->unit : "", key->unit ? ")" : "",
                key->required ? "It is " : "Default: ", fallback);
    json_open(json, key->name, '{');
    json_string(json, "description", description);
    struct label inner = label_of((struct topic){key->family, key->table});
    if (basic_of[key->type]) {
        write_reference(json, basic_of[key->type]);
    } else if (key->type == KEY_CHOICE) {
        write_choices(json, key->choices);
    } else if (key->type == KEY_FLAGS) {
        json_raw(json, "type", "[\"array\", \"string\", \"null\"]");
        json_open(json, "items", '{');
        write_choices(json, key->choices);
        json_close(json, '}');
    } else if (key->type == KEY_LIST || key->type == KEY_NAMED) {
        const char *list = key->family || key->or_path ? "[\"array\", \"string\", \"null\"]"
                                                       : "[\"array\", \"null\"]";
        json_raw(json, "type", key->type == KEY_LIST ? list : "[\"object\", \"null\"]");
        write_reference_object(json, key->type == KEY_LIST ? "items" : "additionalProperties",
                               inner.text);
    } else {
        write_reference(json, inner.text);
    }
    if (key->type != KEY_VECTOR && key->type != KEY_LEVEL_VECTOR && key->range != RANGE_ANY)
        json_integer(json, key->range == RANGE_POSITIVE ? "exclusiveMinimum" : "minimum", 0);
    json_close(json, '}');
}

static bool is_listed(const struct catalogue *catalogue, struct topic topic)
{
    const struct key *key = NULL;
    for (const struct topic *owner = catalogue->topics;
         owner < catalogue->topics + catalogue->count; owner++)
        for (size_t i = 0; owner->table && (key = key_table_at(owner->table, i)); i++)
            if (key->type == KEY_LIST &&
                (topic.family ? key->family == topic.family : key->table == topic.table))
                return true;
    return false;
}

static const char *types_of(const struct key_table *table)
{
    if (table->or_true)
        return table->shorthand ? "[\"object\", \"null\", \"boolean\", \"string\", \"array\"]"
                                : "[\"object\", \"null\", \"boolean\", \"string\"]";
    if (table->shorthand)
        return "[\"object\", \"string\", \"number\", \"array\"]";
    return table->or_pair ? "[\"object\", \"array\"]" : "[\"object\", \"null\"]";
}

static void write_table(struct json *json, const struct catalogue *catalogue, struct topic topic)
{
    const struct key *key = NULL;
    json_string(json, "description", topic.table->summary);
    if (!topic.family)
        json_raw(json, "type", types_of(topic.table));
    json_open(json, "properties", '{');
    if (topic.family)
        json_bool(json, "type", true);
    for (size_t i = 0; (key = key_table_at(topic.table, i)); i++)
        write_key(json, key);
    if (is_listed(catalogue, topic)) {
        write_reference_object(json, "repeat", "repeat");
        write_reference_object(json, "table", "table");
    }
    json_close(json, '}');
    json_open(json, "required", '[');
    for (size_t i = 0; (key = key_table_at(topic.table, i)); i++)
        if (key->required)
            json_string(json, NULL, key->name);
    json_close(json, ']');
    json_bool(json, "additionalProperties", false);
}

static void write_family(struct json *json, const struct key_family *family)
{
    json_raw(json, "type", "[\"object\", \"string\"]");
    json_raw(json, "required", "[\"type\"]");
    json_open(json, "properties", '{');
    json_open(json, "type", '{');
    json_open(json, "enum", '[');
    for (size_t i = 0; family->members[i]; i++)
        json_string(json, NULL, family->members[i]->name);
    json_close(json, ']');
    json_close(json, '}');
    json_close(json, '}');
    json_open(json, "allOf", '[');
    for (size_t i = 0; family->members[i]; i++) {
        char condition[128];
        format_into(condition, sizeof condition,
                    "{\"properties\": {\"type\": {\"const\": \"%s\"}}}", family->members[i]->name);
        json_open(json, NULL, '{');
        json_raw(json, "if", condition);
        write_reference_object(json, "then",
                               label_of((struct topic){family, family->members[i]}).text);
        json_close(json, '}');
    }
    json_close(json, ']');
}

void scene_write_schema(struct json *json)
{
    struct catalogue catalogue;
    catalogue_collect(&catalogue);
    json->lined_depth = 4;
    json_open(json, NULL, '{');
    json_string(json, "$schema", "https://json-schema.org/draft/2020-12/schema");
    json_string(json, "title", "ohaosim scene");
    write_reference(json, scene_table.name);
    json_open(json, "$defs", '{');
    for (size_t i = 0; i < COUNT_OF(basics); i++)
        json_raw(json, basics[i][0], basics[i][1]);
    for (const struct topic *topic = catalogue.topics; topic < catalogue.topics + catalogue.count;
         topic++) {
        json_open(json, label_of(*topic).text, '{');
        if (topic->table)
            write_table(json, &catalogue, *topic);
        else
            write_family(json, topic->family);
        json_close(json, '}');
    }
    json_close(json, '}');
    json_close(json, '}');
}
