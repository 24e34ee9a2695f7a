/* The run-time state of sensors and rays: who is inside each sensor, and what each ray hits. The
 * stepper's arena owns it. */
#ifndef OHAOSIM_SIM_SENSING_SENSING_H
#define OHAOSIM_SIM_SENSING_SENSING_H

#include "sim/events/log.h"
#include "sim/expr/live_totals.h"
#include "sim/forces/zones.h"
#include "sim/query/ray.h"

struct stepper;

struct sensor_crossing {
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

    /* Sorted keys, sensor << 32 | body. */
    ARRAY_OF(uint64_t) inside, was_inside;
    ARRAY_OF(struct sensor_crossing) crossings;

    struct hit_list all_hits; /* of the present tick */
};

/* These leave a failure set in the stepper's arena. */

/* NULL in a scene with no sensors or rays. */
struct sensing *sensing_create(struct stepper *stepper, struct event_log *log);
/* At tick 0 and after each tick: logs who has entered and left since `before`, and casts rays. */
void sensing_measure(struct sensing *sensing);

#endif
