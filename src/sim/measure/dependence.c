#include "sim/measure/dependence.h"

#include "sim/expr/inspect.h"
#include "sim/model/model.h"

struct use_search {
    struct measurement *measurement;
    struct arena *arena;
};

static void add_use(void *owner, enum expr_need need, uint32_t index)
{
    struct use_search *search = owner;
    if (need == NEED_METRIC)
        ARRAY_APPEND(search->arena, search->measurement->uses, index);
}

static bool is_known_only_at_end(const struct measurement *metric)
{
    return measurement_is_at_end(metric) ||
           (metric->over != ABSENT_CHOICE && !isfinite(metric->to));
}

bool measurement_add_uses(struct measurement *measurement, const struct expr *expr,
                          struct setup *setup)
{
    struct model *model = setup->model;
    expr_visit_needs(expr, add_use, &(struct use_search){measurement, &model->arena});
    ARRAY_EACH(const uint32_t, index, measurement->uses) {
        const struct measurement *used = model->metrics.items[*index];
        if (used == measurement)
            continue;
        if (measurement_is_series(used))
            return setup_fail(setup, NULL, METRIC_SERIES_MESSAGE, used->name);
        if (!measurement_is_at_end(measurement) && is_known_only_at_end(used))
            return setup_fail(setup, NULL,
                              "the metric \"%s\" is known only at the end, but this is measured "
                              "during the run; it can use one with \"at\", \"when\" or \"to\"",
                              used->name);
    }
    return !model->arena.failed;
}

struct visit {
    size_t next_use;
    bool opened, placed;
};

/* Depth first, on a stack of its own, so that a chain may be of any length. */
static bool place_all(struct setup *setup, struct visit *visits, uint32_t *stack,
                      const struct measurement **culprit)
{
    struct model *model = setup->model;
    size_t placed = 0, depth = 0;
    for (uint32_t root = 0; root < model->metrics.count; root++) {
        if (!visits[root].opened)
            visits[stack[depth++] = root].opened = true;
        while (depth > 0) {
            uint32_t index = stack[depth - 1];
            const struct measurement *metric = *culprit = model->metrics.items[index];
            if (visits[index].next_use == metric->uses.count) {
                visits[model->metric_order[placed++] = stack[--depth]].placed = true;
                continue;
            }
            uint32_t next = metric->uses.items[visits[index].next_use++];
            const struct measurement *used = model->metrics.items[next];
            if (used == metric)
                return setup_fail(setup, NULL, "the metric \"%s\" depends on itself", used->name);
            if (visits[next].opened && !visits[next].placed)
                return setup_fail(setup, NULL,
                                  "the metric \"%s\" depends on itself, in a cycle through \"%s\"",
                                  used->name, metric->name);
            if (!visits[next].opened)
                visits[stack[depth++] = next].opened = true;
        }
    }
    return true;
}

bool metrics_find_order(struct setup *setup, const struct measurement **culprit)
{
    struct model *model = setup->model;
    size_t count = model->metrics.count;
    model->metric_order = ARENA_NEW(&model->arena, uint32_t, count);
    uint32_t *stack = ARENA_NEW(&model->arena, uint32_t, count);
    struct visit *visits = ARENA_NEW(&model->arena, struct visit, count);
    return !model->arena.failed && place_all(setup, visits, stack, culprit);
}
