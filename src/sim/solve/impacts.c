/* The impacts of a step, in order. */
#include <stdlib.h>

#include "sim/world.h"

/* For one body in one step. What is left is solved with the step, all at once and with no bounce.
 */
enum { MOST_STRIKES = 256, MOST_STRIKES_IN_A_CROWD = 8 };
/* So it is once a body's impacts have been this costly to find, for each strike that it may have. A
 * jammed body is struck again at once, to no end, so each jam counts for much. */
enum { TOIL_TO_A_STRIKE = 64, TOIL_OF_A_JAM = TOIL_TO_A_STRIKE * MOST_STRIKES / 8 };

void impacts_create(struct world *world)
{
    struct impacts *impacts = &world->constraints.impacts;
    impacts->bodies = ARENA_NEW(&world->arena, struct struck_body, world->model->body_count);
    for (uint32_t i = 0; impacts->bodies && i < world->model->body_count; i++)
        impacts->bodies[i].node = NO_INDEX;
}

static bool comes_first(const struct impact *a, const struct impact *b)
{
    if (a->time != b->time)
        return a->time < b->time;
    return body_pair_key(a->collider[0], a->collider[1]) <
           body_pair_key(b->collider[0], b->collider[1]);
}

static void enqueue(struct world *world, struct impact impact)
{
    struct impacts *impacts = &world->constraints.impacts;
    if (!ARRAY_APPEND(&world->arena, impacts->queue, impact))
        return;
    struct impact *heap = impacts->queue.items;
    size_t at = impacts->queue.count - 1;
    for (; at > 0 && comes_first(&impact, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = impact;
}

static struct impact dequeue(struct impacts *impacts)
{
    struct impact *heap = impacts->queue.items;
    size_t count = --impacts->queue.count, at = 0;
    struct impact first = heap[0], last = heap[count];
    for (size_t child = 1; child < count; child = 2 * at + 1) {
        child += child + 1 < count && comes_first(&heap[child + 1], &heap[child]);
        if (!comes_first(&heap[child], &last))
            break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = last;
    return first;
}

static uint32_t strikes_of(const struct world *world, const uint32_t collider[2])
{
    const struct struck_body *bodies = world->constraints.impacts.bodies;
    const struct collider *colliders = world->model->colliders.items;
    return bodies[colliders[collider[0]].body].strikes +
           bodies[colliders[collider[1]].body].strikes;
}

static bool is_in_a_crowd(const struct world *world, uint32_t body)
{
    const struct islands *islands = &world->constraints.islands;
    return islands->island[body] != NO_INDEX && islands->crowded[body];
}

static bool is_spent(const struct world *world, const struct contact *contact)
{
    const struct struck_body *bodies = world->constraints.impacts.bodies;
    bool spent = false;
    for (int side = 0; side < 2; side++) {
        const struct struck_body *body = &bodies[contact->body[side]];
        uint32_t most =
            is_in_a_crowd(world, contact->body[side]) ? MOST_STRIKES_IN_A_CROWD : MOST_STRIKES;
        spent |= body->strikes >= most || body->toil >= most * TOIL_TO_A_STRIKE;
    }
    return spent;
}

static double approach_of(const struct world *world, const struct contact *contact)
{
    const struct stride *strides = world->contacts.strides;
    return contact_travel(contact, world->model, encounter_now(contact, &world->state.bodies).apart,
                          &strides[contact->body[0]], &strides[contact->body[1]]);
}

struct contact impacts_contact(const struct world *world, uint32_t collider, uint32_t other)
{
    const struct contact *known = contacts_find(world, collider, other);
    struct contact contact = known ? *known : contact_between(world->model, collider, other);
    contact.crowded =
        is_in_a_crowd(world, contact.body[0]) || is_in_a_crowd(world, contact.body[1]);
    contact.approach = approach_of(world, &contact);
    return contact;
}

void impacts_find_neighbours(struct world *world, uint32_t collider)
{
    struct impacts *impacts = &world->constraints.impacts;
    struct scenery scenery = contacts_scenery(world);
    impacts->neighbours.count = 0;
    for (struct broad_search search = broad_search(&world->contacts.broad, &scenery, collider);
         broad_search_next(&search);)
        if (colliders_interact(world, collider, search.found))
            ARRAY_APPEND(&world->arena, impacts->neighbours, search.found);
    if (impacts->neighbours.count > 1)
        qsort(impacts->neighbours.items, impacts->neighbours.count, sizeof(uint64_t), compare_keys);
}

/* A crowd stops what does not bounce by itself, unless that is fast enough to go right through. */
static bool wants_impacts(const struct contact *contact)
{
    return !contact->crowded || contact_is_swift(contact);
}

static void note_body(struct world *world, uint32_t index, uint32_t strikes, double toil)
{
    struct impacts *impacts = &world->constraints.impacts;
    struct struck_body *body = &impacts->bodies[index];
    if (body->strikes == 0 && body->toil == 0)
        ARRAY_APPEND(&world->arena, impacts->noted, index);
    body->strikes += strikes;
    body->toil += toil;
}

static void foresee(struct world *world, const struct contact *contact, double from)
{
    if (is_spent(world, contact))
        return;
    double toil = 0, time = flights_find_impact(world, contact, from, &toil);
    for (int side = 0; toil > 0 && side < 2; side++)
        if (world_can_push(world, contact->body[side]))
            note_body(world, contact->body[side], 0, toil);
    if (time <= world->constraints.h)
        enqueue(world, (struct impact){time,
                                       {contact->collider[0], contact->collider[1]},
                                       strikes_of(world, contact->collider)});
}

static void note_strike(struct world *world, uint32_t body, double time, bool jammed)
{
    struct impacts *impacts = &world->constraints.impacts;
    struct broad *broad = &world->contacts.broad;
    const uint32_t *first = world->model->colliders.first;
    note_body(world, body, 1, jammed ? TOIL_OF_A_JAM : 0);
    impacts->bodies[body].time = time;

    contacts_expect_stride(world, body, world->constraints.h);
    struct scenery scenery = contacts_scenery(world);
    for (uint32_t collider = first[body]; collider < first[body + 1]; collider++) {
        if (broad_fit(broad, &scenery, collider)) {
            broad->moved[collider] = true;
            broad_file(broad, &collider, 1);
        }
    }
}

static void foresee_anew(struct world *world, uint32_t body, double time)
{
    const struct impacts *impacts = &world->constraints.impacts;
    const uint32_t *first = world->model->colliders.first;
    for (uint32_t collider = first[body]; collider < first[body + 1]; collider++) {
        impacts_find_neighbours(world, collider);
        ARRAY_EACH(const uint64_t, other, impacts->neighbours) {
            struct contact contact = impacts_contact(world, collider, (uint32_t)*other);
            contact.struck =
                impacts->bodies[world->model->colliders.items[*other].body].time == time;
            if (wants_impacts(&contact))
                foresee(world, &contact, time);
        }
    }
}

/* A struck body's start is no place that it has been, and may lie inside another. So its patches
 * are taken after the last strike, and their gaps traced back from there. */
static void revise_contact(struct world *world, struct contact *contact)
{
    const struct struck_body *bodies = world->constraints.impacts.bodies;
    double time = scalar_max(bodies[contact->body[0]].time, bodies[contact->body[1]].time);
    struct party party = {.contact = *contact};
    party_place(world, &party, time);
    contact->struck = true;
    contact->spent = is_spent(world, contact);
    contact->approach = approach_of(world, contact) + UNMOVED * contact->size;
    contacts_refresh(world, contact, &party.encounter);
    contact->live = contact->least_gap <= contact->approach;
    patches_move(contact_patches(&world->contacts, contact), contact->patch_count,
                 party.encounter.apart, screw_scale(party.velocity[0], -time),
                 screw_scale(party.velocity[1], -time));
}

bool impacts_play(struct world *world)
{
    struct impacts *impacts = &world->constraints.impacts;
    const struct system *system = &world->constraints.benches[0].system;
    ARRAY_EACH(const struct bond, bond, world->constraints.live) {
        const struct contact *contact = &world->contacts.list.items[bond->index];
        if ((!bond->crowded || bond->swift) && flights_may_strike(world, contact))
            foresee(world, contact, 0);
    }
    bool any = false;
    while (impacts->queue.count) {
        struct impact impact = dequeue(impacts);
        if (impact.strikes != strikes_of(world, impact.collider))
            continue;
        bool jammed = !strike(world, &impact);
        any |= system->members.count > 0;
        ARRAY_EACH(const struct member, member, system->members)
            note_strike(world, member->body, impact.time, jammed);
        ARRAY_EACH(const struct member, member, system->members)
            foresee_anew(world, member->body, impact.time);
    }
    if (any) {
        contacts_pair_up(world);
        ARRAY_EACH(struct contact, contact, world->contacts.list)
            if (strikes_of(world, contact->collider))
                revise_contact(world, contact);
    }
    ARRAY_EACH(const uint32_t, body, impacts->noted)
        impacts->bodies[*body] = (struct struck_body){.node = NO_INDEX};
    impacts->noted.count = 0;
    return any;
}
