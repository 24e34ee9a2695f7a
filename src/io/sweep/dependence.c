#include "io/sweep/dependence.h"

#include <string.h>

#include "io/scene/override.h"
#include "sim/expr/expr.h"

/* A search for whether the values of one variation need those of another. */
struct need {
    struct loader *loader;
    const struct address *wanted;
    bool *entered; /* by param, and then the seed */
};

static bool node_needs(struct need *need, const struct node *node);

static bool definition_needs(struct need *need, size_t index, const struct node *definition)
{
    bool is_new = !need->entered[index];
    need->entered[index] = true;
    return is_new && definition && node_needs(need, definition);
}

/* With a component after it, as in wind.x, a name needs that one alone. */
static bool param_needs(struct need *need, uint32_t index, const char *after)
{
    const struct param *param = need->loader->scene->params.items[index];
    struct text path = {0};
    text_format(&path, "params.%s", param->key->text);
    if (param->node->kind == NODE_LIST && after[0] == '.' && expr_name_length(after + 1) == 1 &&
        strchr("xyz", after[1]))
        text_format(&path, ".%d", after[1] - 'x');
    bool meets = address_meets_path(need->wanted, text_string(&path));
    need->loader->inputs->arena.failed |= path.failed;
    text_free(&path);
    return meets || definition_needs(need, index, param->node);
}

static bool draw_needs(struct need *need)
{
    const struct scene *scene = need->loader->scene;
    return address_meets_path(need->wanted, "world.seed") ||
           definition_needs(need, scene->params.count,
                            node_find(node_find(scene->tree, "world"), "seed"));
}

static bool text_needs(struct need *need, const char *text)
{
    for (const char *at = text; *at;) {
        size_t length = expr_name_length(at);
        bool is_name = length > 0 && (at == text || at[-1] != '.');
        uint32_t index =
            is_name ? names_find_span(&need->loader->param_names, at, length) : NO_INDEX;
        if (index != NO_INDEX && param_needs(need, index, at + length))
            return true;
        if ((span_is(at, length, "uniform") || span_is(at, length, "normal")) && draw_needs(need))
            return true;
        length = length ? length : expr_number_length(at);
        at += length ? length : 1;
    }
    return false;
}

static bool node_needs(struct need *need, const struct node *node)
{
    for (size_t i = 0; i < node->count; i++)
        if (node_needs(need, node->kind == NODE_MAP ? node_value(node, i) : node->items[i]))
            return true;
    return node->kind == NODE_SCALAR && text_needs(need, node->text);
}

static bool gives_params(const struct variation *variation)
{
    return address_meets_path(&variation->address, "params") ||
           path_after(variation->address.paths.items[0], "world.seed");
}

static bool needs(struct loader *loader, const struct node *values, const struct variation *other)
{
    if (!values || !gives_params(other))
        return false;
    arena_reset(&loader->scratch);
    struct need need = {
        loader, &other->address,
        loader_check(loader, ARENA_NEW(&loader->scratch, bool, loader->scene->params.count + 1))};
    return need.entered && node_needs(&need, values);
}

enum progress { UNPLACED, OPEN, PLACED };

struct ordering {
    struct loader *loader;
    struct sweep_plan *plan;
    enum progress *progress; /* by variation */
    size_t placed;
};

static bool place(struct ordering *ordering, size_t index)
{
    struct loader *loader = ordering->loader;
    struct sweep_plan *plan = ordering->plan;
    struct variation *variation = &plan->variations[index];
    const struct node *count = node_find(variation->values, "count");
    if (ordering->progress[index] == PLACED)
        return true;
    ordering->progress[index] = OPEN;
    for (size_t i = 0; i < plan->variation_count; i++) {
        const struct variation *other = &plan->variations[i];
        if (i == index || (variation->width == 0 && !gives_params(variation)) ||
            !needs(loader, variation->values, other))
            continue;
        if (needs(loader, count, other))
            return loader_fail(loader, count, "a count cannot depend on \"%s\", which is varied",
                               other->key->text);
        if (ordering->progress[i] == OPEN)
            return loader_fail(loader, variation->values,
                               "the values of \"%s\" and of \"%s\" depend on each other",
                               variation->key->text, other->key->text);
        variation->is_dependent = variation->width > 0;
        if (!place(ordering, i))
            return false;
    }
    ordering->progress[index] = PLACED;
    plan->order[ordering->placed++] = index;
    return true;
}

bool dependence_find(struct loader *loader, struct sweep_plan *plan)
{
    struct arena *arena = &loader->inputs->arena;
    struct ordering ordering = {loader, plan,
                                ARENA_NEW(arena, enum progress, plan->variation_count)};
    plan->order = ARENA_NEW(arena, size_t, plan->variation_count);
    for (size_t i = 0; !arena->failed && i < plan->variation_count; i++)
        if (!place(&ordering, i))
            return false;
    return arena->failed ? problem_of_memory(loader->problems) : loader->problems->count == 0;
}

struct evaluation {
    const struct sweep_plan *plan;
    const struct pick *picks;
    size_t known; /* of the plan's order */
};

/* A scene of nothing but the params and what they are read with. */
static struct node *make_params(struct inputs *inputs, const void *context)
{
    const struct evaluation *evaluation = context;
    const struct sweep_plan *plan = evaluation->plan;
    const struct node *world = node_find(plan->tree, "world");
    const struct {
        const char *path;
        struct node *value;
    } kept[] = {{"params", node_find(plan->tree, "params")},
                {"world.seed", node_find(world, "seed")},
                {"world.dimensions", node_find(world, "dimensions")}};
    struct node *tree = node_collection(inputs, plan->tree->place, NODE_MAP, NULL, 0);
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        if (tree && kept[i].value)
            tree = override_path(inputs, tree, kept[i].path, kept[i].value, tree->place);
    for (size_t i = 0; tree && i < evaluation->known; i++) {
        const struct variation *variation = &plan->variations[plan->order[i]];
        if (gives_params(variation))
            tree = variation_assign(inputs, tree, variation, evaluation->picks[plan->order[i]]);
    }
    return tree;
}

bool dependence_evaluate(const struct sweep_plan *plan, struct pick *picks,
                         struct problems *problems)
{
    bool sound = true;
    for (size_t i = 0; i < plan->variation_count; i++) {
        const struct variation *variation = &plan->variations[plan->order[i]];
        struct pick *pick = &picks[plan->order[i]];
        if (!variation->is_dependent)
            continue;
        struct scene_request request = {.make_tree = make_params,
                                        .context = &(struct evaluation){plan, picks, i}};
        struct scene *scene = sound ? scene_load(request, problems) : NULL;
        struct loader loader = {0};
        sound = scene && variation_loader(&loader, scene) &&
                variation_evaluate(&loader, variation, pick);
        if (!sound)
            pick->numbers = vec_all(NAN);
        arena_free(&loader.scratch);
        scene_free(scene);
    }
    return sound;
}
