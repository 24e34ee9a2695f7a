/* --free KEY[=START[:LOW:HIGH]] */
#include <string.h>

#include "io/fit/problem.h"
#include "io/scene/override.h"
#include "io/sweep/address.h"

/* A constant expression, such as 30*deg. An empty span leaves the number as it is. */
static bool read_number(struct scene *scene, const struct source *source, size_t from,
                        size_t length, double *number)
{
    struct problems *problems = scene->inputs.problems;
    const char *text = arena_copy_text(&scene->inputs.arena, source->text + from, length);
    if (!text || length == 0)
        return text || problem_of_memory(problems);
    struct expr_scope scope = scene_scope(scene, &scene->model);
    scope.model = NULL;
    struct expr_error error = {0};
    const struct expr *expr = expr_compile(text, &scope, &error);
    if (!expr)
        return problem_at(problems, source_place_of(source, from + error.offset), "%s",
                          error.message);
    if (expr_is_vector(expr))
        return problem_at(problems, source_place_of(source, from),
                          "this is a vector; free each component by itself, as in %.*s.x",
                          (int)strcspn(source->text, "="), source->text);
    *number = expr_number(expr, NULL);
    return !isnan(*number) ||
           problem_at(problems, source_place_of(source, from), "this is not a number");
}

static bool read_parameter(struct scene *scene, const char *text, struct free_parameter *parameter)
{
    struct problems *problems = scene->inputs.problems;
    const struct source *source = source_of_text(&scene->inputs, "--free", text);
    size_t length = strcspn(text, "="), colons = 0;
    const char *key = arena_copy_text(&scene->inputs.arena, text, length);
    if (!source || !key)
        return problem_of_memory(problems);
    *parameter = (struct free_parameter){key, NAN, -INFINITY, INFINITY};
    struct place place = source_place_of(source, 0);
    for (const char *at = text + length; *at; at++)
        colons += *at == ':';
    if (length == 0 || (colons != 0 && colons != 2))
        return problem_at(problems, place,
                          "expected KEY=START or KEY=START:LOW:HIGH, as in k=30 or k=30:10:100");
    struct node *name = node_scalar(&scene->inputs, place, key, length);
    if (!name || !override_assign(&scene->inputs, scene->tree, name, name))
        return false;

    double *numbers[] = {&parameter->start, &parameter->low, &parameter->high};
    for (size_t i = 0, at = length; text[at]; i++) {
        size_t span = strcspn(text + ++at, ":");
        if (!read_number(scene, source, at, span, numbers[i]))
            return false;
        at += span;
    }
    const char *head = arena_copy_text(&scene->inputs.arena, key, strcspn(key, "."));
    bool is_param = head && node_find(node_find(scene->tree, "params"), head);
    if (isnan(parameter->start) && is_param &&
        !read_number(scene, source, 0, length, &parameter->start))
        return false;
    if (!isfinite(parameter->start))
        return problem_at(problems, place, "give it a value to start from, as in %s=1", key);
    if (parameter->low >= parameter->high)
        return problem_at(problems, place, "the lower bound must be below the upper");
    return (parameter->start >= parameter->low && parameter->start <= parameter->high) ||
           problem_at(problems, place, "the start, %g, is outside the bounds, %g to %g",
                      parameter->start, parameter->low, parameter->high);
}

static bool check_distinct(const struct fit_problem *problem, struct problems *problems)
{
    struct address addresses[MAX_FREE];
    for (size_t i = 0; i < problem->count; i++) {
        const char *key = problem->parameters[i].key;
        if (!address_find(&addresses[i], problem->scene, key, strlen(key)))
            return false;
        for (size_t k = 0; k < i; k++)
            if (addresses_meet(&addresses[i], &addresses[k]))
                return problem_at(problems, NOWHERE,
                                  "--free %s and --free %s set the same thing; keep one",
                                  problem->parameters[k].key, key);
    }
    return true;
}

/* With all but one parameter at their starts. `problems` may be NULL. */
static bool loads_with(const struct fit_problem *problem, size_t index, double value,
                       struct problems *problems)
{
    struct fit_job job = {0};
    for (size_t i = 0; i < problem->count; i++)
        job.values[i] = i == index ? value : problem->parameters[i].start;
    struct problems ignored = {0};
    struct scene *scene = fit_problem_load(problem, &job, problems ? problems : &ignored);
    bool loads = scene != NULL;
    scene_free(scene);
    return loads;
}

/* The ranges of the scene's keys end at 0 or 1, as a damping's and a restitution's do. Those ends
 * become bounds, so that the fit can rest on one. */
static bool adopt_scene_range(struct fit_problem *problem, size_t index, struct problems *problems)
{
    struct free_parameter *parameter = &problem->parameters[index];
    double start = parameter->start, nudge = 1e-9 * (start == 0 ? 1 : fabs(start));
    if (!loads_with(problem, index, start + nudge, NULL) &&
        !loads_with(problem, index, start - nudge, problems))
        return false;
    if (parameter->low < 0 && start >= 0 && !loads_with(problem, index, -nudge, NULL) &&
        loads_with(problem, index, 0, NULL))
        parameter->low = 0;
    if (parameter->high > 1 && start <= 1 && !loads_with(problem, index, 1 + 1e-9, NULL) &&
        loads_with(problem, index, 1, NULL))
        parameter->high = 1;
    return true;
}

bool fit_problem_free(struct fit_problem *problem, const struct list *texts,
                      struct problems *problems)
{
    if (texts->count == 0)
        return problem_at(problems, NOWHERE, "say what to fit, as in --free k=30");
    if (texts->count > MAX_FREE)
        return problem_at(problems, NOWHERE, "at most %d parameters may be free", MAX_FREE);
    problem->count = texts->count;
    for (size_t i = 0; i < texts->count; i++)
        read_parameter(problem->scene, texts->items[i], &problem->parameters[i]);
    if (problems->count || !check_distinct(problem, problems))
        return false;
    if (problem->data->count <= problem->count)
        return problem_at(problems, NOWHERE,
                          "the data has %zu values, and needs more than the %zu that are free",
                          problem->data->count, problem->count);
    bool valid = loads_with(problem, 0, problem->parameters[0].start, problems);
    for (size_t i = 0; valid && i < problem->count; i++)
        valid = adopt_scene_range(problem, i, problems);
    return valid;
}
