/* Which pairs of colliders have a contact. */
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
    broad_create(&contacts->broad, arena, model);
    contacts->first = ARENA_NEW(arena, uint32_t, model->colliders.count + 1);
    contacts->strides = ARENA_NEW(arena, struct stride, model->body_count);
    contacts->disturbed = ARENA_NEW(arena, bool, model->body_count);
    for (uint32_t i = 0; i < model->colliders.count && !contacts->passing_through; i++)
        if (model->colliders.items[i].one_way)
            contacts->passing_through = ARENA_NEW(arena, bool, model->body_count);
    contacts->finders = ARENA_NEW(arena, struct pair_finder, (size_t)contacts->machine->threads);
    ARRAY_RESIZE(arena, contacts->patches, NO_PATCH + 1);
    for (uint32_t body = 0; !arena->failed && body < model->body_count; body++)
        contacts_disturb(contacts, body);
}

void contacts_free(struct contacts *contacts)
{
    for (int i = 0; contacts->finders && i < contacts->finder_count; i++)
        arena_free(&contacts->finders[i].arena);
}

static struct scenery contacts_scenery(const struct contacts *contacts)
{
    return (struct scenery){contacts->model, contacts->state, contacts->strides};
}

void contacts_disturb(struct contacts *contacts, uint32_t body)
{
    const uint32_t *first = contacts->model->colliders.first;
    contacts->disturbed[body] = contacts->any_disturbed = true;
    for (uint32_t i = first[body]; i < first[body + 1]; i++)
        contacts->broad.moved[i] = true;
}

/* Whether the two could push on each other, as their bodies are now. */
static bool colliders_interact(const struct contacts *contacts, uint32_t collider, uint32_t other)
{
    const struct state *state = contacts->state;
    const struct collider *colliders = contacts->model->colliders.items;
    uint32_t a = colliders[collider].body, b = colliders[other].body;
    return (state->type[a] == BODY_DYNAMIC || state->type[b] == BODY_DYNAMIC) &&
           state->status[a] != STATUS_DISABLED && state->status[b] != STATUS_DISABLED &&
           bodies_may_collide(contacts->model, a, b) &&
           !joints_exempt(contacts->model, contacts->state, a, b);
}

static uint64_t key_of(const struct model *model, uint32_t collider, uint32_t other)
{
    const struct collider *colliders = model->colliders.items;
    return collider_leads(&colliders[collider], &colliders[other])
               ? (uint64_t)collider << 32 | other
               : (uint64_t)other << 32 | collider;
}

static struct contact *find_key(const struct contacts *contacts, uint64_t key)
{
    uint32_t low = contacts->first[key >> 32], end = contacts->first[(key >> 32) + 1];
    for (uint32_t high = end; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (contacts->list.items[middle].collider[1] < (uint32_t)key)
            low = middle + 1;
        else
            high = middle;
    }
    return low < end && contacts->list.items[low].collider[1] == (uint32_t)key
               ? &contacts->list.items[low]
               : NULL;
}

static void fit_boxes(void *context, struct span_of_work span)
{
    struct contacts *contacts = context;
    struct broad *broad = &contacts->broad;
    struct scenery scenery = contacts_scenery(contacts);
    for (uint32_t i = (uint32_t)span.first; i < span.end; i++) {
        uint32_t body = contacts->model->colliders.items[i].body;
        if (broad->moved[i] || (contacts->state->type[body] != BODY_STATIC &&
                                contacts->state->status[body] == STATUS_AWAKE))
            broad->moved[i] |= broad_fit(broad, &scenery, i);
    }
}

static void seek_new_pairs(void *context, struct span_of_work span)
{
    const struct contacts *contacts = context;
    struct pair_finder *finder = &contacts->finders[span.thread];
    struct scenery scenery = contacts_scenery(contacts);
    for (size_t i = span.first; i < span.end; i++) {
        uint32_t collider = contacts->moved.items[i];
        for (struct broad_search search = broad_search(&contacts->broad, &scenery, collider);
             broad_search_next(&search);) {
            /* Two that have both moved find each other. */
            if (search.found <= collider && contacts->broad.moved[search.found])
                continue;
            uint64_t key = key_of(contacts->model, collider, search.found);
            if (!find_key(contacts, key) && colliders_interact(contacts, collider, search.found) &&
                broad_are_near(&contacts->broad, &scenery, collider, search.found))
                ARRAY_APPEND(&finder->arena, finder->keys, key);
        }
    }
}

/* Sorts what all the threads found into the first one's keys. */
static struct pair_finder *collect_keys(struct contacts *contacts)
{
    struct pair_finder *all = contacts->finders;
    for (struct pair_finder *finder = all + 1; finder < all + contacts->machine->threads;
         finder++) {
        for (size_t i = 0; i < finder->keys.count; i++)
            ARRAY_APPEND(&all->arena, all->keys, finder->keys.items[i]);
        finder->keys.count = 0;
        all->arena.failed |= finder->arena.failed;
    }
    contacts->arena->failed |= all->arena.failed;
    if (all->keys.count > 1)
        qsort(all->keys.items, all->keys.count, sizeof(uint64_t), compare_keys);
    return all;
}

