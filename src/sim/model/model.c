#include "sim/model/model.h"

#include <string.h>

#include "sim/base/limits.h"
#include "sim/model/targets.h"

/* The first BUILTIN_SOURCE_COUNT are in the order of enum builtin_source. */
static const char *const reserved_sources[] = {
    "gravity",  "damping", "locks", "speed_limit", "contact",
    "friction", "events",  "sleep", "pins",        NULL,
};

/* Frozen: a scene's own names shadow any built-in that is added later. */
const char *const reserved_names[] = {
    "t",        "tick",   "dt", "pi", "deg", "it", "energy", "momentum", "angular_momentum",
    "contacts", "joints", NULL,
};

bool name_is_reserved(const char *name)
{
    return choice_find(reserved_names, name) != ABSENT_CHOICE;
}

static bool append_source(struct model *model, const char *name)
{
    char *copy = arena_copy_text(&model->arena, name, strlen(name));
    return copy &&
           names_set(&model->source_names, &model->arena, copy, (uint32_t)model->sources.count) &&
           list_append(&model->sources, &model->arena, copy);
}

bool model_init(struct model *model)
{
    *model = (struct model){0};
    for (int source = 0; source < BUILTIN_SOURCE_COUNT; source++)
        if (!append_source(model, reserved_sources[source]))
            return false;
    return true;
}

struct setup model_setup(struct model *model)
{
    return (struct setup){model,        &model->arena,        &model->settings, &model->materials,
                          model->notes, model->particle_count};
}

bool model_add_source(struct setup *setup, const char *key, const char *name, uint32_t *source)
{
    struct model *model = setup->model;
    if (choice_find(reserved_sources, name) != ABSENT_CHOICE)
        return setup_fail(setup, key, "\"%s\" is a built-in ledger source; choose another name",
                          name);
    *source = names_find(&model->source_names, name);
    if (*source != NO_INDEX)
        return true;
    if (model->sources.count == LIMIT_SOURCES)
        return setup_fail(setup, key,
                          "a scene is limited to %d ledger sources; let entries share a name",
                          LIMIT_SOURCES);
    *source = (uint32_t)model->sources.count;
    return append_source(model, name);
}

bool model_make_interactive(struct setup *setup)
{
    struct model *model = setup->model;
    model->interactive = model->watches_contacts = model->sums_contact_forces = true;
    return model_add_source(setup, NULL, "external", &model->external_source);
}

bool model_check_name(struct setup *setup, const char *name)
{
    const struct model *model = setup->model;
    if (name_is_reserved(name))
        return setup_fail(setup, "name", "\"%s\" is reserved in expressions; choose another name",
                          name);
    if (names_find(&model->body_names, name) != NO_INDEX ||
        names_find(&model->soft_names, name) != NO_INDEX)
        return setup_fail(setup, "name",
                          "two bodies are named \"%s\"; in a repeat, put the counter in the name, "
                          "as in \"%s_{i}\"",
                          name, name);
    return true;
}

bool model_add_body(struct setup *setup, struct body *body)
{
    struct model *model = setup->model;
    uint32_t index = (uint32_t)model->bodies.count;
    if (!body->name) {
        char name[32];
        format_into(name, sizeof name, "body_%u", index);
        body->name = arena_copy_text(&model->arena, name, strlen(name));
        if (!body->name)
            return false;
    }
    return model_check_name(setup, body->name) &&
           names_set(&model->body_names, &model->arena, body->name, index);
}

bool model_finish_bodies(struct model *model)
{
    model->rigid_count = (uint32_t)model->bodies.count;
    model->pin_source = (uint32_t)model->sources.count;
    if (model->soft_bodies.count && !(append_source(model, "pins") && soft_add_particles(model)))
        return false;
    model->body_count = (uint32_t)model->bodies.count;
    model->dynamics = ARENA_NEW(&model->arena, struct dynamics, model->body_count);
    if (!model->dynamics)
        return false;
    for (uint32_t i = 0; i < model->body_count; i++) {
        model->dynamics[i] = body_dynamics(model_body(model, i), &model->settings);
        model->caps_speeds |= !isinf(model->dynamics[i].max_speed);
    }
    return targets_index_tags(model);
}

void model_free(struct model *model)
{
    arena_free(&model->arena);
}

struct model model_overlay(const struct model *model)
{
    struct model overlay = *model;
    overlay.arena = (struct arena){0};
    overlay.sets = (struct list){0};
    overlay.set_names = overlay.aggregates = (struct name_index){0};
    overlay.labels = NULL;
    memset(overlay.notes, 0, sizeof overlay.notes);
    return overlay;
}
