/* `initial_state`: where bodies start, in place of where the scene builds them.
 *
 * Rest lengths, anchors and the like are still measured in the scene's own poses, so a run that
 * starts from another's last frame goes on as that would have. */
#ifndef OHAOSIM_SIM_MODEL_PLACEMENT_H
#define OHAOSIM_SIM_MODEL_PLACEMENT_H

#include "sim/keys/keys.h"

struct placement {
    uint32_t body;
    dvec3 position, velocity, angular_velocity;
    dquat orientation;
};

extern const struct key_table placement_table;

#endif
