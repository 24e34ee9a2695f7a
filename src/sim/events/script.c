#include "sim/events/script.h"

#include <stdlib.h>

#include "sim/dynamics/kick.h"
#include "sim/dynamics/stepper.h"
#include "sim/events/event.h"
#include "sim/forces/falloff.h"
#include "sim/model/angles.h"
#include "sim/model/inertia.h"
#include "sim/model/rigid_fit.h"

void script_create(struct script *script, struct stepper *stepper, struct event_log *log)
{
    const struct model *model = stepper->model;
    uint32_t count = model->events.count ? model->body_count : 0;
    *script = (struct script){stepper, log};
    script->held = ARENA_NEW(&stepper->arena, bool, model->conditional_events.count);
    script->last_turn = ARENA_NEW(&stepper->arena, uint64_t, model->events.count);
    script->parked = ARENA_NEW(&stepper->arena, struct spatial, count);
    for (uint32_t i = 0; script->parked && i < count; i++)
        script->parked[i] = body_start(model_body(model, i)).velocity;
}

static void strike_body(struct stepper *stepper, uint32_t body, struct spatial impulse,
                        struct account *account)
{
    if (!state_is_free(&stepper->state, body))
        return;
    const struct dynamics *dynamics = &stepper->model->dynamics[body];
    struct spatial change =
        body_response(dynamics, stepper->state.bodies.orientation[body], impulse);
    sleep_wake(stepper, body);
    stepper_note_velocity_reset(stepper, body);
    account_add(account, stepper->state.bodies.position[body], impulse.linear,
                dynamics->rotates ? impulse.angular : vec_zero());
    account->work += spatial_dot(impulse, kick_amend(stepper, body, change, AFTER_KICK));
    const struct soft_body *soft = model_owner(stepper->model, body);
    bool pinned = soft && soft->particles[body - soft->first].pinned;
    kick_add_reaction(
        stepper, body, impulse, change.angular,
        &stepper->state.ledger.accounts[pinned ? stepper->model->pin_source : SOURCE_LOCKS]);
}

/* Each particle takes what would set the body moving rigidly. */
static void strike_soft(struct stepper *stepper, const struct soft_body *soft,
                        const struct impulse_action *action, struct account *account)
{
    const struct kinematics *bodies = &stepper->state.bodies;
    struct rigid_fit fit = soft_rigid_fit(soft, stepper->model, bodies);
    struct spatial impulse = {action->value};
    if (is_given(action->point.x)) {
        struct fitted_frame frame = soft_fit_frame(soft, stepper->model, bodies);
        impulse.angular = vec_cross(fitted_frame_arm(&frame, action->point), action->value);
    }
    struct spatial response = rigid_fit_response(&fit, impulse);
    for (uint32_t i = soft->first; i < soft->first + soft->count; i++) {
        dvec3 change = rigid_fit_velocity_at(&fit, response, bodies->position[i]);
        strike_body(stepper, i,
                    (struct spatial){vec_scale(change, stepper->model->dynamics[i].mass)}, account);
    }
}

static void give_impulse(struct stepper *stepper, const struct impulse_action *action,
                         struct account *account)
{
    if (index_is_soft(action->body)) {
        strike_soft(stepper, model_soft(stepper->model, action->body - FIRST_SOFT_INDEX), action,
                    account);
        return;
    }
    dvec3 arm = vec_zero();
    if (is_given(action->point.x))
        arm = quat_rotate(stepper->state.bodies.orientation[action->body],
                          vec_sub(action->point, stepper->model->dynamics[action->body].center));
    strike_body(stepper, action->body,
                (struct spatial){action->value, vec_cross(arm, action->value)}, account);
}

