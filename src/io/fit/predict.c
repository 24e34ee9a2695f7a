/* One run of the scene, read at the times of the data. */
#include <string.h>

#include "io/fit/problem.h"
#include "io/fit/tick_history.h"
#include "sim/expr/inspect.h"
#include "sim/world/world.h"

struct probe {
    const struct channel *channel;
    const struct expr *exprs[4];
    struct tick_history *histories;
    size_t next, end; /* of the channel's points */
};

struct prediction {
    struct arena arena;
    struct world *world;
    struct probe *probes;
    size_t probe_count, unfinished;
    int stencil;
    double *values;
    char failure[800];
};

struct impact {
    const struct world *world;
    double strength, share;
};

/* A body whose velocity jumps by dv at the share s of a tick moves by (v1 - s dv) dt. */
static void locate_impact(void *owner, uint32_t body)
{
    struct impact *impact = owner;
    const struct world *world = impact->world;
    if (body >= world->model->body_count)
        return;
    const struct kinematics *now = &world->state->bodies, *before = &world->before->bodies;
    dvec3 change = vec_sub(now->velocity[body], before->velocity[body]);
    dvec3 mean = vec_scale(vec_sub(now->position[body], before->position[body]),
                           1 / world->model->settings.dt);
    double strength = vec_dot(change, change);
    if (strength > impact->strength)
        *impact = (struct impact){world, strength,
                                  vec_dot(vec_sub(now->velocity[body], mean), change) / strength};
}

static double predict_point(const struct probe *probe, double ticks, int stencil)
{
    const struct channel *channel = probe->channel;
    const struct observation *point = &channel->points.items[probe->next];
    double read[4] = {0};
    for (size_t i = 0; i < channel->width; i++)
        read[i] = tick_history_at(&probe->histories[i], ticks, stencil);
    if (channel->width == 1)
        return read[0];
    dquat run = {.w = read[0], .x = read[1], .y = read[2], .z = read[3]};
    dquat turn = quat_mul(run, quat_conjugate(point->orientation));
    return point->value + rotation_vector_of(turn).at[channel->axis];
}

static void observe(struct prediction *prediction, struct probe *probe)
{
    const struct world *world = prediction->world;
    const struct channel *channel = probe->channel;
    const struct observation *points = channel->points.items;
    double tick = (double)world->state->tick, dt = world->model->settings.dt;
    double reach = prediction->stencil + 1;
    if (tick < points[probe->next].time / dt - 2 * reach)
        return;
    struct expr_context context = world_context(world, world->state);
    struct impact impact = {world, 0, 0.5};
    if (tick > 0)
        expr_visit_bodies(probe->exprs[0], world->model, locate_impact, &impact);
    for (size_t i = 0; i < channel->width; i++)
        tick_history_add(&probe->histories[i], world->state->tick,
                         expr_number(probe->exprs[i], &context), impact.share);
    for (; probe->next < probe->end; probe->next++) {
        double ticks = points[probe->next].time / dt;
        if (tick < (world->stop == STOP_RUNNING ? floor(ticks) + reach : ticks - 1e-7))
            return;
        double value = predict_point(probe, ticks, prediction->stencil);
        if (!isfinite(value))
            format_into(prediction->failure, sizeof prediction->failure, "%s is not finite at %g s",
                        channel->name, points[probe->next].time);
        prediction->values[channel->first + probe->next] = value;
    }
    prediction->unfinished--;
}

static bool begin(struct prediction *prediction, const struct observations *data,
                  const struct model *model, double horizon)
{
    int order = settings_order(&model->settings);
    prediction->stencil = order <= 2 ? 4 : order <= 4 ? 6 : MAX_STENCIL;
    prediction->probe_count = data->channels.count;
    prediction->probes = ARENA_NEW(&prediction->arena, struct probe, data->channels.count);
    prediction->values = ARENA_NEW(&prediction->arena, double, data->count);
    for (size_t i = 0, metric = 0; !prediction->arena.failed && i < data->channels.count; i++) {
        struct probe *probe = &prediction->probes[i];
        const struct channel *channel = probe->channel = data->channels.items[i];
        probe->histories = ARENA_NEW(&prediction->arena, struct tick_history, channel->width);
        for (size_t k = 0; k < channel->width; k++)
            probe->exprs[k] = ((struct measurement *)model->metrics.items[metric++])->value.expr;
        for (size_t k = 0; k < channel->points.count; k++) {
            prediction->values[channel->first + k] = channel->points.items[k].value;
            probe->end += channel->points.items[k].time <= horizon;
        }
        prediction->unfinished += probe->end > 0;
    }
    prediction->world = prediction->arena.failed ? NULL : world_create(model, machine_detect(1));
    return prediction->world != NULL;
}

/* False when memory ran out. */
static bool run(struct prediction *prediction, const atomic_bool *abandoned)
{
    struct world *world = prediction->world;
    while (world->stop != STOP_DIVERGED) {
        for (size_t i = 0; i < prediction->probe_count; i++)
            if (prediction->probes[i].next < prediction->probes[i].end)
                observe(prediction, &prediction->probes[i]);
        if (prediction->unfinished == 0 || prediction->failure[0] || *abandoned)
            return true;
        if (world->stop != STOP_RUNNING)
            break;
        if (!world_step(world))
            return false;
    }
    format_into(prediction->failure, sizeof prediction->failure,
                "the run %s at %g s, before the data ends",
                world->stop == STOP_DIVERGED ? "diverged" : "was stopped", world_time(world));
    return true;
}

void fit_predict(const void *context, const void *job, const atomic_bool *abandoned,
                 struct text *result)
{
    const struct fit_problem *problem = context;
    struct fit_job asked = {0};
    memcpy(&asked, job, fit_job_size(problem));
    struct problems problems = {0};
    struct prediction prediction = {0};
    struct scene *scene = fit_problem_load(problem, &asked, &problems);
    if (scene ? !begin(&prediction, problem->data, &scene->model, asked.horizon) ||
                    !run(&prediction, abandoned)
              : problems.of_system) {
        result->failed = true;
    } else if (!scene || prediction.failure[0]) {
        const char *message = scene ? prediction.failure : problems.items[0].message;
        text_append(result, (const char *)&(double){NAN}, sizeof(double));
        text_append(result, message, strlen(message) + 1);
    } else {
        text_append(result, (const char *)prediction.values, problem->data->count * sizeof(double));
    }
    world_free(prediction.world);
    scene_free(scene);
    arena_free(&prediction.arena);
}
