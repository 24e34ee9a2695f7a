#include "cli/converge/level.h"

#include <string.h>

#include "io/scene/override.h"
#include "io/sweep/variation.h"
#include "sim/measure/readings.h"
#include "sim/world/world.h"

enum { MAX_FRAMES = 2048, MAX_POSES = 32768 };

/* Tighter than these, a tolerance would be lost in rounding. */
static const double least_solver_tolerance = 1e-12, least_adaptive_tolerance = 1e-15;

static int64_t tick_in_level(int64_t own_tick, int index)
{
    return index < 0 ? own_tick >> -index : own_tick << index;
}

static double tighten(double tolerance, int bits, double least)
{
    return scalar_max(ldexp(tolerance, -bits), scalar_min(tolerance, least));
}

/* Overlap grows as the square of the step. So a quarter of the accuracy at half the step leaves the
 * solver as many sub-steps to a tick, and all errors shrink together. */
struct settings level_settings(const struct settings *own, int index)
{
    struct settings settings = *own;
    settings.dt = ldexp(own->dt, -index);
    settings.ticks = tick_in_level(own->ticks, index);
    if (index > 0) {
        settings.solver.accuracy = ldexp(own->solver.accuracy, -2 * index);
        settings.solver.tolerance = tighten(own->solver.tolerance, index, least_solver_tolerance);
        settings.tolerance = tighten(own->tolerance, 2 * index, least_adaptive_tolerance);
    }
    return settings;
}

int level_coarsest(const struct model *model, int limit)
{
    int64_t ticks = model->settings.ticks;
    for (size_t i = 0; i < model->metrics.count; i++) {
        const struct measurement *metric = model->metrics.items[i];
        if (is_given(metric->at))
            ticks |= metric->first_tick;
        for (size_t k = 0; is_given(metric->every) && k < metric->sample_count; k++)
            ticks |= measurement_sample_tick(metric, &model->settings, k);
    }
    int index = 0;
    for (; index > limit && ticks > 0 && ticks % 2 == 0; index--)
        ticks /= 2;
    return index;
}

struct metric_watch {
    double peak, resolution;
    double reading;  /* at the last tick */
    bool has_moved;  /* the reading changed in the last tick */
    double approach; /* by how much the expression did */
    bool has_inherited;
    ARRAY_OF(double) samples;
};

struct level_run {
    const struct scene *own;
    int index;
    struct world *world;
    struct arena arena;
    struct level_outcome outcome;
    struct metric_watch *watches;
    ARRAY_OF(double) frames;
    double first_potential, exchanged; /* J: the most energy that the motion has held or moved */
};

static struct node *assign(struct inputs *inputs, struct node *tree, const char *key, double value)
{
    char assignment[96];
    format_into(assignment, sizeof assignment, "world.%s=%.17g", key, value);
    return tree ? override_scene(inputs, tree, assignment) : NULL;
}

static struct node *make_tree(struct inputs *inputs, const void *context)
{
    const struct level_run *run = context;
    const struct settings *own = &run->own->model.settings;
    struct settings settings = level_settings(own, run->index);
    struct node *tree = tree_copy(&inputs->arena, run->own->tree);
    if (inputs->arena.failed) {
        problem_of_memory(inputs->problems);
        return NULL;
    }
    tree = assign(inputs, tree, "dt", settings.dt);
    tree = assign(inputs, tree, "ticks", (double)settings.ticks);
    tree = assign(inputs, tree, "solver.accuracy", settings.solver.accuracy);
    tree = assign(inputs, tree, "solver.tolerance", settings.solver.tolerance);
    return assign(inputs, tree, "tolerance", settings.tolerance);
}

static void hold_times(const struct level_run *run, struct model *model)
{
    for (size_t i = 0; i < model->metrics.count; i++) {
        const struct measurement *own = run->own->model.metrics.items[i];
        struct measurement *metric = model->metrics.items[i];
        if (is_given(metric->at))
            metric->first_tick = metric->last_tick = tick_in_level(own->first_tick, run->index);
    }
}

static struct expr_context context_of(const struct world *world, const struct state *state)
{
    struct expr_context context = world_context(world, state);
    context.metrics = world->readings.known;
    return context;
}

static double evaluate(const struct world *world, const struct state *state,
                       const struct measurement *metric)
{
    struct expr_context context = context_of(world, state);
    return expr_number(metric->value.expr, &context);
}

static double value_in(const struct world *world, const struct state *state,
                       const struct measurement *metric)
{
    readings_recall(&world->readings, metric);
    return evaluate(world, state, metric);
}

/* The levels' ticks are nested, so an extreme, or a time that is not interpolated, can fall on the
 * same tick at many levels and look exact. Its resolution tells how far off it may be. */
