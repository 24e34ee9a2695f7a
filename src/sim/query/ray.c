#include "sim/query/ray.h"

#include "sim/query/names.h"

static bool add_ray(void *entry, struct setup *setup)
{
    struct ray *ray = entry;
    return query_claim_name(setup, "ray", &ray->name, &setup->model->ray_names,
                            setup->model->rays.count);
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
    .recover = add_ray,
    .review = review_ray,
};
