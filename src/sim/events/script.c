#include "sim/events/script.h"

#include <stdlib.h>

#include "sim/model/angles.h"
#include "sim/events/event.h"
#include "sim/forces/falloff.h"
#include "sim/model/inertia.h"
#include "sim/dynamics/kick.h"
#include "sim/model/rigid_fit.h"

void script_create(struct world *world)
{
    const struct model *model = world->model;
    uint32_t count = model->events.count ? model->body_count : 0;
    world->script.held = ARENA_NEW(&world->arena, bool, model->conditional_events.count);
    world->script.last_turn = ARENA_NEW(&world->arena, uint64_t, model->events.count);
    world->script.parked = ARENA_NEW(&world->arena, struct screw, count);
    for (uint32_t i = 0; world->script.parked && i < count; i++)
        world->script.parked[i] = body_start(model_body(model, i)).velocity;
}

void script_note(struct world *world, const char *kind, const char *a, const char *b)
{
    ARRAY_APPEND(&world->arena, world->script.happenings,
                 ((struct happening){world->state.tick, kind, a ? a : "", b ? b : ""}));
}

static void strike_body(struct world *world, uint32_t body, struct screw impulse,
                        struct account *account)
{
    if (!state_is_free(&world->state, body))
        return;
    const struct dynamics *dynamics = &world->model->dynamics[body];
    struct screw change = body_response(dynamics, world->state.bodies.orientation[body], impulse);
    sleep_wake(world, body);
    world_jolt(world, body);
    account_add(account, world->state.bodies.position[body], impulse.linear,
                dynamics->rotates ? impulse.angular : vec_zero());
    account->work += screw_dot(impulse, kick_amend(world, body, change, AFTER_KICK));
    const struct soft_body *soft = model_owner(world->model, body);
    bool pinned = soft && soft->particles[body - soft->first].pinned;
    kick_add_reaction(
        world, body, impulse, change.angular,
        &world->state.ledger.accounts[pinned ? world->model->pin_source : SOURCE_LOCKS]);
}

/* Each particle takes what would set the body moving rigidly. */
static void strike_soft(struct world *world, const struct soft_body *soft,
                        const struct impulse_action *action, struct account *account)
{
    const struct kinematics *bodies = &world->state.bodies;
    struct bulk bulk = soft_bulk(soft, world->model, bodies);
    struct screw impulse = {action->value};
    if (is_given(action->point.x)) {
        struct fitted_frame frame = soft_fit_frame(soft, world->model, bodies);
        impulse.angular = vec_cross(fitted_frame_arm(&frame, action->point), action->value);
    }
    struct screw response = bulk_response(&bulk, impulse);
    for (uint32_t i = soft->first; i < soft->first + soft->count; i++) {
        dvec3 change = bulk_velocity_at(&bulk, response, bodies->position[i]);
        strike_body(world, i, (struct screw){vec_scale(change, world->model->dynamics[i].mass)},
                    account);
    }
}

static void give_impulse(struct world *world, const struct impulse_action *action,
                         struct account *account)
{
    if (index_is_soft(action->body)) {
        strike_soft(world, model_soft(world->model, action->body - FIRST_SOFT_INDEX), action,
                    account);
        return;
    }
    dvec3 arm = vec_zero();
    if (is_given(action->point.x))
        arm = quat_rotate(world->state.bodies.orientation[action->body],
                          vec_sub(action->point, world->model->dynamics[action->body].center));
    strike_body(world, action->body, (struct screw){action->value, vec_cross(arm, action->value)},
                account);
}

