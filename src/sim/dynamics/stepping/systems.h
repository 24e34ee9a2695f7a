/* Systems: the sets of bodies that joints and forces couple, and that must therefore share their
 * steps. A field couples nothing unless it reads a body that can move, and anchors couple nothing.
 * The results are in the stepping's arrays. */
#ifndef OHAOSIM_SIM_DYNAMICS_STEPPING_SYSTEMS_H
#define OHAOSIM_SIM_DYNAMICS_STEPPING_SYSTEMS_H

#include "sim/base/union_find.h"
#include "sim/dynamics/stepping/stepping.h"

enum system_mark {
    SYSTEM_HELD = 1,     /* it has a joint, a touching contact or a sleeping body */
    SYSTEM_NEAR = 2,     /* it has a contact that may close */
    SYSTEM_ENGAGED = 4,  /* it was held, and has needed more than one step ever since */
    SYSTEM_IMPACTED = 8, /* it comes to touch, under forces that change too much for one step */
    SYSTEM_FREE = 16,    /* it is to be tried with no contacts */
    SYSTEM_BOUNCES = 32, /* a contact of its that may close has restitution */
    SYSTEM_SOFT = 64,    /* it has a particle, or a body that may touch a soft body; and is held */
};

/* Fills stepping->system, and all of stepping->marks but SYSTEM_IMPACTED and SYSTEM_FREE. The soft
 * graph must be up to date. */
void systems_find(struct stepper *stepper);

/* Union-find with path halving. The root of a set is its lowest index. */
static inline void union_find_join(const struct stepper *stepper, uint32_t *parent, uint32_t a,
                                   uint32_t b)
{
    if (!stepper_can_push(stepper, a) || !stepper_can_push(stepper, b))
        return;
    a = union_find_root(parent, a);
    b = union_find_root(parent, b);
    parent[a > b ? a : b] = a > b ? b : a;
}

static inline void systems_mark(const struct stepper *stepper, uint32_t body, unsigned marks)
{
    if (stepper_can_push(stepper, body))
        stepper->stepping->marks[stepper->stepping->system[body]] |= (uint8_t)marks;
}

#endif
