#include "sim/forces/field.h"

#include <assert.h>

static bool prepare(void *entry, struct setup *setup)
{
    struct field *field = entry;
    field->set = field->targets ? field->targets : targets_everything(setup->model);
    if (!field->set)
        return false;
    field->force.max_loads = field->set->count;
    field->force.confined = field->region != NULL;
    return spread_find_wholes(&field->force.wholes, field->set, setup->model);
}

bool field_make_builtin(struct field *field, struct model *model, const struct force_type *type,
                        enum builtin_source source)
{
    field->force = (struct force){.type = type,
                                  .name = model_source_name(model, source),
                                  .enabled = true,
                                  .stop = NAN,
                                  .source = source};
    return prepare(field, MODEL_SETUP(model));
}

void field_add_differences(struct jacobian *jacobian, body_law law, const struct force *force,
                           const struct force_view *view)
{
    for (struct field_iterator target = field_targets((const struct field *)force, view);
         target_next(&target);)
        jacobian_add_differences(jacobian, law, force, target.body, target.body);
}

static bool reaches(const struct field *field, const struct force_view *view, uint32_t body)
{
    return body_set_find(field->set, body) != NO_INDEX &&
           (!field->region || region_contains(field->region, view, view->bodies->position[body]));
}

dvec3 gravity_at_body(const struct force_view *view, uint32_t body)
{
    dvec3 sum = vec_zero();
    for (size_t i = 0; i < view->gravity_count; i++) {
        const struct force *force = view->gravities[i]->force;
        double duty = view->gravities[i]->duty;
        if (duty > 0 && reaches((const struct field *)force, view, body))
            sum = vec_add_scaled(sum, force->type->gravity_at(force, view, body), duty);
    }
    return sum;
}

size_t field_apply_to_one(const struct force_type *law, const struct field *field,
                          const struct force_view *view, uint32_t body, struct load *loads)
{
    assert(body < view->model->body_count);
    struct force_view narrowed = *view;
    narrowed.only = &(struct body_set){.count = 1, .bodies = &body};
    struct force_output output = {.force = &field->force, .loads = loads};
    law->apply(&narrowed, &output, 1);
    return output.count;
}

static const struct key keys[] = {
    {KEY(KEY_TARGETS, struct field, targets), .absent = "every dynamic body and soft body",
     .help = "Names, tags or globs; an empty list means none"},
    {KEY(KEY_ENTRY, struct field, region), .family = &region_family, .absent = "everywhere",
     .help = "A box or sphere to which it is confined; it then has no potential"},
    {0},
};

const struct key_table field_table = {.keys = keys, .base = &force_table, .prepare = prepare};
