/* Which pairs of colliders have a contact. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "sim/base/parallel.h"
#include "sim/collision/contacts.h"
#include "sim/joints/rows.h"

enum { FIT_GRAIN = 512, SEARCH_GRAIN = 128 };

void contacts_create(struct contacts *contacts, struct arena *arena, const struct model *model,
                     const struct state *state, const struct machine *machine)
{
    *contacts = (struct contacts){model, state, machine, arena, .finder_count = machine->threads};
    broad_phase_create(&contacts->broad_phase, arena, model);
    contacts->first = ARENA_NEW(arena, uint32_t, model->colliders.count + 1);
    contacts->displacements = ARENA_NEW(arena, struct displacement, model->body_count);
    contacts->disturbed = ARENA_NEW(arena, bool, model->body_count);
    for (uint32_t i = 0; i < model->colliders.count && !contacts->passing_through; i++)
        if (model->colliders.items[i].one_way)
            contacts->passing_through = ARENA_NEW(arena, bool, model->body_count);
    contacts->finders = ARENA_NEW(arena, struct pair_finder, (size_t)contacts->machine->threads);
    ARRAY_RESIZE(arena, contacts->manifolds, NO_MANIFOLD + 1);
    for (uint32_t body = 0; !arena->failed && body < model->body_count; body++)
        contacts_disturb(contacts, body);
}

void contacts_free(struct contacts *contacts)
{
    for (int i = 0; contacts->finders && i < contacts->finder_count; i++)
        arena_free(&contacts->finders[i].arena);
}

static struct broad_phase_view contacts_view(const struct contacts *contacts)
{
    return (struct broad_phase_view){contacts->model, contacts->state, contacts->displacements};
}

void contacts_disturb(struct contacts *contacts, uint32_t body)
{
    assert(body < contacts->model->body_count);
    const uint32_t *first = contacts->model->colliders.first;
    contacts->disturbed[body] = contacts->any_disturbed = true;
    for (uint32_t i = first[body]; i < first[body + 1]; i++)
        contacts->broad_phase.moved[i] = true;
}

/* Whether the two could push on each other, as their bodies are now. */
static bool colliders_interact(const struct contacts *contacts, uint32_t collider, uint32_t other)
{
    const struct state *state = contacts->state;
    const struct collider *colliders = contacts->model->colliders.items;
    uint32_t a = colliders[collider].body, b = colliders[other].body;
    return (state->type[a] == BODY_DYNAMIC || state->type[b] == BODY_DYNAMIC) &&
           state->status[a] != STATUS_DISABLED && state->status[b] != STATUS_DISABLED &&
           colliders_may_collide(contacts->model, &colliders[collider], &colliders[other]) &&
           !joints_exempt(contacts->model, contacts->state, a, b);
}

static uint64_t key_of(const struct model *model, uint32_t collider, uint32_t other)
{
    const struct collider *colliders = model->colliders.items;
    return collider_comes_first(&colliders[collider], &colliders[other])
               ? (uint64_t)collider << 32 | other
               : (uint64_t)other << 32 | collider;
}

