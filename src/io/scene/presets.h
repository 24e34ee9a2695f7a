/* Presets: a gravity and some ordinary forces, under one name. */
#ifndef OHAOSIM_IO_SCENE_PRESETS_H
#define OHAOSIM_IO_SCENE_PRESETS_H

#include "sim/keys/keys.h"

struct preset {
    const struct preset_type *type;
};

/* A list of forces in YAML. */
struct preset_forces {
    char text[400];
};

struct preset_type {
    struct key_table table;
    double gravity;     /* m/s^2, down */
    bool air;           /* still air, which is there once however many presets ask for it */
    const char *forces; /* a list in YAML, or NULL if `write` makes it from the keys */
    void (*write)(const struct preset *preset, struct preset_forces *forces);
};

struct preset_forces preset_forces(const struct preset *preset);

extern const struct key_family preset_family;

#endif
