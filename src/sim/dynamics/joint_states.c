#include "sim/dynamics/joint_states.h"

#include "sim/base/parallel.h"
#include "sim/base/prefetch.h"
#include "sim/joints/pin.h"
#include "sim/forces/joint_spring.h"
#include "sim/world/world.h"

enum { AHEAD = 8 };

void joint_states_create(struct world *world)
{
    const struct model *model = world->model;
    const struct joint_index *index = &model->joint_index;
    struct constraints *constraints = &world->constraints;
    constraints->joints = ARENA_NEW(&world->arena, struct joint_cache, model->joints.count);
    uint32_t *next = constraints->joint_order =
        ARENA_NEW(&world->arena, uint32_t, model->joints.count);
    for (uint32_t body = 0; model->joints.count && !world->arena.failed && body < model->body_count;
         body++) {
        for (uint32_t i = index->first[body]; i < index->first[body + 1]; i++) {
            const struct joint *joint = model->joints.items[index->joints[i]];
            constraints->joints[index->joints[i]].born_strained = true;
            if (joint->a == body)
                *next++ = index->joints[i];
        }
    }
}

bool joint_is_solved(const struct world *world, uint32_t index)
{
    const struct joint *joint = world->state.joints[index];
    return joint_holds(&world->state, index) && !is_given(joint->balance) &&
           !joint_ties_particle(joint, world->model) &&
           (world_can_push(world, joint->a) || world_can_push(world, joint->b));
}

bool joints_exempt(const struct world *world, uint32_t a, uint32_t b)
{
    const struct joint_index *index = &world->model->joint_index;
    uint32_t body = joint_count_of(index, a) <= joint_count_of(index, b) ? a : b;
    for (uint32_t i = index->first[body]; i < index->first[body + 1]; i++) {
        const struct joint *joint = world->state.joints[index->joints[i]];
        if (!joint->collide && body_pair_key(joint->a, joint->b) == body_pair_key(a, b) &&
            joint_holds(&world->state, index->joints[i]))
            return true;
    }
    return false;
}

void joint_view_now(const struct world *world, uint32_t index, struct joint_view *view)
{
    view->joint = world->state.joints[index];
    view->pose = joint_pose_in(view->joint, world->model, &world->state.bodies,
                               world->state.joint_states[index].value);
    joint_find_rows(view->joint, &view->pose, &view->rows);
}

void joint_disturb(struct world *world, uint32_t index)
{
    const struct joint *joint = world->state.joints[index];
    uint32_t ends[] = {joint->a, joint->b};
    for (int side = 0; side < 2 && ends[side] != NO_INDEX; side++) {
        sleep_wake(world, ends[side]);
        contacts_disturb(world, ends[side]);
        world_jolt(world, ends[side]);
    }
    world->constraints.joints[index].born_strained = true;
}

/* One with no bound would fight a limit for ever, so it stops there. */
struct following {
    struct world *world;
    double h;
    double *gaps, *strains; /* the greatest, by part */
};

/* The velocities of the step just taken tell the whole turns. */
__attribute__((noinline)) static struct joint_measure measure(struct world *world, uint32_t index,
                                                              double h)
{
    const struct joint *joint = world->state.joints[index];
    world->state.joint_states[index].value +=
        h * joint_row_rate(&world->constraints.joints[index].measure.coordinate,
                           world_apart(world, joint->a, joint->b), world_pace(world, joint->a),
                           world_pace(world, joint->b));
    struct joint_view view;
    joint_view_now(world, index, &view);
    return joint_holds(&world->state, index) ? joint_measure_rows(&view.rows)
                                             : (struct joint_measure){view.rows.coordinate};
}

/* The outcome of the island that has advanced the joint in this step, or NULL. */
static const struct island_outcome *outcome_of(const struct world *world, uint32_t index)
{
    const struct constraints *constraints = &world->constraints;
    const struct joint *joint = world->state.joints[index];
    if (!constraints->active || !joint_is_solved(world, index))
        return NULL;
    uint32_t outcome =
        constraints->results[world_can_push(world, joint->a) ? joint->a : joint->b].outcome;
    return outcome == NO_INDEX ? NULL : &constraints->outcomes.items[outcome];
}

