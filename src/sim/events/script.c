#include "sim/events/script.h"

#include <stdlib.h>
#include <string.h>

#include "sim/dynamics/stepper.h"
#include "sim/events/actions.h"

void script_create(struct script *script, struct stepper *stepper, struct event_log *log)
{
    const struct model *model = stepper->model;
    uint32_t count = script_parked_count(model);
    *script = (struct script){stepper, log};
    script->held = ARENA_NEW(&stepper->arena, bool, model->conditional_events.count);
    script->last_turn = ARENA_NEW(&stepper->arena, uint64_t, model->events.count);
    script->parked = ARENA_NEW(&stepper->arena, struct spatial, count);
    for (uint32_t i = 0; script->parked && i < count; i++)
        script->parked[i] = body_start(model_body(model, i)).velocity;
}

static bool changes_entries(const struct event *event)
{
    return event->set ? event->set->path != NULL
                      : (event->enable || event->disable) && event->body == NO_INDEX;
}

static void change_entries(struct stepper *stepper, const struct event *event)
{
    if (event->set)
        action_set_key(stepper, event->set);
    else
        action_switch_entries(stepper, event);
}

void script_set_key(struct script *script, const struct set_action *set)
{
    struct arena *arena = &script->stepper->arena;
    uint32_t index = names_find(&script->key_paths, set->path);
    if (index == NO_INDEX) {
        struct set_key *key = ARENA_NEW(arena, struct set_key, 1);
        index = (uint32_t)script->keys.count;
        if (!key || !(key->path = arena_copy_text(arena, set->path, strlen(set->path))) ||
            !(key->constant = expr_constant(arena, 0)) ||
            !names_set(&script->key_paths, arena, key->path, index) ||
            !list_append(&script->keys, arena, key))
            return;
    }
    struct set_key *key = script->keys.items[index];
    key->turn = ++script->turns;
    key->set = *set;
    key->set.path = key->path;
    key->set.constant = key->constant;
    if (set->source != SOURCE_GRAVITY) /* whose rest is no part of the path */
        key->set.rest = key->path + (set->rest - set->path);
    expr_set_constant(key->constant, set->value.value.x);
    action_set_key(script->stepper, &key->set);
}

void script_repeat_changes(struct script *script)
{
    struct stepper *stepper = script->stepper;
    const struct list *events = &stepper->model->events;
    size_t count = events->count + script->keys.count;
    arena_reset(&stepper->scratch);
    struct {
        uint64_t turn, index; /* among the events, and then the keys */
    } *changes = arena_allocate(&stepper->scratch, count, sizeof *changes);
    if (!changes)
        return;
    for (size_t i = 0; i < count; i++) {
        const struct set_key *key =
            i < events->count ? NULL : script->keys.items[i - events->count];
        changes[i].turn = key ? key->turn : script->last_turn[i];
        changes[i].index = i;
    }
    qsort(changes, count, sizeof *changes, compare_uint64);
    for (size_t i = 0; i < count; i++) {
        size_t index = changes[i].index;
        if (index >= events->count)
            action_set_key(stepper,
                           &((struct set_key *)script->keys.items[index - events->count])->set);
        else if (changes[i].turn > 0 && changes_entries(events->items[index]))
            change_entries(stepper, events->items[index]);
    }
}

static void carry_out(struct script *script, const struct event *event, struct account *account)
{
    struct stepper *stepper = script->stepper;
    script->last_turn[event->place] = ++script->turns;
    event_log_add(script->log, stepper->state.tick, event->kind,
                  event_subject(event, stepper->model), event->name);
    if (event->impulse) {
        const struct fault_hooks *fault_hooks = &stepper->model->fault_hooks;
        struct account given = {0};
        if (!fault_hooks->loses || !fault_hooks->loses(event, &stepper->state))
            action_impulse(stepper, event->impulse, &given);
        ARRAY_APPEND(&stepper->arena, script->impulses,
                     ((struct given_impulse){event, given.impulse}));
        account_merge(account, &given);
    } else if (event->radial_impulse) {
        action_radial_impulse(stepper, event->radial_impulse, account);
    } else if (changes_entries(event)) {
        change_entries(stepper, event);
    } else if (event->set) {
        action_set_body(script, event->set, account);
    } else {
        action_switch_bodies(script, event, account);
    }
}

/* Every condition is tested before any event acts, and those that are due go in the scene's order.
 */
static void list_due(struct script *script)
{
    struct stepper *stepper = script->stepper;
    const struct list *timed = &stepper->model->timed_events,
                      *conditional = &stepper->model->conditional_events;
    struct expr_context context = stepper_context(stepper, &stepper->state);
    script->due.count = 0;
    for (size_t i = 0; i <= conditional->count; i++) {
        const struct event *tested = i < conditional->count ? conditional->items[i] : NULL;
        for (; script->next_timed < timed->count; script->next_timed++) {
            const struct event *event = timed->items[script->next_timed];
            if (event->tick > stepper->state.tick || (tested && event->place > tested->place))
                break;
            ARRAY_APPEND(&stepper->arena, script->due, event);
        }
        bool holds = tested && expr_holds(tested->when.expr, &context);
        if (holds && !script->held[i])
            ARRAY_APPEND(&stepper->arena, script->due, tested);
        if (tested)
            script->held[i] = holds;
    }
}

bool script_run(struct script *script)
{
    struct stepper *stepper = script->stepper;
    struct accumulator *accumulator = &stepper->accumulator;
    if (stepper->model->events.count == 0)
        return false;
    script->impulses.count = 0;
    list_due(script);
    if (script->due.count == 0)
        return false;

    struct account account = {.work = accumulator->idle_potential - accumulator->potential};
    for (size_t i = 0; i < script->due.count; i++)
        carry_out(script, script->due.items[i], &account);
    accumulator_schedule(accumulator, stepper->state.tick);
    accumulator_evaluate(accumulator, &stepper->state.bodies, stepper_time(stepper));
    account.work += accumulator->potential - accumulator->idle_potential;
    ledger_post_supply(&stepper->state.ledger, SOURCE_EVENTS, &account, 1);
    return true;
}
