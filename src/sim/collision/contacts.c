/* The passes over all of a world's contacts. */
#include <string.h>

#include "sim/base/parallel.h"
#include "sim/collision/contacts.h"

/* A few contacts cost less to visit than to pass between the threads' caches. */
static void visit_blocks(struct contacts *contacts, block_job job)
{
    size_t count = contacts->list.count;
    parallel_blocks(count < MIN_FOR_THREADS ? 1 : contacts->machine->threads, count, CONTACT_GRAIN,
                    job, contacts);
}

static void predict_block(void *context, struct work_range span)
{
    const struct contacts *contacts = context;
    for (size_t i = span.first; i < span.end; i++) {
        struct contact *contact = &contacts->list.items[i];
        uint32_t a = contact->body[0], b = contact->body[1];
        if (state_pair_waits(contacts->state, a, b))
            continue;
        if (contacts->any_disturbed && (contacts->disturbed[a] || contacts->disturbed[b])) {
            contact->clearance = -INFINITY;
            contact->initial_overlap = true; /* until it is measured */
        }
        struct relative_pose pose = relative_pose_now(contact, &contacts->state->bodies);
        contact_predict(contacts, contact, &pose, &contacts->displacements[a],
                        &contacts->displacements[b]);
        contact->linked = contact->live && (state_can_push(contacts->state, contacts->model, a) ||
                                            state_can_push(contacts->state, contacts->model, b));
    }
}

/* Whether the body at this end may pass through the shape at the other. */
static bool may_pass(const struct model *model, const struct contact *contact, int end)
{
    return model->colliders.items[contact->collider[!end]].one_way;
}

static void mark_front_edge_skips(struct contacts *contacts)
{
    const struct model *model = contacts->model;
    bool *through = contacts->passing_through;
    memset(through, 0, model->body_count * sizeof *through);
    ARRAY_EACH(const struct contact, contact, contacts->list) {
        struct relative_pose pose = relative_pose_now(contact, &contacts->state->bodies);
        if (contact_is_passing_through(contact, model, &pose))
            for (int end = 0; end < 2; end++)
                through[contact->body[end]] |= may_pass(model, contact, end);
    }
    ARRAY_EACH(struct contact, contact, contacts->list) {
        contact->skips_front_edges = false;
        for (int end = 0; end < 2; end++)
            contact->skips_front_edges |= through[contact->body[end]] &&
                                          may_pass(model, contact, end) &&
                                          contact_normal_force(contacts, contact) == 0;
        if (contact->skips_front_edges)
            contact->clearance = -INFINITY;
    }
}

void contacts_predict(struct contacts *contacts)
{
    contacts_update_pairs(contacts);
    if (contacts->passing_through)
        mark_front_edge_skips(contacts);
    visit_blocks(contacts, predict_block);
    if (contacts->any_disturbed)
        memset(contacts->disturbed, 0, contacts->model->body_count * sizeof(bool));
    contacts->any_disturbed = false;
}

static void count_touches(const struct contacts *contacts, struct contact *contact)
{
    double touching = CONTACT_SLOP * contact->size;
    const struct contact_manifold *manifolds = contact_manifolds(contacts, contact);
    contact->touches = 0;
    for (int manifold = 0; contact->min_gap <= touching && manifold < contact->manifold_count;
         manifold++)
        for (int i = 0; i < manifolds[manifold].count; i++)
            contact->touches += manifolds[manifold].points[i].gap <= touching;
}

static void tally(const struct contacts *contacts, struct work_range span,
                  bool counts_initial_overlaps)
{
    struct contact_tally tally = {.deepest = NO_INDEX};
    for (uint32_t i = (uint32_t)span.first; i < span.end; i++) {
        struct contact *contact = &contacts->list.items[i];
        count_touches(contacts, contact);
        tally.touches += contact->touches;
        tally.max_depth = scalar_max(tally.max_depth, -contact->overlap_gap);
        if (-contact->overlap_gap > tally.worst * contact->size &&
            (!contact->initial_overlap || counts_initial_overlaps)) {
            tally.worst = -contact->overlap_gap / contact->size;
            tally.deepest = i;
        }
    }
    contacts->tallies.items[span.block] = tally;
}

static void tally_blocks(struct contacts *contacts, block_job job)
{
    size_t count = contacts->list.count;
    if (ARRAY_RESIZE(contacts->arena, contacts->tallies,
                     (count + CONTACT_GRAIN - 1) / CONTACT_GRAIN))
        visit_blocks(contacts, job);
    else
        contacts->list.count = contacts->tallies.count = 0;
}

static void tally_start(void *context, struct work_range span)
{
    tally(context, span, true);
}

void contacts_tally_start(struct contacts *contacts)
{
    tally_blocks(contacts, tally_start);
}

static void update_block(void *context, struct work_range span)
{
    const struct contacts *contacts = context;
    for (size_t i = span.first; i < span.end; i++) {
        struct contact *contact = &contacts->list.items[i];
        if (!contact->advanced &&
            !state_pair_waits(contacts->state, contact->body[0], contact->body[1])) {
            struct relative_pose pose = relative_pose_now(contact, &contacts->state->bodies);
            contact_update(contacts, contact, &pose, &contacts->displacements[contact->body[0]],
                           &contacts->displacements[contact->body[1]]);
        }
        contact->advanced = false;
    }
    tally(contacts, span, false);
}

void contacts_update(struct contacts *contacts)
{
    tally_blocks(contacts, update_block);
}

void contacts_mix_surfaces(struct contacts *contacts)
{
    ARRAY_EACH(struct contact, contact, contacts->list) {
        struct contact fresh =
            contact_between(contacts->model, contact->collider[0], contact->collider[1]);
        contact->friction = fresh.friction;
        contact->static_friction = fresh.static_friction;
        contact->rolling_friction = fresh.rolling_friction;
        contact->restitution = fresh.restitution;
    }
}