static void give_radial_impulse(struct world *world, const struct radial_action *action,
                                struct account *account)
{
    for (uint32_t i = 0; i < action->set->count; i++) {
        uint32_t body = action->set->bodies[i];
        dvec3 outward = vec_sub(world->state.bodies.position[body], action->center);
        double distance = vec_length(outward);
        if (distance == 0 || distance > action->radius)
            continue;
        double size =
            action->strength * falloff_at(action->falloff, distance, action->radius).factor;
        const struct soft_body *soft = model_owner(world->model, body);
        if (soft && action->wholes && action->wholes[soft->index])
            size *= world->model->dynamics[body].mass / soft->mass;
        strike_body(world, body, (struct screw){vec_scale(outward, size / distance)}, account);
    }
}

static void add_holdings(const struct world *world, uint32_t body, double sign,
                         struct account *account)
{
    struct account held = kinematics_holdings(&world->state.bodies, world->model, body);
    account_add_scaled(account, &held, state_is_free(&world->state, body) ? sign : 0);
}

/* Takes a body out of the books, with its velocities parked, */
static void check_out(struct world *world, uint32_t body, struct account *account)
{
    sleep_wake(world, body);
    add_holdings(world, body, -1, account);
    if (world->state.status[body] != STATUS_DISABLED)
        world->script.parked[body] = kinematics_velocity(&world->state.bodies, body);
}

/* and puts it back as it has become. */
static void check_in(struct world *world, uint32_t body, struct account *account)
{
    const struct dynamics *dynamics = &world->model->dynamics[body];
    struct screw *parked = &world->script.parked[body];
    if (world->state.type[body] == BODY_STATIC)
        *parked = (struct screw){0};
    if (world->state.type[body] == BODY_DYNAMIC)
        *parked = (struct screw){
            vec_mul(parked->linear, free_axes(dynamics, false)),
            dynamics->rotates ? vec_mul(parked->angular, free_axes(dynamics, true)) : vec_zero()};
    kinematics_set_velocity(&world->state.bodies, body,
                            world->state.status[body] == STATUS_DISABLED ? (struct screw){0}
                                                                         : *parked);
    world->pace[body] = (struct screw){0};
    add_holdings(world, body, 1, account);
    if (!world->constraints.possible)
        return;
    contacts_disturb(world, body);
    const struct joint_index *index = &world->model->joint_index;
    for (uint32_t i = index->first[body]; i < index->first[body + 1]; i++)
        joint_disturb(world, index->joints[i]);
}

static void change_body(struct world *world, const struct set_action *set, struct account *account)
{
    struct kinematics *bodies = &world->state.bodies;
    uint32_t body = set->body;
    check_out(world, body, account);
    if (is_given(set->position.x) || is_given(set->orientation.w)) {
        dvec3 origin = is_given(set->position.x) ? set->position
                                                 : kinematics_origin(bodies, world->model, body);
        if (is_given(set->orientation.w)) {
            bodies->orientation[body] = quat_normalize(set->orientation);
            angles_restart(&world->state, world->model, body);
        }
        bodies->position[body] = vec_add(
            origin, quat_rotate(bodies->orientation[body], world->model->dynamics[body].center));
    }
    if (is_given(set->velocity.x))
        world->script.parked[body].linear = set->velocity;
    if (is_given(set->angular_velocity.x))
        world->script.parked[body].angular = set->angular_velocity;
    if (set->type != ABSENT_CHOICE)
        world->state.type[body] = (uint8_t)set->type;
    check_in(world, body, account);
}

/* Moves and turns it about its centre of mass, keeping its shape. */
static void place_soft(struct world *world, const struct soft_body *soft,
                       const struct set_action *set)
{
    struct kinematics *bodies = &world->state.bodies;
    dvec3 center = soft_bulk(soft, world->model, bodies).center;
    dquat turn = quat_identity();
    if (is_given(set->orientation.w))
        turn = quat_mul(quat_normalize(set->orientation),
                        quat_conjugate(soft_fit_frame(soft, world->model, bodies).orientation));
    for (uint32_t i = soft->first; i < soft->first + soft->count; i++)
        bodies->position[i] = vec_add(is_given(set->position.x) ? set->position : center,
                                      quat_rotate(turn, vec_sub(bodies->position[i], center)));
}

