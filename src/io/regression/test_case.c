#include "io/regression/test_case.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "io/files/write_set.h"
#include "io/regression/engine_case.h"
#include "io/regression/expectation_text.h"
#include "io/regression/sampler.h"
#include "io/result/last_frame.h"

void test_case_load(struct test_case *test_case)
{
    if (test_case->is_gone)
        return;
    /* Another engine is held to the intended physics, which has no quirks. */
    test_case->scene =
        scene_load((struct scene_request){.path = test_case->path,
                                          .assignments = (const char *const[]){"quirks=[]"},
                                          .assignment_count = test_case->engine != NULL,
                                          .read_last_frame = run_read_last_frame},
                   &test_case->problems);
    if (!test_case->scene || !test_case->baseline_path)
        return;
    if (test_case->updates)
        check_output_against_inputs(test_case->baseline_path, &test_case->scene->inputs,
                                    &test_case->problems);
    else if (access(test_case->baseline_path, F_OK) == 0 || errno != ENOENT)
        baseline_read(&test_case->baseline, test_case->baseline_path, &test_case->problems);
}

/* By expectation: the tick since which its reading has been unacceptable. A mean or a count says
 * nothing until the last tick that it takes in. */
static void watch_expectations(const struct world *world, int64_t *failing_since)
{
    for (size_t i = 0; i < world->model->expectations.count; i++) {
        const struct expectation *expectation = world->model->expectations.items[i];
        const struct measurement *measurement = &expectation->measurement;
        double value = world->readings.expectations[i].value;
        bool early = (measurement->over == OVER_MEAN || measurement->over == OVER_COUNT) &&
                     world->stop == STOP_RUNNING && world->state->tick < measurement->last_tick;
        if (early || isnan(value) || expectation_accepts(expectation, value))
            failing_since[i] = NO_TICK;
        else if (world->state->tick == 0 || failing_since[i] == NO_TICK)
            failing_since[i] = world->state->tick;
    }
}

static void add_missed_value(struct failures *failures, const struct world *world, size_t index,
                             int64_t tick)
{
    const struct expectation *expectation = world->model->expectations.items[index];
    const struct measurement *measurement = &expectation->measurement;
    double value = world->readings.expectations[index].value;
    struct failure failure = failure_of("expect", measurement->value.text);
    struct text text = {0};
    expectation_describe(&text, expectation, value);
    if (tick != NO_TICK) {
        failure.tick = tick;
        failure.time = settings_time_of(&world->model->settings, tick);
        failure.difference = expectation_miss(expectation, value);
        text_format(&text, "\n  off by %.3g; failing from %s", failure.difference,
                    describe_tick(tick, failure.time).text);
    }
    failures->arena.failed |= text.failed;
    failures_add(failures, failure, "expect[%zu]: %s", index, text_string(&text));
    text_free(&text);
}

static void judge(struct failures *failures, const struct world *world, enum severity least,
                  const int64_t *failing_since)
{
    const struct model *model = world->model;
    bool expected[FINDING_COUNT] = {0};
    for (size_t i = 0; i < model->expectations.count; i++) {
        const struct expectation *expectation = model->expectations.items[i];
        if (expectation->finding != ABSENT_CHOICE)
            expected[expectation->finding] = true;
        if (world->readings.expectations[i].passed)
            continue;
        if (expectation->finding != ABSENT_CHOICE) {
            const char *code = finding_names[expectation->finding];
            failures_add(failures, failure_of("expect", code), "expect[%zu]: %s is not found", i,
                         code);
        } else if (expectation->findings != ABSENT_CHOICE) {
            least = least < SEVERITY_WARNING ? least : SEVERITY_WARNING;
            failures_add(failures, failure_of("expect", "findings"),
                         "expect[%zu]: wanted no warning or error", i);
        } else {
            add_missed_value(failures, world, i, failing_since[i]);
        }
    }
    for (int code = 0; code < FINDING_COUNT; code++) {
        const struct finding *finding = &world->diagnosis.findings[code];
        struct failure failure = failure_of("finding", finding_names[code]);
        failure.tick = finding->tick;
        failure.time = settings_time_of(&model->settings, finding->tick);
        if (finding->count && !expected[code] &&
            finding_severity(code, &model->diagnostics) >= least)
            failures_add(failures, failure, "%s from %s\n  %s", failure.quantity,
                         describe_tick(failure.tick, failure.time).text, finding->message);
    }
}

static void settle_baseline(struct test_case *test_case, const struct world *world,
                            const struct trajectory *frames)
{
    struct failures *failures = &test_case->failures;
    if (test_case->updates && (failures->list.count || failures->arena.failed))
        failures_add(failures, failure_of("baseline", NULL),
                     "a scene that fails gets no new baseline");
    else if (test_case->updates)
        baseline_write(test_case->baseline_path, world, frames, &test_case->problems);
    else if (test_case->baseline.version)
        baseline_check(&test_case->baseline, world, frames, test_case->scene->baseline, failures);
    else
        failures_add(failures, failure_of("baseline", NULL),
                     "the baseline %s is missing; --update writes it", test_case->baseline_path);
}

/* False when memory ran out. */
static bool simulate(struct test_case *test_case, struct world *world, struct sampler *sampler)
{
    int64_t *failing_since =
        ARENA_NEW(&test_case->failures.arena, int64_t, test_case->expectation_count);
    const struct trajectory *pattern =
        test_case->baseline.version ? &test_case->baseline.frames : NULL;
    if (!failing_since ||
        (test_case->baseline_path && !sampler_begin(sampler, test_case->scene, pattern)))
        return false;
    for (;;) {
        watch_expectations(world, failing_since);
        if (test_case->baseline_path && !sampler_observe(sampler, world))
            return false;
        if (world->stop != STOP_RUNNING)
            break;
        if (!world_step(world))
            return false;
    }
    judge(&test_case->failures, world, test_case->fail_on, failing_since);
    if (test_case->baseline_path)
        settle_baseline(test_case, world, &sampler->frames);
    return !test_case->failures.arena.failed;
}

void test_case_run(struct test_case *test_case)
{
    if (test_case->is_gone) {
        failures_add(&test_case->failures, failure_of("baseline", NULL),
                     "this scene is gone, but its baseline %s is not; restore the scene, or delete "
                     "the baseline",
                     test_case->baseline_path);
        if (test_case->failures.arena.failed)
            problem_of_memory(&test_case->problems);
    } else if (test_case->problems.count == 0 && test_case->engine) {
        engine_case_run(test_case);
    } else if (test_case->problems.count == 0) {
        struct sampler sampler = {0};
        struct world *world = world_create(&test_case->scene->model, machine_detect(1));
        test_case->expectation_count = test_case->scene->model.expectations.count;
        if (!world || !simulate(test_case, world, &sampler))
            problem_of_memory(&test_case->problems);
        world_free(world);
        arena_free(&sampler.frames.recording.arena);
    }
    baseline_free(&test_case->baseline);
    scene_free(test_case->scene);
    test_case->scene = NULL;
}

void test_case_free(struct test_case *test_case)
{
    if (!test_case)
        return;
    arena_free(&test_case->failures.arena);
    arena_free(&test_case->unjudged.arena);
    text_free(&test_case->audit.text);
    free(test_case);
}