static void give_radial_impulse(struct stepper *stepper, const struct radial_action *action,
                                struct account *account)
{
    for (uint32_t i = 0; i < action->set->count; i++) {
        uint32_t body = action->set->bodies[i];
        dvec3 outward = vec_sub(stepper->state.bodies.position[body], action->center);
        double distance = vec_length(outward);
        if (distance == 0 || distance > action->radius)
            continue;
        double size =
            action->strength * falloff_at(action->falloff, distance, action->radius).factor;
        const struct soft_body *soft = model_owner(stepper->model, body);
        if (soft && action->wholes && action->wholes[soft->index])
            size *= stepper->model->dynamics[body].mass / soft->mass;
        strike_body(stepper, body, (struct spatial){vec_scale(outward, size / distance)}, account);
    }
}

static void add_momenta(const struct stepper *stepper, uint32_t body, double sign,
                        struct account *account)
{
    struct account held = kinematics_momenta(&stepper->state.bodies, stepper->model, body);
    account_add_scaled(account, &held, state_is_free(&stepper->state, body) ? sign : 0);
}

/* Takes a body out of the books, with its velocities parked, */
static void check_out(struct script *script, uint32_t body, struct account *account)
{
    struct stepper *stepper = script->stepper;
    sleep_wake(stepper, body);
    add_momenta(stepper, body, -1, account);
    if (stepper->state.status[body] != STATUS_DISABLED)
        script->parked[body] = kinematics_velocity(&stepper->state.bodies, body);
}

/* and puts it back as it has become. */
static void check_in(struct script *script, uint32_t body, struct account *account)
{
    struct stepper *stepper = script->stepper;
    const struct dynamics *dynamics = &stepper->model->dynamics[body];
    struct spatial *parked = &script->parked[body];
    if (stepper->state.type[body] == BODY_STATIC)
        *parked = (struct spatial){0};
    if (stepper->state.type[body] == BODY_DYNAMIC)
        *parked = (struct spatial){
            vec_mul(parked->linear, free_axes(dynamics, false)),
            dynamics->rotates ? vec_mul(parked->angular, free_axes(dynamics, true)) : vec_zero()};
    kinematics_set_velocity(&stepper->state.bodies, body,
                            stepper->state.status[body] == STATUS_DISABLED ? (struct spatial){0}
                                                                           : *parked);
    stepper->mid_velocity[body] = (struct spatial){0};
    add_momenta(stepper, body, 1, account);
    if (!stepper->constraints.possible)
        return;
    contacts_disturb(&stepper->contacts, body);
    const struct joint_index *index = &stepper->model->joint_index;
    for (uint32_t i = index->first[body]; i < index->first[body + 1]; i++)
        joint_disturb(stepper, index->joints[i]);
}

static void change_body(struct script *script, const struct set_action *set,
                        struct account *account)
{
    struct stepper *stepper = script->stepper;
    struct kinematics *bodies = &stepper->state.bodies;
    uint32_t body = set->body;
    check_out(script, body, account);
    if (is_given(set->position.x) || is_given(set->orientation.w)) {
        dvec3 origin = is_given(set->position.x) ? set->position
                                                 : kinematics_origin(bodies, stepper->model, body);
        if (is_given(set->orientation.w)) {
            bodies->orientation[body] = quat_normalize(set->orientation);
            angles_restart(&stepper->state, stepper->model, body);
        }
        bodies->position[body] = vec_add(
            origin, quat_rotate(bodies->orientation[body], stepper->model->dynamics[body].center));
    }
    if (is_given(set->velocity.x))
        script->parked[body].linear = set->velocity;
    if (is_given(set->angular_velocity.x))
        script->parked[body].angular = set->angular_velocity;
    if (set->type != ABSENT_CHOICE)
        stepper->state.type[body] = (uint8_t)set->type;
    check_in(script, body, account);
}

