/* Expressions that a program gives as text. Each is compiled once. */
#include <stdlib.h>
#include <string.h>

#include "lib/handles.h"
#include "lib/host.h"
#include "sim/expr/inspect.h"
#include "sim/measure/dependence.h"

/* A program may format a new text for each call, so the cache is emptied when it holds so many. */
enum { MAX_CACHED = 1024 };

static ohaosim_error *error_in(const char *text, const struct expr_error *found)
{
    struct inputs inputs = {.problems = calloc(1, sizeof(struct problems))};
    const struct source *source =
        inputs.problems ? source_of_text(&inputs, "<expression>", text) : NULL;
    if (source)
        problem_at(inputs.problems, source_place_of(source, found->offset), "%s", found->message);
    ohaosim_error *error = inputs.problems
                               ? error_of_problems(OHAOSIM_BAD_ARGUMENT, inputs.problems)
                               : error_of_memory();
    arena_free(&inputs.arena);
    free(inputs.problems);
    return error;
}

static void empty_cache(ohaosim_world *world)
{
    model_free(&world->expressions.overlay);
    world->expressions = (struct expression_cache){model_overlay(&world->scene->loaded->model)};
}

/* Appends it to the cache. */
static ohaosim_error *compile(ohaosim_world *world, const char *text)
{
    struct expression_cache *cache = &world->expressions;
    struct arena *arena = &cache->overlay.arena;
    const char *kept = arena_copy_text(arena, text, strlen(text));
    struct expr_scope scope = scene_scope(world->scene->loaded, &cache->overlay);
    struct expr_error found = {0};
    const struct expr *expr = kept ? expr_compile(kept, &scope, &found) : NULL;
    const struct note *unmatched = &cache->overlay.notes[FINDING_EMPTY_TARGETS];
    if (expr && names_set(&cache->texts, arena, kept, (uint32_t)cache->compiled.count))
        list_append(&cache->compiled, arena, (void *)expr);
    if (arena->failed)
        return error_of_memory();
    if (!expr)
        return error_in(text, &found);
    return unmatched->count ? error_new(OHAOSIM_BAD_ARGUMENT, "%s", unmatched->message) : NULL;
}

struct metric_lookup {
    ohaosim_world *world;
    ohaosim_error *error;
};

static void look_up_metric(void *owner, enum expr_need need, uint32_t index)
{
    struct metric_lookup *lookup = owner;
    if (need != NEED_METRIC || lookup->error)
        return;
    struct world *running = lookup->world->running;
    const struct measurement *metric = running->model->metrics.items[index];
    const double *value = NULL;
    size_t count = 0;
    lookup->error = measurement_is_series(metric)
                        ? error_new(OHAOSIM_BAD_ARGUMENT, METRIC_SERIES_MESSAGE, metric->name)
                        : ohaosim_metric(lookup->world, metric->name, &value, &count);
    if (value)
        running->readings.known[index] = *value;
}

ohaosim_error *ohaosim_evaluate(ohaosim_world *world, const char *expression, double value[3],
                                size_t *count)
{
    ENTER_LIBRARY();
    if (!expression || !value || !count)
        return error_of_null(expression ? "place for the value" : "expression");
    ohaosim_error *error = handle_check(world);
    if (error)
        return error;
    struct expression_cache *cache = &world->expressions;
    uint32_t index = names_find(&cache->texts, expression);
    if (index == NO_INDEX) {
        if (cache->compiled.count == MAX_CACHED)
            empty_cache(world);
        index = (uint32_t)cache->compiled.count;
        error = compile(world, expression);
    }
    if (error) {
        empty_cache(world);
        return error;
    }
    const struct expr *expr = cache->compiled.items[index];
    struct metric_lookup lookup = {world};
    if (expr_reads(expr) & READS_METRICS)
        expr_visit_needs(expr, look_up_metric, &lookup);
    if (lookup.error)
        return lookup.error;
    dvec3 result = world_evaluate(world->running, expr);
    *count = expr_is_vector(expr) ? 3 : 1;
    memcpy(value, result.at, *count * sizeof *value);
    return handle_check(world);
}
