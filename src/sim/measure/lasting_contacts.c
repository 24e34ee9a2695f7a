#include "sim/measure/lasting_contacts.h"

#include <string.h>

static size_t find_place(const struct pair_set *set, uint64_t key)
{
    size_t first = 0;
    for (size_t end = set->keys.count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (set->keys.items[middle] < key)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

bool pair_set_has(const struct pair_set *set, uint64_t key)
{
    size_t place = find_place(set, key);
    return place < set->keys.count && set->keys.items[place] == key;
}

void pair_set_put(struct pair_set *set, struct arena *arena, uint64_t key, bool is_in)
{
    size_t place = find_place(set, key), count = set->keys.count;
    bool was_in = pair_set_has(set, key);
    if (was_in == is_in || !ARRAY_RESIZE(arena, set->keys, is_in ? count + 1 : count - 1))
        return;
    uint64_t *at = set->keys.items + place;
    memmove(at + is_in, at + was_in, (count - place - was_in) * sizeof key);
    if (is_in)
        *at = key;
}

void pair_set_copy(struct pair_set *to, struct arena *arena, const struct pair_set *from)
{
    if (ARRAY_RESIZE(arena, to->keys, from->keys.count) && from->keys.count)
        memcpy(to->keys.items, from->keys.items, from->keys.count * sizeof(uint64_t));
}

static bool is_wanted(const bool *wanted, const uint32_t body[2])
{
    return body[1] != NO_INDEX && (wanted[body[0]] || wanted[body[1]]);
}

static bool lasts(const struct lasting_contacts *contacts, const struct state *state,
                  const struct touch *touch, uint64_t key)
{
    bool can_bear = state_is_free(state, touch->body[0]) || state_is_free(state, touch->body[1]);
    if (state->tick == 0 || !can_bear || !vec_is_zero(touch->force))
        return true;
    return pair_set_has(
        pair_set_has(&contacts->struck, key) ? &contacts->stopped : &contacts->earlier, key);
}

bool lasting_contacts_update(struct lasting_contacts *contacts, struct stepper *stepper,
                             const bool *wanted)
{
    struct arena *arena = &stepper->arena;
    pair_set_copy(&contacts->earlier, arena, &contacts->at_end);
    contacts->at_start.keys.count = contacts->at_end.keys.count = 0;
    contacts->struck.keys.count = contacts->stopped.keys.count = 0;
    ARRAY_EACH(const struct impact_entry, entry, stepper->impact_log) {
        if (!is_wanted(wanted, entry->body))
            continue;
        uint64_t key = body_pair_key(entry->body[0], entry->body[1]);
        pair_set_put(&contacts->struck, arena, key, true);
        pair_set_put(&contacts->stopped, arena, key, !entry->rebounds);
    }
    ARRAY_EACH(const struct touch, touch, stepper->touches.list) {
        uint64_t key = body_pair_key(touch->body[0], touch->body[1]);
        if (!touch->of_impact && is_wanted(wanted, touch->body) &&
            lasts(contacts, &stepper->state, touch, key))
            pair_set_put(&contacts->at_end, arena, key, true);
    }

    /* One that no impact began is dated to the tick's start, before it has changed any velocity. */
    size_t kept = 0;
    ARRAY_EACH(const uint64_t, key, contacts->at_end.keys) {
        bool goes_on = pair_set_has(&contacts->earlier, *key);
        kept += goes_on;
        if (goes_on || !pair_set_has(&contacts->struck, *key))
            ARRAY_APPEND(arena, contacts->at_start.keys, *key);
    }
    return kept != contacts->earlier.keys.count || kept != contacts->at_start.keys.count;
}
