/* What others read of a ball joint's own keys. */
#ifndef OHAOSIM_SIM_JOINTS_BALL_H
#define OHAOSIM_SIM_JOINTS_BALL_H

#include "sim/joints/joint.h"

/* Its coordinate at the initial pose: a rotation in a's frame. */
dquat ball_start(const struct joint *joint);

#endif
