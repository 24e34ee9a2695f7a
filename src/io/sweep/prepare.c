/* Laying out a sweep's table before any run: its columns, and the length of each series. */
#include <string.h>
#include <xxhash.h>

#include "io/scene/override.h"
#include "io/sweep/runner.h"
#include "io/sweep/sampling.h"
#include "sim/base/limits.h"
#include "sim/measure/measurement.h"

enum { PROBES = 64 };

/* The room for the values of `each`, if the metric gives no max_values. It grows with the run, so
 * that storing it never costs much beside the ticks. */
enum { MIN_CROSSINGS = 1000, TICKS_PER_CROSSING = 20 };

static void add_parameter(struct sweep_layout *layout, struct arena *arena,
                          const struct variation *variation)
{
    const char *key = variation->key->text, *setting = path_after(key, "world");
    /* These two are the names of the group's own axes. */
    key = strcmp(key, "run") == 0 ? "params.run" : strcmp(key, "xyz") == 0 ? "params.xyz" : key;
    struct sweep_field *field = layout_add(layout, arena, "/parameters/", key);
    const struct key *known = setting ? key_table_find(&settings_table, setting) : NULL;
    if (variation->width == 0) {
        field->type = H5_TEXT;
        return;
    }
    field->units = known && known->unit ? known->unit : "";
    field->width = variation->width;
    field->axis = variation->width == 3 ? "xyz" : NULL;
}

static bool has_metrics_of(const struct model *model, const struct model *original)
{
    bool same = model->metrics.count == original->metrics.count;
    for (size_t i = 0; same && i < model->metrics.count; i++) {
        const struct measurement *a = model->metrics.items[i], *b = original->metrics.items[i];
        same =
            strcmp(a->name, b->name) == 0 && measurement_is_series(a) == measurement_is_series(b);
    }
    return same;
}

static bool is_timed(const struct sweep_field *field)
{
    return !field->scale || strcmp(strrchr(field->scale, '.'), ".time") == 0;
}

/* Whether a run's samples fall at the times of the field's axis, as far as both go. */
static bool keeps_time(const struct sweep_field *field, const struct measurement *metric,
                       const struct settings *settings)
{
    for (size_t i = 0; field->samples && i < field->width && i < metric->sample_count; i++) {
        double time = settings_time_of(settings, measurement_sample_tick(metric, settings, i));
        if (fabs(time - field->samples[i]) > 1e-12 * time)
            return false;
    }
    return true;
}

static size_t room_for_crossings(const struct measurement *metric, const struct settings *settings)
{
    if (metric->max_values != ABSENT_INTEGER)
        return (size_t)metric->max_values;
    int64_t last = metric->last_tick < settings->ticks ? metric->last_tick : settings->ticks;
    int64_t room = (last - metric->first_tick) / TICKS_PER_CROSSING;
    return (size_t)scalar_clamp((double)room, MIN_CROSSINGS, LIMIT_SAMPLES);
}

/* A series is as wide as its longest, and has times for an axis if all agree on them. */
static void widen_series(struct sweep_field *field, struct arena *arena,
                         const struct measurement *metric, const struct settings *settings)
{
    bool was_timed = is_timed(field);
    bool timed = was_timed && !metric->each.text && keeps_time(field, metric, settings);
    size_t count = metric->each.text ? room_for_crossings(metric, settings) : metric->sample_count;
    size_t width = field->scale ? field->width : 0;
    if (field->scale && count <= width && timed == was_timed)
        return;
    field_make_series(field, arena, timed ? "time" : "sample", count > width ? count : width);
    for (size_t i = 0; field->samples && i < field->width; i++)
        field->samples[i] =
            timed ? settings_time_of(settings, measurement_sample_tick(metric, settings, i))
                  : (double)i;
}

/* The two far corners of the space of values, then other corners, then points inside it. */
static double probe_share(uint32_t probe, size_t variation)
{
    double share = sample_random(variation, probe);
    return probe < 2 ? probe : probe < PROBES / 2 ? round(share) : share;
}

struct probing {
    struct sweep_runner *runner;
    struct arena *arena;
    struct pick *picks;
    bool *is_read; /* by variation: in some scene so far */
    bool valid, has_series;
};

static void probe(struct probing *probing, struct problems *problems)
{
    struct sweep_layout *layout = &probing->runner->layout;
    const struct sweep_plan *plan = &probing->runner->plan;
    problems->count = 0;
    struct scene *scene = plan_load(plan, probing->picks, 0, problems);
    probing->valid |= scene != NULL;
    for (size_t i = 0; scene && i < plan->variation_count; i++)
        probing->is_read[i] = probing->is_read[i] || plan_reads(plan, probing->picks, i);
    size_t count = scene && has_metrics_of(&scene->model, &plan->scene->model)
                       ? scene->model.metrics.count
                       : 0;
    for (size_t i = 0; i < count; i++) {
        const struct measurement *metric = scene->model.metrics.items[i];
        probing->has_series |= measurement_is_series(metric);
        if (measurement_is_series(metric))
            widen_series(&layout->fields[layout->first_metric + i], probing->arena, metric,
                         &scene->model.settings);
    }
    scene_free(scene);
}

