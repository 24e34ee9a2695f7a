/* Who is inside each sensor, and who came and went during a tick. */
#include "sim/sensing/sensing.h"

#include <stdlib.h>

#include "sim/dynamics/stepper.h"

struct sensing *sensing_create(struct stepper *stepper, struct event_log *log)
{
    const struct model *model = stepper->model;
    if (model->sensors.count + model->rays.count == 0)
        return NULL;
    struct sensing *sensing = ARENA_NEW(&stepper->arena, struct sensing, 1);
    if (stepper->arena.failed)
        return NULL;
    *sensing = (struct sensing){stepper, log};
    *stepper->accumulator.view.live_totals = (struct live_totals){
        .sensor_counts = ARENA_NEW(&stepper->arena, int64_t, model->sensors.count),
        .bvh = &sensing->bvh};
    stepper->accumulator.view.zones = &sensing->zones;
    sensing->all_hits.arena = &stepper->arena;
    query_bvh_create(&sensing->bvh, &stepper->arena, model);
    sensing->query =
        (struct sensor_query){&sensing->bvh, &stepper->state, .intervals.arena = &stepper->arena};
    sensing->zones = (struct zones){&sensing->bvh, &sensing->query};
    sensing->zones.first = ARENA_NEW(&stepper->arena, size_t, model->sensors.count + 1);
    for (size_t i = 0; i < model->sensors.count; i++) {
        sensing->zones.any_acts |= sensor_acts(model_sensor(model, i));
        if (model_sensor(model, i)->gravity_free && !sensing->zones.weights)
            sensing->zones.weights = ARENA_NEW(&stepper->arena, dvec3, model->body_count);
    }
    for (size_t i = 0; stepper->state.ray_hits && i < model->rays.count; i++)
        stepper->state.ray_hits[i] = (struct ray_hit){.body = NO_INDEX,
                                                      .enabled = model_ray(model, i)->enabled,
                                                      .distance = model_ray(model, i)->length};
    return sensing;
}

static int compare_bounces(const void *a, const void *b)
{
    const struct bounce *left = a, *right = b;
    if (left->body != right->body)
        return left->body < right->body ? -1 : 1;
    return (left->order > right->order) - (left->order < right->order);
}

static struct pose bounce_frame(const struct stepper *stepper, const struct bounce *bounce)
{
    const struct model *model = stepper->model;
    dquat orientation =
        pose_between(body_frame(model, &stepper->before.bodies, bounce->body),
                     body_frame(model, &stepper->state.bodies, bounce->body), bounce->time)
            .orientation;
    dvec3 arm = quat_rotate(orientation, model->dynamics[bounce->body].center);
    return (struct pose){vec_sub(bounce->center, arm), orientation};
}

