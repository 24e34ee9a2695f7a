#include "sim/forces/sensor.h"

#include <string.h>

#include "sim/base/limits.h"
#include "sim/forces/zones.h"

static const char *holder_of(const struct model *model, const char *name)
{
    if (names_find(&model->body_names, name) != NO_INDEX)
        return "body";
    if (names_find(&model->soft_names, name) != NO_INDEX)
        return "soft body";
    if (names_find(&model->sensor_names, name) != NO_INDEX)
        return "sensor";
    return names_find(&model->ray_names, name) != NO_INDEX ? "ray" : NULL;
}

/* For an entry that is about to be appended to its list. */
static bool claim_name(struct setup *setup, const char *noun, const char **name,
                       struct name_index *names, size_t index)
{
    struct arena *arena = &setup->model->arena;
    if (index >= LIMIT_SENSES)
        return setup_fail(setup, NULL, "a scene is limited to %d %ss", LIMIT_SENSES, noun);
    if (!*name) {
        char numbered[32];
        format_into(numbered, sizeof numbered, "%s_%zu", noun, index);
        *name = arena_copy_text(arena, numbered, strlen(numbered));
        if (!*name)
            return false;
    }
    if (expr_name_is_reserved(*name))
        return setup_fail(setup, "name", "\"%s\" is reserved in expressions; choose another name",
                          *name);
    if (strchr(*name, '/') || strcmp(*name, ".") == 0)
        return setup_fail(setup, "name", "\"%s\" cannot name a group in the result; choose another",
                          *name);
    const char *holder = holder_of(setup->model, *name);
    if (holder)
        return setup_fail(setup, "name", "a %s is named \"%s\" already; rename one", holder, *name);
    return names_set(names, arena, *name, (uint32_t)index);
}

static bool add_sensor(void *entry, struct setup *setup)
{
    struct sensor *sensor = entry;
    struct model *model = setup->model;
    sensor->acting.type = &sensor_type;
    sensor->acting.stop = NAN;
    sensor->index = (uint32_t)model->sensors.count;
    return claim_name(setup, "sensor", &sensor->acting.name, &model->sensor_names, sensor->index) &&
           model_add_source(setup, "name", sensor->acting.name, &sensor->acting.source);
}

bool shapes_list_parts(const struct list *shapes, struct arena *arena, struct list *parts)
{
    for (size_t s = 0; s < shapes->count; s++) {
        const struct shape *shape = shapes->items[s];
        if (shape->part_count == 0 && !list_append(parts, arena, shapes->items[s]))
            return false;
        for (uint32_t i = 0; i < shape->part_count; i++) {
            struct shape *part = ARENA_NEW(arena, struct shape, 1);
            if (!part || !list_append(parts, arena, part))
                return false;
            part->position =
                vec_add(shape->position, quat_rotate(shape->rotation, shape->parts[i].center));
            part->rotation = shape->rotation;
            part->form = shape->parts[i].form;
        }
    }
    return true;
}

static bool settle_shapes(struct sensor *sensor, struct setup *setup)
{
    if (!sensor->shape == !sensor->shapes.count)
        return setup_fail(setup, sensor->shape ? "shapes" : NULL,
                          "a sensor needs either \"shape\" or \"shapes\"");
    if (sensor->shape && !list_append(&sensor->shapes, &setup->model->arena, sensor->shape))
        return false;
    sensor->shape = NULL;
    return shapes_list_parts(&sensor->shapes, &setup->model->arena, &sensor->parts);
}

