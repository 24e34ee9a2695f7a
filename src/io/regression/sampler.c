#include "io/regression/sampler.h"

enum { USUAL_INTERVALS = 20, MAX_FRAMES = 28 };

/* Lists the bodies to follow, if there is a list, and counts them. */
static uint32_t list_bodies(const struct scene *scene, uint32_t *bodies)
{
    const struct model *model = &scene->model;
    uint32_t count = output_body_count(&scene->output, model);
    for (uint32_t i = 0; bodies && i < count; i++)
        bodies[i] = output_body(&scene->output, i);
    for (uint32_t s = 0; s < model->soft_bodies.count; s++) {
        const struct soft_body *soft = model_soft(model, s);
        if (!output_holds_soft(&scene->output, soft))
            continue;
        for (uint32_t i = 0; bodies && i < soft->count; i++)
            bodies[count + i] = soft->first + i;
        count += soft->count;
    }
    return count;
}

bool sampler_begin(struct sampler *sampler, const struct scene *scene,
                   const struct trajectory *pattern)
{
    const struct model *model = &scene->model;
    int64_t ticks = model->settings.ticks;
    *sampler = (struct sampler){
        .frames = {.label = "this run", .dt = model->settings.dt},
        .pattern = pattern,
        .stride = model->stop_when || ticks == 0 ? 1 : (ticks - 1) / USUAL_INTERVALS + 1};
    uint32_t count = list_bodies(scene, NULL);
    sampler->bodies = ARENA_NEW(&sampler->frames.recording.arena, uint32_t, count);
    if (!trajectory_allocate(&sampler->frames,
                             pattern ? pattern->recording.frame_count + 1 : MAX_FRAMES, count))
        return false;
    list_bodies(scene, sampler->bodies);
    for (uint32_t i = 0; i < count; i++)
        sampler->frames.recording.names[i] = model_body(model, sampler->bodies[i])->name;
    return true;
}

static bool is_due(const struct sampler *sampler, int64_t tick)
{
    size_t next = sampler->frames.recording.frame_count;
    const struct trajectory *pattern = sampler->pattern;
    return pattern ? next < pattern->recording.frame_count && pattern->ticks[next] == tick
                   : tick % sampler->stride == 0;
}

/* How long a run with `stop_when` will be is not known, so a full buffer drops every other frame.
 */
static void thin_out(struct sampler *sampler)
{
    for (size_t frame = 1; frame < MAX_FRAMES / 2; frame++)
        trajectory_copy_frame(&sampler->frames, frame, 2 * frame);
    sampler->frames.recording.frame_count = MAX_FRAMES / 2;
    sampler->stride *= 2;
}

static void store(struct trajectory *frames, enum quantity quantity, size_t track,
                  const double *values)
{
    double *kept = trajectory_values(frames, quantity, frames->recording.frame_count, track);
    for (size_t i = 0; i < quantity_kinds[quantity].width; i++)
        kept[i] = isfinite(values[i]) ? values[i] : INFINITY;
}

bool sampler_observe(struct sampler *sampler, const struct world *world)
{
    struct trajectory *frames = &sampler->frames;
    struct recording *recording = &frames->recording;
    if (world->stop == STOP_RUNNING && !is_due(sampler, world->state->tick))
        return true;

    struct arena arena = {0};
    struct kinematics spare;
    const struct kinematics *bodies =
        kinematics_read_back(world->model, &world->state->bodies, &spare, &arena);
    bool kept = !arena.failed;
    for (uint32_t track = 0; kept && track < recording->track_count; track++) {
        uint32_t body = sampler->bodies[track];
        dvec3 origin = kinematics_origin(&world->state->bodies, world->model, body);
        store(frames, QUANTITY_POSITION, track, origin.at);
        store(frames, QUANTITY_ORIENTATION, track, bodies->orientation[body].at);
        store(frames, QUANTITY_VELOCITY, track, bodies->velocity[body].at);
        store(frames, QUANTITY_ANGULAR_VELOCITY, track, bodies->angular_velocity[body].at);
    }
    arena_free(&arena);
    frames->ticks[recording->frame_count] = world->state->tick;
    recording->time[recording->frame_count++] = world_time(world);
    if (!sampler->pattern && world->stop == STOP_RUNNING && recording->frame_count == MAX_FRAMES)
        thin_out(sampler);
    return kept;
}
