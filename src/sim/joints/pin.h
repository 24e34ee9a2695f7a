/* A bare pin is a ball joint with no axis: only a point constraint. A net has thousands, so
 * loops over all joints have a fast path for them that builds no rows. */
#ifndef OHAOSIM_SIM_JOINTS_PIN_H
#define OHAOSIM_SIM_JOINTS_PIN_H

#include "sim/joints/rows.h"

static inline bool joint_is_bare_pin(const struct joint *joint)
{
    return joint->type == &ball_joint && !joint->framed;
}

#endif
