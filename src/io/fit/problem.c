#include "io/fit/problem.h"

#include <string.h>

#include "io/fit/tick_history.h"
#include "io/scene/override.h"
#include "io/sweep/stored_files.h"
#include "sim/math/random.h"

struct fit_point {
    const struct fit_problem *problem;
    const struct fit_job *job;
};

static struct node *word(struct inputs *inputs, const char *text)
{
    return node_scalar(inputs, NOWHERE, text, strlen(text));
}

static struct node *assign(struct inputs *inputs, struct node *tree, const char *key, double value)
{
    struct text text = {0};
    text_format(&text, "%s=", key);
    text_add_number(&text, value);
    tree = text.failed ? NULL : override_scene(inputs, tree, text.bytes);
    if (text.failed)
        problem_of_memory(inputs->problems);
    text_free(&text);
    return tree;
}

/* As metrics, they have the engine keep whatever they read. */
static struct node *observed_metrics(struct inputs *inputs, const struct observations *data)
{
    struct node **pairs = ARENA_NEW(&inputs->arena, struct node *, 8 * data->channels.count);
    size_t count = 0;
    for (size_t i = 0; pairs && i < data->channels.count; i++) {
        const struct channel *channel = data->channels.items[i];
        for (size_t k = 0; k < channel->width; k++, count++) {
            char name[48];
            format_into(name, sizeof name, "observed_by_fit_%zu", count);
            pairs[2 * count] = word(inputs, name);
            pairs[2 * count + 1] = word(inputs, channel->expressions[k]);
        }
    }
    return inputs->arena.failed ? NULL
                                : node_collection(inputs, NOWHERE, NODE_MAP, pairs, 2 * count);
}

static struct node *with_section(struct inputs *inputs, struct node *tree, const char *name,
                                 struct node *value)
{
    struct node *key = tree ? word(inputs, name) : NULL;
    if (!key || (!value && !node_find(tree, name)))
        return key ? tree : NULL;
    return node_with(inputs, tree, key, value);
}

static struct node *make_tree(struct inputs *inputs, const void *context)
{
    static const char *const unused[] = {"stop_when", "expect", "sweep", "output"};
    const struct fit_point *point = context;
    const struct fit_problem *problem = point->problem;
    const struct settings *settings = &problem->scene->model.settings;
    struct node *tree = tree_copy(&inputs->arena, problem->scene->tree);
    struct node *metrics = observed_metrics(inputs, problem->data);
    if (!metrics || inputs->arena.failed) {
        problem_of_memory(inputs->problems);
        return NULL;
    }
    tree = with_section(inputs, tree, "metrics", metrics);
    for (size_t i = 0; i < COUNT_OF(unused); i++)
        tree = with_section(inputs, tree, unused[i], NULL);
    for (size_t i = 0; tree && i < problem->count; i++)
        tree = assign(inputs, tree, problem->parameters[i].key, point->job->values[i]);
    if (tree && point->job->dt > 0)
        tree = assign(inputs, tree, "world.dt", point->job->dt);
    double duration = scalar_max(problem->data->end + (MAX_STENCIL + 2) * settings->dt,
                                 settings_time_of(settings, settings->ticks));
    tree = tree ? assign(inputs, tree, "world.duration", duration) : NULL;
    return tree ? files_supply(inputs, tree) : NULL;
}

struct scene *fit_problem_load(const struct fit_problem *problem, const struct fit_job *job,
                               struct problems *problems)
{
    struct fit_point point = {problem, job};
    return scene_load((struct scene_request){.make_tree = make_tree,
                                             .context = &point,
                                             .read_last_frame = problem->scene->read_last_frame},
                      problems);
}

void fit_problem_describe(const struct fit_problem *problem, const double *values,
                          struct text *text)
{
    for (size_t i = 0; i < problem->count; i++)
        text_format(text, "%s%s=%.9g", i ? ", " : "", problem->parameters[i].key, values[i]);
}

uint64_t fit_problem_digest(const struct fit_problem *problem)
{
    uint64_t digest = observations_digest(problem->data);
    for (size_t i = 0; i < problem->count; i++)
        digest = random_mix_text(digest, problem->parameters[i].key);
    return digest;
}
