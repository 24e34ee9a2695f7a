#include "io/sweep/runner.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/report/report.h"
#include "io/result/run_writer.h"
#include "io/sweep/kept_runs.h"

/* A run that takes more values than the table holds then says so, with series-cut. */
static void limit_crossings(const struct sweep_layout *layout, struct model *model)
{
    for (size_t i = 0; i < model->metrics.count; i++) {
        struct measurement *metric = model->metrics.items[i];
        int64_t room = (int64_t)layout->fields[layout->first_metric + i].width;
        if (measurement_lists_crossings(metric) &&
            (metric->max_values == ABSENT_INTEGER || metric->max_values > room))
            metric->max_values = room;
    }
}

static struct world *simulate(const struct sweep_runner *runner, int64_t run, struct scene *scene,
                              const atomic_bool *abandoned, struct problems *problems)
{
    limit_crossings(&runner->layout, &scene->model);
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
                            world->state->tick,
                            world_time(world),
                            run_has_failed(&world->readings, runner->fail_on) ? RUN_FAILED
                                                                              : RUN_PASSED,
                            state_hash(world->state, world->model)};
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
            struct metric_values taken = readings_values(&world->readings, i);
            count = taken.count;
            text_append(rows, (const char *)taken.values, count * sizeof(double));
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
    struct world *world = scene && sweep_runner_fits_table(runner, &scene->model, &problems)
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
