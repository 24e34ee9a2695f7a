/* From names, tags and globs to sets of bodies. Equal lists share one set, which the model's arena
 * owns. */
#ifndef OHAOSIM_SIM_MODEL_TARGETS_H
#define OHAOSIM_SIM_MODEL_TARGETS_H

#include "sim/keys/keys.h"

struct body_set {
    struct names patterns; /* as the scene gave them */
    uint32_t count;
    uint32_t *bodies;      /* ascending, each once, of any type */
    const char *unmatched; /* the first glob that matches nothing, or NULL */
    bool has_anchor;       /* some body in it is not dynamic */
};

/* Call once the bodies are known. False when memory ran out. */
bool targets_index_tags(struct model *model);

/* Refuses a tag that differs only by case from an earlier one. */
bool targets_check_tags(struct setup *setup, struct names tags);

/* NULL, with the reason in `setup`, if a pattern is no glob and names nothing or two things. */
const struct body_set *targets_resolve(struct setup *setup, struct names patterns);

/* Raises empty-targets for the set's `unmatched`. */
void targets_note_unmatched(struct model *model, const struct body_set *set, const char *where);

/* Every body. NULL when memory ran out. */
const struct body_set *targets_everything(struct model *model);

/* The body's index in `bodies`, or NO_INDEX. */
uint32_t body_set_find(const struct body_set *set, uint32_t body);

#endif
