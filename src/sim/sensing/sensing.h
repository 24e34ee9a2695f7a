/* What a world keeps for its sensors and rays. */
#ifndef OHAOSIM_SIM_SENSING_SENSING_H
#define OHAOSIM_SIM_SENSING_SENSING_H

#include "sim/events/log.h"
#include "sim/expr/present.h"
#include "sim/forces/zones.h"
#include "sim/query/ray.h"

struct stepper;

struct crossing {
    double time;
    uint32_t order, sensor, body;
    bool enters;
};

struct sensing {
    struct stepper *stepper;
    struct event_log *log;
    struct query_bvh bvh;
    struct sensor_query query;
    struct zones zones;

    /* Each is a sensor's index above a body's, ascending. */
    ARRAY_OF(uint64_t) inside, was_inside;
    ARRAY_OF(struct crossing) crossings;

    struct hit_list all_hits; /* of the present tick */
};

/* These leave a failure set in the stepper's arena. */

/* NULL in a scene with no sensors or rays. */
struct sensing *sensing_create(struct stepper *stepper, struct event_log *log);
/* At tick 0 and after each tick: logs who has entered and left since `before`, and casts rays. */
void sensing_measure(struct sensing *sensing);

#endif