static bool prepare_sensor(void *entry, struct setup *setup)
{
    struct sensor *sensor = entry;
    sensor->rotation = quat_normalize(sensor->orientation);
    sensor->acting.most_loads = sensor_acts(sensor) ? setup->model->body_count : 0;
    return settle_shapes(sensor, setup) &&
           layers_join(setup, sensor->layers, &sensor->layer_bits) &&
           layers_accept(setup, sensor->collides_with, &sensor->accepted_bits) &&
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

#define ACTING_KEY(type_, field)                                                                   \
    .name = #field, .type = (type_), .offset = offsetof(struct sensor, acting.field)

static const struct key sensor_keys[] = {
    {ACTING_KEY(KEY_NAME, name), .absent = "sensor_N, counting from 0",
     .help = "In expressions and results, and its ledger column"},
    {ACTING_KEY(KEY_BOOL, enabled), .fallback = true, .help = "A disabled sensor is empty"},
    {KEY(KEY_ENTRY, struct sensor, shape), .family = &shape_family, .absent = "its shapes",
     .help = "A closed mesh is solid, and so is what lies behind a plane or a heightfield"},
    {KEY(KEY_LIST, struct sensor, shapes), .family = &shape_family,
     .help = "Several shapes that make one zone"},
    {KEY(KEY_VECTOR, struct sensor, position), .unit = "m",
     .help = "In the world, or in the frame of its body"},
    {KEY(KEY_ORIENTATION, struct sensor, orientation),
     .help = "In the world, or in the frame of its body"},
    {KEY(KEY_BODY, struct sensor, body), .absent = "it is fixed",
     .help = "The body that it rides on, and ignores"},
    {KEY(KEY_NAMES, struct sensor, layers), .absent = "a body's collides_with has no say",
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
    .table.salvage = add_sensor,
    .table.link = link_sensor,
    .table.review = review_sensor,
    .stiff = true,
    .apply = zones_apply,
    .differentiate = zones_differentiate,
};

static bool add_ray(void *entry, struct setup *setup)
{
    struct ray *ray = entry;
    return claim_name(setup, "ray", &ray->name, &setup->model->ray_names, setup->model->rays.count);
}

static bool prepare_ray(void *entry, struct setup *setup)
{
    struct ray *ray = entry;
    ray->unit = vec_normalize(ray->direction);
    return layers_accept(setup, ray->collides_with, &ray->accepted_bits) && add_ray(ray, setup);
}

static bool review_ray(const void *entry, struct setup *setup)
{
    return layers_check_accepted(setup, ((const struct ray *)entry)->collides_with, NULL);
}

static const struct key ray_keys[] = {
    {KEY(KEY_NAME, struct ray, name), .absent = "ray_N, counting from 0",
     .help = "In expressions and results"},
    {KEY(KEY_BOOL, struct ray, enabled), .fallback = true, .help = "A disabled ray hits nothing"},
    {KEY(KEY_VECTOR, struct ray, origin), .unit = "m",
     .help = "In the world, or in the frame of its body"},
    {KEY(KEY_VECTOR, struct ray, direction), .range = RANGE_NOT_ZERO, .required = true,
     .help = "In the same frame; its length does not matter"},
    {KEY(KEY_NUMBER, struct ray, length), .unit = "m", .range = RANGE_POSITIVE, .fallback = 1000,
     .help = "How far it reaches, and its distance when it hits nothing"},
    {KEY(KEY_BODY, struct ray, body), .absent = "it is fixed",
     .help = "The body that it rides on, and ignores"},
    {KEY(KEY_NAMES, struct ray, collides_with), .absent = "all",
     .help = "The layers whose bodies it hits"},
    {KEY(KEY_BOOL, struct ray, all_hits),
     .help = "Also records every body along it, nearest first, in /hits"},
    {KEY(KEY_BOOL, struct ray, hit_from_inside),
     .help = "A body that holds the origin is hit at distance 0, and not passed over"},
    {0},
};

const struct key_table ray_table = {
    .name = "ray",
    .summary = "A line that measures the distance to the nearest body at every tick.",
    .example = "{name: gauge, origin: [0, 5, 0], direction: [0, -1, 0], length: 10}",
    .size = sizeof(struct ray),
    .keys = ray_keys,
    .prepare = prepare_ray,
    .salvage = add_ray,
    .review = review_ray,
};
