/* What a world keeps for its sensors and rays. */
#ifndef OHAOSIM_SIM_SENSING_SENSING_H
#define OHAOSIM_SIM_SENSING_SENSING_H

#include "sim/expr/present.h"
#include "sim/sensing/sense.h"
#include "sim/forces/zones.h"

/* An impact within the tick, at which a body's path has a corner. */
struct bounce {
    uint32_t body;
    uint32_t order;
    double time; /* as a fraction of the tick */
    dvec3 center;
};

struct crossing {
    double time;
    uint32_t order, sensor, body;
    bool enters;
};

struct listed_hit {
    uint32_t ray;
    struct ray_hit hit;
};

struct sensing {
    struct atlas atlas;
    struct lookout lookout;
    struct zones zones;

    /* Each is a sensor's index above a body's, ascending. */
    ARRAY_OF(uint64_t) inside, was_inside;
    double step_start; /* of the present step, as a fraction of the tick */
    ARRAY_OF(struct bounce) bounces;
    ARRAY_OF(struct crossing) crossings;

    ARRAY_OF(struct listed_hit) all_hits; /* of the present tick: by ray, then nearest first */
};

/* The last stage of sensing_measure, with the atlas fitted. */
void rays_cast(struct world *world);
/* One ray for a force, at the bodies that the atlas was fitted to or a nudge away. */
struct ray_hit rays_cast_now(const struct present *present, const struct kinematics *bodies,
                             uint32_t ray);

#endif