static bool has_lapsed(const struct contacts *contacts, const struct scenery *scenery,
                       const struct contact *contact)
{
    uint32_t a = contact->collider[0], b = contact->collider[1];
    if ((!contacts->broad.moved[a] && !contacts->broad.moved[b]) || contact->advanced ||
        state_pair_waits(contacts->state, contact->body[0], contact->body[1]))
        return false;
    return !broad_are_near(&contacts->broad, scenery, a, b) ||
           (contacts->any_disturbed && !colliders_interact(contacts, a, b));
}

static void drop_lapsed(struct contacts *contacts)
{
    struct scenery scenery = contacts_scenery(contacts);
    size_t kept = 0;
    for (size_t i = 0; i < contacts->list.count; i++) {
        const struct contact *contact = &contacts->list.items[i];
        if (!has_lapsed(contacts, &scenery, contact) && kept++ != i)
            contacts->list.items[kept - 1] = *contact;
    }
    contacts->list.count = kept;
}

/* Merges from the back, so that nothing is moved twice. */
static void add_contacts(struct contacts *contacts, const uint64_t *keys, size_t count)
{
    size_t old = contacts->list.count;
    if (!ARRAY_RESIZE(contacts->arena, contacts->list, old + count))
        return;
    struct contact *list = contacts->list.items;
    for (; count > 0; count--) {
        uint64_t key = keys[count - 1];
        for (; old > 0 &&
               ((uint64_t)list[old - 1].collider[0] << 32 | list[old - 1].collider[1]) > key;
             old--)
            list[old - 1 + count] = list[old - 1];
        list[old + count - 1] =
            contact_between(contacts->model, (uint32_t)(key >> 32), (uint32_t)key);
    }
}

/* Puts the patches back in their contacts' order, in which they are read, and takes the room from
 * contacts that have none. A second array would cost as much again, so each chain of moves is
 * followed in place. */
static void compact_patches(struct contacts *contacts)
{
    struct arena scratch = {0};
    uint32_t *goal = ARENA_NEW(&scratch, uint32_t, contacts->patches.count); /* 0 to stay */
    if (!goal)
        return;
    uint32_t next = NO_PATCH + 1;
    ARRAY_EACH(struct contact, contact, contacts->list) {
        for (uint32_t i = 0; i < contact->patch_count; i++)
            goal[contact->first_patch + i] = next + i;
        contact->first_patch = contact->patch_count ? next : NO_PATCH;
        next += contact->patch_count ? (uint32_t)contact_most_patches(contact, contacts->model) : 0;
    }
    struct patch *patches = contacts->patches.items;
    for (uint32_t start = 0; start < contacts->patches.count; start++) {
        if (!goal[start])
            continue;
        struct patch carried = patches[start];
        for (uint32_t from = start, to = 0; (to = goal[from]) != 0; from = to) {
            goal[from] = 0;
            struct patch displaced = patches[to];
            patches[to] = carried;
            carried = displaced;
        }
    }
    contacts->patches.count = contacts->ordered_patches = next;
    arena_free(&scratch);
}

/* Patches that two threads have claimed in turns share cache lines. */
static bool patches_are_scattered(const struct contacts *contacts)
{
    return contacts->patches.count >
           contacts->ordered_patches + contacts->ordered_patches / 4 + 256;
}

static void budget_patches(struct contacts *contacts)
{
    size_t used = 0, all = 0;
    ARRAY_EACH(const struct contact, contact, contacts->list) {
        size_t most = (size_t)contact_most_patches(contact, contacts->model);
        used += contact->patch_count ? most : 0;
        all += most;
    }
    if (contacts->patches.count > used + used / 4 + 256 || patches_are_scattered(contacts))
        compact_patches(contacts);
    contacts->most_patches = contacts->patches.count + all - used;
}

/* Threads claim room while the array cannot move. What is never claimed is never touched, and takes
 * no memory. */
static void reserve_patches(struct contacts *contacts)
{
    size_t count = contacts->patches.count;
    if (!ARRAY_RESIZE(contacts->arena, contacts->patches, contacts->most_patches))
        contacts->list.count = 0;
    contacts->patches.count = count;
}

static void index_contacts(struct contacts *contacts, uint32_t collider_count)
{
    uint32_t next = 0;
    for (uint32_t collider = 0; collider <= collider_count; collider++) {
        while (next < contacts->list.count && contacts->list.items[next].collider[0] < collider)
            next++;
        contacts->first[collider] = next;
    }
}

bool contacts_pair_up(struct contacts *contacts)
{
    uint32_t count = contacts->model->colliders.count;
    parallel_blocks(contacts->machine->threads, count, FIT_GRAIN, fit_boxes, contacts);
    contacts->moved.count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (contacts->broad.moved[i])
            ARRAY_APPEND(contacts->arena, contacts->moved, i);
    if (contacts->moved.count == 0) {
        if (patches_are_scattered(contacts))
            budget_patches(contacts);
        reserve_patches(contacts); /* a snapshot may have been restored */
        return false;
    }

    broad_file(&contacts->broad, contacts->moved.items, contacts->moved.count);
    parallel_blocks(contacts->machine->threads, contacts->moved.count, SEARCH_GRAIN, seek_new_pairs,
                    contacts);
    struct pair_finder *found = collect_keys(contacts);
    drop_lapsed(contacts);
    add_contacts(contacts, found->keys.items, found->keys.count);
    found->keys.count = 0;
    if (contacts->arena->failed)
        contacts->list.count = 0;
    budget_patches(contacts);
    reserve_patches(contacts);
    index_contacts(contacts, count);
    memset(contacts->broad.moved, 0, count * sizeof(bool));
    return true;
}
