#include <string.h>

#include "sim/dynamics/soft/substep.h"
#include "sim/joints/rows.h"

enum { MAX_RELEASES = 4 };

static const double max_tension = 0.8;
/* The stiffness of a rigid row, times h^2 over its mass. That h is the usual sub-step: a stiffness
 * that rose with the tension would pump energy into the chain. */
static const double firmest = 1e5;
/* s: in which a gap falls by a factor of e. */
static const double easing_time = 0.1;

void chains_create(struct soft_solver *solver)
{
    struct chains *chains = &solver->chains;
    const struct model *model = solver->stepper->model;
    struct arena *arena = chains->matrix.arena = &solver->stepper->arena;
    chains->nodes = ARENA_NEW(arena, uint32_t, model->body_count);
    if (chains->nodes)
        memset(chains->nodes, 0xff, model->body_count * sizeof *chains->nodes);
    for (uint32_t i = 0; i < model->joints.count; i++)
        if (joint_ties_particle(model->joints.items[i], model))
            ARRAY_APPEND(arena, chains->joints, i);
    chains->gap_count = solver->layout.chained.count +
                        (chains->joints.count ? model->joints.count * MAX_JOINT_ROWS : 0);
    chains->gaps = ARENA_NEW(arena, struct chain_gap, chains->gap_count);
    chains->trial_gaps = ARENA_NEW(arena, struct chain_gap, chains->gap_count);
}

/* An end of a row is a particle, a guest, or the world. These take a body's index. */

static bool is_particle(const struct soft_solver *solver, uint32_t body)
{
    return model_owner(solver->stepper->model, body) != NULL;
}

static uint32_t particle_of(const struct soft_solver *solver, uint32_t body)
{
    return body - solver->stepper->model->rigid_count;
}

static struct spatial velocity_of(const struct soft_solver *solver, uint32_t body)
{
    if (is_particle(solver, body))
        return (struct spatial){*particle_velocity(solver, particle_of(solver, body))};
    return body == NO_INDEX ? (struct spatial){0}
                            : rigid_proxy_of(&solver->proxies, body)->velocity;
}

static void push(const struct soft_solver *solver, const struct chain_row *row, int end,
                 double size)
{
    uint32_t body = row->body[end];
    struct spatial along = row->along[end];
    if (is_particle(solver, body))
        particle_push(solver, particle_of(solver, body), along.linear, size);
    else if (body != NO_INDEX)
        (row->braces ? rigid_proxy_brace : rigid_proxy_push)(rigid_proxy_of(&solver->proxies, body),
                                                             spatial_scale(along, size));
}

static struct six weigh(const struct soft_solver *solver, uint32_t body, struct spatial along)
{
    if (is_particle(solver, body)) {
        double root = sqrt(solver->particles.mobility[particle_of(solver, body)]);
        along = (struct spatial){vec_scale(along.linear, root)};
    } else {
        struct mobility mobility =
            inertia_mobility(&solver->stepper->model->dynamics[body],
                             rigid_proxy_of(&solver->proxies, body)->orientation);
        along = mobility_weigh(&mobility, along);
    }
    return (struct six){{along.linear.x, along.linear.y, along.linear.z, along.angular.x,
                         along.angular.y, along.angular.z}};
}

static void enlist(struct soft_solver *solver, uint32_t body)
{
    struct chains *chains = &solver->chains;
    if (body == NO_INDEX || chains->nodes[body] != NO_INDEX)
        return;
    bool movable = false;
    if (is_particle(solver, body)) {
        movable = solver->particles.mobility[particle_of(solver, body)] > 0;
    } else {
        const struct rigid_proxy *proxy = rigid_proxies_admit(solver, body);
        movable = proxy && proxy->movable;
    }
    if (movable && ARRAY_APPEND(&solver->stepper->arena, chains->bodies, body))
        chains->nodes[body] = (uint32_t)chains->bodies.count - 1;
}

static uint32_t node_of(const struct chains *chains, uint32_t body)
{
    return body == NO_INDEX ? NO_INDEX : chains->nodes[body];
}

static void connect(struct soft_solver *solver, uint32_t a, uint32_t b)
{
    struct chains *chains = &solver->chains;
    if (node_of(chains, a) != NO_INDEX && node_of(chains, b) != NO_INDEX)
        cholesky_connect(&chains->matrix, chains->nodes[a], chains->nodes[b]);
}

static void each_pair(struct soft_solver *solver,
                      void (*visit)(struct soft_solver *solver, uint32_t a, uint32_t b))
{
    ARRAY_EACH(const struct placed_spring, spring, solver->layout.chained)
        visit(solver, particle_body(solver, spring->ends[0]),
              particle_body(solver, spring->ends[1]));
    ARRAY_EACH(const struct particle_tie, tie, solver->chains.ties) {
        const struct joint *joint = solver->stepper->state.joints[tie->joint];
        visit(solver, joint->a, joint->b);
    }
}

