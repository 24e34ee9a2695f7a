#include "sim/diagnose/coincident.h"

#include <stdlib.h>
#include <xxhash.h>

#include "sim/events/event.h"
#include "sim/joints/joint.h"
#include "sim/measure/measurement.h"
#include "sim/model/model.h"

/* So many are eased apart at little cost, and may be meant. */
enum { MAX_COINCIDENT = 64, MAX_PAIRS = MAX_COINCIDENT * (MAX_COINCIDENT - 1) / 2 };

/* Bodies with equal spots overlap. A convex shape holds its own centre; meshes, rigid or soft, may
 * nest as shells do, so they must be of one size as well. */
struct spot {
    dvec3 center;
    double mesh_size;
};

struct occupant {
    struct spot spot;
    uint64_t layer_bits, accepted_bits;
    uint32_t body; /* of a soft body, its first particle */
};

struct survey {
    const struct model *model;
    struct arena arena;
    bool *moved; /* by body: an event takes it away before the first step */
    ARRAY_OF(struct occupant) occupants;
};

static bool is_overlap_meant(const struct model *model)
{
    for (size_t i = 0; i < model->expectations.count; i++)
        if (((const struct expectation *)model->expectations.items[i])->finding ==
            FINDING_INITIAL_OVERLAP)
            return true;
    return finding_severity(FINDING_INITIAL_OVERLAP, &model->diagnostics) == SEVERITY_NOTE;
}

static void mark_moved(struct survey *survey)
{
    const struct list *events = &survey->model->timed_events;
    for (size_t i = 0; i < events->count; i++) {
        const struct event *event = events->items[i];
        uint32_t body = event->set && is_given(event->set->position.x) ? event->set->body
                        : event->disable                               ? event->body
                                                                       : NO_INDEX;
        if (event->tick == 0 && body != NO_INDEX)
            survey->moved[model_first_body(survey->model, body)] = true;
    }
}

static void add_occupant(struct survey *survey, uint32_t index, struct spot spot)
{
    const struct body *body = model_whole_body(survey->model, index);
    spot.center = vec_add(spot.center, vec_zero()); /* so that no zero is negative */
    struct occupant occupant = {spot, body->layer_bits, body->accepted_bits, index};
    if (body->type == BODY_DYNAMIC && body->enabled && !is_given(body->one_way.x) &&
        !survey->moved[index])
        ARRAY_APPEND(&survey->arena, survey->occupants, occupant);
}

static void gather_occupants(struct survey *survey)
{
    const struct model *model = survey->model;
    for (uint32_t i = 0; i < model->rigid_count; i++) {
        if (model->colliders.first[i] == model->colliders.first[i + 1])
            continue;
        const struct collider *collider = &model->colliders.items[model->colliders.first[i]];
        struct body_start start = body_start(model_body(model, i));
        add_occupant(
            survey, i,
            (struct spot){vec_add(start.center, quat_rotate(start.orientation, collider->offset)),
                          collider->geometry->kind == GEOMETRY_SURFACE
                              ? collider->geometry->outer_radius
                              : 0});
    }
    for (uint32_t i = 0; i < model->soft_bodies.count; i++) {
        const struct soft_body *soft = model_soft(model, i);
        dvec3 first = body_start(model_body(model, soft->first)).center;
        dvec3 last = body_start(model_body(model, soft->first + soft->count - 1)).center;
        add_occupant(survey, soft->first,
                     (struct spot){vec_midpoint(first, last), vec_length(vec_sub(last, first))});
    }
}

/* Drops those whose spots hash as few others do, which in a sound scene leaves none to sort. */
static void keep_crowded(struct survey *survey)
{
    size_t count = survey->occupants.count, kept = 0;
    struct occupant *items = survey->occupants.items;
    uint32_t *tally = ARENA_NEW(&survey->arena, uint32_t, count);
    for (size_t i = 0; tally && i < count; i++)
        tally[XXH3_64bits(&items[i].spot, sizeof(struct spot)) % count]++;
    for (size_t i = 0; tally && i < count; i++)
        if (tally[XXH3_64bits(&items[i].spot, sizeof(struct spot)) % count] > MAX_COINCIDENT)
            items[kept++] = items[i];
    survey->occupants.count = kept;
}

static int compare_spots(const struct spot *a, const struct spot *b)
{
    for (int axis = 0; axis < 3; axis++)
        if (a->center.at[axis] != b->center.at[axis])
            return a->center.at[axis] < b->center.at[axis] ? -1 : 1;
    return (a->mesh_size > b->mesh_size) - (a->mesh_size < b->mesh_size);
}

