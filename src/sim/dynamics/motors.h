/* The speeds that motors aim at.
 *
 * A speed that reads the state is needed in the middle of a step, whose state is not yet known. So
 * the change that the state has made in it is extrapolated, by the two-step method of Adams and
 * Bashforth. The slope is limited (minmod), so that a speed that jumps does not overshoot. */
#ifndef OHAOSIM_SIM_DYNAMICS_MOTORS_H
#define OHAOSIM_SIM_DYNAMICS_MOTORS_H

#include <stdbool.h>
#include <stdint.h>

struct world;

/* Before a step of the world: finds the speeds for its middle, and wakes the bodies that they
 * drive. */
void motors_aim(struct world *world);
/* Once that step has begun: for an island's step of `h`, at this coordinate and time. */
double motor_speed_at(const struct world *world, uint32_t index, double coordinate, double time,
                      double h);
/* After it. */
void motors_follow(struct world *world);

/* Whether any speed reads the state. */
bool motors_have_feedback(const struct world *world);
/* 1/s: the size of the derivative of a motor's speed by its own joint's coordinate. */
double motor_gain(struct world *world, uint32_t index);

#endif
