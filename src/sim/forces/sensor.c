#include "sim/forces/sensor.h"

#include "sim/expr/formula.h"
#include "sim/forces/zones.h"

static bool add_sensor(void *entry, struct setup *setup)
{
    struct sensor *sensor = entry;
    struct model *model = setup->model;
    sensor->acting.type = &sensor_type;
    sensor->acting.stop = NAN;
    sensor->index = (uint32_t)model->sensors.count;
    return query_claim_name(setup, "sensor", &sensor->acting.name, &model->sensor_names,
                            sensor->index) &&
           model_add_source(setup, "name", sensor->acting.name, &sensor->acting.source);
}

static bool resolve_shapes(struct sensor *sensor, struct setup *setup)
{
    if (!sensor->shape == !sensor->shapes.count)
        return setup_fail(setup, sensor->shape ? "shapes" : NULL,
                          "a sensor needs either \"shape\" or \"shapes\"");
    if (sensor->shape && !list_append(&sensor->shapes, setup->arena, sensor->shape))
        return false;
    sensor->shape = NULL;
    return shapes_list_parts(&sensor->shapes, setup->arena, &sensor->volume.parts);
}

static bool prepare_sensor(void *entry, struct setup *setup)
{
    struct sensor *sensor = entry;
    sensor->volume.rotation = quat_normalize(sensor->orientation);
    sensor->acting.max_loads = sensor_acts(sensor) ? setup->model->body_count : 0;
    return resolve_shapes(sensor, setup) &&
           layers_join(setup, sensor->volume.layers, &sensor->volume.layer_bits) &&
           layers_accept(setup, sensor->collides_with, &sensor->volume.accepted_bits) &&
           add_sensor(sensor, setup);
}

static bool review_sensor(const void *entry, struct setup *setup)
{
    return layers_check_accepted(setup, ((const struct sensor *)entry)->collides_with, NULL);
}

static void link_sensor(void *entry)
{
    struct sensor *sensor = entry;
    sensor->acting.reads = vector_formula_reads(&sensor->force);
}

bool sensors_finish(struct model *model)
{
    for (size_t i = 0; i < model->sensors.count; i++)
        if (!list_append(&model->acting, &model->arena, model->sensors.items[i]))
            return false;
    return true;
}

/* A key whose field is in a part of the sensor. */
/* NOLINTBEGIN(bugprone-macro-parentheses): its last two arguments are names. */
#define SENSOR_KEY(type_, part, field)                                                             \
    .name = #field, .type = (type_), .offset = offsetof(struct sensor, part.field)
/* NOLINTEND(bugprone-macro-parentheses) */

static const struct key sensor_keys[] = {
    {SENSOR_KEY(KEY_NAME, acting, name), .absent = "sensor_N, counting from 0",
     .help = "In expressions and results, and its ledger column"},
    {SENSOR_KEY(KEY_BOOL, acting, enabled), .fallback = true, .help = "A disabled sensor is empty"},
    {KEY(KEY_ENTRY, struct sensor, shape), .family = &shape_family, .absent = "its shapes",
     .help = "A closed mesh is solid, and so is what lies behind a plane or a heightfield"},
    {KEY(KEY_LIST, struct sensor, shapes), .family = &shape_family,
     .help = "Several shapes that make one zone"},
    {SENSOR_KEY(KEY_VECTOR, volume, position), .unit = "m",
     .help = "In the world, or in the frame of its body"},
    {KEY(KEY_ORIENTATION, struct sensor, orientation),
     .help = "In the world, or in the frame of its body"},
    {SENSOR_KEY(KEY_BODY, volume, body), .absent = "it is fixed",
     .help = "The body that it rides on, and ignores"},
    {SENSOR_KEY(KEY_NAMES, volume, layers), .absent = "a body's collides_with has no say",
     .help = "The layers that it is in: it senses only bodies that collide with one of them"},
    {KEY(KEY_NAMES, struct sensor, collides_with), .absent = "all",
     .help = "The layers whose bodies it senses"},
    {KEY(KEY_BOOL, struct sensor, gravity_free), .help = "Cancels every gravity on what is inside"},
    {KEY(KEY_VECTOR_FORMULA, struct sensor, force), .unit = "N", .binds_it = true, .absent = "none",
     .help =
         "On each body inside, which is `it`: through its centre of mass, in the world's frame"},
    {0},
};

const struct force_type sensor_type = {
    .table.name = "sensor",
    .table.summary = "A zone that counts the moving bodies in it, and records each enter and exit.",
    .table.example = "{name: zone, shape: {type: box, size: [4, 2, 4]}, gravity_free: true}",
    .table.size = sizeof(struct sensor),
    .table.keys = sensor_keys,
    .table.prepare = prepare_sensor,
    .table.recover = add_sensor,
    .table.link = link_sensor,
    .table.review = review_sensor,
    .stiff = true,
    .apply = zones_apply,
    .differentiate = zones_differentiate,
};
