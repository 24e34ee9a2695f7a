/* The names of sensors and rays, and of the bodies that they find. Names belong to the model's
 * arena. */
#ifndef OHAOSIM_SIM_QUERY_NAMES_H
#define OHAOSIM_SIM_QUERY_NAMES_H

#include "sim/model/model.h"

/* Registers the name of an entry that is about to be appended to its list, and numbers one that has
 * none. */
bool query_claim_name(struct setup *setup, const char *noun, const char **name,
                      struct name_index *names, size_t index);

/* Sensors and rays know a soft body by its first particle. */
static inline uint32_t whole_body(const struct model *model, uint32_t body)
{
    const struct soft_body *soft = model_owner(model, body);
    return soft ? soft->first : body;
}

/* Empty for NO_INDEX. */
static inline const char *whole_body_name(const struct model *model, uint32_t body)
{
    return body == NO_INDEX ? "" : model_whole_body(model, body)->name;
}

#endif