void joint_states_land(struct world *world)
{
    for (uint32_t i = 0; i < world->model->joints.count; i++)
        if (outcome_of(world, i))
            world->state.joint_states[i].value =
                world->constraints.joint_results[i].measure.coordinate.error;
}

static void follow_joint(struct world *world, uint32_t index, double h)
{
    const struct constraints *constraints = &world->constraints;
    const struct joint *joint = world->state.joints[index];
    struct joint_state *state = &world->state.joint_states[index];
    struct joint_cache *cache = &constraints->joints[index];
    const struct island_outcome *outcome = outcome_of(world, index);
    if (outcome) {
        cache->measure = constraints->joint_results[index].measure;
        joint_books_merge(&cache->books, &constraints->joint_results[index].books);
        state->value = cache->measure.coordinate.error;
    }
    if (!outcome || world->model->joint_index.any_balanced)
        cache->measure = measure(world, index, outcome ? 0 : h);
    state->value = cache->measure.coordinate.error;
    state->gap = cache->measure.gap;
    cache->born_strained &=
        outcome && outcome->substepped
            ? joint_error(joint, &cache->measure) > world->model->settings.solver.accuracy / 2
            : joint_strain(joint, &cache->measure) > JOINT_TIGHT;
}

void joint_states_follow_loose(struct world *world)
{
    for (uint32_t i = 0; i < world->model->joints.count; i++)
        if (!joint_holds(&world->state, i))
            follow_joint(world, i, 0);
}

__attribute__((flatten)) static void follow(void *context, struct span_of_work span)
{
    const struct following *following = context;
    struct world *world = following->world;
    const struct constraints *constraints = &world->constraints;
    double gap = 0, strain = 0;
    for (size_t place = span.first; place < span.end; place++) {
        uint32_t i = constraints->joint_order[place];
        const struct joint *joint = world->state.joints[i];
        if (!state_pair_waits(&world->state, joint->a, joint->b))
            follow_joint(world, i, following->h);
        gap = scalar_max(gap, world->state.joint_states[i].gap);
        strain = scalar_max(strain, joint_strain(joint, &constraints->joints[i].measure));
    }
    following->gaps[span.block] = gap;
    following->strains[span.block] = strain;
}

void joint_states_follow(struct world *world, double h)
{
    struct constraints *constraints = &world->constraints;
    double gaps[MOST_PARTS], strains[MOST_PARTS];
    size_t parts = parallel_parts(world->machine.threads, world->model->joints.count, follow,
                                  &(struct following){world, h, gaps, strains});
    constraints->widest_gap = constraints->worst_strain = 0;
    for (size_t part = 0; part < parts; part++) {
        constraints->widest_gap = scalar_max(constraints->widest_gap, gaps[part]);
        constraints->worst_strain = scalar_max(constraints->worst_strain, strains[part]);
    }
}

static void break_joint(struct world *world, uint32_t index)
{
    const struct joint *joint = world->state.joints[index];
    struct loading *loading = &world->loading;
    script_note(world, "break", joint->name, model_body(world->model, joint->a)->name);
    world->state.joint_states[index].broken = true;
    joint_disturb(world, index);
    if (joint->stiffness == 0 && joint->damping == 0)
        return;
    /* What its spring held is lost with it. */
    double held = loading->potential;
    loading_evaluate(loading, &world->state.bodies, world_time(world));
    world->state.ledger.supplied_energy += loading->potential - held;
}

/* Finds the rate of the joint's coordinate, and adds its spring's pull to its load. */
static void measure_freedom(struct world *world, uint32_t index)
{
    const struct joint *joint = world->state.joints[index];
    const struct joint_row *row = &world->constraints.joints[index].measure.coordinate;
    struct joint_state *now = &world->state.joint_states[index];
    now->rate = joint_row_rate(row, world_apart(world, joint->a, joint->b),
                               world_velocity(world, joint->a), world_velocity(world, joint->b));
    if (!joint_holds(&world->state, index) || (joint->stiffness == 0 && joint->damping == 0))
        return;
    struct joint_pull pull = joint_pull(joint, now->value, now->rate);
    now->load = screw_add_scaled(
        now->load, (struct screw){row->linear, joint->type->is_angular ? row->turn : vec_zero()},
        pull.elastic + pull.viscous);
}