static void watch_resolution(struct metric_watch *watch, const struct world *world,
                             const struct measurement *metric, double reading)
{
    bool is_extreme = (metric->over == OVER_MAX || metric->over == OVER_MIN) && !metric->each.text;
    bool at_stop = world->stop == STOP_CONDITION && measurement_is_at_end(metric);
    int64_t tick = world->state->tick;
    bool follows_extreme = is_extreme && watch->has_moved && tick <= metric->last_tick;
    watch->has_moved = tick > metric->first_tick && !isnan(reading) && reading != watch->reading;
    watch->reading = reading;
    if (!follows_extreme && !(watch->has_moved && (is_extreme || metric->when.expr || at_stop)))
        return;
    double now = value_in(world, world->state, metric);
    double change = fabs(now - value_in(world, world->before, metric));
    if (!is_extreme)
        watch->resolution = reading == now ? change : 0;
    else /* an extreme at the end of its window is exact */
        watch->resolution = watch->has_moved ? 0 : scalar_max(change, watch->approach);
    watch->approach = change;
    watch->has_moved &= reading == now; /* or else `adaptive` has found it inside a step */
}

static void watch_metric(struct level_run *run, size_t index, bool is_frame)
{
    const struct world *world = run->world;
    const struct model *own_model = &run->own->model;
    const struct measurement *metric = world->model->metrics.items[index],
                             *own = own_model->metrics.items[index];
    struct metric_watch *watch = &run->watches[index];
    double size = is_frame ? fabs(value_in(world, world->state, metric)) : 0;
    if (isfinite(size) && size > watch->peak)
        watch->peak = size;
    if (!measurement_is_series(metric))
        watch_resolution(watch, world, metric, world->readings.metrics[index].value);
    while (is_given(own->every) && watch->samples.count < own->sample_count && !run->arena.failed &&
           tick_in_level(measurement_sample_tick(own, &own_model->settings, watch->samples.count),
                         run->index) <= world->state->tick)
        ARRAY_APPEND(&run->arena, watch->samples, value_in(world, world->state, metric));
}

/* How long a run will be is not known, so every other frame is dropped when there are too many. */
static void add_frame(struct level_run *run)
{
    struct level_outcome *outcome = &run->outcome;
    const struct kinematics *bodies = &run->world->state->bodies;
    size_t width = level_frame_size(outcome);
    if (outcome->frame_count % 2 == 0 &&
        (outcome->frame_count >= MAX_FRAMES ||
         outcome->frame_count * outcome->body_count >= MAX_POSES)) {
        outcome->frame_count /= 2;
        outcome->stride *= 2;
        for (size_t i = 1; width > 0 && i < (size_t)outcome->frame_count; i++)
            memcpy(run->frames.items + i * width, run->frames.items + 2 * i * width,
                   width * sizeof(double));
    }
    size_t at = (size_t)outcome->frame_count++ * width;
    if (!ARRAY_RESIZE(&run->arena, run->frames, at + width))
        return;
    for (int64_t i = 0; i < outcome->body_count; i++, at += POSE_SIZE) {
        int64_t body = i * run->world->model->body_count / outcome->body_count;
        dvec3 p = bodies->position[body];
        dquat q = bodies->orientation[body];
        memcpy(run->frames.items + at, (double[POSE_SIZE]){p.x, p.y, p.z, q.w, q.x, q.y, q.z},
               POSE_SIZE * sizeof(double));
    }
    for (int64_t i = 0; i < outcome->state_count; i++)
        run->frames.items[at++] = bodies->states[i];
}

static void observe(struct level_run *run)
{
    int64_t next = run->outcome.frame_count * run->outcome.stride;
    bool is_frame = run->world->state->tick == tick_in_level(next, run->index > 0 ? run->index : 0);
    if (is_frame)
        add_frame(run);
    const struct totals *totals = &run->world->state->totals;
    run->exchanged =
        scalar_max(run->exchanged,
                   scalar_max(totals->kinetic, fabs(totals->potential - run->first_potential)));
    for (size_t i = 0; i < run->world->model->metrics.count; i++)
        watch_metric(run, i, is_frame);
}

/* A metric inherits the resolution of those that it uses. */
static double resolution_of(const struct level_run *run, size_t index)
{
    const struct world *world = run->world;
    const struct measurement *metric = world->model->metrics.items[index];
    struct metric_watch *watch = &run->watches[index];
    if (watch->has_inherited)
        return watch->resolution;
    ARRAY_EACH(const uint32_t, used, metric->uses) {
        double step = resolution_of(run, *used), value = value_in(world, world->state, metric);
        world->readings.known[*used] += step;
        watch->resolution += fabs(evaluate(world, world->state, metric) - value);
    }
    watch->has_inherited = true;
    watch->resolution = isfinite(watch->resolution) ? watch->resolution : 0;
    return watch->resolution;
}

