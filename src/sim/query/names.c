#include "sim/query/names.h"

#include <string.h>

#include "sim/base/limits.h"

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

bool query_claim_name(struct setup *setup, const char *noun, const char **name,
                      struct name_index *names, size_t index)
{
    struct arena *arena = setup->arena;
    if (index >= LIMIT_SENSES)
        return setup_fail(setup, NULL, "a scene is limited to %d %ss", LIMIT_SENSES, noun);
    if (!*name) {
        char numbered[32];
        format_into(numbered, sizeof numbered, "%s_%zu", noun, index);
        *name = arena_copy_text(arena, numbered, strlen(numbered));
        if (!*name)
            return false;
    }
    if (name_is_reserved(*name))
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
