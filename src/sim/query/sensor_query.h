/* Which bodies may overlap a sensor during a move, and over which intervals of time they do. A
 * query's lists belong to the arena of its `intervals`. */
#ifndef OHAOSIM_SIM_QUERY_SENSOR_QUERY_H
#define OHAOSIM_SIM_QUERY_SENSOR_QUERY_H

#include "sim/query/names.h"
#include "sim/query/query_bvh.h"

/* Where a sensor is, and what it senses. */
struct sensor_volume {
    uint32_t body; /* that carries it, or NO_INDEX */
    dvec3 position;
    dquat rotation;
    struct list parts; /* its shapes, with each polygon split */
    struct names layers;
    uint64_t layer_bits, accepted_bits;
};

struct sensor_query {
    const struct query_bvh *bvh;
    const struct state *state;

    const struct sensor_volume *sensor;
    struct body_move move;
    struct pose frames[2]; /* the sensor's */
    struct bounds box;     /* around its move */

    /* Each is body << 32 | primitive, where the primitive may be NO_INDEX. */
    ARRAY_OF(uint64_t) candidates;
    struct overlap_intervals intervals;
};

/* One body's range of the candidates, over a straight part of the move. */
struct sensor_visit {
    uint32_t body;
    size_t first, end;
    struct pose frames[2], sensor_frames[2];
};

/* These set `failed` in the arena of `intervals` if memory runs out. */

/* Lists the candidates from the BVH. A sensor that is off has none. */
void sensor_query_search(struct sensor_query *query, const struct sensor_volume *sensor, bool on,
                         struct body_move move);
/* Has a body visited even if the search did not find it. */
void sensor_query_add_body(struct sensor_query *query, uint32_t body);

/* Goes through the bodies in their order, each over the whole move:
 *
 *     for (struct sensor_visit visit = sensor_query_visits(query); sensor_query_next(query,
 * &visit);)
 */
struct sensor_visit sensor_query_visits(struct sensor_query *query);
bool sensor_query_next(const struct sensor_query *query, struct sensor_visit *visit);

/* Fills `intervals` with the times at which the body is inside, sorted and disjoint. */
void sensor_query_find_intervals(struct sensor_query *query, const struct sensor_visit *visit);
/* Of a soft body, when nothing moves. */
bool sensor_query_contains_particle(struct sensor_query *query, const struct soft_body *soft,
                                    uint32_t particle);

#endif
