#include "sim/model/state.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "sim/base/parallel.h"
#include "sim/model/angles.h"
#include "sim/model/inertia.h"
#include "sim/model/particle_flags.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "state_hash reads doubles as little-endian bytes"
#endif

void kinematics_allocate(struct kinematics *kinematics, struct arena *arena,
                         const struct model *model)
{
    size_t body_count = model->body_count, state_count = model->states.count;
    double *values = ARENA_NEW(arena, double, 13 * body_count + state_count);
    if (!values)
        return;
    *kinematics = (struct kinematics){
        .values = values,
        .value_count = 13 * body_count + state_count,
        .position = (dvec3 *)values,
        .orientation = (dquat *)(values + 3 * body_count),
        .velocity = (dvec3 *)(values + 7 * body_count),
        .angular_velocity = (dvec3 *)(values + 10 * body_count),
        .states = values + 13 * body_count,
        .state_count = state_count,
    };
}

void state_allocate(struct state *state, struct arena *arena, const struct model *model)
{
    state->arena = arena;
    kinematics_allocate(&state->bodies, arena, model);
    state->state_rates = ARENA_NEW(arena, double, model->states.count);
    state->type = ARENA_NEW(arena, uint8_t, model->body_count);
    state->status = ARENA_NEW(arena, uint8_t, model->body_count);
    state->particle_flags = ARENA_NEW(arena, uint8_t, model->particle_count);
    state->angles = ARENA_NEW(arena, double, angles_count(model));
    state->joints = arena_copy(arena, model->joints.items, model->joints.count, sizeof(void *));
    state->joint_states = ARENA_NEW(arena, struct joint_state, model->joints.count);
    state->sensor_counts = ARENA_NEW(arena, int64_t, model->sensors.count);
    state->ray_hits = ARENA_NEW(arena, struct ray_hit, model->rays.count);
    ledger_allocate(&state->ledger, arena, model->sources.count, model->acting.count);
}

void kinematics_copy(struct kinematics *to, const struct kinematics *from)
{
    assert(to->value_count == from->value_count);
    memcpy(to->values, from->values, from->value_count * sizeof(double));
}

/* Most arrays are empty in a small scene, where the cost of calling memcpy is measurable. */
static void copy_unless_empty(void *to, const void *from, size_t size)
{
    if (size)
        memcpy(to, from, size);
}

struct copy_job {
    void *to;
    const void *from;
};

#define COPY_SPAN(to, from, span)                                                                  \
    memcpy((to) + (span).first, (from) + (span).first, ((span).end - (span).first) * sizeof *(to))

static void copy_bodies(void *context, struct work_range span)
{
    const struct kinematics *to = ((struct copy_job *)context)->to,
                            *from = ((struct copy_job *)context)->from;
    COPY_SPAN(to->position, from->position, span);
    COPY_SPAN(to->orientation, from->orientation, span);
    COPY_SPAN(to->velocity, from->velocity, span);
    COPY_SPAN(to->angular_velocity, from->angular_velocity, span);
}

static void copy_joints(void *context, struct work_range span)
{
    const struct copy_job *job = context;
    COPY_SPAN((struct joint_state *)job->to, (const struct joint_state *)job->from, span);
}

void kinematics_copy_on(struct kinematics *to, const struct kinematics *from, int threads)
{
    assert(to->value_count == from->value_count);
    if (threads <= 1) {
        kinematics_copy(to, from);
        return;
    }
    parallel_parts(threads, (from->value_count - from->state_count) / 13, copy_bodies,
                   &(struct copy_job){to, from});
    copy_unless_empty(to->states, from->states, from->state_count * sizeof *to->states);
}

void state_copy(struct state *to, const struct state *from, const struct model *model, int threads)
{
    assert(to != from);
    to->tick = from->tick;
    kinematics_copy_on(&to->bodies, &from->bodies, threads);
    memcpy(to->type, from->type, model->body_count);
    memcpy(to->status, from->status, model->body_count);
    copy_unless_empty(to->particle_flags, from->particle_flags, model->particle_count);
    copy_unless_empty(to->angles, from->angles, angles_count(model) * sizeof *to->angles);
    to->angles_lead = from->angles_lead;
    parallel_parts(threads, model->joints.count, copy_joints,
                   &(struct copy_job){to->joint_states, from->joint_states});
    copy_unless_empty(to->sensor_counts, from->sensor_counts,
                      model->sensors.count * sizeof(int64_t));
    copy_unless_empty(to->ray_hits, from->ray_hits, model->rays.count * sizeof *to->ray_hits);
    ledger_copy(&to->ledger, &from->ledger);
    to->totals = from->totals;
    to->elastic_energy = from->elastic_energy;
    if (to->tears.list.count || from->tears.list.count)
        tears_copy(&to->tears, &from->tears, to->arena);
    if (ARRAY_RESIZE(to->arena, to->touching, from->touching.count) && from->touching.count)
        memcpy(to->touching.items, from->touching.items, from->touching.count * sizeof(uint64_t));
    if (ARRAY_RESIZE(to->arena, to->pair_forces, from->pair_forces.count))
        copy_unless_empty(to->pair_forces.items, from->pair_forces.items,
                          from->pair_forces.count * sizeof(struct pair_force));
    to->balance_at_start = from->balance_at_start;
    to->adaptive_step = from->adaptive_step;
}

