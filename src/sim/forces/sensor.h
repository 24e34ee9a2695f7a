/* Sensors and rays as the scene describes them. */
#ifndef OHAOSIM_SIM_FORCES_SENSOR_H
#define OHAOSIM_SIM_FORCES_SENSOR_H

#include "sim/forces/force.h"

/* Each is an acting force too, so the ledger, the integrators and events treat it as any other. */
struct sensor {
    struct force acting;
    struct shape *shape;
    struct list shapes;
    dvec3 position;
    dquat orientation;
    uint32_t body;
    struct names layers, collides_with;
    bool gravity_free;
    struct vector_formula force;

    /* Derived from the keys above. */
    uint32_t index;
    struct list parts; /* its shapes, with each polygon split */
    dquat rotation;
    uint64_t layer_bits, accepted_bits;
};

struct ray {
    const char *name;
    bool enabled;
    dvec3 origin, direction;
    double length;
    uint32_t body;
    struct names collides_with;
    bool all_hits, hit_from_inside;

    /* Derived from the keys above. */
    dvec3 unit;
    uint64_t accepted_bits;
};

extern const struct force_type sensor_type;
extern const struct key_table ray_table;

/* Appends each shape, or for a polygon a shape for each convex part. False when memory ran out. */
bool shapes_list_parts(const struct list *shapes, struct arena *arena, struct list *parts);

/* Puts the sensors last among the acting forces. False when memory ran out. */
bool sensors_finish(struct model *model);

static inline const struct sensor *model_sensor(const struct model *model, size_t index)
{
    return model->sensors.items[index];
}

static inline const struct ray *model_ray(const struct model *model, size_t index)
{
    return model->rays.items[index];
}

static inline bool sensor_acts(const struct sensor *sensor)
{
    return sensor->gravity_free || vector_formula_given(&sensor->force);
}

/* Sensors and rays know a soft body by its first particle. */
static inline uint32_t whole_body(const struct model *model, uint32_t body)
{
    const struct soft_body *soft = model_owner(model, body);
    return soft ? soft->first : body;
}

/* Empty for NO_INDEX. */
static inline const char *whole_body_name(const struct model *model, uint32_t body)
{
    return body == NO_INDEX ? "" : model_whole_body(model, body)->name;
}

#endif
