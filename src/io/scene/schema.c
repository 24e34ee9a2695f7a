/* The JSON Schema, made from the key tables. */
#include "io/scene/catalogue.h"
#include "io/scene/scene.h"

#define REF(name) "{\"$ref\": \"#/$defs/" name "\"}"
#define TYPES(names) "{\"type\": [" names "]}"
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
#define LIST_OR_NULL(item) "{\"type\": [\"array\", \"null\"], \"items\": " item "}"
#define TEXT "{\"type\": \"string\"}"
#define NOTHING "{\"type\": \"null\"}"
#define PAIR_KEYS "\"a\": " REF("name") ", \"b\": " REF("name")
#define EXPANSION_KEYS "\"repeat\": " REF("repeat") ", \"table\": " REF("table")
#define PAIR                                                                                       \
    EITHER(TUPLE(REF("name"), 2) ", " RECORD(PAIR_KEYS ", " EXPANSION_KEYS, "\"a\", \"b\""))
#define POINT SOME(REF("number"), 2, 3)
#define QUATERNION RECORD(NUMBER_KEY("w") ", " XYZ_KEYS, "\"w\", \"x\", \"y\", \"z\"")
#define AXIS_ANGLE RECORD("\"axis\": " REF("value") ", " NUMBER_KEY("angle"), "\"axis\", \"angle\"")
#define EULER RECORD("\"euler\": " REF("value"), "\"euler\"")
#define INLINED_FILE RECORD("\"path\": true, \"text\": " REF("name"), "\"text\"")
#define KEY_OF(name, kind) "\"" name "\": " REF(kind)
#define POSE_KEYS KEY_OF("position", "vector") ", " KEY_OF("orientation", "orientation")
#define START_KEYS KEY_OF("pose", "params") ", " KEY_OF("keyframe", "name")
#define BASE_KEYS KEY_OF("fixed", "boolean") ", " KEY_OF("controls", "params")
#define COLLISION_KEYS KEY_OF("self_collision", "boolean") ", " KEY_OF("concave", "boolean")
#define FILE_KEYS KEY_OF("file", "name") ", " KEY_OF("prefix", "text")
#define PLACEMENT_KEYS FILE_KEYS ", " POSE_KEYS ", " START_KEYS ", " BASE_KEYS ", " COLLISION_KEYS
#define COUNT "{\"type\": [\"integer\", \"string\"], \"minimum\": 0}"
#define COUNTERS "{\"type\": \"object\", \"minProperties\": 1, \"additionalProperties\": " COUNT "}"

/* Wherever a number may stand, so may an expression. The forms of a 2D world are allowed in all,
 * since another file may set the dimensions. The loader reads any scalar as a name. */
static const char *const basics[][2] = {
    {"number", TYPES("\"number\", \"string\"")},
    {"limit", TYPES("\"number\", \"string\", \"null\"")},
    {"integer", TYPES("\"integer\", \"string\"")},
    {"index", COUNT},
    {"boolean", EITHER(TYPES("\"boolean\", \"string\"") ", {\"enum\": [0, 1]}")},
    {"name", "{\"type\": [\"string\", \"number\", \"boolean\"], \"minLength\": 1}"},
    {"text", TYPES("\"string\", \"number\", \"boolean\", \"null\"")},
    {"template", "{\"type\": \"string\", \"pattern\": \"[{].+[}]\"}"},
    {"names", EITHER(REF("name") ", " LIST_OR_NULL(REF("name")))},
    {"point", EITHER(POINT ", " TEXT)},
    {"value", EITHER(POINT ", " REF("number"))},
    {"vector", EITHER(REF("point") ", " RECORD(XYZ_KEYS, ""))},
    {"axial_vector", EITHER(REF("value") ", " RECORD(XYZ_KEYS, ""))},
    {"axial_formula", EITHER(REF("number") ", " TUPLE(REF("number"), 3))},
    {"range", EITHER(REF("number") ", " TUPLE(REF("limit"), 2))},
    {"limits", EITHER(REF("range") ", " NOTHING)},
    {"points", LIST_OR_NULL(REF("point"))},
    {"tuples", LIST_OR_NULL(LIST(REF("index")))},
    {"indices", LIST_OR_NULL(REF("index"))},
    {"indices_or_all", EITHER(REF("indices") ", " TYPES("\"boolean\", \"string\""))},
    {"numbers", EITHER(LIST_OR_NULL(REF("number")) ", " REF("number"))},
    {"grid", "{\"type\": \"array\", \"minItems\": 1, \"items\": " LIST(REF("number")) "}"},
    {"body_pairs", LIST_OR_NULL(PAIR)},
    {"file", EITHER(REF("name") ", " INLINED_FILE)},
    {"inertia", EITHER(REF("number") ", " TUPLE(REF("number"), 3) ", " TUPLE(REF("point"), 3))},
    {"orientation",
     EITHER(TUPLE(REF("number"), 4) ", " REF("number") ", " QUATERNION ", " AXIS_ANGLE ", " EULER)},
    {"params", "{\"type\": [\"object\", \"null\"], \"additionalProperties\": " EITHER(
                   REF("value") ", " TYPES("\"boolean\"")) "}"},
    {"include", EITHER(REF("name") ", " RECORD(PLACEMENT_KEYS, "\"file\""))},
    {"includes", EITHER(REF("include") ", " LIST_OR_NULL(REF("include")))},
    {"overrides", TYPES("\"object\", \"null\"")},
    {"columns", TYPES("\"string\", \"object\", \"null\"")},
    {"repeat", "{\"description\": \"Stamps the entry out: {i: 10}, or nested as a list of those\", "
               "\"anyOf\": [" COUNTERS ", " SOME(REF("repeat"), 1, 64) "]}"},
    {"table", "{\"description\": \"Stamps the entry out once for each row of a CSV file\", "
              "\"type\": [\"string\", \"array\", \"object\"], \"required\": [\"path\"], "
              "\"properties\": {\"path\": {\"type\": \"string\"}, \"last_row\": {\"enum\": "
              "[\"data\", \"totals\"]}}, \"additionalProperties\": false, "
              "\"items\": {\"type\": \"object\"}}"},
};

