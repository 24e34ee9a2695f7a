/* The joints of a running world: measuring, booking and breaking them. */
#ifndef OHAOSIM_SIM_DYNAMICS_JOINT_STATES_H
#define OHAOSIM_SIM_DYNAMICS_JOINT_STATES_H

#include "sim/constraints/joint_cache.h"
#include "sim/math/interval.h"

struct stepper;

/* Leaves a failure set in the stepper's arena. */
void joint_states_create(struct stepper *stepper);
/* Whether an island takes it: it holds, is rigid, and has an end that can move. */
bool joint_is_solved(const struct stepper *stepper, uint32_t index);
void joint_view_now(const struct stepper *stepper, uint32_t index, struct joint_view *view);
/* Call when a joint starts or ceases to hold, or changes. */
void joint_disturb(struct stepper *stepper, uint32_t index);

/* The opening or the closing impulses of the joints that have a `balance`. */
void joints_balance(struct stepper *stepper, enum kick_order order);
/* Once the islands have gone through a step, gives the forces their joints' whole turns. */
void joint_states_land(struct stepper *stepper);
/* Measures the joints after a step of `h` seconds, or at the start with 0. */
void joint_states_follow(struct stepper *stepper, double h);
/* Measures those that do not hold, whose ends may have been stepped apart from each other. */
void joint_states_follow_loose(struct stepper *stepper);
/* After a tick: books the joints, finds their forces, and breaks and lists those that are
 * overloaded. */
void joint_states_finish_tick(struct stepper *stepper);

#endif
