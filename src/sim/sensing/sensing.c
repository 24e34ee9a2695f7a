/* Who is inside each sensor, and who came and went during a tick. */
#include "sim/sensing/sensing.h"

#include <stdlib.h>

#include "sim/world/world.h"

static void sense_now(const struct present *present)
{
    const struct world *world = present->world;
    struct lookout *lookout = &world->sensing->lookout;
    struct move still = {{present->bodies, present->bodies}};
    atlas_fit(&world->sensing->atlas, still);
    for (size_t i = 0; i < world->model->sensors.count; i++) {
        lookout_search(lookout, model_sensor(world->model, i),
                       sensor_output(&world->loading, i)->force->enabled, still);
        present->sensor_counts[i] = 0;
        for (struct visit visit = lookout_visits(lookout); lookout_next(lookout, &visit);) {
            lookout_follow(lookout, &visit);
            present->sensor_counts[i] += lookout->stays.list.count > 0;
        }
    }
}

void sensing_create(struct world *world)
{
    const struct model *model = world->model;
    if (model->sensors.count + model->rays.count == 0)
        return;
    struct sensing *sensing = world->sensing = ARENA_NEW(&world->arena, struct sensing, 1);
    if (world->arena.failed)
        return;
    *world->loading.view.present =
        (struct present){.world = world,
                         .sensor_counts = ARENA_NEW(&world->arena, int64_t, model->sensors.count),
                         .sense = sense_now,
                         .cast = rays_cast_now};
    atlas_create(&sensing->atlas, &world->arena, model);
    sensing->lookout =
        (struct lookout){&sensing->atlas, &world->state, .stays.arena = &world->arena};
    sensing->zones = (struct zones){&sensing->atlas, &sensing->lookout};
    sensing->zones.first = ARENA_NEW(&world->arena, size_t, model->sensors.count + 1);
    for (size_t i = 0; i < model->sensors.count; i++) {
        if (sensor_acts(model_sensor(model, i)))
            world->loading.view.zones = &sensing->zones;
        if (model_sensor(model, i)->gravity_free && !sensing->zones.weights)
            sensing->zones.weights = ARENA_NEW(&world->arena, dvec3, model->body_count);
    }
    for (size_t i = 0; world->state.ray_hits && i < model->rays.count; i++)
        world->state.ray_hits[i] = (struct ray_hit){.body = NO_INDEX,
                                                    .enabled = model_ray(model, i)->enabled,
                                                    .distance = model_ray(model, i)->length};
}

void sensing_begin_step(struct world *world, double start)
{
    if (world->sensing)
        world->sensing->step_start = start;
}

void sensing_note_impact(struct world *world, const struct impact_record *record)
{
    struct sensing *sensing = world->sensing;
    for (int side = 0; world->model->sensors.count && side < 2; side++) {
        double time = sensing->step_start + record->time / world->model->settings.dt;
        struct bounce bounce = {record->body[side], (uint32_t)sensing->bounces.count,
                                scalar_clamp(time, 0, 1), record->center[side]};
        if (state_is_free(&world->state, bounce.body))
            ARRAY_APPEND(&world->arena, sensing->bounces, bounce);
    }
}

static int compare_bounces(const void *a, const void *b)
{
    const struct bounce *left = a, *right = b;
    if (left->body != right->body)
        return left->body < right->body ? -1 : 1;
    return (left->order > right->order) - (left->order < right->order);
}

static struct pose bounce_frame(const struct world *world, const struct bounce *bounce)
{
    const struct model *model = world->model;
    dquat orientation =
        pose_between(body_frame(model, &world->before.bodies, bounce->body),
                     body_frame(model, &world->state.bodies, bounce->body), bounce->time)
            .orientation;
    dvec3 arm = quat_rotate(orientation, model->dynamics[bounce->body].center);
    return (struct pose){vec_sub(bounce->center, arm), orientation};
}

