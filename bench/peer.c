/* Runs a scene in the engine that this is linked with, and prints the time and the quality as JSON.
 *
 * usage: PEER SCENE [--iterations N] [KEY=VALUE]...
 *
 * N is how many times a tick the engine goes over the links of a soft body.
 *
 * The quality is the scene's `expect` values, which ohaosim measures on the engine's states, so
 * that they mean the same for every engine. One that does not hold is reported, and is no error.
 * The ledger of such a state is empty: a value that reads it says nothing about the engine.
 *
 * Values `over` the run are taken in a second run, so that the timed one has the caches to itself.
 */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "io/result/report.h"
#include "io/scene/scene.h"
#include "sim/step.h"
#include "translate.h"

static const char out_of_memory[] = "out of memory";

static double wall_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static double time_steps(struct engine *engine, int64_t ticks)
{
    double start = wall_seconds();
    for (int64_t tick = 0; tick < ticks; tick++)
        engine_step(engine);
    return wall_seconds() - start;
}

/* Makes the model start where the engine has got to. Returns what went wrong, or NULL. */
static const char *adopt_state(struct model *model, const struct engine *engine,
                               struct placement *placements)
{
    for (uint32_t i = 0; i < model->body_count; i++) {
        struct body *body = model->bodies.items[i];
        if (body->type != BODY_DYNAMIC)
            continue;
        struct peer_motion motion = engine_motion(engine, i);
        struct placement *placement = &placements[i];
        *placement = translate_motion(model, i, &motion);
        /* A NaN in a placement would read as "as the scene has it". */
        if (!isfinite(vec_length(placement->position) + vec_length(placement->velocity) +
                      vec_length(placement->angular_velocity)))
            return "the engine diverged";
        body->placement = placement;
    }
    return NULL;
}

static const char *print_report(const struct world *world, double seconds)
{
    struct json json = {0};
    json_open(&json, NULL, '{');
    json_integer(&json, "ticks", world->state.tick);
    json_number(&json, "step_seconds", seconds);
    json_open(&json, "energy", '{');
    json_number(&json, "kinetic", world->state.totals.kinetic);
    json_close(&json, '}');
    report_expectations(&json, "expectations", world);
    json_close(&json, '}');
    const char *failure = json.text.failed ? out_of_memory : NULL;
    if (!failure && (puts(text_string(&json.text)) == EOF || fflush(stdout) == EOF))
        failure = "cannot write the report";
    text_free(&json.text);
    return failure;
}

struct trial {
    struct model *model;
    struct placement *placements; /* by body */
    struct world *first;          /* at tick 0; its readings are those of the whole run */
    double seconds;
};

/* Measures the engine's state as if our run had got there, and reports if that is the end. */
static const char *judge(const struct trial *trial, const struct engine *engine, int64_t tick)
{
    const char *failure = adopt_state(trial->model, engine, trial->placements);
    if (failure)
        return failure;
    struct world *now = world_create(trial->model, trial->first->machine);
    if (!now)
        return out_of_memory;
    state_copy(&now->initial, &trial->first->initial, trial->model);
    now->state.tick = tick;
    now->readings = trial->first->readings;
    readings_take(now);
    if (tick == trial->model->settings.ticks) {
        step_stop(now, now->stop == STOP_DIVERGED ? STOP_DIVERGED : STOP_END);
        failure = world_out_of_memory(now) ? out_of_memory : print_report(now, trial->seconds);
    }
    world_free(now);
    return failure;
}

static const char *judge_every_tick(const struct trial *trial, const struct peer_scene *scene)
{
    struct engine *engine = engine_create(scene);
    if (!engine)
        return out_of_memory;
    const char *failure = NULL;
    for (int64_t tick = 1; !failure && tick <= trial->model->settings.ticks; tick++) {
        engine_step(engine);
        failure = judge(trial, engine, tick);
    }
    engine_free(engine);
    return failure;
}

static bool needs_every_tick(const struct model *model)
{
    for (size_t i = 0; i < model->expectations.count; i++)
        if (((const struct measurement *)model->expectations.items[i])->over != ABSENT_CHOICE)
            return model->settings.ticks > 0;
    return false;
}

static const char *run(struct model *model, int iterations)
{
    if (iterations && !model->soft_bodies.count)
        return "--iterations needs a soft body";
    struct peer_scene scene;
    struct trial trial = {model, ARENA_NEW(&model->arena, struct placement, model->body_count)};
    if (!translate_model(model, &scene))
        return out_of_memory;
    scene.soft.iterations = iterations;
    struct engine *engine = engine_create(&scene);
    if (!engine)
        return out_of_memory;
    trial.seconds = time_steps(engine, model->settings.ticks);
    trial.first = world_create(model, machine_detect(1));
    const char *failure = out_of_memory;
    if (trial.first)
        failure = needs_every_tick(model) ? judge_every_tick(&trial, &scene)
                                          : judge(&trial, engine, model->settings.ticks);
    world_free(trial.first);
    engine_free(engine);
    return failure;
}

static void print_problem(const struct problem *problem)
{
    if (problem->line)
        (void)fprintf(stderr, "%s:%u:%u: ", problem->file, problem->line, problem->column);
    (void)fprintf(stderr, "%s\n", problem->message);
}

/* 0 if the word is not a positive integer. */
static int read_count(const char *word)
{
    char *end;
    long count = strtol(word, &end, 10);
    return *end || count < 1 || count > INT_MAX ? 0 : (int)count;
}

int main(int count, char **words)
{
    bool has_option = count > 2 && strcmp(words[2], "--iterations") == 0;
    int iterations = has_option && count > 3 ? read_count(words[3]) : 0;
    int first_assignment = has_option ? 4 : 2;
    if (count < 2 || (has_option && !iterations)) {
        (void)fprintf(stderr, "usage: %s SCENE [--iterations N] [KEY=VALUE]...\n", words[0]);
        return EXIT_FAILURE;
    }
    static struct problems problems;
    struct scene_request request = {.path = words[1],
                                    .assignments = (const char *const *)words + first_assignment,
                                    .assignment_count = (size_t)(count - first_assignment)};
    struct scene *scene = scene_load(request, &problems);
    for (size_t i = 0; i < problems.count; i++)
        print_problem(&problems.items[i]);
    if (!scene)
        return EXIT_FAILURE;

    const char *obstacle = translate_obstacle(&scene->model);
    const char *failure = obstacle ? obstacle : run(&scene->model, iterations);
    if (failure)
        (void)fprintf(stderr, "%s: %s%s\n", words[1],
                      obstacle ? "a peer cannot run a scene with " : "", failure);
    scene_free(scene);
    return failure ? EXIT_FAILURE : EXIT_SUCCESS;
}
