/* Runs a scene in the engine that this is linked with, and prints the time and the quality as JSON.
 *
 * usage: PEER SCENE [OPTION]... [KEY=VALUE]...
 *
 *   --substeps N    divides each tick into N whole steps of the engine
 *   --mjcf FILE     has the engine read this file, which is all that the scene imports and holds
 *   --iterations N  how many times a tick the engine goes over the links of a soft body
 *   --time-only     leaves out the quality
 *   --sweep         makes a run of each KEY=VALUE, and times the building and freeing of its world
 *                   too. The quality is the last run's
 *   --record        prints a recording for `ohaosim audit` in place of the JSON
 *
 * The quality is the scene's `expect` values and metrics, which ohaosim measures on the engine's
 * states, so that they mean the same for every engine. One that does not hold is reported, and is
 * no error. The ledger of such a state is empty: a value that reads it says nothing about the
 * engine.
 *
 * Values `over` the run are taken in a second run, so that the timed one has the caches to itself.
 *
 * The exit status is 3 if the engine cannot represent the scene, and 1 after any other failure.
 */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "io/report/report.h"
#include "sim/world/step.h"
#include "translate.h"

enum { EXIT_UNSUPPORTED = 3 };

struct options {
    struct translation translation;
    int iterations;
    bool time_only, sweep, record;
};

static void step_tick(struct engine *engine, const struct peer_scene *scene)
{
    for (int i = 0; i < scene->substeps; i++)
        engine_step(engine);
}

