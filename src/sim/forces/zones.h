/* The forces that sensors exert on the bodies inside them. The stepper's arena owns the arrays.
 *
 * In a gravity-free zone gravity still acts, and the sensor applies the opposite force. So
 * gravity keeps its potential, and the difference is booked as the sensor's work. */
#ifndef OHAOSIM_SIM_FORCES_ZONES_H
#define OHAOSIM_SIM_FORCES_ZONES_H

#include "sim/forces/accumulator.h"
#include "sim/forces/sensor.h"
#include "sim/query/sensor_query.h"

struct occupant {
    uint32_t body; /* a rigid one, or a particle */
    dvec3 weight;  /* that this sensor cancels */
};

/* As of the last evaluation of the forces. */
struct zones {
    struct query_bvh *bvh;
    struct sensor_query *query;
    bool any_acts;
    dvec3 *weights; /* by body: what no sensor has cancelled yet; NULL if none is gravity-free */
    ARRAY_OF(struct occupant) occupants;
    size_t *first; /* by sensor, and one more */
};

/* Refits the query BVH to the bodies that the forces see, and counts those in each sensor. */
void zones_count(struct zones *zones, const struct accumulator *accumulator, int64_t *counts);
/* Finds the occupants. The other forces must have been evaluated. */
void zones_find_occupants(struct zones *zones, struct accumulator *accumulator);

/* The force_type of a sensor. */
void zones_apply(const struct force_view *view, struct force_output *outputs, size_t count);
void zones_differentiate(const struct force *force, const struct force_view *view,
                         struct jacobian *jacobian);

/* A sensor's entry among the acting forces, as events have left it. */
static inline const struct force_output *sensor_output(const struct accumulator *accumulator,
                                                       size_t sensor)
{
    return &accumulator
                ->outputs[accumulator->count - accumulator->view.model->sensors.count + sensor];
}

#endif
