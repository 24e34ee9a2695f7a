/* The state of each joint during a run: its coordinate, error and load, its entries in the ledger,
 * and whether it has broken. The caches are in the stepper's arena. */
#ifndef OHAOSIM_SIM_DYNAMICS_JOINT_STATES_H
#define OHAOSIM_SIM_DYNAMICS_JOINT_STATES_H

#include "sim/constraints/joint_cache.h"
#include "sim/math/interval.h"

struct stepper;

/* Leaves a failure set in the stepper's arena. */
void joint_states_create(struct stepper *stepper);
/* Whether an island solves the joint: it holds, has no `balance`, joins no particle, and has a body
 * that can move. */
bool joint_is_solved(const struct stepper *stepper, uint32_t index);
void joint_view_now(const struct stepper *stepper, uint32_t index, struct joint_view *view);
/* Call when a joint starts or ceases to hold, or changes. */
void joint_disturb(struct stepper *stepper, uint32_t index);

/* Applies the impulses of the joints that have a `balance`: in the velocity stage if `order` is
 * AFTER_KICK, and otherwise in the position stage. */
void joints_balance(struct stepper *stepper, enum kick_order order);
/* Copies the unwrapped coordinates from the islands' results into the state, for the forces at the
 * step's end to read. */
void joint_states_apply_results(struct stepper *stepper);
/* Measures the joints after a step of `h` seconds, or at the start with 0. */
void joint_states_update(struct stepper *stepper, double h);
/* Measures the joints that do not hold, whose two bodies may have been in different passes. */
void joint_states_update_released(struct stepper *stepper);
/* After a tick: books the joints, finds their forces, and breaks and lists those that are
 * overloaded. */
void joint_states_finish_tick(struct stepper *stepper);

#endif
