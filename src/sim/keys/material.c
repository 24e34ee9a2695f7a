#include "sim/keys/material.h"

#include <assert.h>
#include <string.h>

const struct material builtin_materials[] = {
    {"steel", 7850, 0.8, 0.6, 0.2, NAN},
    {"aluminum", 2700, 0.7, 0.5, 0.25, NAN},
    {"iron", 7870, 0.9, 0.7, 0.15, NAN},
    {"wood", 600, 0.5, 0.3, 0.4, NAN},
    {"rubber", 1200, 1.2, 0.8, 0.9, NAN},
    {"plastic", 950, 0.4, 0.3, 0.3, NAN},
    {"concrete", 2400, 0.8, 0.6, 0.1, NAN},
    {"stone", 2700, 0.9, 0.7, 0.05, NAN},
    {"glass", 2500, 0.6, 0.4, 0.05, NAN},
    {"ice", 917, 0.1, 0.05, 0.02, NAN},
    {"mud", 1800, 0.9, 0.9, 0, NAN},
    {"sand", 1600, 0.7, 0.5, 0.1, NAN},
    {0},
};

static const struct material default_material = {NULL, 1000, 0.5, 0.5, 0, 0};

bool material_check(const struct material *material, struct setup *setup)
{
    if (material->restitution > 1)
        return setup_fail(setup, "restitution",
                          "a restitution above 1 would make energy at every bounce");
    return !(material->static_friction < material->friction) ||
           setup_fail(setup, "static_friction",
                      "\"static_friction\" cannot be less than \"friction\" (%g)",
                      material->friction);
}

static bool register_material(void *entry, struct setup *setup)
{
    const struct material *material = entry;
    return names_set(&setup->materials->names, setup->arena, material->name,
                     (uint32_t)setup->materials->list.count);
}

static bool prepare_material(void *entry, struct setup *setup)
{
    return material_check(entry, setup) && register_material(entry, setup);
}

bool material_find(struct setup *setup, const char *name, const struct material **found)
{
    *found = NULL;
    if (!name)
        return true;
    uint32_t index = names_find(&setup->materials->names, name);
    if (index != NO_INDEX) {
        *found = setup->materials->list.items[index];
        return true;
    }
    for (*found = builtin_materials; (*found)->name; (*found)++)
        if (strcmp((*found)->name, name) == 0)
            return true;

    struct nearest nearest = nearest_to(name);
    nearest_offer_index(&nearest, &setup->materials->names);
    for (const struct material *material = builtin_materials; material->name; material++)
        nearest_offer(&nearest, material->name);
    return setup_fail(setup, "material", "unknown material \"%s\"%s", name, nearest_hint(&nearest));
}

/* A source that gives `friction` also gives the default for `static_friction`, so that
 * `friction: 0` on steel is frictionless. */
static void inherit(struct material *material, const struct material *from)
{
    if (!from)
        return;
    material->density = given_or(material->density, from->density);
    material->static_friction =
        given_or(material->static_friction, given_or(from->static_friction, from->friction));
    material->friction = given_or(material->friction, from->friction);
    material->restitution = given_or(material->restitution, from->restitution);
    material->rolling_friction = given_or(material->rolling_friction, from->rolling_friction);
}

struct material material_resolve(double density, const struct material *of_shape,
                                 const struct material *body_keys, const struct material *of_body)
{
    struct material material = {NULL, density, NAN, NAN, NAN, NAN};
    inherit(&material, of_shape);
    inherit(&material, body_keys);
    inherit(&material, of_body);
    inherit(&material, &default_material);
    material.friction = scalar_min(material.friction, material.static_friction);
    return material;
}

enum rule { RULE_GEOMETRIC, RULE_MAX, RULE_AVERAGE, RULE_MIN, RULE_MULTIPLY };
static const char *const rule_names[] = {"geometric", "max", "average", "min", "multiply", NULL};

static double combine(int rule, double a, double b)
{
    const double results[] = {a == b ? a : sqrt(a * b), scalar_max(a, b), (a + b) / 2,
                              scalar_min(a, b), a * b};
    assert(rule >= 0 && (size_t)rule < COUNT_OF(results));
    return results[rule];
}

struct material materials_combine(const struct material *a, const struct material *b,
                                  const struct combine_rules *rules)
{
    return (struct material){
        .static_friction = combine(rules->friction, a->static_friction, b->static_friction),
        .friction = combine(rules->friction, a->friction, b->friction),
        .restitution = combine(rules->restitution, a->restitution, b->restitution),
        .rolling_friction = scalar_max(a->rolling_friction, b->rolling_friction),
    };
}

const struct key_table combine_table = {
    .name = "combine",
    .summary = "How two surfaces' coefficients make those of their contact.",
    .example = "{friction: min, restitution: average}",
    .size = sizeof(struct combine_rules),
    .keys =
        (const struct key[]){
            {KEY(KEY_CHOICE, struct combine_rules, friction), .choices = rule_names,
             .fallback = RULE_GEOMETRIC, .help = "For static and sliding friction"},
            {KEY(KEY_CHOICE, struct combine_rules, restitution), .choices = rule_names,
             .fallback = RULE_MAX, .help = "For restitution"},
            {0},
        },
};

const struct key_table material_table = {
    .name = "material",
    .summary = "Properties that bodies and shapes take by name.",
    .example = "{density: 160, friction: 0.4, restitution: 0.6}",
    .size = sizeof(struct material),
    .prepare = prepare_material,
    .recover = register_material,
    .keys =
        (const struct key[]){
            {KEY(KEY_NUMBER, struct material, density), .unit = "kg/m^3", .range = RANGE_POSITIVE,
             .absent = "1000", .help = "Mass per volume"},
            SURFACE_KEYS(0),
            {0},
        },
};
