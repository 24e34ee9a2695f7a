/* Uniform gravity: the world's, and any that a scene adds to it. */
#include <string.h>

#include "sim/base/parallel.h"
#include "sim/forces/builtin.h"
#include "sim/forces/field.h"

struct gravity {
    struct field field;
    dvec3 acceleration;
};

/* It is in nearly every scene, so its targets are shared among threads. */
struct weight_job {
    const struct gravity *gravity;
    const struct force_view *view;
    struct load *loads;
    struct force_output *parts;
};

static inline void add_weights(void *context, struct work_range span)
{
    const struct weight_job *job = context;
    const struct gravity *gravity = job->gravity;
    bool of_world = gravity->field.force.source == SOURCE_GRAVITY;
    struct force_output part = {.loads = job->loads + span.first};
    struct field_iterator target = field_targets(&gravity->field, job->view);
    for (target.next = (uint32_t)span.first, target.end = (uint32_t)span.end;
         target_next(&target);) {
        dvec3 acceleration = of_world && target.dynamics->own_gravity
                                 ? model_body(job->view->model, target.body)->gravity
                                 : gravity->acceleration;
        dvec3 weight =
            vec_scale(acceleration, target.dynamics->mass * target.dynamics->gravity_scale);
        if (vec_is_zero(weight))
            continue;
        output_add(&part, (struct load){weight, vec_zero(), target.body, true});
        part.potential -= vec_dot(weight, target.position);
    }
    job->parts[span.block] = part;
}

static void law(const struct gravity *gravity, const struct force_view *view,
                struct force_output *output)
{
    struct force_output parts[MAX_PARTS];
    size_t count =
        parallel_parts(view->machine.threads, field_targets(&gravity->field, view).end, add_weights,
                       &(struct weight_job){gravity, view, output->loads + output->count, parts});
    output->distinct_bodies = output->count == 0;
    for (const struct force_output *part = parts; part < parts + count; part++) {
        if (part->loads != output->loads + output->count)
            memmove(output->loads + output->count, part->loads, part->count * sizeof *part->loads);
        output->count += part->count;
        output->potential += part->potential;
    }
}

FORCE_BATCH(apply, law)

static dvec3 gravity_at(const struct force *force, const struct force_view *view, uint32_t body)
{
    (void)view;
    (void)body;
    return ((const struct gravity *)force)->acceleration;
}

static const struct key keys[] = {
    {KEY(KEY_VECTOR, struct gravity, acceleration), .unit = "m/s^2", .required = true, .help = "g"},
    {0},
};

const struct force_type gravity_force = {
    .table.name = "gravity",
    .table.summary = "Uniform gravity, added to the world's. To replace that, set world.gravity.",
    .table.law = "m g; potential -m g . x",
    .table.example = "{type: gravity, acceleration: [1.5, 0, 0]}",
    .table.size = sizeof(struct gravity),
    .table.keys = keys,
    .table.base = &field_table,
    .default_name = "added_gravity",
    .kind = FORCE_UNIFORM_GRAVITY,
    .apply = apply,
    .gravity_at = gravity_at,
};

struct force *gravity_of_world(struct model *model)
{
    struct gravity *gravity = ARENA_NEW(&model->arena, struct gravity, 1);
    if (!gravity || !field_make_builtin(&gravity->field, model, &gravity_force, SOURCE_GRAVITY))
        return NULL;
    gravity->acceleration = model->settings.gravity;
    return &gravity->field.force;
}

struct force *gravity_added(struct model *model, const char *name, dvec3 acceleration)
{
    struct gravity gravity = {.field.force = {&gravity_force, name, .enabled = true, .stop = NAN},
                              .acceleration = acceleration};
    return arena_copy(&model->arena, &gravity, 1, sizeof gravity);
}
