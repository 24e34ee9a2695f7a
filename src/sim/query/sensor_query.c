#include "sim/query/sensor_query.h"

#include <stdlib.h>

/* Stays that are less than this share of a move apart are one. */
static const double seam = 1e-9;

static bool can_sense(const struct sensor_query *query, uint32_t index)
{
    const struct model *model = query->bvh->model;
    const struct sensor_volume *sensor = query->sensor;
    const struct body *body = model_body(model, index);
    return query->state->status[index] != STATUS_DISABLED &&
           (query->state->type[index] != BODY_STATIC || model_owner(model, index)) &&
           index != whole_body(model, sensor->body) && (sensor->accepted_bits & body->layer_bits) &&
           (!sensor->layers.items || (sensor->layer_bits & body->accepted_bits));
}

static void add_sighting(struct sensor_query *query, uint32_t body, uint32_t primitive)
{
    ARRAY_APPEND(query->stays.arena, query->sightings, (uint64_t)body << 32 | primitive);
}

void sensor_query_expect(struct sensor_query *query, uint32_t body)
{
    add_sighting(query, body, NO_INDEX);
}

void sensor_query_search(struct sensor_query *query, const struct sensor_volume *sensor, bool on,
                         struct move move)
{
    const struct query_bvh *bvh = query->bvh;
    query->sensor = sensor;
    query->move = move;
    query->sightings.count = 0;
    for (int end = 0; end < 2; end++)
        query->frames[end] = pose_within(body_frame(bvh->model, move.at[end], sensor->body),
                                         (struct pose){sensor->position, sensor->rotation});
    if (!on || (sensor->body != NO_INDEX && query->state->status[sensor->body] == STATUS_DISABLED))
        return;

    dvec3 low = vec_all(INFINITY), high = vec_all(-INFINITY);
    for (size_t i = 0; i < sensor->parts.count; i++) {
        struct mover zone = shape_mover(sensor->parts.items[i], query->frames);
        mover_widen(&zone, &low, &high);
    }
    query->box = bounds_between(low, high);
    for (struct bvh_walk walk = bvh_walk(&bvh->tree, query->box); bvh_next(&walk);)
        if (can_sense(query, bvh->primitives.items[walk.item].body))
            add_sighting(query, bvh->primitives.items[walk.item].body, walk.item);
}

struct visit sensor_query_visits(struct sensor_query *query)
{
    if (query->sightings.count > 1)
        qsort(query->sightings.items, query->sightings.count, sizeof(uint64_t), compare_uint64);
    return (struct visit){0};
}

bool sensor_query_next(const struct sensor_query *query, struct visit *visit)
{
    const uint64_t *sightings = query->sightings.items;
    visit->first = visit->end;
    if (visit->first == query->sightings.count)
        return false;
    visit->body = (uint32_t)(sightings[visit->first] >> 32);
    while (visit->end < query->sightings.count && sightings[visit->end] >> 32 == visit->body)
        visit->end++;
    for (int end = 0; end < 2; end++) {
        visit->frames[end] = body_frame(query->bvh->model, query->move.at[end], visit->body);
        visit->sensor_frames[end] = query->frames[end];
    }
    return true;
}

static void pass_element(struct sensor_query *query, const struct mover *zone,
                         const struct soft_body *soft, const struct soft_element *element)
{
    struct rounded ends[2];
    dvec3 low = vec_all(INFINITY), high = vec_all(-INFINITY);
    for (int end = 0; end < 2; end++) {
        ends[end] = element_rounded(soft, element, query->move.at[end]);
        rounded_widen(&ends[end], &low, &high);
    }
    struct bounds box = bounds_between(low, high);
    if (bounds_overlap(&box, &query->box))
        swept_overlap_of_rounded(&query->stays, zone, ends);
}

static void pass_primitive(struct sensor_query *query, const struct visit *visit,
                           const struct mover *zone, const struct bvh_primitive *primitive)
{
    const struct soft_body *soft = model_owner(query->bvh->model, visit->body);
    for (uint32_t i = 0; soft && !query->stays.unbroken && i < soft->element_count; i++)
        pass_element(query, zone, soft, &soft->elements[i]);
    if (!soft) {
        struct mover mover = shape_mover(primitive->shape, visit->frames);
        swept_overlap_of_shapes(&query->stays, zone, &mover);
    }
}

