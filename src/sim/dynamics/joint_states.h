/* The joints of a running world: measuring, booking and breaking them. */
#ifndef OHAOSIM_SIM_DYNAMICS_JOINT_STATES_H
#define OHAOSIM_SIM_DYNAMICS_JOINT_STATES_H

#include "sim/constraints/joint_cache.h"
#include "sim/math/interval.h"

struct world;

/* Leaves a failure set in the world's arena. */
void joint_states_create(struct world *world);
/* Whether an island takes it: it holds, is rigid, and has an end that can move. */
bool joint_is_solved(const struct world *world, uint32_t index);
/* Whether a joint keeps the two from colliding. */
bool joints_exempt(const struct world *world, uint32_t a, uint32_t b);
void joint_view_now(const struct world *world, uint32_t index, struct joint_view *view);
/* Call when a joint starts or ceases to hold, or changes. */
void joint_disturb(struct world *world, uint32_t index);

/* The opening or the closing impulses of the joints that have a `balance`. */
void joints_balance(struct world *world, enum kick_order order);
/* Once the islands have gone through a step, gives the forces their joints' whole turns. */
void joint_states_land(struct world *world);
/* Measures the joints after a step of `h` seconds, or at the start with 0. */
void joint_states_follow(struct world *world, double h);
/* Measures those that do not hold, whose ends may have been stepped apart from each other. */
void joint_states_follow_loose(struct world *world);
/* After a tick: books the joints, finds their forces, and breaks those that are overloaded. */
void joint_states_finish_tick(struct world *world);

#endif
