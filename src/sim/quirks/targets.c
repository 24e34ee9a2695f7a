/* Quirks of which bodies a force reaches. */
#include <string.h>

#include "sim/forces/builtin.h"
#include "sim/forces/fluid_drag.h"
#include "sim/forces/registry.h"
#include "sim/quirks/quirks.h"

size_t quirk_empty_targets_global(const struct quirking *quirking)
{
    struct model *model = quirking->model;
    size_t count = 0;
    for (size_t i = 0; i < model->forces.count; i++) {
        struct field *field = model->forces.items[i];
        const struct key_table *table = &field->force.type->table;
        if (!key_table_extends(table, &field_table) || !field->targets ||
            field->targets->patterns.count)
            continue;
        const struct body_set *given = field->targets;
        field->targets = NULL;
        count += key_table_prepare(table, field, MODEL_SETUP(model));
        field->targets = given;
    }
    return count;
}

/* NULL, for every body, if all are enabled or none is. */
static const struct body_set *enabled_bodies(struct model *model)
{
    size_t count = model->rigid_count + model->soft_bodies.count;
    struct names names = {ARENA_NEW(&model->arena, const char *, count)};
    for (uint32_t i = 0; names.items && i < count; i++) {
        const struct body *body = i < model->rigid_count
                                      ? model_body(model, i)
                                      : &model_soft(model, i - model->rigid_count)->body;
        if (body->enabled)
            names.items[names.count++] = body->name;
    }
    return names.count > 0 && names.count < count ? targets_resolve(MODEL_SETUP(model), names)
                                                  : NULL;
}

/* The presets' forces are the only ones so far. */
size_t quirk_stacked_preset_gravity(const struct quirking *quirking)
{
    struct model *model = quirking->model;
    if (!is_given(quirking->preset_gravity.x))
        return 0;
    struct force *gravity = gravity_added(model, "preset_gravity", quirking->preset_gravity);
    if (!gravity || !list_append(&model->forces, &model->arena, gravity))
        return 0;
    model->settings.gravity = quirking->own_gravity;

    const struct body_set *targets = enabled_bodies(model);
    for (size_t i = 0; i < model->forces.count; i++) {
        struct field *field = model->forces.items[i];
        field->targets = targets;
        if (field->force.type == &fluid_drag_force)
            ((struct fluid_drag *)field)->area = strcmp(field->force.name, "air") == 0 ? 1 : 2;
        key_table_prepare(&field->force.type->table, field, MODEL_SETUP(model));
    }
    return model->forces.count;
}