static void pick_probe(const struct sweep_plan *plan, uint32_t number, struct pick *picks)
{
    for (size_t i = 0; i < plan->variation_count; i++)
        picks[i] = variation_quantile(&plan->variations[i], probe_share(number, i));
}

/* A list may have its extreme anywhere, so each of its values is tried, at both far corners. */
static void probe_lists(struct probing *probing, struct problems *problems)
{
    const struct sweep_plan *plan = &probing->runner->plan;
    for (size_t i = 0; i < plan->variation_count; i++) {
        const struct variation *variation = &plan->variations[i];
        for (int64_t k = 0;
             variation->distribution == DISTRIBUTION_LIST && k < 2 * variation->count; k++) {
            pick_probe(plan, (uint32_t)(k % 2), probing->picks);
            probing->picks[i] = variation_at(variation, k / 2);
            probe(probing, problems);
        }
    }
}

static const struct variation *first_unread(const struct probing *probing)
{
    const struct sweep_plan *plan = &probing->runner->plan;
    for (size_t i = 0; i < plan->variation_count; i++)
        if (!probing->is_read[i])
            return &plan->variations[i];
    return NULL;
}

/* Loads scenes from across the plan, without running them: until one is valid and each varied key
 * has been read, or, to find how long each series gets, all of them. */
static bool probe_plan(struct sweep_runner *runner, struct arena *arena, struct problems *problems)
{
    size_t count = runner->plan.variation_count;
    struct probing probing = {runner, arena, ARENA_NEW(arena, struct pick, count),
                              ARENA_NEW(arena, bool, count)};
    struct problems *later = ARENA_NEW(arena, struct problems, 1);
    for (uint32_t i = 0; !arena->failed && i < PROBES &&
                         (!probing.valid || probing.has_series || first_unread(&probing));
         i++) {
        pick_probe(&runner->plan, i, probing.picks);
        probe(&probing, i ? later : problems);
    }
    if (!arena->failed && probing.valid && (probing.has_series || first_unread(&probing)))
        probe_lists(&probing, later);
    if (probing.valid && !problems->of_system)
        problems->count = 0;
    if (arena->failed || problems->count)
        return arena->failed && problem_of_memory(problems);
    const struct variation *unread = first_unread(&probing);
    return !unread || problem_at(problems, unread->key->place,
                                 "\"%s\" is varied, but the scene would not use %s; look for a "
                                 "--set or another varied key that takes its place",
                                 unread->key->text, unread->width == 3 ? "all of it" : "it");
}

bool sweep_runner_prepare(struct sweep_runner *runner, struct arena *arena,
                          struct problems *problems)
{
    const struct sweep_plan *plan = &runner->plan;
    const struct list *metrics = &plan->scene->model.metrics;
    struct sweep_layout *layout = &runner->layout;
    *layout = (struct sweep_layout){
        .version = PACKAGE_VERSION,
        .scene = plan->text,
        .digest = XXH64(plan->text, strlen(plan->text),
                        XXH64(PACKAGE_VERSION, strlen(PACKAGE_VERSION), runner->fail_on)),
        .runs = plan->runs,
        .shard_count = 1,
        .inputs = &plan->scene->inputs};
    if (!layout_start(layout, arena, plan->variation_count + metrics->count))
        return problem_of_memory(problems);
    for (size_t i = 0; i < plan->variation_count; i++)
        add_parameter(layout, arena, &plan->variations[i]);
    for (size_t i = 0; i < metrics->count; i++) {
        const char *name = ((const struct measurement *)metrics->items[i])->name;
        if (strcmp(name, "run") == 0)
            return problem_at(problems, node_find(plan->tree, "metrics")->place,
                              "\"run\" is the name of a sweep's index; rename that metric");
        layout_add(layout, arena, "/metrics/", name);
    }
    return probe_plan(runner, arena, problems);
}

bool sweep_runner_fits_table(const struct sweep_runner *runner, const struct model *model,
                             struct problems *problems)
{
    if (!has_metrics_of(model, &runner->plan.scene->model))
        return problem_at(problems, NOWHERE, "every run of a sweep must have the same metrics");
    for (size_t i = 0; i < model->metrics.count; i++) {
        const struct measurement *metric = model->metrics.items[i];
        const struct sweep_field *field = &runner->layout.fields[runner->layout.first_metric + i];
        size_t room = field->width;
        if (measurement_is_series(metric) && is_timed(field) &&
            !keeps_time(field, metric, &model->settings))
            return problem_at(problems, NOWHERE,
                              "the series \"%s\" is not sampled at the table's times in this run",
                              metric->name);
        if (measurement_is_series(metric) && metric->sample_count > room)
            return problem_at(problems, NOWHERE,
                              "the series \"%s\" has %zu samples in this run, and the table has "
                              "room for %zu; end it with \"to\"",
                              metric->name, metric->sample_count, room);
    }
    return true;
}
