#include "sim/measure/crossings.h"

#include "sim/measure/one_reading.h"

enum { BISECTIONS = 48 };

static void watch_list(struct tick_path *path, const struct list *measurements)
{
    for (size_t i = 0; i < measurements->count; i++) {
        const struct measurement *measurement = measurements->items[i];
        if (measurement->each.expr) {
            tick_path_watch(path, measurement->each.expr);
            tick_path_watch(path, measurement->value.expr);
        }
    }
}

struct tick_path *crossings_create_path(struct stepper *stepper)
{
    struct tick_path *path = stepper->model->logs_impacts ? tick_path_create(stepper) : NULL;
    if (path) {
        watch_list(path, &stepper->model->metrics);
        watch_list(path, &stepper->model->expectations);
    }
    return path;
}

struct search {
    const struct readings *readings;
    const struct measurement *measurement;
    struct metric_reading *reading;
};

/* A condition on the results of a whole tick changes at the tick's end. */
static bool holds_at(const struct search *search, double share)
{
    struct expr_context context = tick_path_at(search->readings->path, share, false);
    context.metrics = search->readings->known;
    return expr_holds(search->measurement->each.expr, &context);
}

static void take_value(const struct search *search, struct expr_context context)
{
    context.metrics = search->readings->known;
    reading_add_crossing(search->readings, search->measurement, search->reading, context.time,
                         expr_number(search->measurement->value.expr, &context));
}

/* Goes on to a share of the tick, with no impact on the way. */
static void scan_to(const struct search *search, double share)
{
    struct metric_reading *reading = search->reading;
    double before = reading->watched;
    if (share < before)
        return;
    bool held = reading->held;
    reading->held = holds_at(search, share);
    reading->watched = share;
    if (held || !reading->held)
        return;
    for (int i = 0; i < BISECTIONS && before < share; i++) {
        double middle = (before + share) / 2;
        *(holds_at(search, middle) ? &share : &before) = middle;
    }
    take_value(search, tick_path_at(search->readings->path, share, true));
}

void crossings_begin_tick(const struct readings *readings, const struct measurement *measurement,
                          struct metric_reading *reading, bool disturbed)
{
    reading->watched = 0;
    if (!measurement->each.expr || !disturbed)
        return;
    readings_recall(readings, measurement);
    struct expr_context context = tick_path_now(readings->path);
    context.metrics = readings->known;
    bool held = reading->held;
    reading->held = expr_holds(measurement->each.expr, &context);
    if (reading->held && !held)
        take_value(&(struct search){readings, measurement, reading}, context);
}

void crossings_find(const struct readings *readings, const struct measurement *measurement,
                    struct metric_reading *reading)
{
    struct tick_path *path = readings->path;
    const struct search search = {readings, measurement, reading};
    int64_t tick = readings->stepper->state.tick;
    if (tick == 0) {
        struct expr_context context = tick_path_now(path);
        context.metrics = readings->known;
        reading->held = expr_holds(measurement->each.expr, &context);
        return;
    }
    if (reading->settled || reading->watched == 1 || tick - 1 > measurement->last_tick)
        return;
    tick_path_rewind(path);
    if (path->touching_changed)
        scan_to(&search, 0);
    while (tick_path_has_impact(path)) {
        double share = tick_path_next_impact(path);
        scan_to(&search, share);
        for (int phase = 0; phase < IMPACT_PHASES; phase++) {
            tick_path_enter(path, phase);
            scan_to(&search, share);
        }
    }
    scan_to(&search, 1);
}