/* Makes the model start where the engine has got to. Returns what went wrong, or NULL. */
static const char *adopt_state(struct model *model, const struct engine *engine,
                               struct placement *placements)
{
    for (uint32_t i = 0; i < model->body_count; i++) {
        struct body *body = model->bodies.items[i];
        if (body->type == BODY_STATIC)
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

/* With no world, it has the time alone. */
static const char *print_report(const struct world *world, double seconds)
{
    struct json json = {0};
    json_open(&json, NULL, '{');
    json_number(&json, "seconds", seconds);
    if (world) {
        report_expectations(&json, "expectations", world);
        report_metrics(&json, "metrics", world);
    }
    return harness_print(&json);
}

struct trial {
    struct model *model;
    struct placement *placements; /* by body */
    struct world *first;          /* at tick 0; its readings are those of the whole run */
    double seconds;               /* of this run, and of a sweep's earlier ones */
};

/* Measures the engine's state as if our run had got there, and reports if that is the end. */
static const char *judge(const struct trial *trial, const struct engine *engine, int64_t tick)
{
    const char *failure = adopt_state(trial->model, engine, trial->placements);
    if (failure)
        return failure;
    struct world *now = world_create(trial->model, trial->first->stepper->machine);
    if (!now)
        return out_of_memory;
    state_copy(&now->stepper->initial, &trial->first->stepper->initial, trial->model, 1);
    now->state->tick = tick;
    now->readings.metrics = trial->first->readings.metrics;
    now->readings.expectations = trial->first->readings.expectations;
    readings_take(&now->readings);
    if (tick == trial->model->settings.ticks) {
        step_stop(now, now->stop == STOP_DIVERGED ? STOP_DIVERGED : STOP_END);
        failure = world_out_of_memory(now) ? out_of_memory : print_report(now, trial->seconds);
    }
    world_free(now);
    return failure;
}

static bool any_is_over_the_run(const struct list *measurements)
{
    for (size_t i = 0; i < measurements->count; i++)
        if (((const struct measurement *)measurements->items[i])->over != ABSENT_CHOICE)
            return true;
    return false;
}

static bool needs_every_tick(const struct model *model)
{
    return any_is_over_the_run(&model->expectations) || any_is_over_the_run(&model->metrics);
}

static const char *judge_a_second_run(const struct trial *trial, const struct peer_scene *scene)
{
    struct engine *engine = engine_create(scene);
    if (!engine)
        return out_of_memory;
    int64_t ticks = trial->model->settings.ticks;
    bool every_tick = needs_every_tick(trial->model);
    const char *failure = NULL;
    for (int64_t tick = 1; !failure && tick <= ticks; tick++) {
        step_tick(engine, scene);
        if (every_tick && tick < ticks)
            failure = judge(trial, engine, tick);
    }
    if (!failure)
        failure = judge(trial, engine, ticks);
    engine_free(engine);
    return failure;
}

/* With no engine, or if every tick counts, it makes the run again. */
static const char *report(struct trial *trial, const struct peer_scene *scene,
                          const struct engine *engine)
{
    struct model *model = trial->model;
    trial->placements = ARENA_NEW(&model->arena, struct placement, model->body_count);
    trial->first = trial->placements ? world_create(model, machine_detect(1)) : NULL;
    if (!trial->first)
        return out_of_memory;
    const char *failure = engine && !needs_every_tick(model)
                              ? judge(trial, engine, model->settings.ticks)
                              : judge_a_second_run(trial, scene);
    world_free(trial->first);
    return failure;
}

/* Adds the run's time to the trial's, and reports if it is the last. */
static const char *run(struct trial *trial, const struct peer_scene *scene, struct options options,
                       bool last)
{
    double start = wall_seconds();
    struct engine *engine = engine_create(scene);
    if (!engine)
        return out_of_memory;
    if (!options.sweep)
        start = wall_seconds();
    for (int64_t tick = 0; tick < trial->model->settings.ticks; tick++)
        step_tick(engine, scene);
    if (options.sweep) {
        engine_free(engine);
        engine = NULL;
    }
    trial->seconds += wall_seconds() - start;

    const char *failure = NULL;
    if (last)
        failure =
            options.time_only ? print_report(NULL, trial->seconds) : report(trial, scene, engine);
    if (engine)
        engine_free(engine);
    return failure;
}

static void print_frame(const struct model *model, const struct engine *engine, int64_t tick)
{
    for (uint32_t i = 0; i < model->rigid_count; i++) {
        const struct body *body = model_body(model, i);
        if (body->type != BODY_DYNAMIC)
            continue;
        struct peer_motion motion = engine_motion(engine, i);
        struct placement at = translate_motion(model, i, &motion);
        printf("%.17g,\"", (double)tick * model->settings.dt);
        for (const char *letter = body->name; *letter; letter++)
            printf(*letter == '"' ? "\"%c" : "%c", *letter);
        printf("\",%.17g", at.orientation.w);
        dvec3 vectors[] = {quat_vector(at.orientation), at.position, at.velocity,
                           at.angular_velocity};
        for (size_t j = 0; j < sizeof vectors / sizeof *vectors; j++)
            printf(",%.17g,%.17g,%.17g", vectors[j].x, vectors[j].y, vectors[j].z);
        printf("\n");
    }
}

static const char *record(const struct model *model, const struct peer_scene *scene)
{
    if (scene->soft.particle_count)
        return "--record takes no soft body";
    struct engine *engine = engine_create(scene);
    if (!engine)
        return out_of_memory;
    printf("time,body,qw,qx,qy,qz,x,y,z,vx,vy,vz,wx,wy,wz\n");
    print_frame(model, engine, 0);
    for (int64_t tick = 1; tick <= model->settings.ticks; tick++) {
        step_tick(engine, scene);
        print_frame(model, engine, tick);
    }
    engine_free(engine);
    return fflush(stdout) || ferror(stdout) ? "cannot write the recording" : NULL;
}

/* Returns the exit status. */
static int run_model(const char *path, struct trial *trial, struct options options, bool last)
{
    struct peer_scene scene;
    const char *obstacle = translate_obstacle(trial->model, options.translation);
    if (!obstacle && !translate_model(trial->model, options.translation, &scene))
        return harness_finish(path, out_of_memory);
    if (obstacle || (obstacle = engine_obstacle(&scene))) {
        (void)fprintf(stderr, "%s: this peer cannot run a scene with %s\n", path, obstacle);
        return EXIT_UNSUPPORTED;
    }
    if (options.iterations && !scene.soft.particle_count)
        return harness_finish(path, "--iterations needs a soft body");
    scene.soft.iterations = options.iterations;
    if (options.record)
        return harness_finish(path, record(trial->model, &scene));
    return harness_finish(path, run(trial, &scene, options, last));
}

/* 0 if the word is not a positive integer. */
static int read_count(const char *word)
{
    char *end;
    long count = strtol(word, &end, 10);
    return *end || count < 1 || count > INT_MAX ? 0 : (int)count;
}

/* False if there is no such option, or the value does not suit it. */
static bool read_value(const char *option, const char *value, struct options *options)
{
    if (strcmp(option, "--mjcf") == 0) {
        options->translation.mjcf = value;
        return true;
    }
    int count = read_count(value);
    if (strcmp(option, "--substeps") == 0)
        options->translation.substeps = count;
    else if (strcmp(option, "--iterations") == 0)
        options->iterations = count;
    else
        return false;
    return count > 0;
}

/* Returns the index of the first KEY=VALUE, or 0 if the words are not as the usage has them. */
static int read_options(int count, char **words, struct options *options)
{
    int at = 2;
    for (; at < count && words[at][0] == '-'; at++) {
        if (strcmp(words[at], "--time-only") == 0)
            options->time_only = true;
        else if (strcmp(words[at], "--sweep") == 0)
            options->sweep = true;
        else if (strcmp(words[at], "--record") == 0)
            options->record = true;
        else if (++at == count || !read_value(words[at - 1], words[at], options))
            return 0;
    }
    return at + options->sweep <= count ? at : 0;
}

int main(int count, char **words)
{
    struct options options = {.translation.substeps = 1};
    int at = read_options(count, words, &options);
    if (!at) {
        (void)fprintf(stderr,
                      "usage: %s SCENE [--substeps N] [--mjcf FILE] [--iterations N] [--time-only] "
                      "[--sweep] [--record] [KEY=VALUE]...\n",
                      words[0]);
        return EXIT_FAILURE;
    }
    struct trial trial = {0};
    int status, per_run = options.sweep ? 1 : count - at;
    do {
        struct scene *scene = harness_load(words[1], words + at, per_run);
        if (!scene)
            return EXIT_FAILURE;
        at += per_run;
        trial.model = &scene->model;
        status = run_model(words[1], &trial, options, at == count);
        scene_free(scene);
    } while (status == EXIT_SUCCESS && at < count);
    return status;
}