static const char *const basic_of[KEY_TYPE_COUNT] = {
    [KEY_NUMBER] = "number",
    [KEY_INTEGER] = "integer",
    [KEY_BOOL] = "boolean",
    [KEY_VECTOR] = "vector",
    [KEY_VALUE] = "value",
    [KEY_LEVEL_VECTOR] = "point",
    [KEY_RANGE] = "range",
    [KEY_ORIENTATION] = "orientation",
    [KEY_INERTIA] = "inertia",
    [KEY_TEXT] = "text",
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
    [KEY_VECTOR_FORMULA] = "point",
    [KEY_ORIENTATION_FORMULA] = "orientation",
    [KEY_PARAMS] = "params",
    [KEY_INCLUDE] = "includes",
    [KEY_OVERRIDES] = "overrides",
};

/* NULL for a key whose values come from its own choices or table. */
static const char *basic_for(const struct key *key)
{
    if (key->no_limit)
        return key->type == KEY_RANGE ? "limits" : "limit";
    if (key->any_kind)
        return "value";
    if (key->type == KEY_OVERRIDES && key->or_path)
        return "columns";
    if (key->axial)
        return key->type == KEY_VECTOR ? "axial_vector" : "axial_formula";
    return key->or_all ? "indices_or_all" : basic_of[key->type];
}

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

/* A word may also be made from a table's column, as in "{kind}". */
static void write_choices(struct json *json, const char *const *choices)
{
    json_open(json, NULL, '{');
    json_open(json, "enum", '[');
    for (; *choices; choices++)
        json_string(json, NULL, *choices);
    json_close(json, ']');
    json_close(json, '}');
    write_reference_object(json, NULL, "template");
}

static void write_words(struct json *json, const struct key *key)
{
    json_open(json, "anyOf", '[');
    write_choices(json, key->choices);
    if (key->type == KEY_FLAGS) {
        json_open(json, NULL, '{');
        json_raw(json, "type", "[\"array\", \"null\"]");
        json_open(json, "items", '{');
        json_open(json, "anyOf", '[');
        write_choices(json, key->choices);
        json_close(json, ']');
        json_close(json, '}');
        json_close(json, '}');
    }
    json_close(json, ']');
}

/* A single word stands for a list of one, or for a file. */
static void write_list(struct json *json, const struct key *key, const char *entry)
{
    json_raw(json, "type",
             key->family || key->or_path ? "[\"array\", \"string\", \"null\"]"
                                         : "[\"array\", \"null\"]");
    write_reference_object(json, "items", entry);
    if (key->family) {
        json_raw(json, "if", TEXT);
        write_reference_object(json, "then", entry);
    }
}

static void write_minimum(struct json *json, const char *key, bool positive)
{
    json_raw(json, key, positive ? "{\"exclusiveMinimum\": 0}" : "{\"minimum\": 0}");
}

/* In 2D, a third length of 0 stands for the key's `depth`. */
static void write_component_bounds(struct json *json, const struct key *key)
{
    bool positive = key->range == RANGE_POSITIVE;
    json_open(json, "prefixItems", '[');
    write_minimum(json, NULL, positive);
    write_minimum(json, NULL, positive);
    json_close(json, ']');
    write_minimum(json, "items", positive && key->depth == 0);
    write_minimum(json, "additionalProperties", positive);
}

