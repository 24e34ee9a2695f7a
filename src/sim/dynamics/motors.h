/* The speeds that motors aim at.
 *
 * A speed that reads the state is needed in the middle of a step, whose state is not yet known. So
 * the change that the state has made in it is extrapolated, by the two-step method of Adams and
 * Bashforth. The slope is limited (minmod), so that a speed that jumps does not overshoot. */
#ifndef OHAOSIM_SIM_DYNAMICS_MOTORS_H
#define OHAOSIM_SIM_DYNAMICS_MOTORS_H

#include <stdbool.h>
#include <stdint.h>

#include "sim/expr/formula.h"
#include "sim/joints/joint.h"

struct stepper;

/* Before a step of the world: finds the speeds for its middle, and wakes the bodies that they
 * drive. */
void motors_aim(struct stepper *stepper);
/* Once that step has begun: for an island's step of `h`, at this coordinate and time. */
double motor_speed_at(const struct stepper *stepper, uint32_t index, double coordinate, double time,
                      double h);
/* After it. */
void motors_follow(struct stepper *stepper);

/* Whether any speed reads the state. */
bool motors_have_feedback(const struct stepper *stepper);
/* 1/s: the size of the derivative of a motor's speed by its own joint's coordinate. */
double motor_gain(struct stepper *stepper, uint32_t index);

static inline bool motor_reads_state(const struct joint *joint)
{
    return joint->motor && (formula_reads(&joint->motor->speed) & READS_STATE);
}

#endif
