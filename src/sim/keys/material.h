/* Materials: density and surface properties, and the rules that combine two of them at a
 * contact. A scene's own belong to the model's arena. */
#ifndef OHAOSIM_SIM_KEYS_MATERIAL_H
#define OHAOSIM_SIM_KEYS_MATERIAL_H

#include "sim/base/names.h"
#include "sim/keys/keys.h"

/* A property that is NaN is inherited: see material_resolve. */
struct material {
    const char *name;
    double density;
    double static_friction, friction, restitution;
    double rolling_friction; /* m */
};

#define SURFACE_KEY(base, field)                                                                   \
    .name = #field, .type = KEY_NUMBER, .offset = (base) + offsetof(struct material, field),       \
    .range = RANGE_NOT_NEGATIVE

/* For a struct with a material at this offset. */
#define SURFACE_KEYS(base)                                                                         \
    {SURFACE_KEY(base, friction), .absent = "0.5",                                                 \
     .help = "Coulomb's coefficient, while sliding"},                                              \
        {SURFACE_KEY(base, static_friction), .absent = "its friction",                             \
         .help = "The same, at rest"},                                                             \
        {SURFACE_KEY(base, restitution), .maximum = 1, .absent = "0",                              \
         .help = "The speed of a rebound over that of the impact, from 0 to 1"},                   \
    {                                                                                              \
        SURFACE_KEY(base, rolling_friction),                                                       \
            .unit = "m", .absent = "0",                                                            \
            .help =                                                                                \
                "The torque against rolling and spinning is at most this times the normal force"   \
    }

/* The materials that the scene defines. */
struct material_library {
    struct list list;
    struct name_index names;
};

struct combine_rules {
    int friction, restitution;
};

extern const struct key_table material_table, combine_table;

/* Ends at a material with no name. */
extern const struct material builtin_materials[];

/* Looks up the value of a `material` key, the scene's own first. A NULL name finds NULL. */
bool material_find(struct setup *setup, const char *name, const struct material **found);

/* Every property of a shape, from the first to give it: its own density, its material, the body's
 * keys, the body's material, the defaults. The materials may be NULL. */
struct material material_resolve(double density, const struct material *of_shape,
                                 const struct material *body_keys, const struct material *of_body);
bool material_check(const struct material *material, struct setup *setup);
/* The surface of a contact between the two. */
struct material materials_combine(const struct material *a, const struct material *b,
                                  const struct combine_rules *rules);

#endif
