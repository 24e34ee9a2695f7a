#include "sim/model/layers.h"

#include <assert.h>
#include <string.h>
#include <strings.h>

#include "sim/model/model.h"

static const char all[] = "all";

static bool check_new_layer(struct setup *setup, const char *key, const char *name)
{
    const struct name_index *known = &setup->model->layers.names;
    const char *twin = names_find_in_any_case(known, name);
    if (twin)
        return setup_fail(setup, key, "the layer \"%s\" is \"%s\" elsewhere. Case matters", name,
                          twin);
    if (strchr(name, ','))
        return setup_fail(setup, key, "a list of layers needs its brackets, as in [%s]", name);
    return known->count < LIMIT_LAYERS ||
           setup_fail(setup, key,
                      "a scene is limited to %d layers; no_collide exempts single pairs",
                      LIMIT_LAYERS);
}

static bool means_all(struct names layers)
{
    for (size_t i = 0; i < layers.count; i++)
        if (strcmp(layers.items[i], all) == 0)
            return true;
    return !layers.items;
}

/* `listed` gets the bits of the layers that are given by name. */
static bool find_listed(struct setup *setup, const char *key, struct names layers, uint64_t *listed)
{
    struct name_index *known = &setup->model->layers.names;
    *listed = 0;
    for (size_t i = 0; i < layers.count; i++) {
        if (strcmp(layers.items[i], all) == 0)
            continue;
        uint32_t layer = names_find(known, layers.items[i]);
        if (layer == NO_INDEX) {
            layer = (uint32_t)known->count;
            if (!check_new_layer(setup, key, layers.items[i]) ||
                !names_set(known, setup->arena, layers.items[i], layer))
                return false;
            assert(layer < LIMIT_LAYERS);
            setup->model->layers.name_of[layer] = layers.items[i];
        }
        *listed |= (uint64_t)1 << layer;
    }
    return true;
}

bool layers_join(struct setup *setup, struct names layers, uint64_t *bits)
{
    bool found = find_listed(setup, "layers", layers, bits);
    setup->model->layers.named |= *bits;
    *bits = means_all(layers) ? UINT64_MAX : *bits;
    return found;
}

bool layers_accept(struct setup *setup, struct names layers, uint64_t *bits)
{
    bool found = find_listed(setup, "collides_with", layers, bits);
    *bits = means_all(layers) ? UINT64_MAX : *bits;
    return found;
}

bool layers_add_body(struct setup *setup, struct body *body)
{
    struct layers *layers = &setup->model->layers;
    if (!layers_join(setup, body->layers, &body->layer_bits) ||
        !layers_accept(setup, body->collides_with, &body->accepted_bits))
        return false;
    if (!means_all(body->layers))
        return true;
    layers->in_all++;
    for (size_t layer = 0; !means_all(body->collides_with) && layer < layers->names.count; layer++)
        layers->in_all_asking[layer] += body->accepted_bits >> layer & 1;
    return true;
}

/* Checks a layer that no entry lists in `layers`. Bodies with the default `layers` are in it
 * even if it is misspelt. So if all of them also ask for it, as the copies of one entry do, a
 * similar name is taken as evidence of a typo. */
static bool check_unnamed(struct setup *setup, const char *name, uint32_t layer, uint32_t others)
{
    const struct layers *layers = &setup->model->layers;
    if (strcasecmp(name, all) == 0)
        return setup_fail(setup, "collides_with",
                          "no entry is in the layer \"%s\"; did you mean \"all\"? Case matters",
                          name);
    if (strcasecmp(name, "none") == 0 || strcasecmp(name, "false") == 0)
        return setup_fail(setup, "collides_with",
                          "\"%s\" is no layer; to collide with nothing, write []", name);
    if (others > 0 && layers->in_all_asking[layer] < layers->in_all)
        return true;
    struct nearest nearest = nearest_to(name);
    for (size_t i = 0; i < layers->names.count; i++)
        if (layers->named >> i & 1)
            nearest_offer(&nearest, layers->name_of[i]);
    return (others > 0 && !nearest.best) ||
           setup_fail(setup, "collides_with", "no other entry is in the layer \"%s\"%s", name,
                      nearest.best ? nearest_hint(&nearest)
                                   : "; list it in the \"layers\" of what is to be met");
}

bool layers_check_accepted(struct setup *setup, struct names layers, const struct body *body)
{
    const struct layers *known = &setup->model->layers;
    uint32_t others = known->in_all - (body && means_all(body->layers));
    for (size_t i = 0; i < layers.count; i++) {
        uint32_t layer = names_find(&known->names, layers.items[i]);
        if (layer != NO_INDEX && !(known->named >> layer & 1) &&
            !check_unnamed(setup, layers.items[i], layer, others))
            return false;
    }
    return true;
}