/* Moves and turns it about its centre of mass, keeping its shape. */
static void place_soft(struct stepper *stepper, const struct soft_body *soft,
                       const struct set_action *set)
{
    struct kinematics *bodies = &stepper->state.bodies;
    dvec3 center = soft_rigid_fit(soft, stepper->model, bodies).center;
    dquat turn = quat_identity();
    if (is_given(set->orientation.w))
        turn = quat_mul(quat_normalize(set->orientation),
                        quat_conjugate(soft_fit_frame(soft, stepper->model, bodies).orientation));
    for (uint32_t i = soft->first; i < soft->first + soft->count; i++)
        bodies->position[i] = vec_add(is_given(set->position.x) ? set->position : center,
                                      quat_rotate(turn, vec_sub(bodies->position[i], center)));
}

/* A new velocity replaces the mean. After a new spin or orientation it moves as a rigid body. */
static void change_soft(struct script *script, const struct soft_body *soft,
                        const struct set_action *set, struct account *account)
{
    struct stepper *stepper = script->stepper;
    struct kinematics *bodies = &stepper->state.bodies;
    struct spatial *parked = script->parked;
    uint32_t end = soft->first + soft->count;
    for (uint32_t i = soft->first; i < end; i++) {
        check_out(script, i, account);
        bodies->velocity[i] = parked[i].linear;
    }
    struct rigid_fit before = soft_rigid_fit(soft, stepper->model, bodies);
    if (is_given(set->position.x) || is_given(set->orientation.w))
        place_soft(stepper, soft, set);
    struct rigid_fit after = soft_rigid_fit(soft, stepper->model, bodies);
    bool spins = is_given(set->angular_velocity.x);
    struct spatial motion = {is_given(set->velocity.x) ? set->velocity : before.velocity,
                             spins ? set->angular_velocity : rigid_fit_spin(&before)};
    for (uint32_t i = soft->first; i < end; i++) {
        if (spins || is_given(set->orientation.w))
            parked[i].linear = rigid_fit_velocity_at(&after, motion, bodies->position[i]);
        else
            parked[i].linear = vec_add(parked[i].linear, vec_sub(motion.linear, before.velocity));
        check_in(script, i, account);
    }
}

static void switch_bodies(struct script *script, const struct event *event, struct account *account)
{
    struct stepper *stepper = script->stepper;
    uint32_t first = model_first_body(stepper->model, event->body);
    uint32_t count = index_is_soft(event->body) ? model_owner(stepper->model, first)->count : 1;
    for (uint32_t body = first; body < first + count; body++) {
        check_out(script, body, account);
        stepper->state.status[body] = event->enable ? STATUS_AWAKE : STATUS_DISABLED;
        check_in(script, body, account);
    }
}

/* The model is shared, so a world changes copies of its own. */
static void *own_copy(struct stepper *stepper, const void **place, const void *original,
                      size_t size)
{
    void *copy =
        *place == original ? arena_copy(&stepper->arena, original, 1, size) : (void *)*place;
    if (copy)
        *place = copy;
    return copy;
}

static void change_entry(struct stepper *stepper, const struct key_table *table, void *entry,
                         const void *original, const struct set_action *set)
{
    struct setting setting;
    setting_find(table, entry, set->rest, &setting, &(struct setup){0});
    void *owner = entry;
    if (setting.part)
        owner = own_copy(stepper, (const void **)((char *)entry + setting.part->offset),
                         *(const void *const *)((const char *)original + setting.part->offset),
                         setting.table->size);
    if (!owner)
        return;
    void *field = (char *)owner + setting.key->offset;
    if (setting.key->type == KEY_FORMULA)
        ((struct formula *)field)->expr = set->constant;
    else if (set->value.is_vector)
        *(dvec3 *)field = set->value.value;
    else
        ((double *)field)[setting.component == ABSENT_CHOICE ? 0 : setting.component] =
            set->value.value.x;
    key_table_derive(setting.table, owner);
    key_table_derive(table, entry);
}

