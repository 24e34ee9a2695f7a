/* What sensors and rays are called, and what they call the bodies that they find. */
#ifndef OHAOSIM_SIM_QUERY_NAMES_H
#define OHAOSIM_SIM_QUERY_NAMES_H

#include "sim/model/model.h"

/* For an entry that is about to be appended to its list. It numbers one that has no name. */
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
