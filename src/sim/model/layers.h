/* Collision layers, as bit masks. Layers are not declared, so their members are counted in order
 * to detect a misspelt name. The model's arena owns the names. */
#ifndef OHAOSIM_SIM_MODEL_LAYERS_H
#define OHAOSIM_SIM_MODEL_LAYERS_H

#include "sim/base/limits.h"
#include "sim/keys/keys.h"

struct body;

_Static_assert(LIMIT_LAYERS <= 64, "a set of layers is the bits of a uint64_t");

struct layers {
    struct name_index names; /* to each layer's bit index */
    const char *name_of[LIMIT_LAYERS];
    uint64_t named; /* those that some entry's `layers` lists */
    /* How many bodies are in every layer; and by layer, how many of those list it in
     * `collides_with`. */
    uint32_t in_all, in_all_asking[LIMIT_LAYERS];
};

/* These turn names into masks, and add any layer that is new. `all`, or an absent key, sets
 * every bit. The first reads `layers`, the second `collides_with`, and the third both. */
bool layers_join(struct setup *setup, struct names layers, uint64_t *bits);
bool layers_accept(struct setup *setup, struct names layers, uint64_t *bits);
bool layers_add_body(struct setup *setup, struct body *body);

/* Once every entry is known: refuses a layer of `collides_with` that no other entry is in. `body`
 * is NULL for a sensor or a ray. */
bool layers_check_accepted(struct setup *setup, struct names layers, const struct body *body);

#endif
