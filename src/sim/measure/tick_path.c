/* Between two knots of a body's path, which are the tick's ends and its impacts, its pose follows
 * the cubic Hermite interpolant: exact in free fall, and otherwise of fourth order. So do its
 * velocities if its accelerations are known; if not, they are linear. */
#include "sim/measure/tick_path.h"

#include <stdlib.h>

#include "sim/dynamics/kinematic.h"
#include "sim/expr/inspect.h"
#include "sim/expr/live_totals.h"
#include "sim/joints/joint.h"
#include "sim/model/inertia.h"

struct tick_path *tick_path_create(struct stepper *stepper)
{
    const struct model *model = stepper->model;
    struct arena *arena = &stepper->arena;
    struct tick_path path = {stepper, .places = ARENA_NEW(arena, uint32_t, model->body_count),
                             .may_touch = ARENA_NEW(arena, bool, model->body_count),
                             .accounts = ARENA_NEW(arena, struct account, model->sources.count),
                             .ray_hits = ARENA_NEW(arena, struct ray_hit, model->rays.count)};
    kinematics_allocate(&path.motion, arena, model);
    if (arena->failed)
        return NULL;
    for (uint32_t i = 0; i < model->body_count; i++)
        path.places[i] = NO_INDEX;
    return arena_copy(arena, &path, 1, sizeof path);
}

static void watch_body(struct tick_path *path, uint32_t body)
{
    if (body != NO_INDEX && path->places[body] == NO_INDEX &&
        ARRAY_APPEND(&path->stepper->arena, path->bodies, (struct watched_body){body}))
        path->places[body] = (uint32_t)path->bodies.count - 1;
}

static void watch_need(void *owner, enum expr_need need, uint32_t index)
{
    struct tick_path *path = owner;
    const struct model *model = path->stepper->model;
    if (need == NEED_JOINT_COORDINATE) {
        const struct joint *joint = model->joints.items[index];
        watch_body(path, joint->a);
        watch_body(path, joint->b);
    }
    if ((need != NEED_BODY && need != NEED_TOUCHING) || index == INDEX_OF_IT)
        return;
    uint32_t first = model_first_body(model, index);
    uint32_t count = index_is_soft(index) ? model_soft(model, index - FIRST_SOFT_INDEX)->count : 1;
    for (uint32_t body = first; body < first + count; body++) {
        if (need == NEED_BODY)
            watch_body(path, body);
        else
            path->may_touch[body] = true;
    }
}

void tick_path_watch(struct tick_path *path, const struct expr *expr)
{
    path->reads |= expr_reads(expr);
    expr_visit_needs(expr, watch_need, path);
    for (uint32_t i = 0; (expr_reads(expr) & READS_TOTALS) && i < path->stepper->model->body_count;
         i++)
        watch_body(path, i);
}

/* From the Newton-Euler equations, by the world's clock. */
static struct spatial present_acceleration(const struct stepper *stepper, uint32_t index)
{
    const struct state *state = &stepper->state;
    if (index >= stepper->model->rigid_count || !state_is_free(state, index) ||
        state->status[index] != STATUS_AWAKE ||
        (stepper->constraints.possible &&
         !spatial_is_zero(stepper->constraints.bodies[index].reaction)))
        return (struct spatial){vec_all(NAN), vec_all(NAN)};
    const struct dynamics *body = &stepper->model->dynamics[index];
    struct spatial load = stepper->accumulator.net[index];
    dquat orientation = state->bodies.orientation[index];
    dvec3 spin = state->bodies.angular_velocity[index];
    dvec3 torque = vec_sub(load.angular, vec_cross(spin, inertia_apply(body, orientation, spin)));
    return spatial_scale((struct spatial){vec_mul(load.linear, body->inverse_mass),
                                          inertia_apply_inverse(body, orientation, torque)},
                         body->time_scale);
}

void tick_path_begin(struct tick_path *path)
{
    ARRAY_EACH(struct watched_body, body, path->bodies)
        body->acceleration = present_acceleration(path->stepper, body->index);
    if (!(path->reads & READS_TOTALS))
        return;
    /* The state's own totals are from before the tick's events. */
    const struct stepper *stepper = path->stepper;
    struct live_totals live;
    live_totals_measure(&live, stepper->model, &stepper->state, &stepper->state.bodies);
    path->start_energy =
        live.momenta.work + stepper->accumulator.potential + stepper->state.elastic_energy;
}

