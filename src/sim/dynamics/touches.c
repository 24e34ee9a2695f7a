#include "sim/dynamics/touches.h"

#include <assert.h>
#include <stdlib.h>

#include "sim/dynamics/kinematic_touches.h"

/* A touch is reported from the side of the body that comes first in the scene. */
void touches_add(struct stepper *stepper, const uint32_t body[2], dvec3 center, struct touch touch)
{
    assert(body[0] != body[1]);
    bool swapped = body[0] > body[1];
    touch.body[0] = body[swapped];
    touch.body[1] = body[!swapped];
    touch.point = vec_add(touch.point, center);
    if (swapped) {
        touch.normal = vec_sub(vec_zero(), touch.normal);
        touch.force = vec_sub(vec_zero(), touch.force);
    }
    ARRAY_APPEND(&stepper->arena, stepper->touches.list, touch);
}

static struct touch touch_at(const struct contact_manifold *manifold,
                             const struct contact_point *point)
{
    return (struct touch){
        .point = point->arm,
        .normal = manifold->normal,
        .depth = scalar_max(0, -point->gap),
        .force = vec_add_scaled(point->friction, manifold->normal, point->normal_force)};
}

void touches_note_impact(struct stepper *stepper, const struct impact_record *record)
{
    const struct contact_manifold *manifold = &record->manifold;
    for (int i = 0; stepper->model->watches_contacts && i < manifold->count; i++) {
        struct touch touch = touch_at(manifold, &manifold->points[i]);
        touch.force = vec_scale(touch.force, 1 / stepper->model->settings.dt);
        touch.of_impact = true;
        if (manifold->points[i].normal_force > 0)
            touches_add(stepper, record->body, record->center[0], touch);
    }
}

static bool is_asleep(const struct stepper *stepper, const struct contact *contact)
{
    return stepper->state.status[contact->body[0]] == STATUS_ASLEEP ||
           stepper->state.status[contact->body[1]] == STATUS_ASLEEP;
}

/* Each point keeps its force of the last step, plus an equal part of what the tick's mean force
 * differs from their sum by. A sleeping contact keeps its forces as they are. */
static void note_contact(struct stepper *stepper, struct contact *contact)
{
    const struct contact_manifold *manifolds = contact_manifolds(&stepper->contacts, contact);
    double max_gap = scalar_max(contact->min_gap, CONTACT_SLOP * contact->size);
    assert(contact->manifold_count <= MAX_MANIFOLDS);
    struct touch touches[MAX_MANIFOLDS * MAX_POINTS];
    int count = 0;
    dvec3 remainder = vec_scale(contact->impulse, 1 / stepper->model->settings.dt);
    for (const struct contact_manifold *manifold = manifolds;
         manifold < manifolds + contact->manifold_count; manifold++) {
        for (int i = 0; i < manifold->count; i++) {
            if (manifold->points[i].gap <= max_gap) {
                touches[count] = touch_at(manifold, &manifold->points[i]);
                remainder = vec_sub(remainder, touches[count++].force);
            }
        }
    }
    if (count == 0)
        touches[count++] = (struct touch){.normal = vec_normalize(remainder)};
    bool kept = vec_is_zero(contact->impulse) && is_asleep(stepper, contact);
    for (int i = 0; i < count; i++) {
        touches[i].force = vec_add_scaled(touches[i].force, remainder, kept ? 0 : 1.0 / count);
        touches_add(stepper, contact->body, stepper->state.bodies.position[contact->body[0]],
                    touches[i]);
    }
    contact->impulse = vec_zero();
}

static void list_touching_pairs(struct stepper *stepper)
{
    struct state *state = &stepper->state;
    if (!ARRAY_RESIZE(state->arena, state->touching, stepper->touches.list.count))
        return;
    uint64_t *keys = state->touching.items;
    for (size_t i = 0; i < stepper->touches.list.count; i++)
        keys[i] = body_pair_key(stepper->touches.list.items[i].body[0],
                                stepper->touches.list.items[i].body[1]);
    if (state->touching.count > 1)
        qsort(keys, state->touching.count, sizeof *keys, compare_uint64);
    state->touching.count = 0;
    for (size_t i = 0; i < stepper->touches.list.count; i++)
        if (i == 0 || keys[i] != keys[i - 1])
            keys[state->touching.count++] = keys[i];
}

void touches_measure(struct stepper *stepper)
{
    struct totals *totals = &stepper->state.totals;
    double worst = 0;
    stepper->deepest = NO_INDEX;
    ARRAY_EACH(const struct contact_tally, tally, stepper->contacts.tallies) {
        totals->contact_count += tally->touches;
        totals->max_depth = scalar_max(totals->max_depth, tally->max_depth);
        if (tally->worst > worst) {
            worst = tally->worst;
            stepper->deepest = tally->deepest;
        }
    }
    if (!stepper->model->watches_contacts)
        return;
    ARRAY_EACH(struct contact, contact, stepper->contacts.list)
        if (contact->touches || !vec_is_zero(contact->impulse))
            note_contact(stepper, contact);
    kinematic_touches_find(stepper);
    list_touching_pairs(stepper);
    if (stepper->model->sums_contact_forces)
        state_sum_touches(&stepper->state, stepper->touches.list.items,
                          stepper->touches.list.count);
}