/* The index of the key's contact, or of the one that it would come before. */
static uint32_t place_of(const struct contacts *contacts, uint64_t key)
{
    uint32_t low = contacts->first[key >> 32];
    for (uint32_t high = contacts->first[(key >> 32) + 1]; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (contacts->list.items[middle].collider[1] < (uint32_t)key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool has_contact(const struct contacts *contacts, uint64_t key)
{
    uint32_t place = place_of(contacts, key);
    return place < contacts->first[(key >> 32) + 1] &&
           contacts->list.items[place].collider[1] == (uint32_t)key;
}

static void fit_boxes(void *context, struct work_range span)
{
    struct contacts *contacts = context;
    struct broad_phase *broad_phase = &contacts->broad_phase;
    struct broad_phase_view view = contacts_view(contacts);
    for (uint32_t i = (uint32_t)span.first; i < span.end; i++) {
        uint32_t body = contacts->model->colliders.items[i].body;
        if (broad_phase->moved[i] || (contacts->state->type[body] != BODY_STATIC &&
                                      contacts->state->status[body] == STATUS_AWAKE))
            broad_phase->moved[i] |= broad_phase_fit(broad_phase, &view, i);
    }
}

static void find_new_pairs(void *context, struct work_range span)
{
    const struct contacts *contacts = context;
    assert(span.thread < contacts->finder_count);
    struct pair_finder *finder = &contacts->finders[span.thread];
    struct broad_phase_view view = contacts_view(contacts);
    for (size_t i = span.first; i < span.end; i++) {
        uint32_t collider = contacts->moved.items[i];
        for (struct broad_phase_search search =
                 broad_phase_search(&contacts->broad_phase, &view, collider);
             broad_phase_search_next(&search);) {
            /* Two colliders that have both moved find each other, so only the lower one reports. */
            if (search.found <= collider && contacts->broad_phase.moved[search.found])
                continue;
            uint64_t key = key_of(contacts->model, collider, search.found);
            if (!has_contact(contacts, key) &&
                colliders_interact(contacts, collider, search.found) &&
                broad_phase_are_near(&contacts->broad_phase, &view, collider, search.found))
                ARRAY_APPEND(&finder->arena, finder->found[FOUND_NEW], key);
        }
    }
}

/* Gathers all the threads' finds in the first finder, sorted so that threads change no result. */
static void collect_found(struct contacts *contacts, int kind)
{
    struct pair_finder *all = contacts->finders;
    for (struct pair_finder *finder = all + 1; finder < all + contacts->machine->threads;
         finder++) {
        ARRAY_EACH(const uint64_t, item, finder->found[kind])
            ARRAY_APPEND(&all->arena, all->found[kind], *item);
        finder->found[kind].count = 0;
        all->arena.failed |= finder->arena.failed;
    }
    contacts->arena->failed |= all->arena.failed;
    if (all->found[kind].count > 1)
        qsort(all->found[kind].items, all->found[kind].count, sizeof(uint64_t), compare_uint64);
}

static bool is_stale(const struct contacts *contacts, const struct broad_phase_view *view,
                     const struct contact *contact)
{
    uint32_t a = contact->collider[0], b = contact->collider[1];
    if ((!contacts->broad_phase.moved[a] && !contacts->broad_phase.moved[b]) || contact->advanced ||
        state_pair_waits(contacts->state, contact->body[0], contact->body[1]))
        return false;
    return !broad_phase_are_near(&contacts->broad_phase, view, a, b) ||
           (contacts->any_disturbed && !colliders_interact(contacts, a, b));
}

static void find_stale(void *context, struct work_range span)
{
    const struct contacts *contacts = context;
    struct pair_finder *finder = &contacts->finders[span.thread];
    struct broad_phase_view view = contacts_view(contacts);
    for (size_t i = span.first; i < span.end; i++)
        if (is_stale(contacts, &view, &contacts->list.items[i]))
            ARRAY_APPEND(&finder->arena, finder->found[FOUND_STALE], i);
}

/* Contacts that stay together when the list changes. */
struct contact_run {
    uint32_t from, to, count;
    uint32_t follower; /* the new pair that comes next, or NO_INDEX */
};

static void find_runs(struct contacts *contacts)
{
    const struct pair_finder *all = contacts->finders;
    const uint64_t *keys = all->found[FOUND_NEW].items, *stale = all->found[FOUND_STALE].items;
    size_t key_count = all->found[FOUND_NEW].count, stale_count = all->found[FOUND_STALE].count;
    uint32_t from = 0, to = 0, added = 0, dropped = 0, count = (uint32_t)contacts->list.count;
    contacts->runs.count = 0;
    for (size_t i = 0; i <= key_count + stale_count; i++) {
        uint32_t end = dropped < stale_count ? (uint32_t)stale[dropped] : count;
        uint32_t place = added < key_count ? place_of(contacts, keys[added]) : NO_INDEX;
        bool adds = place <= end;
        struct contact_run run = {from, to, (adds ? place : end) - from, adds ? added : NO_INDEX};
        ARRAY_APPEND(contacts->arena, contacts->runs, run);
        from += run.count + !adds;
        to += run.count + adds;
        *(adds ? &added : &dropped) += 1;
    }
}

static void move_run(struct contacts *contacts, const struct contact_run *run)
{
    memmove(contacts->list.items + run->to, contacts->list.items + run->from,
            run->count * sizeof(struct contact));
}

/* Drops the stale contacts and adds the new ones, and moves each of the others once. The order is
 * kept, so a run that moves up never lands on one that has yet to move down. */
static void splice_contacts(struct contacts *contacts)
{
    const struct pair_finder *all = contacts->finders;
    size_t most = contacts->list.count + all->found[FOUND_NEW].count;
    find_runs(contacts);
    if (contacts->arena->failed || !ARRAY_RESIZE(contacts->arena, contacts->list, most))
        return;
    const struct contact_run *runs = contacts->runs.items;
    for (size_t i = contacts->runs.count; i-- > 0;)
        if (runs[i].to > runs[i].from)
            move_run(contacts, &runs[i]);
    ARRAY_EACH(const struct contact_run, run, contacts->runs)
        if (run->to < run->from)
            move_run(contacts, run);
    ARRAY_EACH(const struct contact_run, run, contacts->runs) {
        if (run->follower == NO_INDEX)
            continue;
        uint64_t key = all->found[FOUND_NEW].items[run->follower];
        contacts->list.items[run->to + run->count] =
            contact_between(contacts->model, (uint32_t)(key >> 32), (uint32_t)key);
    }
    contacts->list.count = most - all->found[FOUND_STALE].count;
}

/* Puts the manifolds back in their contacts' order, in which they are read, and frees the storage
 * of contacts that have none. The permutation is applied in place, chain by chain, since a second
 * array would double the memory. */
static void compact_manifolds(struct contacts *contacts)
{
    struct arena scratch = {0};
    uint32_t *destination =
        ARENA_NEW(&scratch, uint32_t, contacts->manifolds.count); /* 0 to stay */
    if (!destination)
        return;
    uint32_t next = NO_MANIFOLD + 1;
    ARRAY_EACH(struct contact, contact, contacts->list) {
        for (uint32_t i = 0; i < contact->manifold_count; i++)
            destination[contact->first_manifold + i] = next + i;
        contact->first_manifold = contact->manifold_count ? next : NO_MANIFOLD;
        next +=
            contact->manifold_count ? (uint32_t)contact_max_manifolds(contact, contacts->model) : 0;
    }
    struct contact_manifold *manifolds = contacts->manifolds.items;
    for (uint32_t start = 0; start < contacts->manifolds.count; start++) {
        if (!destination[start] || destination[start] == start)
            continue;
        struct contact_manifold held[2];
        manifold_copy(&held[0], &manifolds[start]);
        for (uint32_t from = start, to = 0, hand = 0; (to = destination[from]) != 0;
             from = to, hand = !hand) {
            destination[from] = 0;
            if (destination[to])
                manifold_copy(&held[!hand], &manifolds[to]);
            manifold_copy(&manifolds[to], &held[hand]);
        }
    }
    contacts->manifolds.count = contacts->ordered_manifolds = next;
    arena_free(&scratch);
}

/* Manifolds that different threads claimed alternately cause false sharing. */
static bool manifolds_are_scattered(const struct contacts *contacts)
{
    return contacts->manifolds.count >
           contacts->ordered_manifolds + contacts->ordered_manifolds / 4 + 256;
}

/* The room for manifolds, by part of the list. */
struct census {
    const struct contacts *contacts;
    size_t used[MAX_PARTS], all[MAX_PARTS];
};

/* Also sets `first`, up to the collider of the part's last contact. */
static void take_census(void *context, struct work_range span)
{
    struct census *census = context;
    const struct contacts *contacts = census->contacts;
    const struct contact *list = contacts->list.items;
    uint32_t collider = span.first ? list[span.first - 1].collider[0] + 1 : 0;
    size_t used = 0, all = 0;
    for (size_t i = span.first; i < span.end; i++) {
        while (collider <= list[i].collider[0])
            contacts->first[collider++] = (uint32_t)i;
        size_t room = (size_t)contact_max_manifolds(&list[i], contacts->model);
        used += list[i].manifold_count ? room : 0;
        all += room;
    }
    census->used[span.block] = used;
    census->all[span.block] = all;
}

/* Indexes the contacts by collider, and finds how many manifolds they may claim. */
static void index_contacts(struct contacts *contacts)
{
    struct census census;
    census.contacts = contacts;
    size_t count = contacts->list.count, used = 0, all = 0;
    size_t parts = parallel_parts(contacts->machine->threads, count, take_census, &census);
    for (uint32_t collider = count ? contacts->list.items[count - 1].collider[0] + 1 : 0;
         collider <= contacts->model->colliders.count; collider++)
        contacts->first[collider] = (uint32_t)count;
    for (size_t part = 0; part < parts; part++) {
        used += census.used[part];
        all += census.all[part];
    }
    if (contacts->manifolds.count > used + used / 4 + 256 || manifolds_are_scattered(contacts))
        compact_manifolds(contacts);
    contacts->max_manifolds = contacts->manifolds.count + all - used;
}

/* The array cannot move while threads claim from it, so the worst case is reserved. Pages that are
 * never claimed are never touched, and take no memory. */
static void reserve_manifolds(struct contacts *contacts)
{
    size_t count = contacts->manifolds.count;
    if (!ARRAY_RESIZE(contacts->arena, contacts->manifolds, contacts->max_manifolds))
        contacts->list.count = 0;
    contacts->manifolds.count = count;
}

bool contacts_update_pairs(struct contacts *contacts)
{
    uint32_t count = contacts->model->colliders.count;
    parallel_blocks(contacts->machine->threads, count, FIT_GRAIN, fit_boxes, contacts);
    contacts->moved.count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (contacts->broad_phase.moved[i])
            ARRAY_APPEND(contacts->arena, contacts->moved, i);
    if (contacts->moved.count == 0) {
        if (manifolds_are_scattered(contacts))
            index_contacts(contacts);
        reserve_manifolds(contacts); /* a snapshot may have been restored */
        return false;
    }

    broad_phase_update_tree(&contacts->broad_phase, contacts->moved.items, contacts->moved.count);
    parallel_blocks(contacts->machine->threads, contacts->moved.count, SEARCH_GRAIN, find_new_pairs,
                    contacts);
    parallel_parts(contacts->machine->threads, contacts->list.count, find_stale, contacts);
    for (int kind = 0; kind < FOUND_KINDS; kind++)
        collect_found(contacts, kind);
    splice_contacts(contacts);
    for (int kind = 0; kind < FOUND_KINDS; kind++)
        contacts->finders->found[kind].count = 0;
    if (contacts->arena->failed)
        contacts->list.count = 0;
    index_contacts(contacts);
    reserve_manifolds(contacts);
    memset(contacts->broad_phase.moved, 0, count * sizeof(bool));
    return true;
}
