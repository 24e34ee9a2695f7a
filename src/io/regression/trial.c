#include "io/regression/trial.h"

#include <errno.h>
#include <unistd.h>

#include "io/files/write_set.h"
#include "io/regression/sampler.h"
#include "io/result/last_frame.h"

void trial_load(struct trial *trial)
{
    if (trial->is_gone)
        return;
    trial->scene = scene_load(
        (struct scene_request){.path = trial->path, .read_last_frame = run_read_last_frame},
        &trial->problems);
    if (!trial->scene || !trial->baseline_path)
        return;
    if (trial->updates)
        output_spares_inputs(trial->baseline_path, &trial->scene->inputs, &trial->problems);
    else if (access(trial->baseline_path, F_OK) == 0 || errno != ENOENT)
        baseline_read(&trial->baseline, trial->baseline_path, &trial->problems);
}

/* By expectation: the tick since which its reading has been unacceptable. A mean says nothing
 * until the last tick that it takes in. */
static void watch_expectations(const struct world *world, int64_t *failing_since)
{
    for (size_t i = 0; i < world->model->expectations.count; i++) {
        const struct expectation *expectation = world->model->expectations.items[i];
        const struct measurement *measurement = &expectation->measurement;
        double value = world->readings.expectations[i].value;
        bool early = measurement->over == OVER_MEAN && world->stop == STOP_RUNNING &&
                     world->state.tick < measurement->last_tick;
        if (early || isnan(value) || expectation_accepts(expectation, value))
            failing_since[i] = NO_TICK;
        else if (world->state.tick == 0 || failing_since[i] == NO_TICK)
            failing_since[i] = world->state.tick;
    }
}

static void add_clause(struct text *text, const char *key, double number)
{
    if (is_given(number))
        text_format(text, " %s %.10g", key, number);
}

/* From the value that is asked for, or from the bound that is broken. */
static double miss_of(const struct expectation *expectation, double value)
{
    if (is_given(expectation->below) && value >= expectation->below)
        return value - expectation->below;
    if (is_given(expectation->above) && value <= expectation->above)
        return expectation->above - value;
    return fabs(value - expectation->equals);
}

static void add_missed_value(struct faults *faults, const struct world *world, size_t index,
                             int64_t tick)
{
    const struct expectation *expectation = world->model->expectations.items[index];
    const struct measurement *measurement = &expectation->measurement;
    double value = world->readings.expectations[index].value;
    struct fault fault = fault_of("expect", measurement->value.text);
    struct text text = {0};
    add_clause(&text, "at", measurement->at);
    if (measurement->when.text)
        text_format(&text, " when %s", measurement->when.text);
    if (measurement->over != ABSENT_CHOICE)
        text_format(&text, " over %s", reduction_names[measurement->over]);
    if (isnan(value))
        text_add(&text, " has no value; wanted");
    else
        text_format(&text, " is %.10g; wanted", value);
    add_clause(&text, "equals", expectation->equals);
    add_clause(&text, "within", expectation->within);
    add_clause(&text, "above", expectation->above);
    add_clause(&text, "below", expectation->below);
    if (tick != NO_TICK) {
        fault.tick = tick;
        fault.time = settings_time_of(&world->model->settings, tick);
        fault.difference = miss_of(expectation, value);
        text_format(&text, "\n  off by %.3g; failing from %s", fault.difference,
                    describe_moment(tick, fault.time).text);
    }
    faults->arena.failed |= text.failed;
    faults_add(faults, fault, "expect[%zu]: %s%s", index, fault.quantity, text_string(&text));
    text_free(&text);
}

static void judge(struct faults *faults, const struct world *world, const int64_t *failing_since)
{
    const struct model *model = world->model;
    enum severity least = SEVERITY_ERROR;
    bool expected[FINDING_COUNT] = {0};
    for (size_t i = 0; i < model->expectations.count; i++) {
        const struct expectation *expectation = model->expectations.items[i];
        if (expectation->finding != ABSENT_CHOICE)
            expected[expectation->finding] = true;
        if (world->readings.expectations[i].passed)
            continue;
        if (expectation->finding != ABSENT_CHOICE) {
            const char *code = finding_names[expectation->finding];
            faults_add(faults, fault_of("expect", code), "expect[%zu]: %s is not found", i, code);
        } else if (expectation->findings != ABSENT_CHOICE) {
            least = SEVERITY_WARNING;
            faults_add(faults, fault_of("expect", "findings"),
                       "expect[%zu]: wanted no warning or error", i);
        } else {
            add_missed_value(faults, world, i, failing_since[i]);
        }
    }
    for (int code = 0; code < FINDING_COUNT; code++) {
        const struct finding *finding = &world->diagnosis.findings[code];
        struct fault fault = fault_of("finding", finding_names[code]);
        fault.tick = finding->tick;
        fault.time = settings_time_of(&model->settings, finding->tick);
        if (finding->count && !expected[code] &&
            finding_severity(code, &model->diagnostics) >= least)
            faults_add(faults, fault, "%s from %s\n  %s", fault.quantity,
                       describe_moment(fault.tick, fault.time).text, finding->message);
    }
}

static void settle_baseline(struct trial *trial, const struct world *world,
                            const struct trajectory *frames)
{
    struct faults *faults = &trial->faults;
    if (trial->updates && (faults->list.count || faults->arena.failed))
        faults_add(faults, fault_of("baseline", NULL), "a scene that fails gets no new baseline");
    else if (trial->updates)
        baseline_write(trial->baseline_path, world, frames, &trial->problems);
    else if (trial->baseline.version)
        baseline_check(&trial->baseline, world, frames, trial->scene->baseline, faults);
    else
        faults_add(faults, fault_of("baseline", NULL),
                   "the baseline %s is missing; --update writes it", trial->baseline_path);
}

/* False when memory ran out. */
static bool simulate(struct trial *trial, struct world *world, struct sampler *sampler)
{
    int64_t *failing_since = ARENA_NEW(&trial->faults.arena, int64_t, trial->expectation_count);
    const struct trajectory *pattern = trial->baseline.version ? &trial->baseline.frames : NULL;
    if (!failing_since || (trial->baseline_path && !sampler_begin(sampler, trial->scene, pattern)))
        return false;
    for (;;) {
        watch_expectations(world, failing_since);
        if (trial->baseline_path && !sampler_observe(sampler, world))
            return false;
        if (world->stop != STOP_RUNNING)
            break;
        if (!world_step(world))
            return false;
    }
    judge(&trial->faults, world, failing_since);
    if (trial->baseline_path)
        settle_baseline(trial, world, &sampler->frames);
    return !trial->faults.arena.failed;
}

void trial_run(struct trial *trial)
{
    if (trial->is_gone) {
        faults_add(&trial->faults, fault_of("baseline", NULL),
                   "this scene is gone, but its baseline %s is not; restore the scene, or delete "
                   "the baseline",
                   trial->baseline_path);
        if (trial->faults.arena.failed)
            problem_of_memory(&trial->problems);
    } else if (trial->problems.count == 0) {
        struct sampler sampler = {0};
        struct world *world = world_create(&trial->scene->model, machine_detect(1));
        trial->expectation_count = trial->scene->model.expectations.count;
        if (!world || !simulate(trial, world, &sampler))
            problem_of_memory(&trial->problems);
        world_free(world);
        arena_free(&sampler.frames.recording.arena);
    }
    baseline_free(&trial->baseline);
    scene_free(trial->scene);
    trial->scene = NULL;
}