static void enlist_both(struct soft_solver *solver, uint32_t a, uint32_t b)
{
    enlist(solver, a);
    enlist(solver, b);
}

static void brace(struct soft_solver *solver, uint32_t body)
{
    struct stepper *stepper = solver->stepper;
    const struct islands *islands = &stepper->constraints.islands;
    if (body >= stepper->model->rigid_count || islands->island[body] == NO_INDEX ||
        solver->chains.nodes[body] != NO_INDEX)
        return;
    const struct island *island = &islands->list.items[islands->island[body]];
    for (uint32_t i = 0; island->awake && !stepper->constraints.bodies[body].memory.substepped &&
                         i < island->joints.count;
         i++) {
        uint32_t joint = island_joint(islands, island, i);
        ARRAY_APPEND(&stepper->arena, solver->chains.ties, ((struct particle_tie){joint, true}));
        enlist_both(solver, stepper->state.joints[joint]->a, stepper->state.joints[joint]->b);
    }
}

void chains_begin_step(struct soft_solver *solver)
{
    struct chains *chains = &solver->chains;
    struct stepper *stepper = solver->stepper;
    ARRAY_EACH(const uint32_t, body, chains->bodies)
        chains->nodes[*body] = NO_INDEX;
    chains->bodies.count = chains->ties.count = chains->rows.count = 0;
    chains->tension = 0;
    memcpy(chains->trial_gaps, chains->gaps, chains->gap_count * sizeof *chains->gaps);
    ARRAY_EACH(const uint32_t, index, chains->joints)
        if (joint_holds(&stepper->state, *index) &&
            !is_given(stepper->state.joints[*index]->balance))
            ARRAY_APPEND(&stepper->arena, chains->ties, (struct particle_tie){*index});
    for (size_t i = 0, count = chains->ties.count; i < count; i++) {
        const struct joint *joint = stepper->state.joints[chains->ties.items[i].joint];
        brace(solver, joint->a);
        brace(solver, joint->b);
    }
    each_pair(solver, enlist_both);
    if (chains->bodies.count == 0 || stepper->arena.failed ||
        !ARRAY_RESIZE(&stepper->arena, chains->vector, chains->bodies.count) ||
        !cholesky_begin(&chains->matrix, (uint32_t)chains->bodies.count))
        return;
    each_pair(solver, connect);
    cholesky_analyse(&chains->matrix, INFINITY);
}

static double rate_of(const struct soft_solver *solver, const struct chain_row *row)
{
    return spatial_dot(row->along[0], velocity_of(solver, row->body[0])) +
           spatial_dot(row->along[1], velocity_of(solver, row->body[1]));
}

/* How a row is to be held. */
struct law {
    double error, stiffness, damping;
    double length;         /* of the line that it pulls along, or infinity */
    double speed;          /* that a motor drives it at */
    struct chain_gap *gap; /* NULL for one that is not rigid */
    bool velocity_reset;   /* something other than a step may have changed its error */
};

/* Takes the gap that is allowed out of the law, and returns the rate at which that closes. */
static double ease_gap(const struct soft_solver *solver, struct law *law, bool one_sided)
{
    struct chain_gap *gap = law->gap;
    double error = one_sided ? scalar_min(law->error, 0) : law->error;
    if (solver->stage > 0)
        gap->left /= 1 + solver->beat.h / easing_time;
    else if (law->velocity_reset)
        gap->left += error - gap->seen;
    if (fabs(gap->left) < 1e-30 || (one_sided && (gap->left > 0 || error == 0)))
        gap->left = 0;
    gap->seen = error;
    law->error -= gap->left;
    return -gap->left / (easing_time + solver->beat.h);
}

static void add_row(struct soft_solver *solver, struct chain_row row, struct law law)
{
    struct chains *chains = &solver->chains;
    struct beat beat = solver->beat;
    double mobility = 0, lightest = 0;
    for (int end = 0; end < 2; end++) {
        row.node[end] = node_of(chains, row.body[end]);
        if (row.node[end] == NO_INDEX)
            continue;
        row.weighed[end] = weigh(solver, row.body[end], row.along[end]);
        mobility += six_dot(&row.weighed[end], &row.weighed[end]);
        if (is_particle(solver, row.body[end]))
            lightest = scalar_max(lightest,
                                  solver->particles.mobility[particle_of(solver, row.body[end])]);
    }
    if (!(mobility > 0))
        return;
    row.easing = law.gap ? ease_gap(solver, &law, row.one_sided) : 0;
    double usual = solver->stepper->model->settings.dt / solver->layout.substeps;
    double stiffness = scalar_min(law.stiffness, firmest / (mobility * usual * usual));
    bool open = row.one_sided && law.error > 0;
    row.push = -stiffness * law.error * beat.h * (open ? 1 : beat.weight);
    row.give = (stiffness * beat.h + scalar_max(law.damping, 0) * beat.weight) * beat.h;
    row.push += row.give * (law.speed + row.easing);
    row.geometric_stiffness = lightest * beat.h / (beat.weight * law.length);
    row.slack = open && row.push < row.give * rate_of(solver, &row);
    double energy = open ? 0 : stiffness * law.error * law.error / 2;
    elastic_add(&chains->energy, isinf(law.stiffness) ? (struct elastic){.hidden = energy}
                                                      : (struct elastic){energy});
    ARRAY_APPEND(&solver->stepper->arena, chains->rows, row);
}

