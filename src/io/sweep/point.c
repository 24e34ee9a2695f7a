/* The scene at one point of a plan. */
#include <inttypes.h>
#include <string.h>

#include "io/scene/override.h"
#include "io/sweep/dependence.h"
#include "io/sweep/stored_files.h"

struct sweep_point {
    const struct sweep_plan *plan;
    const struct pick *picks;
    char seed[48];                   /* an assignment, or empty */
    const struct variation *spoiled; /* NULL, or one that is made invalid */
    size_t component;                /* where, if it is a vector */
};

static bool names_component(const char *key)
{
    const char *dot = strrchr(key, '.');
    return dot && strlen(dot + 1) == 1 && strchr("wxyz0123", dot[1]);
}

/* Tests whether a value is read, by replacing it with one that is always invalid: a blank
 * component, or a mapping with a blank key. If the scene still loads, it did not read the value. */
static struct node *spoil(struct inputs *inputs, struct node *tree, const struct sweep_point *point,
                          struct pick pick)
{
    const struct variation *variation = point->spoiled;
    struct place place = variation->key->place;
    struct node *value = node_scalar(inputs, place, "", 0);
    bool is_component =
        variation->width == 3 || (variation->width == 1 && names_component(variation->key->text));
    if (value && !is_component)
        value = node_collection(inputs, place, NODE_MAP, (struct node *[]){value, value}, 2);
    if (value && variation->width == 3) {
        struct node *vector = pick_node(inputs, variation, pick);
        if (vector)
            vector->items[point->component] = value;
        value = vector;
    }
    return value ? override_assign(inputs, tree, variation->key, value) : NULL;
}

static struct node *make_tree(struct inputs *inputs, const void *context)
{
    const struct sweep_point *point = context;
    const struct sweep_plan *plan = point->plan;
    struct node *tree = tree_copy(&inputs->arena, plan->tree);
    if (inputs->arena.failed) {
        problem_of_memory(inputs->problems);
        return NULL;
    }
    for (size_t i = 0; tree && i < plan->variation_count; i++)
        tree = &plan->variations[i] == point->spoiled
                   ? spoil(inputs, tree, point, point->picks[i])
                   : variation_assign(inputs, tree, &plan->variations[i], point->picks[i]);
    tree = tree ? files_supply(inputs, tree) : NULL;
    return tree && point->seed[0] ? override_scene(inputs, tree, point->seed) : tree;
}

struct scene *plan_load(const struct sweep_plan *plan, struct pick *picks, int64_t replicate,
                        struct problems *problems)
{
    if (!dependence_evaluate(plan, picks, problems))
        return NULL;
    struct sweep_point point = {plan, picks};
    struct scene_request request = {
        .make_tree = make_tree, .context = &point, .read_last_frame = plan->scene->read_last_frame};
    int64_t seed = plan->scene->model.settings.seed;
    if (replicate > 0 && !plan->seed_is_fixed) {
        struct scene *first = scene_load(request, problems);
        if (!first)
            return NULL;
        seed = first->model.settings.seed;
        scene_free(first);
    }
    if (replicate > 0)
        format_into(point.seed, sizeof point.seed, "world.seed=%" PRId64,
                    (int64_t)((uint64_t)seed + (uint64_t)replicate));
    return scene_load(request, problems);
}

bool plan_reads(const struct sweep_plan *plan, const struct pick *picks, size_t variation)
{
    struct sweep_point point = {plan, picks, .spoiled = &plan->variations[variation]};
    struct scene_request request = {
        .make_tree = make_tree, .context = &point, .read_last_frame = plan->scene->read_last_frame};
    bool read = true;
    for (; read && point.component < (point.spoiled->width == 3 ? 3 : 1); point.component++) {
        struct scene *scene = scene_load(request, &(struct problems){0});
        read = !scene;
        scene_free(scene);
    }
    return read;
}