void state_start(struct state *state, const struct model *model)
{
    for (uint32_t i = 0; i < model->body_count; i++) {
        const struct body *body = model_body(model, i);
        state->type[i] = (uint8_t)body->type;
        state->status[i] = body->enabled ? STATUS_AWAKE : STATUS_DISABLED;
        struct body_start start = body_start(body);
        state->bodies.position[i] = start.center;
        state->bodies.orientation[i] = start.orientation;
        kinematics_set_velocity(&state->bodies, i,
                                body->enabled ? start.velocity : (struct spatial){0});
    }
    particle_flags_start(state, model);
    state->adaptive_step = model->settings.dt;
}

/* The bits of a NaN depend on the CPU, but none gets here: a tick that makes one is undone. */
uint64_t state_hash(const struct state *state, const struct model *model)
{
    uint64_t hash = XXH3_64bits(state->bodies.values, state->bodies.value_count * sizeof(double));
    hash = XXH3_64bits_withSeed(state->type, model->body_count, hash);
    for (uint32_t i = 0; i < model->joints.count; i++)
        if (state->joint_states[i].broken)
            hash = XXH3_64bits_withSeed(&i, sizeof i, hash);
    hash = particle_flags_hash(state, model, hash);
    return XXH3_64bits_withSeed(state->status, model->body_count, hash);
}

struct account kinematics_momenta(const struct kinematics *bodies, const struct model *model,
                                  uint32_t body)
{
    assert(body < model->body_count);
    struct spatial velocity = kinematics_velocity(bodies, body);
    struct spatial momentum =
        body_momentum(&model->dynamics[body], bodies->orientation[body], velocity);
    struct account momenta = {.work = spatial_dot(momentum, velocity) / 2};
    account_add(&momenta, bodies->position[body], momentum.linear, momentum.angular);
    return momenta;
}

bool state_has_touching(const struct state *state, uint32_t a, uint32_t b)
{
    uint64_t key = body_pair_key(a, b);
    return state->touching.count &&
           bsearch(&key, state->touching.items, state->touching.count, sizeof key, compare_uint64);
}

/* The force breaks ties, so that the order of a sum does not depend on how qsort does. */
static int compare_pair_forces(const void *first, const void *second)
{
    const struct pair_force *a = first, *b = second;
    if (a->body != b->body)
        return a->body < b->body ? -1 : 1;
    if (a->other != b->other)
        return a->other < b->other ? -1 : 1;
    for (int axis = 0; axis < 3; axis++)
        if (a->force.at[axis] != b->force.at[axis])
            return a->force.at[axis] < b->force.at[axis] ? -1 : 1;
    return 0;
}

void state_sum_touches(struct state *state, const struct touch *touches, size_t count)
{
    if (!ARRAY_RESIZE(state->arena, state->pair_forces, 2 * count) || count == 0)
        return;
    struct pair_force *pairs = state->pair_forces.items;
    for (size_t i = 0; i < count; i++) {
        const uint32_t *body = touches[i].body;
        pairs[2 * i] = (struct pair_force){body[0], body[1], touches[i].force};
        pairs[2 * i + 1] = (struct pair_force){body[1], body[0], vec_negate(touches[i].force)};
    }
    qsort(pairs, 2 * count, sizeof *pairs, compare_pair_forces);
    struct pair_force *last = pairs;
    for (size_t i = 1; i < 2 * count; i++) {
        if (pairs[i].body == last->body && pairs[i].other == last->other)
            last->force = vec_add(last->force, pairs[i].force);
        else
            *++last = pairs[i];
    }
    state->pair_forces.count = (size_t)(last - pairs) + 1;
}

size_t state_first_pair_force(const struct state *state, uint32_t body)
{
    size_t first = 0;
    for (size_t end = state->pair_forces.count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (state->pair_forces.items[middle].body < body)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

const struct kinematics *kinematics_read_back(const struct model *model,
                                              const struct kinematics *bodies,
                                              struct kinematics *spare, struct arena *arena)
{
    if (!model_reads_back(model))
        return bodies;
    kinematics_allocate(spare, arena, model);
    if (arena->failed)
        return bodies;
    kinematics_copy(spare, bodies);
    model->fault_hooks.read_back(spare, model->body_count);
    return spare;
}
