/* Collision layers. A layer needs no declaring, so what is in each is counted, to find a misspelt
 * one. */
#ifndef OHAOSIM_SIM_MODEL_LAYERS_H
#define OHAOSIM_SIM_MODEL_LAYERS_H

#include "sim/base/limits.h"
#include "sim/keys/keys.h"

struct body;

struct layers {
    struct name_index names; /* to the place of each one's bit */
    const char *name_of[LIMIT_LAYERS];
    uint64_t named; /* those that some entry's `layers` lists */
    /* The bodies that are in every layer; and by layer, those of them that ask for it by name. */
    uint32_t in_all, in_all_asking[LIMIT_LAYERS];
};

/* Each gives a bit for each layer, which is added if it is new; every bit for `all`, or if the key
 * is absent. The first reads `layers`, the second `collides_with`, and the third both. */
bool layers_join(struct setup *setup, struct names layers, uint64_t *bits);
bool layers_accept(struct setup *setup, struct names layers, uint64_t *bits);
bool layers_add_body(struct setup *setup, struct body *body);

/* Once every entry is known: refuses a layer of `collides_with` that no other entry is in. `asker`
 * is NULL for a sensor or a ray. */
bool layers_check_accepted(struct setup *setup, struct names layers, const struct body *asker);

#endif
