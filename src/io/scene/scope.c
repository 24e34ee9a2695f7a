/* The names that an expression may use once its scene is loaded. */
#include <string.h>

#include "io/scene/scene.h"

static enum lookup find_param(void *owner, const char *name, size_t length,
                              struct variable *variable, struct expr_error *error)
{
    (void)error;
    const struct scene *scene = owner;
    for (size_t i = 0; i < scene->params.count; i++) {
        const struct param *param = scene->params.items[i];
        if (span_is(name, length, param->key->text)) {
            *variable = param->value;
            return LOOKUP_FOUND;
        }
    }
    return LOOKUP_MISSING;
}

static void offer_params(void *owner, struct nearest *nearest)
{
    const struct scene *scene = owner;
    for (size_t i = 0; i < scene->params.count; i++)
        nearest_offer(nearest, ((const struct param *)scene->params.items[i])->key->text);
}

struct expr_scope scene_scope(const struct scene *scene, struct model *model)
{
    static const uint64_t stream = 0;
    return (struct expr_scope){.arena = &model->arena,
                               .model = model,
                               .sees_metrics = true,
                               .flat = settings_are_flat(&model->settings),
                               .stream = &stream,
                               .find = find_param,
                               .offer_names = offer_params,
                               .owner = (void *)scene};
}