/* With no `set`, it switches them. */
static void change_source(struct stepper *stepper, uint32_t source, const struct set_action *set,
                          bool enabled)
{
    for (size_t entry = 0; entry < stepper->accumulator.count; entry++) {
        const struct force *original = stepper->model->acting.items[entry];
        struct force *force =
            original->source == source && !original->of_joint && !(set && set->of_joints)
                ? own_copy(stepper, (const void **)&stepper->accumulator.outputs[entry].force,
                           original, original->type->table.size)
                : NULL;
        if (force && set)
            change_entry(stepper, &force->type->table, force, original, set);
        else if (force)
            force->enabled = enabled;
    }
    for (uint32_t i = 0; (!set || set->of_joints) && i < stepper->model->joints.count; i++) {
        const struct joint *original = stepper->model->joints.items[i];
        struct joint *joint = original->source == source
                                  ? own_copy(stepper, (const void **)&stepper->state.joints[i],
                                             original, original->type->table.size)
                                  : NULL;
        if (!joint)
            continue;
        if (set) {
            change_entry(stepper, &joint->type->table, joint, original, set);
        } else {
            joint->enabled = enabled;
            stepper->state.joint_states[i].broken &= !enabled;
        }
        joint_disturb(stepper, i);
    }
}

static bool changes_entries(const struct event *event)
{
    return event->set ? event->set->path != NULL
                      : (event->enable || event->disable) && event->body == NO_INDEX;
}

static void change_entries(struct stepper *stepper, const struct event *event)
{
    if (!event->set && event->ray != NO_INDEX) {
        stepper->state.ray_hits[event->ray].enabled = event->enable != NULL;
        return;
    }
    change_source(stepper, event->set ? event->set->source : event->source, event->set,
                  event->enable != NULL);
}

void script_repeat_changes(struct script *script)
{
    struct stepper *stepper = script->stepper;
    const struct list *events = &stepper->model->events;
    const uint64_t *last_turn = script->last_turn;
    /* Each is a turn and an event, so that they sort by the turn. */
    arena_reset(&stepper->scratch);
    uint64_t *turns = ARENA_NEW(&stepper->scratch, uint64_t, 2 * events->count);
    for (size_t i = 0; turns && i < events->count; i++) {
        turns[2 * i] = last_turn[i];
        turns[2 * i + 1] = i;
    }
    if (!turns)
        return;
    qsort(turns, events->count, 2 * sizeof *turns, compare_uint64);
    for (size_t i = 0; i < events->count; i++)
        if (turns[2 * i] > 0 && changes_entries(events->items[turns[2 * i + 1]]))
            change_entries(stepper, events->items[turns[2 * i + 1]]);
}

static const char *subject_of(const struct model *model, const struct event *event)
{
    if (event->set && event->set->path)
        return event->set->path;
    if (event->set || event->impulse)
        return model_name(model, event->set ? event->set->body : event->impulse->body);
    return event->enable ? event->enable : event->disable;
}

static void carry_out(struct script *script, const struct event *event, struct account *account)
{
    struct stepper *stepper = script->stepper;
    script->last_turn[event->place] = ++script->turns;
    event_log_add(script->log, stepper->state.tick, event->kind, subject_of(stepper->model, event),
                  event->name);
    if (event->impulse) {
        const struct fault_hooks *fault_hooks = &stepper->model->fault_hooks;
        struct account given = {0};
        if (!fault_hooks->loses || !fault_hooks->loses(event, &stepper->state))
            give_impulse(stepper, event->impulse, &given);
        ARRAY_APPEND(&stepper->arena, script->impulses,
                     ((struct given_impulse){event, given.impulse}));
        account_merge(account, &given);
    } else if (event->radial_impulse) {
        give_radial_impulse(stepper, event->radial_impulse, account);
    } else if (changes_entries(event)) {
        change_entries(stepper, event);
    } else if (event->set && index_is_soft(event->set->body)) {
        change_soft(script, model_soft(stepper->model, event->set->body - FIRST_SOFT_INDEX),
                    event->set, account);
    } else if (event->set) {
        change_body(script, event->set, account);
    } else {
        switch_bodies(script, event, account);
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