static int compare_layers(const struct occupant *a, const struct occupant *b)
{
    int order = compare_uint64(&a->layer_bits, &b->layer_bits);
    return order ? order : compare_uint64(&a->accepted_bits, &b->accepted_bits);
}

static int compare_occupants(const void *a, const void *b)
{
    const struct occupant *left = a, *right = b;
    int order = compare_spots(&left->spot, &right->spot);
    order = order ? order : compare_layers(left, right);
    return order ? order : (left->body > right->body) - (left->body < right->body);
}

static bool are_jointed(const struct model *model, uint32_t a, uint32_t b)
{
    const struct joint_index *index = &model->joint_index;
    uint32_t body = joint_count_of(index, a) <= joint_count_of(index, b) ? a : b;
    for (uint32_t i = index->first[body]; i < index->first[body + 1]; i++) {
        const struct joint *joint = model->joints.items[index->joints[i]];
        if (joint->enabled && !joint->collide &&
            body_pair_key(joint->a, joint->b) == body_pair_key(a, b))
            return true;
    }
    return false;
}

/* Some occupants of one spot that have the same layers. */
struct run {
    const struct occupant *first, *end;
};

static struct run run_from(const struct occupant *first, const struct occupant *end)
{
    struct run run = {first, first};
    while (run.end < end && compare_layers(first, run.end) == 0)
        run.end++;
    return run;
}

/* Counts on from `pairs`, but not far past the limit. */
static size_t count_pairs(const struct model *model, struct run a, struct run b, size_t pairs)
{
    if (!(a.first->accepted_bits & b.first->layer_bits) ||
        !(b.first->accepted_bits & a.first->layer_bits))
        return pairs;
    for (const struct occupant *one = a.first; one < a.end && pairs <= MAX_PAIRS; one++)
        for (const struct occupant *other = a.first == b.first ? one + 1 : b.first; other < b.end;
             other++)
            pairs += bodies_may_collide(model, one->body, other->body) &&
                     !are_jointed(model, one->body, other->body);
    return pairs;
}

/* One of the occupants of a spot if too many pairs of them collide, or NULL. */
static const struct occupant *find_excess(const struct model *model, const struct occupant *first,
                                          const struct occupant *end)
{
    size_t pairs = 0;
    for (struct run a = run_from(first, end); a.first < end; a = run_from(a.end, end)) {
        for (struct run b = a; b.first < end; b = run_from(b.end, end)) {
            pairs = count_pairs(model, a, b, pairs);
            if (pairs > MAX_PAIRS)
                return b.end - 1;
        }
    }
    return NULL;
}

static bool check_spots(const struct survey *survey, struct setup *setup, const struct body **copy)
{
    const struct occupant *items = survey->occupants.items;
    for (size_t first = 0, end = 1; first < survey->occupants.count; first = end++) {
        while (end < survey->occupants.count &&
               compare_spots(&items[first].spot, &items[end].spot) == 0)
            end++;
        const struct occupant *excess = find_excess(survey->model, items + first, items + end);
        if (!excess)
            continue;
        dvec3 at = excess->spot.center;
        *copy = model_whole_body(survey->model, excess->body);
        return setup_fail(
            setup, "position",
            "%zu bodies that collide, such as \"%s\", all start at [%g, %g, %g]; give "
            "each copy a \"position\" of its own, as in [i, 0, 0]. If they are to "
            "pass through each other, give them layers",
            end - first, (*copy)->name, at.x, at.y, at.z);
    }
    return true;
}

bool coincident_check(struct setup *setup, const struct body **copy)
{
    const struct model *model = setup->model;
    *copy = NULL;
    if (model->rigid_count + model->soft_bodies.count <= MAX_COINCIDENT || is_overlap_meant(model))
        return true;
    struct survey survey = {.model = model};
    survey.moved = ARENA_NEW(&survey.arena, bool, model->body_count);
    if (survey.moved) {
        mark_moved(&survey);
        gather_occupants(&survey);
        keep_crowded(&survey);
    }
    if (survey.occupants.count)
        qsort(survey.occupants.items, survey.occupants.count, sizeof(struct occupant),
              compare_occupants);
    bool sound = !survey.arena.failed && check_spots(&survey, setup, copy);
    arena_free(&survey.arena);
    return sound;
}
