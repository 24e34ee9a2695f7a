/* Pinning and switching the particles of soft bodies: the state's particle_flags, and the statuses
 * that follow from them. Nothing here changes a velocity or the ledger. */
#ifndef OHAOSIM_SIM_MODEL_PARTICLE_FLAGS_H
#define OHAOSIM_SIM_MODEL_PARTICLE_FLAGS_H

#include "sim/model/state.h"

/* Sets every particle's flags and status as the scene does. */
void particle_flags_start(struct state *state, const struct model *model);
/* Changes one flag of the particle that is this body. */
void particle_flags_set(struct state *state, const struct model *model, uint32_t body,
                        enum particle_flag flag, bool on);

/* The flag that disables what an index names: a whole soft body, or one particle. */
static inline enum particle_flag particle_flag_disabling(uint32_t index)
{
    return index_is_soft(index) ? PARTICLE_BODY_DISABLED : PARTICLE_DISABLED;
}

/* Continues a hash with the flags that differ from the scene's. */
uint64_t particle_flags_hash(const struct state *state, const struct model *model, uint64_t hash);
/* Whether restored flags are known ones, and agree with the statuses and within each body. */
bool particle_flags_are_valid(const struct state *state, const struct model *model);

/* An element touches nothing while one of its corners is disabled. */
static inline bool soft_element_is_enabled(const struct soft_body *soft,
                                           const struct soft_element *element,
                                           const struct state *state)
{
    for (uint32_t i = 0; i < element->count; i++)
        if (state->status[soft->first + element->corners[i]] == STATUS_DISABLED)
            return false;
    return true;
}

#endif