static void add_spring(struct soft_solver *solver, const struct placed_spring *placed)
{
    const struct soft_spring *spring = placed->spring;
    struct chain_gap *gap = &solver->chains.trial_gaps[placed - solver->layout.chained.items];
    dvec3 apart = vec_sub(particle_position(solver, placed->ends[0]),
                          particle_position(solver, placed->ends[1]));
    double length = vec_length(apart);
    dvec3 line = vec_scale(apart, length > 0 ? 1 / length : 0);
    add_row(solver,
            (struct chain_row){.body = {particle_body(solver, placed->ends[0]),
                                        particle_body(solver, placed->ends[1])},
                               .along = {{line}, {vec_negate(line)}},
                               .tie = NO_INDEX},
            (struct law){length - spring->rest, spring->stiffness, spring->damping, length,
                         .gap = isinf(spring->stiffness) ? gap : NULL,
                         .velocity_reset = solver->stepper->constraints.velocity_reset});
}

static void add_tie(struct soft_solver *solver, uint32_t tie)
{
    uint32_t index = solver->chains.ties.items[tie].joint;
    const struct joint *joint = solver->stepper->state.joints[index];
    const struct joint_cache *cache = &solver->stepper->constraints.joints[index];
    uint32_t ends[] = {joint->a, joint->b};
    dvec3 position[2] = {0};
    dquat orientation[] = {quat_identity(), quat_identity()};
    for (int end = 0; end < 2 && ends[end] != NO_INDEX; end++) {
        if (is_particle(solver, ends[end])) {
            position[end] = particle_position(solver, particle_of(solver, ends[end]));
            orientation[end] = solver->stepper->state.bodies.orientation[ends[end]];
        } else {
            position[end] = rigid_proxy_of(&solver->proxies, ends[end])->position;
            orientation[end] = rigid_proxy_of(&solver->proxies, ends[end])->orientation;
        }
    }
    struct joint_pose pose =
        joint_pose_from(joint, solver->stepper->model, vec_sub(position[0], position[1]),
                        orientation, solver->stepper->state.joint_states[index].value);
    struct joint_rows rows;
    joint_find_rows(joint, &pose, &rows);
    bool braces = solver->chains.ties.items[tie].braces;
    /* The rigid solver eases a brace's gap by moving its bodies. */
    bool velocity_reset = solver->stepper->constraints.velocity_reset ||
                          (braces && joint_strain(joint, &cache->measure) > JOINT_TIGHT);
    struct chain_gap *gaps =
        &solver->chains.trial_gaps[solver->layout.chained.count + (size_t)index * MAX_JOINT_ROWS];
    for (const struct joint_row *row = rows.rows; row < rows.rows + rows.count; row++) {
        bool drives = row->role == ROW_MOTOR;
        if (drives && fabs(cache->forces[row - rows.rows]) >= 0.99 * joint->motor->most)
            continue; /* it is at its bound, and so is a load like any other */
        struct spatial back = {row->linear, vec_add(row->turn, vec_cross(pose.apart, row->linear))};
        add_row(solver,
                (struct chain_row){.body = {ends[0], ends[1]},
                                   .along = {{row->linear, row->turn}, spatial_scale(back, -1)},
                                   .tie = tie,
                                   .one_sided = row->role == ROW_LIMIT,
                                   .braces = braces},
                (struct law){drives ? 0 : row->error, INFINITY, 0,
                             rows.tie == TIE_LINE ? vec_length(pose.gap) : INFINITY,
                             drives ? cache->motor_speed : 0, &gaps[row - rows.rows],
                             velocity_reset});
    }
}

static void factor(struct chains *chains)
{
    if (!cholesky_set_identity(&chains->matrix))
        return;
    ARRAY_EACH(const struct chain_row, row, chains->rows)
        if (!row->slack)
            cholesky_add_outers(&chains->matrix, row->node,
                                &(struct outer_term){{row->weighed[0], row->weighed[1]}, row->give},
                                1);
    cholesky_factor(&chains->matrix);
}

