/* Systems: the sets of bodies that joints and forces couple, and that must share their steps. A
 * field couples nothing, unless it reads a body that can move. Anchors couple nothing. */
#ifndef OHAOSIM_SIM_DYNAMICS_STEPPING_SYSTEMS_H
#define OHAOSIM_SIM_DYNAMICS_STEPPING_SYSTEMS_H

#include "sim/dynamics/stepping/stepping.h"

enum system_mark {
    SYSTEM_HELD = 1,     /* it has a joint, a contact that touches, or a sleeper */
    SYSTEM_NEAR = 2,     /* it has a contact that may close */
    SYSTEM_ENGAGED = 4,  /* it was held, and has needed more than one step ever since */
    SYSTEM_IMPACTED = 8, /* it comes to touch, under forces that change too much for one step */
    SYSTEM_FREE = 16,    /* it is to be tried with no contacts */
    SYSTEM_BOUNCES = 32, /* a contact of its that may close has restitution */
};

/* Fills the stepping's `system`, and its `marks` but for STRUCK and FREE. */
void systems_find(struct stepper *stepper);

/* Sets of bodies, in each of which `parent` leads to the least. */
static inline uint32_t sets_find(uint32_t *parent, uint32_t body)
{
    while (parent[body] != body)
        body = parent[body] = parent[parent[body]];
    return body;
}

static inline void sets_join(const struct stepper *stepper, uint32_t *parent, uint32_t a,
                             uint32_t b)
{
    if (!stepper_can_push(stepper, a) || !stepper_can_push(stepper, b))
        return;
    a = sets_find(parent, a);
    b = sets_find(parent, b);
    parent[a > b ? a : b] = a > b ? b : a;
}

static inline void systems_mark(const struct stepper *stepper, uint32_t body, unsigned marks)
{
    if (stepper_can_push(stepper, body))
        stepper->stepping->marks[stepper->stepping->system[body]] |= (uint8_t)marks;
}

#endif
