/* `initial_state: FILE`. A list of the bodies in the file's last frame takes the path's place in
 * the tree, so that the scene in a result needs no file. */
#include <string.h>

#include "io/scene/loader.h"

/* The reader's problems have no position, so the first is reported again at the path's. */
const struct source *read_last_frame(struct loader *loader, const struct node *node)
{
    if (!loader->scene->read_last_frame) {
        loader_fail(loader, node,
                    "\"initial_state\" names a run file, which only the ohaosim program reads; "
                    "`ohaosim check --resolved` turns this scene into one that needs no run file");
        return NULL;
    }
    const char *path = source_note_file(loader->inputs, node->text, node->place);
    if (!path)
        return NULL;
    struct problems problems = {0};
    struct json json = {.lined_depth = 1};
    loader->scene->read_last_frame(path, &json, &problems);

    const struct source *source = NULL;
    if (problems.count)
        loader_fail(loader, node, "%s", problems.items[0].message);
    else if (json.text.failed)
        problem_of_memory(loader->problems);
    else
        source = source_of_text(loader->inputs, path, text_string(&json.text));
    loader->problems->of_system |= problems.of_system;
    text_free(&json.text);
    return source;
}

/* Drops the placements of bodies that the scene does not have. */
static bool keep_own_bodies(struct loader *loader, const struct node *node, struct node *list,
                            const char *path)
{
    const struct model *model = loader->model;
    uint32_t kept = 0, *particles = loader_check(loader, ARENA_NEW(&loader->inputs->arena, uint32_t,
                                                                   model->soft_bodies.count));
    if (!particles)
        return false;
    for (size_t i = 0; list->kind == NODE_LIST && i < list->count; i++) {
        const char *name = node_find_text(list->items[i], "body");
        const char *bracket = name ? strrchr(name, '[') : NULL;
        uint32_t soft = bracket
                            ? names_find_span(&model->soft_names, name, (size_t)(bracket - name))
                            : NO_INDEX;
        if (soft != NO_INDEX && node_find(list->items[i], "torn"))
            return loader_fail(loader, node,
                               "the soft body \"%s\" has torn in \"%s\", and a scene cannot start "
                               "with tears; use a run that ends before the first one",
                               model_soft(model, soft)->body.name, path);
        if (soft != NO_INDEX)
            particles[soft]++;
        if (soft != NO_INDEX || (name && names_find(&model->body_names, name) != NO_INDEX))
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
    for (uint32_t i = 0; i < model->soft_bodies.count; i++)
        if (particles[i] && particles[i] != model_soft(model, i)->count)
            return loader_fail(
                loader, node,
                "the soft body \"%s\" has %u particles in \"%s\", and %u in this scene",
                model_soft(model, i)->body.name, particles[i], path, model_soft(model, i)->count);
    return kept > 0 || loader_fail(loader, node,
                                   "\"%s\" holds no body with the name of one in this scene", path);
}

bool inline_initial_state(struct loader *loader, struct node *node)
{
    if (!node || node->kind != NODE_SCALAR)
        return true;
    const struct source *frame = source_preloaded(loader->inputs, node->text);
    frame = frame ? frame : read_last_frame(loader, node);
    struct node *list = frame ? json_parse(loader->inputs, frame) : NULL;
    if (!list || !keep_own_bodies(loader, node, list, frame->path))
        return false;
    *node = *list;
    return true;
}
