#include "sim/query/sensor_query.h"

#include <stdlib.h>

/* Stays that are less than this share of a move apart are one. */
static const double seam = 1e-9;

static bool can_sense(const struct lookout *lookout, uint32_t index)
{
    const struct model *model = lookout->atlas->model;
    const struct sensor_volume *sensor = lookout->sensor;
    const struct body *body = model_body(model, index);
    return lookout->state->status[index] != STATUS_DISABLED &&
           (lookout->state->type[index] != BODY_STATIC || model_owner(model, index)) &&
           index != whole_body(model, sensor->body) && (sensor->accepted_bits & body->layer_bits) &&
           (!sensor->layers.items || (sensor->layer_bits & body->accepted_bits));
}

static void add_sighting(struct lookout *lookout, uint32_t body, uint32_t landmark)
{
    ARRAY_APPEND(lookout->stays.arena, lookout->sightings, (uint64_t)body << 32 | landmark);
}

void lookout_expect(struct lookout *lookout, uint32_t body)
{
    add_sighting(lookout, body, NO_INDEX);
}

void lookout_search(struct lookout *lookout, const struct sensor_volume *sensor, bool on,
                    struct move move)
{
    const struct atlas *atlas = lookout->atlas;
    lookout->sensor = sensor;
    lookout->move = move;
    lookout->sightings.count = 0;
    for (int end = 0; end < 2; end++)
        lookout->frames[end] = pose_within(body_frame(atlas->model, move.at[end], sensor->body),
                                           (struct pose){sensor->position, sensor->rotation});
    if (!on ||
        (sensor->body != NO_INDEX && lookout->state->status[sensor->body] == STATUS_DISABLED))
        return;

    dvec3 low = vec_all(INFINITY), high = vec_all(-INFINITY);
    for (size_t i = 0; i < sensor->parts.count; i++) {
        struct mover zone = shape_mover(sensor->parts.items[i], lookout->frames);
        mover_widen(&zone, &low, &high);
    }
    lookout->box = bounds_between(low, high);
    for (struct tree_walk walk = tree_walk(&atlas->tree, lookout->box); tree_next(&walk);)
        if (can_sense(lookout, atlas->landmarks.items[walk.item].body))
            add_sighting(lookout, atlas->landmarks.items[walk.item].body, walk.item);
}

struct visit lookout_visits(struct lookout *lookout)
{
    if (lookout->sightings.count > 1)
        qsort(lookout->sightings.items, lookout->sightings.count, sizeof(uint64_t), compare_keys);
    return (struct visit){0};
}

bool lookout_next(const struct lookout *lookout, struct visit *visit)
{
    const uint64_t *sightings = lookout->sightings.items;
    visit->first = visit->end;
    if (visit->first == lookout->sightings.count)
        return false;
    visit->body = (uint32_t)(sightings[visit->first] >> 32);
    while (visit->end < lookout->sightings.count && sightings[visit->end] >> 32 == visit->body)
        visit->end++;
    for (int end = 0; end < 2; end++) {
        visit->frames[end] = body_frame(lookout->atlas->model, lookout->move.at[end], visit->body);
        visit->sensor_frames[end] = lookout->frames[end];
    }
    return true;
}

static void pass_element(struct lookout *lookout, const struct mover *zone,
                         const struct soft_body *soft, const struct soft_element *element)
{
    struct rounded ends[2];
    dvec3 low = vec_all(INFINITY), high = vec_all(-INFINITY);
    for (int end = 0; end < 2; end++) {
        ends[end] = element_rounded(soft, element, lookout->move.at[end]);
        rounded_widen(&ends[end], &low, &high);
    }
    struct bounds box = bounds_between(low, high);
    if (bounds_overlap(&box, &lookout->box))
        passage_of_rounded(&lookout->stays, zone, ends);
}

static void pass_landmark(struct lookout *lookout, const struct visit *visit,
                          const struct mover *zone, const struct landmark *landmark)
{
    const struct soft_body *soft = model_owner(lookout->atlas->model, visit->body);
    for (uint32_t i = 0; soft && !lookout->stays.unbroken && i < soft->element_count; i++)
        pass_element(lookout, zone, soft, &soft->elements[i]);
    if (!soft) {
        struct mover mover = shape_mover(landmark->shape, visit->frames);
        passage_of_shapes(&lookout->stays, zone, &mover);
    }
}

