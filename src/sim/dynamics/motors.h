/* The target speeds of motors. Their histories are in the joints' caches.
 *
 * A target that reads the state is needed at the middle of a step, where the state is not yet
 * known. So its dependence on the state is extrapolated, by the two-step Adams-Bashforth method.
 * The slope is limited by minmod, so that a target that jumps does not overshoot. */
#ifndef OHAOSIM_SIM_DYNAMICS_MOTORS_H
#define OHAOSIM_SIM_DYNAMICS_MOTORS_H

#include <stdbool.h>
#include <stdint.h>

#include "sim/expr/formula.h"
#include "sim/joints/joint.h"

struct stepper;

/* Before a step of the world: finds the speeds for its middle, and wakes the bodies that they
 * drive. */
void motors_set_targets(struct stepper *stepper);
/* During that step: the target for an island's step of `h`, at this coordinate and time. */
double motor_speed_at(const struct stepper *stepper, uint32_t index, double coordinate, double time,
                      double h);
/* After that step: updates the slopes for the next extrapolation. */
void motors_update_history(struct stepper *stepper);

/* Whether any speed reads the state. */
bool motors_have_feedback(const struct stepper *stepper);
/* 1/s: |d speed / d q|, where q is the coordinate of the motor's own joint. */
double motor_gain(struct stepper *stepper, uint32_t index);

static inline bool motor_reads_state(const struct joint *joint)
{
    return joint->motor && (formula_reads(&joint->motor->speed) & READS_STATE);
}

#endif