void chains_prepare(struct soft_solver *solver)
{
    struct chains *chains = &solver->chains;
    chains->rows.count = 0;
    chains->energy = (struct elastic){0};
    if (chains->bodies.count == 0 || solver->stepper->arena.failed)
        return;
    ARRAY_EACH(const struct placed_spring, spring, solver->layout.chained)
        add_spring(solver, spring);
    for (uint32_t tie = 0; tie < chains->ties.count; tie++)
        add_tie(solver, tie);
    factor(chains);
}

/* Sets each row's `more` to the impulse that it still needs. */
static void find_impulses(struct soft_solver *solver)
{
    struct chains *chains = &solver->chains;
    struct six *vector = chains->vector.items;
    memset(vector, 0, chains->vector.count * sizeof *vector);
    ARRAY_EACH(struct chain_row, row, chains->rows) {
        row->more = (row->slack ? 0 : row->push - row->give * rate_of(solver, row)) - row->impulse;
        for (int end = 0; end < 2; end++)
            if (row->node[end] != NO_INDEX)
                six_add_scaled(&vector[row->node[end]], &row->weighed[end], row->more);
    }
    cholesky_solve(&chains->matrix, vector);
    ARRAY_EACH(struct chain_row, row, chains->rows)
        for (int end = 0; end < 2 && !row->slack; end++)
            if (row->node[end] != NO_INDEX)
                row->more -= row->give * six_dot(&row->weighed[end], &vector[row->node[end]]);
}

/* Lets go of the limits that would hold a body back from leaving them. */
static bool release(struct chains *chains)
{
    bool any = false;
    ARRAY_EACH(struct chain_row, row, chains->rows) {
        if (row->one_sided && !row->slack && row->impulse + row->more < 0)
            any = row->slack = true;
    }
    return any;
}

void chains_solve(struct soft_solver *solver)
{
    struct chains *chains = &solver->chains;
    if (chains->rows.count == 0 || solver->stepper->arena.failed)
        return;
    find_impulses(solver);
    for (int i = 0; i < MAX_RELEASES && release(chains); i++) {
        factor(chains);
        find_impulses(solver);
    }
    double tension = 0;
    ARRAY_EACH(const struct chain_row, row, chains->rows)
        tension = scalar_max(tension, fabs(row->impulse + row->more) * row->geometric_stiffness);
    chains->tension = scalar_max(chains->tension, tension);
    double share = chains->capped && tension > max_tension ? max_tension / tension : 1;
    ARRAY_EACH(struct chain_row, row, chains->rows) {
        double more = share * row->more - (1 - share) * row->impulse;
        row->impulse += more;
        for (int end = 0; end < 2; end++)
            push(solver, row, end, more);
    }
}

void chains_credit(struct soft_solver *solver)
{
    ARRAY_EACH(const struct chain_row, row, solver->chains.rows) {
        solver->booked.driven_work += row->braces ? 0 : row->impulse * row->easing;
        if (row->tie == NO_INDEX || row->braces)
            continue;
        struct particle_tie *tie = &solver->chains.ties.items[row->tie];
        const struct soft_body *soft = model_owner(solver->stepper->model, row->body[0]);
        soft = soft ? soft : model_owner(solver->stepper->model, row->body[1]);
        tie->impulse.linear =
            vec_add_scaled(tie->impulse.linear, row->along[0].linear, row->impulse);
        for (int end = 0; end < 2 && row->body[end] != NO_INDEX; end++) {
            struct spatial impulse = spatial_scale(row->along[end], row->impulse);
            uint32_t particle = particle_of(solver, row->body[end]);
            if (is_particle(solver, row->body[end])) {
                member_credit(particle_member(solver, particle), &tie->account,
                              particle_position(solver, particle), impulse.linear,
                              particle_mid_velocity(solver, particle));
                continue;
            }
            struct rigid_proxy *proxy = rigid_proxy_of(&solver->proxies, row->body[end]);
            proxy->tie = &tie->account;
            proxy->soft_mass = scalar_max(proxy->soft_mass, soft->mass);
            rigid_proxy_credit(solver, proxy, &tie->account, impulse);
        }
    }
}

void chains_post(struct soft_solver *solver)
{
    memcpy(solver->chains.gaps, solver->chains.trial_gaps,
           solver->chains.gap_count * sizeof(struct chain_gap));
    ARRAY_EACH(const struct particle_tie, tie, solver->chains.ties) {
        struct joint_cache *cache = &solver->stepper->constraints.joints[tie->joint];
        account_merge(&cache->booked.account, &tie->account);
        cache->booked.impulse = spatial_add_scaled(cache->booked.impulse, tie->impulse, 1);
    }
}
