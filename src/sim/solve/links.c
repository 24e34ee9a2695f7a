#include "sim/solve/links.h"

#include "sim/base/parallel.h"
#include "sim/base/prefetch.h"
#include "sim/joints/pin.h"
#include "sim/joints/spring_force.h"
#include "sim/world.h"

enum { AHEAD = 8 };

void links_create(struct world *world)
{
    const struct model *model = world->model;
    const struct joint_index *index = &model->joint_index;
    struct constraints *constraints = &world->constraints;
    constraints->links = ARENA_NEW(&world->arena, struct link, model->joints.count);
    uint32_t *next = constraints->link_order =
        ARENA_NEW(&world->arena, uint32_t, model->joints.count);
    for (uint32_t body = 0; model->joints.count && !world->arena.failed && body < model->body_count;
         body++) {
        for (uint32_t i = index->first[body]; i < index->first[body + 1]; i++) {
            const struct joint *joint = model->joints.items[index->joints[i]];
            constraints->links[index->joints[i]].born_strained = true;
            if (joint->a == body)
                *next++ = index->joints[i];
        }
    }
}

bool link_is_solved(const struct world *world, uint32_t index)
{
    const struct joint *joint = world->state.joints[index];
    return joint_holds(&world->state, index) && !is_given(joint->balance) &&
           !joint_ties_particle(joint, world->model) &&
           (world_can_push(world, joint->a) || world_can_push(world, joint->b));
}

bool links_exempt(const struct world *world, uint32_t a, uint32_t b)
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

void link_view_now(const struct world *world, uint32_t index, struct link_view *view)
{
    view->index = index;
    view->joint = world->state.joints[index];
    view->pose = joint_pose_in(view->joint, world->model, &world->state.bodies,
                               world->state.joint_states[index].value);
    joint_find_rows(view->joint, &view->pose, &view->rows);
}

void link_disturb(struct world *world, uint32_t index)
{
    const struct joint *joint = world->state.joints[index];
    uint32_t ends[] = {joint->a, joint->b};
    for (int side = 0; side < 2 && ends[side] != NO_INDEX; side++) {
        sleep_wake(world, ends[side]);
        contacts_disturb(world, ends[side]);
    }
    world->constraints.links[index].born_strained = true;
}

void link_add_row(const struct world *world, struct system *system, const struct link_view *view,
                  int row, double bias, double seconds)
{
    const struct joint_row *source = &view->rows.rows[row];
    struct link *link = &world->constraints.links[view->index];
    struct block *block = system_add_block(system, view->joint->source);
    block->link = link;
    block->point = view->pose.arm[0];
    block->drives = source->role == ROW_MOTOR;
    block->low = source->role == ROW_LIMIT ? 0 : -INFINITY;
    block->high = INFINITY;
    block->kept_size = seconds > 0 ? &link->forces[row] : NULL;
    if (source->role == ROW_MOTOR && is_given(view->joint->motor->most)) {
        block->high = view->joint->motor->most * seconds;
        block->low = -block->high;
    }
    system_add_row(system, source->linear, source->turn, bias, link->forces[row] * seconds);
}

/* One with no bound would fight a limit for ever, so it stops there. */
void links_aim_motors(struct world *world, double time)
{
    struct expr_context context = world_context(world, &world->state);
    context.time = time;
    for (uint32_t i = 0; world->model->joint_index.any_motor && i < world->model->joints.count;
         i++) {
        const struct joint *joint = world->state.joints[i];
        if (!joint->motor)
            continue;
        double speed = expr_number(joint->motor->speed.expr, &context);
        double value = world->state.joint_states[i].value, h = world->constraints.h;
        if (!is_given(joint->motor->most) && is_given(joint->limits.low) && !isnan(speed))
            speed = scalar_clamp(speed, scalar_min((joint->limits.low - value) / h, 0),
                                 scalar_max((joint->limits.high - value) / h, 0));
        world->constraints.links[i].motor_speed = speed;
        if (speed != 0 && joint_holds(&world->state, i)) {
            sleep_wake(world, joint->a);
            if (joint->b != NO_INDEX)
                sleep_wake(world, joint->b);
        }
    }
}

struct following {
    struct world *world;
    double h;
    double *gaps, *strains; /* the greatest, by part */
};

/* Measures a joint's coordinate and gap, and returns its largest violation in radians. */
__attribute__((noinline)) static double follow_rows(struct world *world, uint32_t index, double h)
{
    const struct joint *joint = world->state.joints[index];
    struct joint_state *state = &world->state.joint_states[index];
    struct link *link = &world->constraints.links[index];
    /* The pace of the step just taken tells the whole turns. */
    state->value += h * joint_row_rate(&link->coordinate, world_apart(world, joint->a, joint->b),
                                       world_pace(world, joint->a), world_pace(world, joint->b));
    struct link_view view;
    link_view_now(world, index, &view);
    state->value = view.rows.coordinate.error;
    link->coordinate = view.rows.coordinate;

    double square = 0, turn = 0;
    for (int row = 0; joint_holds(&world->state, index) && row < view.rows.count; row++) {
        double violation = joint_row_violation(&view.rows.rows[row]);
        if (vec_is_zero(view.rows.rows[row].linear))
            turn = scalar_max(turn, fabs(violation));
        else
            square += violation * violation;
    }
    state->gap = sqrt(square);
    return turn;
}