static int compare_entries(const void *first, const void *second)
{
    const struct impact_entry *a = first, *b = second;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

void tick_path_end(struct tick_path *path)
{
    struct stepper *stepper = path->stepper;
    path->entries.count = 0;
    ARRAY_EACH(const struct impact_entry, entry, stepper->impact_log)
        if (entry->body[1] == NO_INDEX
                ? path->places[entry->body[0]] != NO_INDEX
                : path->may_touch[entry->body[0]] || path->may_touch[entry->body[1]])
            ARRAY_APPEND(&stepper->arena, path->entries, *entry);
    if (path->entries.count > 1)
        qsort(path->entries.items, path->entries.count, sizeof(struct impact_entry),
              compare_entries);
    path->touching_changed = lasting_contacts_update(&path->contacts, stepper, path->may_touch);
    stepper->impact_log.count = 0;
}

void tick_path_rewind(struct tick_path *path)
{
    path->passed = 0;
    pair_set_copy(&path->touching, &path->stepper->arena, &path->contacts.at_start);
}

/* A pair that collides again in the tick has not come to stay yet. */
static bool stays_after(const struct tick_path *path, size_t place, uint64_t key)
{
    const struct impact_entry *entries = path->entries.items;
    for (size_t i = place + 1; entries[place].rebounds && i < path->entries.count; i++)
        if (entries[i].collides && entries[i].impact != entries[place].impact &&
            body_pair_key(entries[i].body[0], entries[i].body[1]) == key)
            return false;
    return pair_set_has(&path->contacts.at_end, key);
}

void tick_path_enter(struct tick_path *path, enum impact_phase phase)
{
    const struct impact_entry *entries = path->entries.items;
    size_t i = path->passed;
    for (; i < path->entries.count && entries[i].impact == entries[path->passed].impact; i++) {
        if (entries[i].body[1] == NO_INDEX || (phase == IMPACT_APPROACH && !entries[i].collides))
            continue;
        uint64_t key = body_pair_key(entries[i].body[0], entries[i].body[1]);
        pair_set_put(&path->touching, &path->stepper->arena, key,
                     phase == IMPACT_TOUCH || (phase == IMPACT_LEAVE && stays_after(path, i, key)));
    }
    if (phase == IMPACT_LEAVE)
        path->passed = i;
}

struct knot {
    double share;
    dvec3 center;
    dquat orientation;
    struct spatial velocity;
};

static struct knot knot_in(const struct kinematics *bodies, uint32_t body, double share)
{
    return (struct knot){share, bodies->position[body], bodies->orientation[body],
                         kinematics_velocity(bodies, body)};
}

static struct knot knot_of(const struct impact_entry *entry, struct spatial velocity)
{
    return (struct knot){entry->time, entry->jump.center, entry->jump.orientation, velocity};
}

/* At u from 0 to 1, given the ends and the slopes there. */
static double hermite(double u, double from, double to, double first_slope, double last_slope)
{
    return from +
           u * (u * (3 - 2 * u) * (to - from) + (1 - u) * ((1 - u) * first_slope - u * last_slope));
}

static dvec3 hermite_vector(double u, double h, const dvec3 ends[2], const dvec3 rates[2])
{
    dvec3 result;
    for (int i = 0; i < 3; i++)
        result.at[i] =
            hermite(u, ends[0].at[i], ends[1].at[i], h * rates[0].at[i], h * rates[1].at[i]);
    return result;
}

/* In the frame that turns at the mean rate, so that a fast spin costs no accuracy. */
static dquat orientation_between(double u, double h, struct knot from, struct knot to)
{
    dvec3 mean = vec_scale(vec_add(from.velocity.angular, to.velocity.angular), 0.5);
    dvec3 excess = vec_scale(vec_sub(to.velocity.angular, mean), h / 2);
    dquat back = quat_integrate(quat_identity(), vec_scale(mean, -h));
    dquat end = quat_mul(back, to.orientation), result;
    dquat first_slope = quat_mul(quat(0, vec_negate(excess)), from.orientation);
    dquat last_slope = quat_mul(quat(0, quat_rotate(back, excess)), end);
    double sign = quat_dot(from.orientation, end) < 0 ? -1 : 1;
    for (int i = 0; i < 4; i++)
        result.at[i] = hermite(u, from.orientation.at[i], sign * end.at[i], first_slope.at[i],
                               sign * last_slope.at[i]);
    return quat_integrate(quat_normalize(result), vec_scale(mean, u * h));
}

/* Linear unless the rates explain the change, as they do not if they are NaN, or if something
 * other than a force acted. */
static dvec3 velocity_between(double u, double h, const dvec3 ends[2], const dvec3 rates[2])
{
    dvec3 change = vec_sub(ends[1], ends[0]);
    double unexplained = vec_length(vec_add_scaled(change, vec_add(rates[0], rates[1]), -h / 2));
    return unexplained <= 0.1 * h * (vec_length(rates[0]) + vec_length(rates[1]))
               ? hermite_vector(u, h, ends, rates)
               : vec_add_scaled(ends[0], change, u);
}

static struct knot knot_at(const struct stepper *stepper, const struct watched_body *body,
                           double share)
{
    struct knot from = body->last ? knot_of(body->last, body->last->jump.after)
                                  : knot_in(&stepper->before.bodies, body->index, 0);
    struct knot to = body->next ? knot_of(body->next, body->next->jump.before)
                                : knot_in(&stepper->state.bodies, body->index, 1);
    if (share >= to.share || share <= from.share)
        return share >= to.share ? to : from;
    double u = (share - from.share) / (to.share - from.share);
    double seconds = (to.share - from.share) * stepper->model->settings.dt;
    double h = seconds * stepper->model->dynamics[body->index].time_scale;
    struct spatial first = body->last || body->next ? (struct spatial){vec_all(NAN), vec_all(NAN)}
                                                    : body->acceleration;
    struct spatial last = present_acceleration(stepper, body->index);
    const dvec3 linear[] = {from.velocity.linear, to.velocity.linear},
                angular[] = {from.velocity.angular, to.velocity.angular};
    return (struct knot){
        share,
        hermite_vector(u, h, (dvec3[]){from.center, to.center}, linear),
        orientation_between(u, h, from, to),
        {velocity_between(u, seconds, linear, (dvec3[]){first.linear, last.linear}),
         velocity_between(u, seconds, angular, (dvec3[]){first.angular, last.angular})}};
}

static void find_neighbours(struct tick_path *path)
{
    ARRAY_EACH(struct watched_body, body, path->bodies)
        body->last = body->next = NULL;
    for (size_t i = 0; i < path->entries.count; i++) {
        const struct impact_entry *entry = &path->entries.items[i];
        if (entry->body[1] != NO_INDEX)
            continue;
        struct watched_body *body = &path->bodies.items[path->places[entry->body[0]]];
        if (i < path->passed)
            body->last = entry;
        else if (!body->next)
            body->next = entry;
    }
}

static double between(double from, double to, double share)
{
    return share == 1 ? to : from + share * (to - from);
}

static void place_bodies(struct tick_path *path, double share, double time)
{
    const struct stepper *stepper = path->stepper;
    struct kinematics *motion = &path->motion;
    bool any_kinematic = false;
    find_neighbours(path);
    ARRAY_EACH(const struct watched_body, body, path->bodies) {
        struct knot knot = knot_at(stepper, body, share);
        motion->position[body->index] = knot.center;
        motion->orientation[body->index] = knot.orientation;
        kinematics_set_velocity(motion, body->index, knot.velocity);
        any_kinematic |= body_is_kinematic(&stepper->state, body->index);
    }
    if (any_kinematic && share > 0 && share < 1)
        kinematic_place(stepper, motion, time);
    for (size_t i = 0; i < motion->state_count; i++)
        motion->states[i] =
            between(stepper->before.bodies.states[i], stepper->state.bodies.states[i], share);
}

static double kinetic_gain(const struct model *model, const struct impact_entry *entry)
{
    const struct velocity_jump *jump = &entry->jump;
    struct spatial impulse = body_momentum(&model->dynamics[entry->body[0]], jump->orientation,
                                           spatial_add_scaled(jump->after, jump->before, -1));
    return spatial_dot(impulse, spatial_add_scaled(jump->after, jump->before, 1)) / 2;
}

/* The forces are not evaluated again. The potential comes from the total energy, which varies far
 * less between impacts. */
static void measure_totals(struct tick_path *path, double share)
{
    const struct stepper *stepper = path->stepper;
    const struct totals *end = &stepper->state.totals;
    double gained = 0, gained_so_far = 0;
    for (size_t i = 0; i < path->entries.count; i++) {
        const struct impact_entry *entry = &path->entries.items[i];
        double gain = entry->body[1] == NO_INDEX ? kinetic_gain(stepper->model, entry) : 0;
        gained += gain;
        gained_so_far += i < path->passed ? gain : 0;
    }
    struct live_totals live;
    live_totals_measure(&live, stepper->model, &stepper->state, &path->motion);
    struct totals *totals = &path->state.totals;
    totals->kinetic = live.momenta.work;
    totals->momentum = live.momenta.impulse;
    totals->angular_momentum = live.momenta.angular_impulse;
    totals->potential = between(path->start_energy, end->kinetic + end->potential - gained, share) +
                        gained_so_far - totals->kinetic;
}

static void interpolate_ledger(struct tick_path *path, double share)
{
    const struct ledger *start = &path->stepper->before.ledger, *end = &path->stepper->state.ledger;
    for (size_t i = 0; i < end->source_count; i++) {
        path->accounts[i] = (struct account){0};
        account_add_scaled(&path->accounts[i], &start->accounts[i], 1 - share);
        account_add_scaled(&path->accounts[i], &end->accounts[i], share);
    }
    path->state.ledger.accounts = path->accounts;
}

/* A ray that goes from one body to another jumps at the tick's end. */
static void interpolate_rays(struct tick_path *path, double share)
{
    const struct stepper *stepper = path->stepper;
    for (size_t i = 0; i < stepper->model->rays.count; i++) {
        const struct ray_hit *start = &stepper->before.ray_hits[i],
                             *end = &stepper->state.ray_hits[i];
        struct ray_hit *hit = &path->ray_hits[i];
        *hit = path->state.ray_hits[i];
        if (start->body != end->body)
            continue;
        hit->distance = between(start->distance, end->distance, share);
        hit->point = vec_add_scaled(start->point, vec_sub(end->point, start->point), share);
    }
    path->state.ray_hits = path->ray_hits;
}

static struct expr_context view(struct tick_path *path, const struct state *state,
                                const struct pair_set *touching)
{
    path->state = *state;
    path->state.joints = path->stepper->state.joints;
    path->state.touching.any = touching->keys.any;
    return stepper_context(path->stepper, &path->state);
}

struct expr_context tick_path_now(struct tick_path *path)
{
    return view(path, &path->stepper->state, &path->contacts.at_end);
}

struct expr_context tick_path_at(struct tick_path *path, double share, bool with_results)
{
    const struct stepper *stepper = path->stepper;
    const struct state *start = &stepper->before, *end = &stepper->state;
    if (share == 1 && !tick_path_has_impact(path))
        return view(path, end, &path->touching);
    struct expr_context context = view(path, with_results ? end : start, &path->touching);
    const struct settings *settings = &stepper->model->settings;
    context.time = between(settings_time_of(settings, start->tick), stepper_time(stepper), share);
    context.bodies = &path->motion;
    context.mid_tick = true;
    /* Whole turns are counted from the tick's start. */
    path->state.tick = start->tick;
    path->state.bodies = start->bodies;
    path->state.angles = start->angles;

    place_bodies(path, share, context.time);
    if (path->reads & READS_TOTALS)
        measure_totals(path, share);
    if (path->reads & READS_LEDGER)
        interpolate_ledger(path, share);
    if (path->reads & READS_SENSES)
        interpolate_rays(path, share);
    return context;
}