static bool exceeds(dvec3 load, double limit)
{
    return is_given(limit) && vec_length(load) > limit;
}

static inline bool is_overloaded(const struct state *state, uint32_t index)
{
    const struct joint *joint = state->joints[index];
    const struct joint_state *now = &state->joint_states[index];
    return !now->broken && (exceeds(now->load.linear, joint->break_force) ||
                            exceeds(now->load.angular, joint->break_torque));
}

/* What a run of joints gave. Most runs are of one source, and have nothing left to be done in
 * order. */
struct posting {
    uint32_t source; /* of its first joint */
    struct account account;
    double gross_impulse;
    bool unfinished;
};

struct finishing {
    struct world *world;
    struct posting *postings; /* by part */
};

static void measure_loads(void *context, struct span_of_work span)
{
    const struct finishing *finishing = context;
    struct world *world = finishing->world;
    struct state *state = &world->state;
    double per_second = 1 / world->model->settings.dt;
    const uint32_t *order = world->constraints.joint_order;
    struct posting posting = {state->joints[order[span.first]]->source};
    for (size_t place = span.first; place < span.end; place++) {
        uint32_t i = order[place];
        const struct joint *joint = state->joints[i];
        struct joint_cache *cache = &world->constraints.joints[i];
        if (place + AHEAD < span.end)
            prefetch(state->joints[order[place + AHEAD]], offsetof(struct joint, size));
        if (state->status[joint->a] != STATUS_ASLEEP &&
            (joint->b == NO_INDEX || state->status[joint->b] != STATUS_ASLEEP)) {
            state->joint_states[i].load = screw_scale(cache->books.impulse, per_second);
            if (!joint_is_bare_pin(joint) && (!vec_is_zero(cache->measure.coordinate.turn) ||
                                              !vec_is_zero(cache->measure.coordinate.linear)))
                measure_freedom(world, i);
        }
        cache->books.impulse = (struct screw){0};
        if (world->model->joint_index.any_balanced)
            cache->made = cache->books.account.impulse;
        posting.gross_impulse += vec_size(cache->books.account.impulse);
        bool posted = joint->source == posting.source;
        if (posted) {
            account_merge(&posting.account, &cache->books.account);
            cache->books.account = (struct account){0};
        }
        posting.unfinished |= !posted || joint->motor || is_overloaded(state, i);
    }
    finishing->postings[span.block] = posting;
}

static void finish_joint(struct world *world, uint32_t index)
{
    struct state *state = &world->state;
    const struct joint *joint = state->joints[index];
    struct joint_cache *cache = &world->constraints.joints[index];
    account_merge(&state->ledger.accounts[joint->source], &cache->books.account);
    cache->books.account = (struct account){0};
    /* A law that fails ends the run at this tick, as a force's does. */
    if (joint->motor && !isfinite(cache->motor_speed) && joint_holds(state, index))
        state->bodies.velocity[joint->a] = vec_all(NAN);
    if (is_overloaded(state, index))
        break_joint(world, index);
}

void joint_states_finish_tick(struct world *world)
{
    struct state *state = &world->state;
    struct posting postings[MOST_PARTS];
    size_t parts = parallel_parts(world->machine.threads, world->model->joints.count, measure_loads,
                                  &(struct finishing){world, postings});
    bool unfinished = false;
    for (const struct posting *posting = postings; posting < postings + parts; posting++) {
        account_merge(&state->ledger.accounts[posting->source], &posting->account);
        state->ledger.gross_impulse += posting->gross_impulse;
        unfinished |= posting->unfinished;
    }
    for (uint32_t i = 0; unfinished && i < world->model->joints.count; i++)
        finish_joint(world, i);
}