static double term_size(const struct world *world, size_t index)
{
    const struct measurement *metric = world->model->metrics.items[index];
    readings_recall(&world->readings, metric);
    struct expr_context context = context_of(world, world->state);
    double size = expr_term_size(metric->value.expr, &context);
    return isfinite(size) ? size : 0;
}

static void write_metric(const struct level_run *run, size_t index, struct text *result)
{
    const struct measurement *metric = run->own->model.metrics.items[index];
    const struct metric_watch *watch = &run->watches[index];
    struct metric_values taken =
        is_given(metric->every) ? (struct metric_values){watch->samples.items, watch->samples.count}
                                : readings_values(&run->world->readings, index);
    struct level_metric head = {taken.count, watch->peak, term_size(run->world, index),
                                resolution_of(run, index)};
    if (run->outcome.status == LEVEL_DIVERGED)
        head.count = 0;
    text_append(result, (const char *)&head, sizeof head);
    if (head.count > 0)
        text_append(result, (const char *)taken.values, head.count * sizeof(double));
}

/* Backward Euler and Runge-Kutta damp out a motion that is too fast for the step. Every such level
 * comes to the same rest, which is not the limit. */
static bool is_damped(const struct level_run *run)
{
    const char *integrator = integrator_names[run->world->model->settings.integrator];
    double lost = -run->world->state->totals.residual;
    return (strcmp(integrator, "implicit_euler") == 0 || strcmp(integrator, "rk4") == 0) &&
           lost > run->exchanged / 2 && lost > 1e-9 * fabs(run->first_potential);
}

/* False when memory ran out. */
static bool simulate(struct level_run *run, struct model *model, const atomic_bool *abandoned)
{
    hold_times(run, model);
    run->outcome.body_count =
        model->body_count < MAX_WATCHED_BODIES ? model->body_count : MAX_WATCHED_BODIES;
    run->watches = ARENA_NEW(&run->arena, struct metric_watch, model->metrics.count);
    struct world *world = run->world = world_create(model, machine_detect(1));
    if (!world || !run->watches)
        return false;
    size_t states = world->state->bodies.state_count;
    run->outcome.state_count = states < MAX_WATCHED_STATES ? (int64_t)states : MAX_WATCHED_STATES;
    run->first_potential = world->state->totals.potential;
    for (observe(run); world->stop == STOP_RUNNING && !*abandoned; observe(run))
        if (!world_step(world) || run->arena.failed)
            return false;
    run->outcome.ticks = world->state->tick;
    run->outcome.status = world->stop == STOP_DIVERGED                       ? LEVEL_DIVERGED
                          : is_damped(run)                                   ? LEVEL_DAMPED
                          : findings_reach(&world->readings, SEVERITY_ERROR) ? LEVEL_HAS_ERRORS
                                                                             : LEVEL_RAN;
    return !run->arena.failed;
}

void level_run(const void *scene, const void *job, const atomic_bool *abandoned,
               struct text *result)
{
    struct level_run run = {scene, (int)*(const int64_t *)job, .outcome.stride = 1};
    struct problems problems = {0};
    struct scene *refined = scene_load(
        (struct scene_request){
            .make_tree = make_tree, .context = &run, .read_last_frame = run.own->read_last_frame},
        &problems);
    if (!refined) {
        run.outcome.status = LEVEL_INVALID;
        format_into(run.outcome.message, sizeof run.outcome.message, "%s",
                    problems.items[0].message);
    }
    result->failed |= refined ? !simulate(&run, &refined->model, abandoned) : problems.of_system;
    text_append(result, (const char *)&run.outcome, sizeof run.outcome);
    for (size_t i = 0; refined && !result->failed && i < refined->model.metrics.count; i++)
        write_metric(&run, i, result);
    if (run.frames.count > 0)
        text_append(result, (const char *)run.frames.items, run.frames.count * sizeof(double));
    world_free(run.world);
    scene_free(refined);
    arena_free(&run.arena);
}

void level_read(struct level *level, const struct model *model, int index, const void *result,
                size_t size, struct arena *arena)
{
    const char *at = arena_copy(arena, result, size, 1);
    *level = (struct level){index, level_settings(&model->settings, index), (const void *)at};
    if (!at || level->outcome->status == LEVEL_INVALID)
        return;
    at += sizeof *level->outcome;
    level->metrics = ARENA_NEW(arena, const struct level_metric *, model->metrics.count);
    for (size_t i = 0; level->metrics && i < model->metrics.count; i++) {
        level->metrics[i] = (const void *)at;
        at += sizeof(struct level_metric) + level->metrics[i]->count * sizeof(double);
    }
    level->frames = (const void *)at;
}
