#include "io/sweep/runner.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "io/result/report.h"
#include "io/result/run_writer.h"
#include "io/scene/override.h"
#include "io/sweep/kept_runs.h"
#include "io/sweep/sampling.h"

enum { PROBES = 64 };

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

/* A series is as wide as its longest, and has times for an axis if all agree on them. */
static void widen_series(struct sweep_field *field, struct arena *arena,
                         const struct measurement *metric, const struct settings *settings)
{
    bool was_timed = is_timed(field), timed = was_timed && keeps_time(field, metric, settings);
    size_t width = field->scale ? field->width : 0;
    if (field->scale && metric->sample_count <= width && timed == was_timed)
        return;
    field_make_series(field, arena, timed ? "time" : "sample",
                      metric->sample_count > width ? metric->sample_count : width);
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
    return !unread ||
           problem_at(problems, unread->key->place,
                      "\"%s\" is varied, but the scene would not use %s; look for \"overrides\", a "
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

static bool fits_table(const struct sweep_runner *runner, const struct model *model,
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

static struct world *simulate(const struct sweep_runner *runner, int64_t run, struct scene *scene,
                              const atomic_bool *abandoned, struct problems *problems)
{
    bool marked = !runner->kept_runs || kept_run_mark(runner, scene);
    struct world *world = marked ? world_create(&scene->model, machine_detect(1)) : NULL;
    if (!world) {
        problem_of_memory(problems);
        return NULL;
    }
    struct run_writer *writer = runner->kept_runs ? run_writer_open(kept_path(runner, run).text,
                                                                    scene, world, NULL, problems)
                                                  : NULL;
    while (problems->count == 0 && (!writer || run_writer_observe(writer)) &&
           world->stop == STOP_RUNNING && !*abandoned)
        if (!world_step(world))
            problem_of_memory(problems);
    if (writer)
        run_writer_close(writer);
    problems->of_system |= problems->count > 0;
    return world;
}

static void add_json(struct text *rows, struct json *json)
{
    row_add_text(rows, text_string(&json->text));
    rows->failed |= json->text.failed;
    text_free(&json->text);
}

static void add_outcome(const struct sweep_runner *runner, int64_t run, const struct world *world,
                        struct text *rows)
{
    struct sweep_row row = {run,
                            world->model->settings.seed,
                            world->state.tick,
                            world_time(world),
                            run_has_failed(world, runner->fail_on) ? RUN_FAILED : RUN_PASSED,
                            state_hash(&world->state, world->model)};
    text_append(rows, (const char *)&row, sizeof row);
    row_add_text(rows, stop_reason_names[world->stop]);
    struct json findings = {0};
    report_findings(&findings, NULL, world);
    add_json(rows, &findings);
}

static void add_refusal(const struct sweep_runner *runner, int64_t run,
                        const struct problems *problems, struct text *rows)
{
    const struct sweep_plan *plan = &runner->plan;
    struct sweep_row row = {.run = run,
                            .seed = (int64_t)((uint64_t)plan->scene->model.settings.seed +
                                              (uint64_t)(run % plan->settings.replicates)),
                            .time = NAN,
                            .status = problems->of_system ? RUN_SYSTEM_FAILED : RUN_INVALID};
    text_append(rows, (const char *)&row, sizeof row);
    row_add_text(rows, "invalid");
    if (problems->of_system) {
        row_add_text(rows, problems->items[problems->count - 1].message);
        return;
    }
    struct json findings = {0};
    json_open(&findings, NULL, '[');
    for (size_t i = 0; i < problems->count; i++) {
        json_open(&findings, NULL, '{');
        json_string(&findings, "code", "invalid-scene");
        json_string(&findings, "severity", severity_names[SEVERITY_ERROR]);
        json_string(&findings, "message", problems->items[i].message);
        json_close(&findings, '}');
    }
    json_close(&findings, ']');
    add_json(rows, &findings);
}

static void add_picks(const struct sweep_plan *plan, const struct pick *picks, struct text *rows)
{
    for (size_t i = 0; i < plan->variation_count; i++) {
        size_t width = plan->variations[i].width;
        const struct node *label = width ? NULL : plan->variations[i].labels[picks[i].index];
        if (!label) {
            text_append(rows, (const char *)picks[i].numbers.at, width * sizeof(double));
        } else if (label->kind == NODE_SCALAR) {
            row_add_text(rows, label->text);
        } else {
            struct json json = {0};
            node_write(&json, NULL, label);
            add_json(rows, &json);
        }
    }
}

/* Without a world, they are all NaN. */
static void add_metrics(const struct sweep_layout *layout, const struct world *world,
                        struct text *rows)
{
    for (size_t i = 0; layout->first_metric + i < layout->field_count; i++) {
        size_t count = 0;
        if (world) {
            const struct measurement *metric = world->model->metrics.items[i];
            const struct reading *reading = &world->readings.metrics[i];
            bool is_series = measurement_is_series(metric);
            count = is_series ? metric->sample_count : 1;
            text_append(rows, (const char *)(is_series ? reading->samples : &reading->value),
                        count * sizeof(double));
        }
        for (; count < layout->fields[layout->first_metric + i].width; count++)
            text_append(rows, (const char *)&(double){NAN}, sizeof(double));
    }
}

void sweep_runner_run(const struct sweep_runner *runner, int64_t run, const atomic_bool *abandoned,
                      struct text *rows)
{
    const struct sweep_plan *plan = &runner->plan;
    struct pick *picks = calloc(plan->variation_count + 1, sizeof *picks);
    if (!picks) {
        rows->failed = true;
        return;
    }
    plan_pick(plan, run, picks);
    struct problems problems = {0};
    struct scene *scene = plan_load(plan, picks, run % plan->settings.replicates, &problems);
    struct world *world = scene && fits_table(runner, &scene->model, &problems)
                              ? simulate(runner, run, scene, abandoned, &problems)
                              : NULL;
    if (!world && runner->kept_runs && !problems.of_system)
        unlink(kept_path(runner, run).text); /* an earlier sweep's would pass for this run's */
    const struct world *measured = problems.count ? NULL : world;
    if (!measured || measured->stop != STOP_RUNNING) {
        if (measured)
            add_outcome(runner, run, measured, rows);
        else
            add_refusal(runner, run, &problems, rows);
        add_picks(plan, picks, rows);
        add_metrics(&runner->layout, measured, rows);
    }
    world_free(world);
    scene_free(scene);
    free(picks);
}
