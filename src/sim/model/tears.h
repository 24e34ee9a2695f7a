/* The springs of soft bodies that have torn. An element, such as a triangle, a hinge or a cell, is
 * gone once a spring between two of its corners is. The arrays belong to the arena that is
 * passed. */
#ifndef OHAOSIM_SIM_MODEL_TEARS_H
#define OHAOSIM_SIM_MODEL_TEARS_H

#include "sim/model/model.h"

struct tear {
    uint32_t soft, spring; /* the soft body's index, and the spring's in that body */
    double time;           /* s */
    double energy;         /* J: the elastic energy that it took away */
};

struct tears {
    ARRAY_OF(struct tear) list; /* in order of time */
    ARRAY_OF(uint64_t) keys;    /* the body_pair_key of each one's particles, ascending */
};

/* These leave a failure set in the arena. */
void tears_add(struct tears *tears, struct arena *arena, const struct model *model,
               struct tear tear);
void tears_copy(struct tears *to, const struct tears *from, struct arena *arena);

/* Whether a spring has torn between any two of these particles, which count from the body `first`.
 */
bool tears_separate(const struct tears *tears, uint32_t first, const uint32_t *particles,
                    uint32_t count);

#endif
