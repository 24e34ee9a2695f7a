#include "sim/model/particle_flags.h"

#include <assert.h>
#include <xxhash.h>

enum { DISABLING_FLAGS = PARTICLE_DISABLED | PARTICLE_BODY_DISABLED };

static uint8_t flags_at_start(const struct model *model, uint32_t body)
{
    const struct soft_body *soft = model_owner(model, body);
    const struct soft_particle *particle = &soft->particles[body - soft->first];
    return (uint8_t)((particle->pinned ? PARTICLE_PINNED : 0) |
                     (particle->disabled ? PARTICLE_DISABLED : 0) |
                     (soft->body.enabled ? 0 : PARTICLE_BODY_DISABLED));
}

static void put_flags(struct state *state, const struct model *model, uint32_t body, unsigned flags)
{
    state->particle_flags[body - model->rigid_count] = (uint8_t)flags;
    state->status[body] = flags & DISABLING_FLAGS ? STATUS_DISABLED : STATUS_AWAKE;
}

void particle_flags_start(struct state *state, const struct model *model)
{
    for (uint32_t body = model->rigid_count; body < model->body_count; body++)
        put_flags(state, model, body, flags_at_start(model, body));
}

void particle_flags_set(struct state *state, const struct model *model, uint32_t body,
                        enum particle_flag flag, bool on)
{
    assert(body >= model->rigid_count && body < model->body_count);
    unsigned flags = state->particle_flags[body - model->rigid_count];
    put_flags(state, model, body, on ? flags | flag : flags & ~(unsigned)flag);
}

uint64_t particle_flags_hash(const struct state *state, const struct model *model, uint64_t hash)
{
    for (uint32_t body = model->rigid_count; body < model->body_count; body++) {
        uint32_t entry[] = {body, state->particle_flags[body - model->rigid_count]};
        if (entry[1] != flags_at_start(model, body))
            hash = XXH3_64bits_withSeed(entry, sizeof entry, hash);
    }
    return hash;
}

bool particle_flags_are_valid(const struct state *state, const struct model *model)
{
    bool valid = true;
    for (uint32_t body = model->rigid_count; body < model->body_count; body++) {
        unsigned flags = state->particle_flags[body - model->rigid_count];
        valid &= flags <= (PARTICLE_PINNED | DISABLING_FLAGS) &&
                 ((flags & DISABLING_FLAGS) != 0) == (state->status[body] == STATUS_DISABLED) &&
                 state_whole_is_enabled(state, model, body) ==
                     state_whole_is_enabled(state, model, model_owner(model, body)->first);
    }
    return valid;
}
