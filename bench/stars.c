#include "stars.h"

#include <string.h>

#include "harness.h"
#include "sim/forces/field.h"

enum { SAMPLE = 2000 }; /* stars, at the least; evenly spaced in the scene's order */

static const struct key *key_of(const struct force *force, const char *name)
{
    return key_table_find(&force->type->table, name);
}

static const void *value_of(const struct force *force, const char *name)
{
    return (const char *)force + key_of(force, name)->offset;
}

/* NULL unless the model's one force is mutual gravity among all, and nothing else acts. */
static const struct force *sole_gravity(const struct model *model)
{
    if (model->forces.count != 1 || model->joints.count || model->soft_bodies.count ||
        model->events.count || model->stop_when || !vec_is_zero(model->settings.gravity))
        return NULL;
    for (uint32_t i = 0; i < model->body_count; i++)
        if (model_body(model, i)->type != BODY_DYNAMIC || model_body(model, i)->shapes.count)
            return NULL;
    const struct force *force = model->forces.items[0];
    if (strcmp(force->type->table.name, "mutual_gravity") != 0)
        return NULL;
    const struct field *field = (const struct field *)force;
    return field->region || field->set->count < model->body_count ? NULL : force;
}

const char *stars_read(struct model *model, struct stars *stars)
{
    const struct force *gravity = sole_gravity(model);
    if (!gravity || model->body_count < 2)
        return "the scene must be of point masses under mutual_gravity alone";
    const char *method =
        key_of(gravity, "method")->choices[*(const int *)value_of(gravity, "method")];
    *stars = (struct stars){.items = ARENA_NEW(&model->arena, struct star, model->body_count),
                            .count = model->body_count,
                            .G = *(const double *)value_of(gravity, "G"),
                            .softening = *(const double *)value_of(gravity, "softening"),
                            .dt = model->settings.dt,
                            .by_tree = strcmp(method, "tree") == 0};
    if (!stars->items)
        return out_of_memory;
    for (uint32_t i = 0; i < model->body_count; i++) {
        struct body_start start = body_start(model_body(model, i));
        stars->items[i] =
            (struct star){start.center, start.velocity.linear, .mass = model->dynamics[i].mass};
    }
    return NULL;
}

static dvec3 exact_acceleration(const struct stars *stars, const struct star *of)
{
    dvec3 sum = vec_zero();
    for (const struct star *star = stars->items; star < stars->items + stars->count; star++) {
        dvec3 apart = vec_sub(star->position, of->position);
        double square = vec_length_squared(apart) + stars->softening * stars->softening;
        if (star != of)
            sum = vec_add_scaled(sum, apart, star->mass / (square * sqrt(square)));
    }
    return vec_scale(sum, stars->G);
}

double stars_force_error(const struct stars *stars)
{
    size_t stride = stars->count > SAMPLE ? stars->count / SAMPLE : 1, taken = 0;
    double sum = 0;
    for (size_t i = stride / 2; i < stars->count; i += stride, taken++) {
        const struct star *star = &stars->items[i];
        dvec3 exact = exact_acceleration(stars, star);
        sum += vec_length_squared(vec_sub(star->acceleration, exact)) / vec_length_squared(exact);
    }
    return sqrt(sum / (double)taken);
}