static size_t first_bounce(const struct sensing *sensing, uint32_t body)
{
    size_t first = 0;
    for (size_t end = sensing->bounces.count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (sensing->bounces.items[middle].body < body)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

/* One body's way through one sensor. */
struct track {
    struct world *world;
    uint32_t sensor, body;
    bool inside;
};

static void track_to(struct track *track, bool inside, double time)
{
    struct sensing *sensing = track->world->sensing;
    struct crossing crossing = {time, (uint32_t)sensing->crossings.count, track->sensor,
                                track->body, inside};
    if (inside != track->inside)
        ARRAY_APPEND(&track->world->arena, sensing->crossings, crossing);
    track->inside = inside;
}

static void follow_leg(struct track *track, const struct visit *leg, double from, double to)
{
    struct lookout *lookout = &track->world->sensing->lookout;
    lookout_follow(lookout, leg);
    if (lookout->stays.list.count == 0 || lookout->stays.list.items->from > 0)
        track_to(track, false, from);
    ARRAY_EACH(const struct stay, stay, lookout->stays.list) {
        track_to(track, true, from + (to - from) * stay->from);
        track_to(track, stay->to == 1, from + (to - from) * stay->to);
    }
}

/* A body goes straight from each of its bounces to the next. */
static void follow(struct track *track, const struct visit *visit)
{
    const struct sensing *sensing = track->world->sensing;
    struct visit leg = *visit;
    double from = 0;
    for (size_t i = first_bounce(sensing, visit->body);
         i < sensing->bounces.count && sensing->bounces.items[i].body == visit->body; i++) {
        const struct bounce *bounce = &sensing->bounces.items[i];
        if (bounce->time <= from)
            continue;
        leg.frames[1] = bounce_frame(track->world, bounce);
        leg.sensor_frames[1] =
            pose_between(visit->sensor_frames[0], visit->sensor_frames[1], bounce->time);
        follow_leg(track, &leg, from, bounce->time);
        leg.frames[0] = leg.frames[1];
        leg.sensor_frames[0] = leg.sensor_frames[1];
        from = bounce->time;
    }
    leg.frames[1] = visit->frames[1];
    leg.sensor_frames[1] = visit->sensor_frames[1];
    follow_leg(track, &leg, from, 1);
}

/* `known` is the sensor's first in `was_inside`, and is left at the next sensor's. */
static void watch(struct world *world, uint32_t sensor, struct move move, size_t *known)
{
    struct sensing *sensing = world->sensing;
    struct lookout *lookout = &sensing->lookout;
    const uint64_t *was = sensing->was_inside.items;
    size_t end = *known, count = sensing->inside.count;
    lookout_search(lookout, model_sensor(world->model, sensor),
                   sensor_output(&world->loading, sensor)->force->enabled, move);
    for (; end < sensing->was_inside.count && was[end] >> 32 == sensor; end++)
        lookout_expect(lookout, (uint32_t)was[end]);

    for (struct visit visit = lookout_visits(lookout); lookout_next(lookout, &visit);) {
        uint64_t key = (uint64_t)sensor << 32 | visit.body;
        struct track track = {world, sensor, visit.body, *known < end && was[*known] == key};
        *known += track.inside;
        follow(&track, &visit);
        if (track.inside)
            ARRAY_APPEND(&world->arena, sensing->inside, key);
    }
    world->state.sensor_counts[sensor] = (int64_t)(sensing->inside.count - count);
}

static int compare_crossings(const void *a, const void *b)
{
    const struct crossing *left = a, *right = b;
    if (left->time != right->time)
        return left->time < right->time ? -1 : 1;
    return (left->order > right->order) - (left->order < right->order);
}

static void watch_sensors(struct world *world, struct move move)
{
    const struct model *model = world->model;
    struct sensing *sensing = world->sensing;
    if (sensing->bounces.count > 1)
        qsort(sensing->bounces.items, sensing->bounces.count, sizeof(struct bounce),
              compare_bounces);
    ARRAY_EACH(const struct bounce, bounce, sensing->bounces)
        atlas_include(&sensing->atlas, bounce->body, bounce_frame(world, bounce));

    sensing->was_inside.count = 0;
    ARRAY_EACH(const uint64_t, key, sensing->inside)
        ARRAY_APPEND(&world->arena, sensing->was_inside, *key);
    sensing->inside.count = sensing->crossings.count = 0;
    size_t known = 0;
    for (uint32_t sensor = 0; sensor < model->sensors.count; sensor++)
        watch(world, sensor, move, &known);
    sensing->bounces.count = 0;

    if (sensing->crossings.count > 1)
        qsort(sensing->crossings.items, sensing->crossings.count, sizeof(struct crossing),
              compare_crossings);
    ARRAY_EACH(const struct crossing, crossing, sensing->crossings)
        script_note(world, crossing->enters ? "enter" : "exit",
                    model_sensor(model, crossing->sensor)->acting.name,
                    whole_body_name(model, crossing->body));
}

void sensing_measure(struct world *world)
{
    if (!world->sensing)
        return;
    struct move move = {{&world->before.bodies, &world->state.bodies}};
    atlas_fit(&world->sensing->atlas, move);
    watch_sensors(world, move);
    rays_cast(world);
}
