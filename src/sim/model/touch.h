/* Where bodies touched in a tick, as results record it. */
#ifndef OHAOSIM_SIM_MODEL_TOUCH_H
#define OHAOSIM_SIM_MODEL_TOUCH_H

#include "sim/base/arena.h"
#include "sim/math/vec.h"

/* A point at which two bodies touched in a tick. The normal and the force are on the first. */
struct touch {
    uint32_t body[2];
    dvec3 point, normal;
    double depth;
    dvec3 force;        /* N: the impulse over the tick's length */
    uint64_t of_impact; /* 0 or 1; wide, so that a checkpoint holds no padding */
};

struct touches {
    ARRAY_OF(struct touch) list;
};

#endif
