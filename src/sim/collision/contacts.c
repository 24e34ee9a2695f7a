/* The passes over all of a world's contacts. */
#include <string.h>

#include "sim/base/parallel.h"
#include "sim/dynamics/kinematic.h"

struct expecting {
    struct world *world;
    double h;
};

static void expect_strides(void *context, struct span_of_work span)
{
    const struct expecting *expecting = context;
    const struct world *world = expecting->world;
    for (uint32_t body = (uint32_t)span.first; body < span.end; body++) {
        struct stride *stride = &world->contacts.strides[body];
        *stride = stride_expected(&world->model->dynamics[body], world_pace(world, body),
                                  state_is_free(&world->state, body) ? world->loading.net[body]
                                                                     : (struct screw){0},
                                  expecting->h);
        if (body_is_driven(&world->state, body))
            stride->slack = driven_swerve(world, body, world->constraints.step).distance;
    }
}

static void anticipate(void *context, struct span_of_work span)
{
    const struct world *world = context;
    const struct contacts *contacts = &world->contacts;
    for (size_t i = span.first; i < span.end; i++) {
        struct contact *contact = &contacts->list.items[i];
        uint32_t a = contact->body[0], b = contact->body[1];
        if (state_pair_waits(&world->state, a, b))
            continue;
        if (contacts->any_disturbed && (contacts->disturbed[a] || contacts->disturbed[b])) {
            contact->clearance = -INFINITY;
            contact->born_deep = true; /* until it is measured */
        }
        struct encounter encounter = encounter_now(contact, &world->state.bodies);
        contact_anticipate(contacts, contact, &encounter, &contacts->strides[a],
                           &contacts->strides[b]);
        contact->linked = contact->live && (world_can_push(world, a) || world_can_push(world, b));
    }
}

/* Whether the body at this end may pass through the shape at the other. */
static bool may_pass(const struct model *model, const struct contact *contact, int end)
{
    return model->colliders.items[contact->collider[!end]].one_way;
}

static void find_sheltered(struct world *world)
{
    const struct model *model = world->model;
    struct contacts *contacts = &world->contacts;
    bool *through = contacts->passing_through;
    memset(through, 0, model->body_count * sizeof *through);
    ARRAY_EACH(const struct contact, contact, contacts->list) {
        struct encounter encounter = encounter_now(contact, &world->state.bodies);
        if (contact_is_passing_through(contact, model, &encounter))
            for (int end = 0; end < 2; end++)
                through[contact->body[end]] |= may_pass(model, contact, end);
    }
    ARRAY_EACH(struct contact, contact, contacts->list) {
        contact->sheltered = false;
        for (int end = 0; end < 2; end++)
            contact->sheltered |= through[contact->body[end]] && may_pass(model, contact, end) &&
                                  contact_load(contacts, contact) == 0;
        if (contact->sheltered)
            contact->clearance = -INFINITY;
    }
}

void contacts_anticipate(struct world *world, double h)
{
    struct contacts *contacts = &world->contacts;
    parallel_parts(world->machine.threads, world->model->rigid_count, expect_strides,
                   &(struct expecting){world, h});
    contacts_pair_up(world);
    if (contacts->passing_through)
        find_sheltered(world);
    parallel_blocks(world->machine.threads, contacts->list.count, CONTACT_GRAIN, anticipate, world);
    if (contacts->any_disturbed)
        memset(contacts->disturbed, 0, world->model->body_count * sizeof(bool));
    contacts->any_disturbed = false;
}

static void count_touches(const struct contacts *contacts, struct contact *contact)
{
    double touching = UNMOVED * contact->size;
    const struct patch *patches = contact_patches(contacts, contact);
    contact->touches = 0;
    for (int patch = 0; contact->least_gap <= touching && patch < contact->patch_count; patch++)
        for (int i = 0; i < patches[patch].count; i++)
            contact->touches += patches[patch].points[i].gap <= touching;
}

static void tally(const struct contacts *contacts, struct span_of_work span, bool counts_born_deep)
{
    struct contact_tally tally = {.deepest = NO_INDEX};
    for (uint32_t i = (uint32_t)span.first; i < span.end; i++) {
        struct contact *contact = &contacts->list.items[i];
        count_touches(contacts, contact);
        tally.touches += contact->touches;
        tally.max_depth = scalar_max(tally.max_depth, -contact->sunk);
        if (-contact->sunk > tally.worst * contact->size &&
            (!contact->born_deep || counts_born_deep)) {
            tally.worst = -contact->sunk / contact->size;
            tally.deepest = i;
        }
    }
    contacts->tallies.items[span.block] = tally;
}

static void tally_blocks(struct world *world, block_job job)
{
    struct contacts *contacts = &world->contacts;
    size_t count = contacts->list.count;
    if (ARRAY_RESIZE(&world->arena, contacts->tallies, (count + CONTACT_GRAIN - 1) / CONTACT_GRAIN))
        parallel_blocks(world->machine.threads, count, CONTACT_GRAIN, job, world);
    else
        contacts->list.count = contacts->tallies.count = 0;
}

static void tally_start(void *context, struct span_of_work span)
{
    tally(&((const struct world *)context)->contacts, span, true);
}

void contacts_tally_start(struct world *world)
{
    tally_blocks(world, tally_start);
}

static void measure_strides(void *context, struct span_of_work span)
{
    const struct world *world = context;
    const struct kinematics *from = &world->constraints.start, *to = &world->state.bodies;
    for (size_t i = span.first; i < span.end; i++)
        world->contacts.strides[i] = stride_between(from->position[i], from->orientation[i],
                                                    to->position[i], to->orientation[i]);
}

static void follow(void *context, struct span_of_work span)
{
    const struct world *world = context;
    const struct contacts *contacts = &world->contacts;
    for (size_t i = span.first; i < span.end; i++) {
        struct contact *contact = &contacts->list.items[i];
        if (!contact->advanced &&
            !state_pair_waits(&world->state, contact->body[0], contact->body[1])) {
            struct encounter encounter = encounter_now(contact, &world->state.bodies);
            contact_follow(contacts, contact, &encounter, &contacts->strides[contact->body[0]],
                           &contacts->strides[contact->body[1]]);
        }
        contact->advanced = false;
    }
    tally(contacts, span, false);
}

void contacts_follow(struct world *world)
{
    if (world->contacts.list.count)
        parallel_parts(world->machine.threads, world->model->rigid_count, measure_strides, world);
    tally_blocks(world, follow);
}