static dvec3 arm_of(const struct world *world, const struct joint *joint, int side, uint32_t body)
{
    return quat_rotate(world->state.bodies.orientation[body],
                       vec_sub(joint->point[side], world->model->dynamics[body].center));
}

static void round_to_floats(float to[3], dvec3 from)
{
    to[0] = (float)from.x;
    to[1] = (float)from.y;
    to[2] = (float)from.z;
}

/* The part of its pose that a pin between two bodies has. Returns the gap. */
static double follow_pin(const struct world *world, const struct joint *joint, struct link *link)
{
    const dvec3 *position = world->state.bodies.position;
    dvec3 arm = arm_of(world, joint, 0, joint->a), other = arm_of(world, joint, 1, joint->b);
    dvec3 gap = vec_add(vec_sub(vec_sub(position[joint->a], position[joint->b]), other), arm);
    round_to_floats(link->arm[0], arm);
    round_to_floats(link->arm[1], other);
    round_to_floats(link->gap, gap);
    return vec_length(gap);
}

__attribute__((flatten)) static void follow(void *context, struct span_of_work span)
{
    const struct following *following = context;
    struct world *world = following->world;
    const uint32_t *order = world->constraints.link_order;
    double gap = 0, strain = 0;
    for (size_t place = span.first; place < span.end; place++) {
        uint32_t i = order[place];
        const struct joint *joint = world->state.joints[i];
        struct joint_state *state = &world->state.joint_states[i];
        struct link *link = &world->constraints.links[i];
        if (place + AHEAD < span.end)
            prefetch(world->state.joints[order[place + AHEAD]], offsetof(struct joint, frame));
        double turn = 0;
        link->is_bare_pin =
            joint_is_bare_pin(joint) && joint->b != NO_INDEX && joint_holds(&world->state, i);
        if (link->is_bare_pin)
            state->gap = follow_pin(world, joint, link);
        else
            turn = follow_rows(world, i, following->h);
        link->strain = scalar_max(state->gap / joint->size, turn);
        link->born_strained &= link->strain > LINK_TIGHT;
        gap = scalar_max(gap, state->gap);
        strain = scalar_max(strain, link->strain);
    }
    following->gaps[span.block] = gap;
    following->strains[span.block] = strain;
}

void links_follow(struct world *world, double h)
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
    link_disturb(world, index);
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
    const struct joint_row *row = &world->constraints.links[index].coordinate;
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
    const uint32_t *order = world->constraints.link_order;
    struct posting posting = {state->joints[order[span.first]]->source};
    for (size_t place = span.first; place < span.end; place++) {
        uint32_t i = order[place];
        const struct joint *joint = state->joints[i];
        struct link *link = &world->constraints.links[i];
        if (place + AHEAD < span.end)
            prefetch(state->joints[order[place + AHEAD]], offsetof(struct joint, size));
        if (state->status[joint->a] != STATUS_ASLEEP &&
            (joint->b == NO_INDEX || state->status[joint->b] != STATUS_ASLEEP)) {
            state->joint_states[i].load = screw_scale(link->impulse, per_second);
            if (!joint_is_bare_pin(joint) &&
                (!vec_is_zero(link->coordinate.turn) || !vec_is_zero(link->coordinate.linear)))
                measure_freedom(world, i);
        }
        link->impulse = (struct screw){0};
        if (world->model->joint_index.any_balanced)
            link->made = link->account.impulse;
        posting.gross_impulse += vec_size(link->account.impulse);
        bool posted = joint->source == posting.source;
        if (posted) {
            account_merge(&posting.account, &link->account);
            link->account = (struct account){0};
        }
        posting.unfinished |= !posted || joint->motor || is_overloaded(state, i);
    }
    finishing->postings[span.block] = posting;
}

static void finish_link(struct world *world, uint32_t index)
{
    struct state *state = &world->state;
    const struct joint *joint = state->joints[index];
    struct link *link = &world->constraints.links[index];
    account_merge(&state->ledger.accounts[joint->source], &link->account);
    link->account = (struct account){0};
    /* A law that fails ends the run at this tick, as a force's does. */
    if (joint->motor && !isfinite(link->motor_speed) && joint_holds(state, index))
        state->bodies.velocity[joint->a] = vec_all(NAN);
    if (is_overloaded(state, index))
        break_joint(world, index);
}

void links_finish_tick(struct world *world)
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
        finish_link(world, i);
}