/* A new velocity replaces the mean. After a new spin or orientation it moves as a rigid body. */
static void change_soft(struct world *world, const struct soft_body *soft,
                        const struct set_action *set, struct account *account)
{
    struct kinematics *bodies = &world->state.bodies;
    struct screw *parked = world->script.parked;
    uint32_t end = soft->first + soft->count;
    for (uint32_t i = soft->first; i < end; i++) {
        check_out(world, i, account);
        bodies->velocity[i] = parked[i].linear;
    }
    struct bulk before = soft_bulk(soft, world->model, bodies);
    if (is_given(set->position.x) || is_given(set->orientation.w))
        place_soft(world, soft, set);
    struct bulk after = soft_bulk(soft, world->model, bodies);
    bool spins = is_given(set->angular_velocity.x);
    struct screw motion = {is_given(set->velocity.x) ? set->velocity : before.velocity,
                           spins ? set->angular_velocity : bulk_spin(&before)};
    for (uint32_t i = soft->first; i < end; i++) {
        if (spins || is_given(set->orientation.w))
            parked[i].linear = bulk_velocity_at(&after, motion, bodies->position[i]);
        else
            parked[i].linear = vec_add(parked[i].linear, vec_sub(motion.linear, before.velocity));
        check_in(world, i, account);
    }
}

static void switch_bodies(struct world *world, const struct event *event, struct account *account)
{
    uint32_t first = model_first_body(world->model, event->body);
    uint32_t count = index_is_soft(event->body) ? model_owner(world->model, first)->count : 1;
    for (uint32_t body = first; body < first + count; body++) {
        check_out(world, body, account);
        world->state.status[body] = event->enable ? STATUS_AWAKE : STATUS_DISABLED;
        check_in(world, body, account);
    }
}

/* The model is shared, so a world changes copies of its own. */
static void *own_copy(struct world *world, const void **place, const void *original, size_t size)
{
    void *copy = *place == original ? arena_copy(&world->arena, original, 1, size) : (void *)*place;
    if (copy)
        *place = copy;
    return copy;
}

