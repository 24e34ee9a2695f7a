/* The hooks through which a quirk injects a fault. Each is NULL in a scene with no quirk. A
 * detector may use them to decide when to look, but never as evidence. */
#ifndef OHAOSIM_SIM_MODEL_FAULT_HOOKS_H
#define OHAOSIM_SIM_MODEL_FAULT_HOOKS_H

#include <stdbool.h>
#include <stdint.h>

struct event;
struct kinematics;
struct accumulator;
struct state;

struct fault_hooks {
    /* Changes a copy of the bodies that forces are about to see, or that a frame records. */
    void (*read_back)(struct kinematics *bodies, uint32_t count);
    /* Changes the loads and their sums, after each evaluation. */
    void (*deliver)(struct accumulator *accumulator);
    /* Whether an event that is due does nothing. */
    bool (*loses)(const struct event *event, const struct state *state);
};

#endif
