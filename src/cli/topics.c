#include "cli/topics.h"

#include "io/scene/catalogue.h"
#include "sim/keys/material.h"
#include "sim/keys/settings.h"
#include "sim/quirks/quirks.h"

static void open_topic(struct json *json, const char *name, const char *kind, const char *summary)
{
    json_open(json, NULL, '{');
    json_string(json, "topic", name);
    json_string(json, "kind", kind);
    json_string(json, "summary", summary);
}

static void write_key(struct json *json, const struct key *key)
{
    char fallback[128];
    key_describe_default(key, fallback, sizeof fallback);
    json_open(json, NULL, '{');
    json_string(json, "name", key->name);
    if (key->unit)
        json_string(json, "unit", key->unit);
    json_string(json, "default", fallback);
    json_string(json, "help", key->help);
    if (key->choices) {
        json_open(json, "choices", '[');
        for (const char *const *choice = key->choices; *choice; choice++)
            json_string(json, NULL, *choice);
        json_close(json, ']');
    }
    if (key->family || key->table)
        json_string(json, "see", key->family ? key->family->noun : key->table->name);
    json_close(json, '}');
}

static void write_table(struct json *json, const char *kind, const struct key_table *table)
{
    open_topic(json, table->name, kind, table->summary);
    if (table->law)
        json_string(json, "law", table->law);
    json_string(json, "example", table->example);
    json_open(json, "keys", '[');
    for (const struct key_table *part = table; part; part = part->base)
        for (const struct key *key = part->keys; key && key->name; key++)
            write_key(json, key);
    json_close(json, ']');
    json_close(json, '}');
}

static void write_tables(struct json *json)
{
    struct catalogue catalogue;
    catalogue_collect(&catalogue);
    const struct topic *end = catalogue.topics + catalogue.count;
    for (const struct topic *topic = catalogue.topics; topic < end; topic++)
        if (!topic->family)
            write_table(json, "section", topic->table);
    for (const struct topic *topic = catalogue.topics; topic < end; topic++)
        for (size_t i = 0; !topic->table && topic->family->members[i]; i++)
            write_table(json, topic->family->noun, topic->family->members[i]);
}

static void write_materials(struct json *json)
{
    for (const struct material *material = builtin_materials; material->name; material++) {
        char summary[200];
        format_into(summary, sizeof summary,
                    "Density %g kg/m^3, static friction %g, friction %g, restitution %g.",
                    material->density, material->static_friction, material->friction,
                    material->restitution);
        open_topic(json, material->name, "material", summary);
        json_close(json, '}');
    }
}

void topics_write(struct json *json)
{
    json_open(json, NULL, '[');
    write_tables(json);
    write_materials(json);
    for (size_t i = 0; integrator_names[i]; i++) {
        open_topic(json, integrator_names[i], "integrator", integrator_kinds[i].summary);
        json_integer(json, "order", integrator_kinds[i].order);
        json_close(json, '}');
    }
    for (size_t i = 0; finding_names[i]; i++) {
        open_topic(json, finding_names[i], "finding", finding_kinds[i].cause);
        json_string(json, "severity", severity_names[finding_kinds[i].severity]);
        json_string(json, "fix", finding_kinds[i].cure);
        json_close(json, '}');
    }
    for (size_t i = 0; i < QUIRK_COUNT; i++) {
        open_topic(json, quirk_names[i], "quirk", quirks[i].behaviour);
        json_string(json, "caught_by", quirks[i].caught_by);
        json_close(json, '}');
    }
    json_close(json, ']');
}