static void change_entry(struct world *world, const struct key_table *table, void *entry,
                         const void *original, const struct set_action *set)
{
    struct setting setting;
    setting_find(table, entry, set->rest, &setting, &(struct setup){0});
    void *owner = entry;
    if (setting.part)
        owner = own_copy(world, (const void **)((char *)entry + setting.part->offset),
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
static void change_source(struct world *world, uint32_t source, const struct set_action *set,
                          bool enabled)
{
    for (size_t entry = 0; entry < world->loading.count; entry++) {
        const struct force *original = world->model->acting.items[entry];
        struct force *force =
            original->source == source && !original->of_joint && !(set && set->of_joints)
                ? own_copy(world, (const void **)&world->loading.outputs[entry].force, original,
                           original->type->table.size)
                : NULL;
        if (force && set)
            change_entry(world, &force->type->table, force, original, set);
        else if (force)
            force->enabled = enabled;
    }
    for (uint32_t i = 0; (!set || set->of_joints) && i < world->model->joints.count; i++) {
        const struct joint *original = world->model->joints.items[i];
        struct joint *joint = original->source == source
                                  ? own_copy(world, (const void **)&world->state.joints[i],
                                             original, original->type->table.size)
                                  : NULL;
        if (!joint)
            continue;
        if (set) {
            change_entry(world, &joint->type->table, joint, original, set);
        } else {
            joint->enabled = enabled;
            world->state.joint_states[i].broken &= !enabled;
        }
        joint_disturb(world, i);
    }
}

static bool changes_entries(const struct event *event)
{
    return event->set ? event->set->path != NULL
                      : (event->enable || event->disable) && event->body == NO_INDEX;
}

static void change_entries(struct world *world, const struct event *event)
{
    if (!event->set && event->ray != NO_INDEX) {
        world->state.ray_hits[event->ray].enabled = event->enable != NULL;
        return;
    }
    change_source(world, event->set ? event->set->source : event->source, event->set,
                  event->enable != NULL);
}

void script_repeat_changes(struct world *world)
{
    const struct list *events = &world->model->events;
    const uint64_t *last_turn = world->script.last_turn;
    /* Each is a turn and an event, so that they sort by the turn. */
    arena_reset(&world->scratch);
    uint64_t *turns = ARENA_NEW(&world->scratch, uint64_t, 2 * events->count);
    for (size_t i = 0; turns && i < events->count; i++) {
        turns[2 * i] = last_turn[i];
        turns[2 * i + 1] = i;
    }
    if (!turns)
        return;
    qsort(turns, events->count, 2 * sizeof *turns, compare_keys);
    for (size_t i = 0; i < events->count; i++)
        if (turns[2 * i] > 0 && changes_entries(events->items[turns[2 * i + 1]]))
            change_entries(world, events->items[turns[2 * i + 1]]);
}

static const char *subject_of(const struct model *model, const struct event *event)
{
    if (event->set && event->set->path)
        return event->set->path;
    if (event->set || event->impulse)
        return model_name(model, event->set ? event->set->body : event->impulse->body);
    return event->enable ? event->enable : event->disable;
}

static void carry_out(struct world *world, const struct event *event, struct account *account)
{
    world->script.last_turn[event->place] = ++world->script.turns;
    script_note(world, event->kind, subject_of(world->model, event), event->name);
    if (event->impulse) {
        const struct tampering *tampering = &world->model->tampering;
        struct account given = {0};
        if (!tampering->loses || !tampering->loses(event, &world->state))
            give_impulse(world, event->impulse, &given);
        diagnose_impulse(world, event, given.impulse);
        account_merge(account, &given);
    } else if (event->radial_impulse) {
        give_radial_impulse(world, event->radial_impulse, account);
    } else if (changes_entries(event)) {
        change_entries(world, event);
    } else if (event->set && index_is_soft(event->set->body)) {
        change_soft(world, model_soft(world->model, event->set->body - FIRST_SOFT_INDEX),
                    event->set, account);
    } else if (event->set) {
        change_body(world, event->set, account);
    } else {
        switch_bodies(world, event, account);
    }
}

/* Every condition is tested before any event acts, and those that are due go in the scene's order.
 */
static void list_due(struct world *world)
{
    const struct list *timed = &world->model->timed_events,
                      *conditional = &world->model->conditional_events;
    struct script *script = &world->script;
    struct expr_context context = world_context(world, &world->state);
    script->due.count = 0;
    for (size_t i = 0; i <= conditional->count; i++) {
        const struct event *tested = i < conditional->count ? conditional->items[i] : NULL;
        for (; script->next_timed < timed->count; script->next_timed++) {
            const struct event *event = timed->items[script->next_timed];
            if (event->tick > world->state.tick || (tested && event->place > tested->place))
                break;
            ARRAY_APPEND(&world->arena, script->due, event);
        }
        bool holds = tested && expr_holds(tested->when.expr, &context);
        if (holds && !script->held[i])
            ARRAY_APPEND(&world->arena, script->due, tested);
        if (tested)
            script->held[i] = holds;
    }
}

bool script_run(struct world *world)
{
    struct loading *loading = &world->loading;
    if (world->model->events.count == 0)
        return false;
    list_due(world);
    if (world->script.due.count == 0)
        return false;

    struct account account = {.work = loading->idle_potential - loading->potential};
    for (size_t i = 0; i < world->script.due.count; i++)
        carry_out(world, world->script.due.items[i], &account);
    loading_schedule(loading, world->state.tick);
    loading_evaluate(loading, &world->state.bodies, world_time(world));
    account.work += loading->potential - loading->idle_potential;
    ledger_post_supply(&world->state.ledger, SOURCE_EVENTS, &account, 1);
    return true;
}