/* Every element is asked, because a soft body may be in several pieces. */
static bool encloses_an_element(const struct lookout *lookout, const struct mover *zone,
                                const struct soft_body *soft, double time)
{
    if (zone->shape->form.kind != FORM_SURFACE)
        return false;
    const struct kinematics *const *at = lookout->move.at;
    for (uint32_t i = 0; i < soft->element_count; i++) {
        uint32_t corner = soft->first + soft->elements[i].corners[0];
        dvec3 point = point_between(at[0]->position[corner], at[1]->position[corner], time);
        struct bounds box = bounds_between(point, point);
        if (bounds_overlap(&box, &lookout->box) && mover_encloses(zone, point, time))
            return true;
    }
    return false;
}

/* Whether one lies wholly in the other, at a time when they do not touch. */
static bool is_nested(const struct lookout *lookout, const struct visit *visit,
                      const struct mover *zone, const struct landmark *landmark, struct stay gap)
{
    const struct soft_body *soft = model_owner(lookout->atlas->model, visit->body);
    double time = (gap.from + gap.to) / 2;
    if (!soft) {
        struct mover mover = shape_mover(landmark->shape, visit->frames);
        return mover_encloses(zone, mover_point(&mover, time), time) ||
               mover_encloses(&mover, mover_point(zone, time), time);
    }
    const struct kinematics *const *at = lookout->move.at;
    /* Its outline is known at the ends, so a gap is judged at one that it reaches. */
    int end = gap.to == 1;
    return encloses_an_element(lookout, zone, soft, time) ||
           ((end || gap.from == 0) && soft_encloses(soft, at[end], mover_point(zone, end)));
}

/* NULL for a body that was only expected. */
static const struct landmark *sighted(const struct lookout *lookout, size_t sighting)
{
    uint32_t index = (uint32_t)lookout->sightings.items[sighting];
    return index == NO_INDEX ? NULL : &lookout->atlas->landmarks.items[index];
}

static void fill_if_nested(struct lookout *lookout, const struct visit *visit, struct stay gap)
{
    const struct list *shapes = &lookout->sensor->parts;
    for (size_t s = 0; gap.from < gap.to && s < shapes->count; s++) {
        struct mover zone = shape_mover(shapes->items[s], visit->sensor_frames);
        for (size_t i = visit->first; i < visit->end && sighted(lookout, i); i++) {
            if (is_nested(lookout, visit, &zone, sighted(lookout, i), gap)) {
                ARRAY_APPEND(lookout->stays.arena, lookout->stays.list, gap);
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

void lookout_follow(struct lookout *lookout, const struct visit *visit)
{
    const struct list *shapes = &lookout->sensor->parts;
    struct stays *stays = &lookout->stays;
    forget_stays(stays);
    for (size_t s = 0; s < shapes->count; s++) {
        struct mover zone = shape_mover(shapes->items[s], visit->sensor_frames);
        for (size_t i = visit->first; !stays->unbroken && i < visit->end && sighted(lookout, i);
             i++)
            pass_landmark(lookout, visit, &zone, sighted(lookout, i));
    }
    join_stays(stays);
    for (size_t i = 0, count = stays->list.count; i <= count; i++)
        fill_if_nested(lookout, visit,
                       (struct stay){i > 0 ? stays->list.items[i - 1].to : 0,
                                     i < count ? stays->list.items[i].from : 1});
    join_stays(stays);
}

bool lookout_holds_particle(struct lookout *lookout, const struct soft_body *soft,
                            uint32_t particle)
{
    const struct list *shapes = &lookout->sensor->parts;
    forget_stays(&lookout->stays);
    for (size_t s = 0; s < shapes->count; s++) {
        struct mover zone = shape_mover(shapes->items[s], lookout->frames);
        pass_element(lookout, &zone, soft, &(struct soft_element){{particle}, 1});
        if (lookout->stays.list.count ||
            mover_encloses(&zone, lookout->move.at[1]->position[soft->first + particle], 1))
            return true;
    }
    return false;
}