/* Each keyword bears only on values of its own type, so they need no choice between them. */
static void write_bounds(struct json *json, const struct key *key)
{
    if (key->range == RANGE_NOT_ZERO) {
        json_raw(json, "not", "{\"type\": \"array\", \"items\": {\"const\": 0}}");
    } else if (key->minimum != 0) {
        json_number(json, "minimum", key->minimum);
    } else if (key->range != RANGE_ANY) {
        json_integer(json, key->range == RANGE_POSITIVE ? "exclusiveMinimum" : "minimum", 0);
        if (key->type != KEY_NUMBER && key->type != KEY_INTEGER)
            write_component_bounds(json, key);
    }
    if (key->maximum != 0)
        json_number(json, "maximum", key->maximum);
    if (key->type == KEY_VECTOR && (key->absent || key->required))
        json_raw(json, "required", "[\"x\", \"y\"]");
    if (key->type == KEY_TUPLES) {
        json_open(json, "items", '{');
        json_integer(json, "minItems", key->width);
        json_integer(json, "maxItems", key->width);
        json_close(json, '}');
    }
}

static void write_value(struct json *json, const struct key *key)
{
    struct label inner = label_of((struct topic){key->family, key->table});
    if (basic_for(key)) {
        write_reference(json, basic_for(key));
        write_bounds(json, key);
    } else if (key->choices) {
        write_words(json, key);
    } else if (key->type == KEY_LIST) {
        write_list(json, key, inner.text);
    } else if (key->type == KEY_NAMED) {
        json_raw(json, "type", "[\"object\", \"null\"]");
        write_reference_object(json, "additionalProperties", inner.text);
    } else {
        write_reference(json, inner.text);
        if (key->family) /* whose entries are expanded only in a list */
            json_raw(json, "properties", "{\"repeat\": false, \"table\": false}");
    }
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
    write_value(json, key);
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

static bool requires_a_key(const struct key_table *table)
{
    const struct key *key = NULL;
    for (size_t i = 0; (key = key_table_at(table, i)); i++)
        if (key->required)
            return true;
    return false;
}

/* The mapping, and what may stand for it. */
static void write_forms(struct json *json, const struct key_table *table)
{
    const char *mapping = requires_a_key(table) ? "\"object\"" : "[\"object\", \"null\"]";
    if (!table->or_true && !table->or_pair && !table->shorthand) {
        json_raw(json, "type", mapping);
        return;
    }
    json_open(json, "anyOf", '[');
    json_open(json, NULL, '{');
    json_raw(json, "type", mapping);
    json_close(json, '}');
    if (table->or_true)
        json_raw(json, NULL, table->shorthand ? TYPES("\"boolean\"") : REF("boolean"));
    if (table->or_pair)
        json_raw(json, NULL, TUPLE(REF("index"), 2));
    if (table->shorthand) {
        json_open(json, NULL, '{');
        json_raw(json, "not", NOTHING);
        write_value(json, key_table_find(table, table->shorthand));
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_table(struct json *json, const struct catalogue *catalogue, struct topic topic)
{
    const struct key *key = NULL;
    json_string(json, "description", topic.table->summary);
    if (!topic.family)
        write_forms(json, topic.table);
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

static void write_types(struct json *json, const struct key_family *family, bool bare)
{
    json_open(json, "anyOf", '[');
    json_open(json, NULL, '{');
    json_open(json, "enum", '[');
    for (size_t i = 0; family->members[i]; i++)
        if (!bare || !requires_a_key(family->members[i]))
            json_string(json, NULL, family->members[i]->name);
    json_close(json, ']');
    json_close(json, '}');
    write_reference_object(json, NULL, "template");
    json_close(json, ']');
}

/* A bare word stands for {type: WORD}. */
static void write_family(struct json *json, const struct key_family *family)
{
    json_raw(json, "type", "[\"object\", \"string\"]");
    json_raw(json, "required", "[\"type\"]");
    json_raw(json, "if", TEXT);
    json_open(json, "then", '{');
    write_types(json, family, true);
    json_close(json, '}');
    json_open(json, "properties", '{');
    json_open(json, "type", '{');
    write_types(json, family, false);
    json_close(json, '}');
    json_close(json, '}');
    json_open(json, "allOf", '[');
    for (size_t i = 0; family->members[i]; i++) {
        char condition[128];
        format_into(condition, sizeof condition,
                    "{\"required\": [\"type\"], \"properties\": {\"type\": {\"const\": \"%s\"}}}",
                    family->members[i]->name);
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
