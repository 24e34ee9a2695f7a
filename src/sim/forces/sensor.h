/* Sensors as the scene describes them. */
#ifndef OHAOSIM_SIM_FORCES_SENSOR_H
#define OHAOSIM_SIM_FORCES_SENSOR_H

#include "sim/forces/force.h"
#include "sim/query/sensor_query.h"

/* Each is an acting force too, so the ledger, the integrators and events treat it as any other. */
struct sensor {
    struct force acting;
    struct sensor_volume volume;
    struct shape *shape;
    struct list shapes;
    dquat orientation;
    struct names collides_with;
    bool gravity_free;
    struct vector_formula force;

    /* Derived from the keys above. */
    uint32_t index;
};

extern const struct force_type sensor_type;

/* Puts the sensors last among the acting forces. False when memory ran out. */
bool sensors_finish(struct model *model);

static inline const struct sensor *model_sensor(const struct model *model, size_t index)
{
    return model->sensors.items[index];
}

static inline bool sensor_acts(const struct sensor *sensor)
{
    return sensor->gravity_free || vector_formula_given(&sensor->force);
}

#endif