static size_t first_bounce(const struct stepper *stepper, uint32_t body)
{
    size_t first = 0;
    for (size_t end = stepper->bounces.count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (stepper->bounces.items[middle].body < body)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

/* One body's passage through one sensor during a tick. */
struct sensor_pass {
    struct sensing *sensing;
    uint32_t sensor, body;
    bool inside;
};

static void pass_set_inside(struct sensor_pass *pass, bool inside, double time)
{
    struct sensing *sensing = pass->sensing;
    struct sensor_crossing crossing = {time, (uint32_t)sensing->crossings.count, pass->sensor,
                                       pass->body, inside};
    if (inside != pass->inside)
        ARRAY_APPEND(&pass->sensing->stepper->arena, sensing->crossings, crossing);
    pass->inside = inside;
}

static void follow_segment(struct sensor_pass *pass, const struct sensor_visit *segment,
                           double from, double to)
{
    struct sensor_query *query = &pass->sensing->query;
    sensor_query_find_intervals(query, segment);
    if (query->intervals.list.count == 0 || query->intervals.list.items->from > 0)
        pass_set_inside(pass, false, from);
    ARRAY_EACH(const struct overlap_interval, stay, query->intervals.list) {
        pass_set_inside(pass, true, from + (to - from) * stay->from);
        pass_set_inside(pass, stay->to == 1, from + (to - from) * stay->to);
    }
}

/* The body's path is taken as piecewise linear between its bounces. */
static void follow_body(struct sensor_pass *pass, const struct sensor_visit *visit)
{
    const struct stepper *stepper = pass->sensing->stepper;
    struct sensor_visit segment = *visit;
    double from = 0;
    for (size_t i = first_bounce(stepper, visit->body);
         i < stepper->bounces.count && stepper->bounces.items[i].body == visit->body; i++) {
        const struct bounce *bounce = &stepper->bounces.items[i];
        if (bounce->time <= from)
            continue;
        segment.frames[1] = bounce_frame(pass->sensing->stepper, bounce);
        segment.sensor_frames[1] =
            pose_between(visit->sensor_frames[0], visit->sensor_frames[1], bounce->time);
        follow_segment(pass, &segment, from, bounce->time);
        segment.frames[0] = segment.frames[1];
        segment.sensor_frames[0] = segment.sensor_frames[1];
        from = bounce->time;
    }
    segment.frames[1] = visit->frames[1];
    segment.sensor_frames[1] = visit->sensor_frames[1];
    follow_segment(pass, &segment, from, 1);
}

/* `known` is the index of this sensor's first key in `was_inside`, and is advanced to the next
 * sensor's. */
static void update_sensor(struct sensing *sensing, uint32_t sensor, struct body_move move,
                          size_t *known)
{
    struct stepper *stepper = sensing->stepper;
    struct sensor_query *query = &sensing->query;
    const uint64_t *was = sensing->was_inside.items;
    size_t end = *known, count = sensing->inside.count;
    sensor_query_search(query, &model_sensor(stepper->model, sensor)->volume,
                        sensor_output(&stepper->accumulator, sensor)->force->enabled, move);
    for (; end < sensing->was_inside.count && was[end] >> 32 == sensor; end++)
        sensor_query_add_body(query, (uint32_t)was[end]);

    for (struct sensor_visit visit = sensor_query_visits(query);
         sensor_query_next(query, &visit);) {
        uint64_t key = (uint64_t)sensor << 32 | visit.body;
        struct sensor_pass pass = {sensing, sensor, visit.body, *known < end && was[*known] == key};
        *known += pass.inside;
        follow_body(&pass, &visit);
        if (pass.inside)
            ARRAY_APPEND(&stepper->arena, sensing->inside, key);
    }
    stepper->state.sensor_counts[sensor] = (int64_t)(sensing->inside.count - count);
}

static int compare_crossings(const void *a, const void *b)
{
    const struct sensor_crossing *left = a, *right = b;
    if (left->time != right->time)
        return left->time < right->time ? -1 : 1;
    return (left->order > right->order) - (left->order < right->order);
}

static void update_sensors(struct sensing *sensing, struct body_move move)
{
    struct stepper *stepper = sensing->stepper;
    const struct model *model = stepper->model;
    if (stepper->bounces.count > 1)
        qsort(stepper->bounces.items, stepper->bounces.count, sizeof(struct bounce),
              compare_bounces);
    ARRAY_EACH(const struct bounce, bounce, stepper->bounces)
        query_bvh_include(&sensing->bvh, bounce->body, bounce_frame(stepper, bounce));

    sensing->was_inside.count = 0;
    ARRAY_EACH(const uint64_t, key, sensing->inside)
        ARRAY_APPEND(&stepper->arena, sensing->was_inside, *key);
    sensing->inside.count = sensing->crossings.count = 0;
    size_t known = 0;
    for (uint32_t sensor = 0; sensor < model->sensors.count; sensor++)
        update_sensor(sensing, sensor, move, &known);

    if (sensing->crossings.count > 1)
        qsort(sensing->crossings.items, sensing->crossings.count, sizeof(struct sensor_crossing),
              compare_crossings);
    ARRAY_EACH(const struct sensor_crossing, crossing, sensing->crossings)
        event_log_add(sensing->log, stepper->state.tick, crossing->enters ? "enter" : "exit",
                      model_sensor(model, crossing->sensor)->acting.name,
                      whole_body_name(model, crossing->body));
}

void sensing_measure(struct sensing *sensing)
{
    struct stepper *stepper = sensing->stepper;
    struct body_move move = {{&stepper->before.bodies, &stepper->state.bodies}};
    query_bvh_fit(&sensing->bvh, move);
    update_sensors(sensing, move);
    rays_cast(&sensing->bvh, &stepper->state, stepper->machine.threads, &sensing->all_hits);
}