/* Every element is asked, because a soft body may be in several pieces. */
static bool encloses_an_element(const struct sensor_query *query, const struct mover *zone,
                                const struct soft_body *soft, double time)
{
    if (zone->shape->geometry.kind != GEOMETRY_SURFACE)
        return false;
    const struct kinematics *const *at = query->move.at;
    for (uint32_t i = 0; i < soft->element_count; i++) {
        uint32_t corner = soft->first + soft->elements[i].corners[0];
        dvec3 point = point_between(at[0]->position[corner], at[1]->position[corner], time);
        struct bounds box = bounds_between(point, point);
        if (bounds_overlap(&box, &query->box) && mover_encloses(zone, point, time))
            return true;
    }
    return false;
}

/* Whether one lies wholly in the other, at a time when they do not touch. */
static bool is_nested(const struct sensor_query *query, const struct visit *visit,
                      const struct mover *zone, const struct bvh_primitive *primitive,
                      struct stay gap)
{
    const struct soft_body *soft = model_owner(query->bvh->model, visit->body);
    double time = (gap.from + gap.to) / 2;
    if (!soft) {
        struct mover mover = shape_mover(primitive->shape, visit->frames);
        return mover_encloses(zone, mover_point(&mover, time), time) ||
               mover_encloses(&mover, mover_point(zone, time), time);
    }
    const struct kinematics *const *at = query->move.at;
    /* Its outline is known at the ends, so a gap is judged at one that it reaches. */
    int end = gap.to == 1;
    return encloses_an_element(query, zone, soft, time) ||
           ((end || gap.from == 0) && soft_encloses(soft, at[end], mover_point(zone, end)));
}

/* NULL for a body that was only expected. */
static const struct bvh_primitive *sighted(const struct sensor_query *query, size_t sighting)
{
    uint32_t index = (uint32_t)query->sightings.items[sighting];
    return index == NO_INDEX ? NULL : &query->bvh->primitives.items[index];
}

static void fill_if_nested(struct sensor_query *query, const struct visit *visit, struct stay gap)
{
    const struct list *shapes = &query->sensor->parts;
    for (size_t s = 0; gap.from < gap.to && s < shapes->count; s++) {
        struct mover zone = shape_mover(shapes->items[s], visit->sensor_frames);
        for (size_t i = visit->first; i < visit->end && sighted(query, i); i++) {
            if (is_nested(query, visit, &zone, sighted(query, i), gap)) {
                ARRAY_APPEND(query->stays.arena, query->stays.list, gap);
                return;
            }
        }
    }
}

static int compare_stays(const void *a, const void *b)
{
    double left = ((const struct stay *)a)->from, right = ((const struct stay *)b)->from;
    return (left > right) - (left < right);
}

static void join_stays(struct stays *stays)
{
    if (stays->list.count < 2)
        return;
    struct stay *items = stays->list.items;
    qsort(items, stays->list.count, sizeof *items, compare_stays);
    size_t last = 0;
    for (size_t i = 1; i < stays->list.count; i++) {
        if (items[i].from <= items[last].to + seam)
            items[last].to = scalar_max(items[last].to, items[i].to);
        else
            items[++last] = items[i];
    }
    stays->list.count = last + 1;
}

static void forget_stays(struct stays *stays)
{
    stays->list.count = 0;
    stays->unbroken = false;
}

void sensor_query_follow(struct sensor_query *query, const struct visit *visit)
{
    const struct list *shapes = &query->sensor->parts;
    struct stays *stays = &query->stays;
    forget_stays(stays);
    for (size_t s = 0; s < shapes->count; s++) {
        struct mover zone = shape_mover(shapes->items[s], visit->sensor_frames);
        for (size_t i = visit->first; !stays->unbroken && i < visit->end && sighted(query, i); i++)
            pass_primitive(query, visit, &zone, sighted(query, i));
    }
    join_stays(stays);
    for (size_t i = 0, count = stays->list.count; i <= count; i++)
        fill_if_nested(query, visit,
                       (struct stay){i > 0 ? stays->list.items[i - 1].to : 0,
                                     i < count ? stays->list.items[i].from : 1});
    join_stays(stays);
}

bool sensor_query_holds_particle(struct sensor_query *query, const struct soft_body *soft,
                                 uint32_t particle)
{
    const struct list *shapes = &query->sensor->parts;
    forget_stays(&query->stays);
    for (size_t s = 0; s < shapes->count; s++) {
        struct mover zone = shape_mover(shapes->items[s], query->frames);
        pass_element(query, &zone, soft, &(struct soft_element){{particle}, 1});
        if (query->stays.list.count ||
            mover_encloses(&zone, query->move.at[1]->position[soft->first + particle], 1))
            return true;
    }
    return false;
}
