/* With the rows' Jacobian J and gains G, each solve is of (1 + M^-1/2 J^T G J M^-1/2) u = r, whose
 * unknowns are the bodies' mass-weighted changes of velocity. A rigid row is a very stiff spring,
 * so redundant rows need no care. */
#include <assert.h>
#include <string.h>

#include "sim/dynamics/soft/substep.h"
#include "sim/joints/rows.h"

enum { MAX_RELEASES = 4 };

static const double max_tension = 0.8;
/* The greatest k h^2 / m, at the links' sub-step: of a rigid row, and of a spring, beyond which
 * rounding would take over. */
static const double rigid_stiffness = 1e5, max_stiffness = 1e10;

void chains_create(struct soft_solver *solver)
{
    struct chains *chains = &solver->chains;
    const struct model *model = solver->stepper->model;
    struct arena *arena = chains->matrix.arena = &solver->stepper->arena;
    chains->matrix.avx2 = solver->stepper->machine.avx2;
    chains->nodes = ARENA_NEW(arena, uint32_t, model->body_count);
    if (chains->nodes)
        memset(chains->nodes, 0xff, model->body_count * sizeof *chains->nodes);
    for (uint32_t i = 0; i < model->joints.count; i++)
        if (joint_has_particle(model->joints.items[i], model))
            ARRAY_APPEND(arena, chains->joints, i);
    chains->gap_count = solver->layout.chained.count +
                        (chains->joints.count ? model->joints.count * MAX_JOINT_ROWS : 0);
    chains->gaps = ARENA_NEW(arena, struct chain_gap, chains->gap_count);
    chains->trial_gaps = ARENA_NEW(arena, struct chain_gap, chains->gap_count);
}

/* An end of a row is a particle, a rigid proxy or the world. These take a body's index. */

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

static void apply_impulse(const struct soft_solver *solver, const struct chain_row *row, int end,
                          double size)
{
    uint32_t body = row->body[end];
    struct spatial jacobian = row->jacobian[end];
    if (is_particle(solver, body))
        particle_push(solver, particle_of(solver, body), jacobian.linear, size);
    else if (body != NO_INDEX)
        (row->is_support ? rigid_proxy_support : rigid_proxy_push)(
            rigid_proxy_of(&solver->proxies, body), spatial_scale(jacobian, size));
}

static struct six mass_weighted(const struct soft_solver *solver, uint32_t body,
                                struct spatial jacobian)
{
    if (is_particle(solver, body)) {
        double root = sqrt(solver->particles.mobility[particle_of(solver, body)]);
        jacobian = (struct spatial){vec_scale(jacobian.linear, root)};
    } else {
        struct mobility mobility =
            inertia_mobility(&solver->stepper->model->dynamics[body],
                             rigid_proxy_of(&solver->proxies, body)->orientation);
        jacobian = mobility_apply_transposed(&mobility, jacobian);
    }
    return (struct six){{jacobian.linear.x, jacobian.linear.y, jacobian.linear.z,
                         jacobian.angular.x, jacobian.angular.y, jacobian.angular.z}};
}

static void add_node(struct soft_solver *solver, uint32_t body)
{
    struct chains *chains = &solver->chains;
    if (body == NO_INDEX || chains->nodes[body] != NO_INDEX)
        return;
    bool movable = false;
    if (is_particle(solver, body)) {
        movable = solver->particles.mobility[particle_of(solver, body)] > 0;
    } else {
        const struct rigid_proxy *proxy = rigid_proxies_add(solver, body);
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
    ARRAY_EACH(const struct chain_joint, chain_joint, solver->chains.step_joints) {
        const struct joint *joint = solver->stepper->state.joints[chain_joint->joint];
        if (!chain_joint->is_anchor)
            visit(solver, joint->a, joint->b);
    }
}

static void add_nodes(struct soft_solver *solver, uint32_t a, uint32_t b)
{
    add_node(solver, a);
    add_node(solver, b);
}

static void add_supports(struct soft_solver *solver, uint32_t body)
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
        ARRAY_APPEND(&stepper->arena, solver->chains.step_joints,
                     ((struct chain_joint){joint, true}));
        add_nodes(solver, stepper->state.joints[joint]->a, stepper->state.joints[joint]->b);
    }
}

static struct chain_gap *gaps_of(const struct soft_solver *solver, uint32_t joint)
{
    return &solver->chains
                .trial_gaps[solver->layout.chained.count + (size_t)joint * MAX_JOINT_ROWS];
}

/* Whether it pins a particle to the world, with no gap to close. */
static bool may_be_anchor(const struct soft_solver *solver, uint32_t index)
{
    const struct stepper *stepper = solver->stepper;
    const struct joint *joint = stepper->state.joints[index];
    const struct chain_gap *gaps = gaps_of(solver, index);
    if (joint->b != NO_INDEX || stepper->constraints.velocity_reset ||
        !vec_is_zero(vec(gaps[0].allowed, gaps[1].allowed, gaps[2].allowed)))
        return false;
    struct joint_pose pose = joint_pose_in(joint, stepper->model, &stepper->state.bodies, 0);
    struct joint_rows rows;
    joint_find_rows(joint, &pose, &rows);
    return rows.tie == TIE_PIN;
}

void chains_begin_step(struct soft_solver *solver)
{
    struct chains *chains = &solver->chains;
    struct stepper *stepper = solver->stepper;
    ARRAY_EACH(const uint32_t, body, chains->bodies)
        chains->nodes[*body] = NO_INDEX;
    chains->bodies.count = chains->step_joints.count = chains->rows.count = 0;
    chains->tension = 0;
    memcpy(chains->trial_gaps, chains->gaps, chains->gap_count * sizeof *chains->gaps);
    ARRAY_EACH(const uint32_t, index, chains->joints)
        if (joint_holds(&stepper->state, *index) &&
            !is_given(stepper->state.joints[*index]->balance))
            ARRAY_APPEND(
                &stepper->arena, chains->step_joints,
                ((struct chain_joint){*index, .is_anchor = may_be_anchor(solver, *index)}));
    for (size_t i = 0, count = chains->step_joints.count; i < count; i++) {
        const struct joint *joint = stepper->state.joints[chains->step_joints.items[i].joint];
        add_supports(solver, joint->a);
        add_supports(solver, joint->b);
    }
    each_pair(solver, add_nodes);
    ARRAY_EACH(struct chain_joint, joint, chains->step_joints)
        joint->is_anchor &= chains->nodes[stepper->state.joints[joint->joint]->a] == NO_INDEX;
    if (chains->bodies.count == 0 || stepper->arena.failed ||
        !ARRAY_RESIZE(&stepper->arena, chains->vector, chains->bodies.count) ||
        !cholesky_begin(&chains->matrix, (uint32_t)chains->bodies.count))
        return;
    each_pair(solver, connect);
    cholesky_analyse(&chains->matrix, INFINITY);
}

static double rate_of(const struct soft_solver *solver, const struct chain_row *row)
{
    return spatial_dot(row->jacobian[0], velocity_of(solver, row->body[0])) +
           spatial_dot(row->jacobian[1], velocity_of(solver, row->body[1]));
}

/* A row's force law. */
struct row_law {
    double error, stiffness, damping;
    double length;         /* of the line that it pulls along, or infinity */
    double speed;          /* that a motor drives it at */
    struct chain_gap *gap; /* NULL for one that is not rigid */
    bool velocity_reset;   /* something other than a step may have changed its error */
};

/* Subtracts the gap that is still allowed from the law's error, and returns the rate at which that
 * gap closes. */
static double close_gap(const struct soft_solver *solver, struct row_law *law, bool one_sided)
{
    struct chain_gap *gap = law->gap;
    double error = one_sided ? scalar_min(law->error, 0) : law->error;
    if (solver->stage > 0)
        gap->allowed /= 1 + solver->timing.h / GAP_SECONDS;
    else if (law->velocity_reset)
        gap->allowed += error - gap->last_error;
    if (fabs(gap->allowed) < 1e-30 || (one_sided && (gap->allowed > 0 || error == 0)))
        gap->allowed = 0;
    gap->last_error = error;
    law->error -= gap->allowed;
    return -gap->allowed / (GAP_SECONDS + solver->timing.h);
}

static void add_row(struct soft_solver *solver, struct chain_row row, struct row_law law)
{
    struct chains *chains = &solver->chains;
    struct stage_timing timing = solver->timing;
    double mobility = 0, max_particle_mobility = 0;
    for (int end = 0; end < 2; end++) {
        row.node[end] = node_of(chains, row.body[end]);
        if (row.node[end] == NO_INDEX)
            continue;
        row.weighted_jacobian[end] = mass_weighted(solver, row.body[end], row.jacobian[end]);
        mobility += six_dot(&row.weighted_jacobian[end], &row.weighted_jacobian[end]);
        if (is_particle(solver, row.body[end]))
            max_particle_mobility =
                scalar_max(max_particle_mobility,
                           solver->particles.mobility[particle_of(solver, row.body[end])]);
    }
    if (!(mobility > 0))
        return;
    row.gap_rate = law.gap ? close_gap(solver, &law, row.one_sided) : 0;
    bool rigid = isinf(law.stiffness);
    double stiffness = scalar_min(law.stiffness, (rigid ? rigid_stiffness : max_stiffness) /
                                                     (mobility * scalar_square(solver->link_h)));
    bool open = row.one_sided && law.error > 0;
    row.bias = -stiffness * law.error * timing.h * (open ? 1 : timing.weight);
    /* A rigid row keeps the damping that it has at the links' sub-step, or a finer one would let it
     * bounce. */
    double damping = rigid ? stiffness * (solver->link_h - timing.h) : law.damping;
    row.gain = (stiffness * timing.h + scalar_max(damping, 0) * timing.weight) * timing.h;
    row.bias += row.gain * (law.speed + row.gap_rate);
    row.geometric_stiffness = max_particle_mobility * timing.h / (timing.weight * law.length);
    row.slack = open && row.bias < row.gain * rate_of(solver, &row);
    row.error = open ? 0 : law.error;
    row.energy = rigid ? NAN : stiffness * law.error * law.error / 2;
    ARRAY_APPEND(&solver->stepper->arena, chains->rows, row);
}

static void add_spring(struct soft_solver *solver, const struct placed_spring *placed)
{
    const struct soft_spring *spring = placed->spring;
    struct chain_gap *gap = &solver->chains.trial_gaps[placed - solver->layout.chained.items];
    dvec3 apart = vec_sub(particle_position(solver, placed->ends[0]),
                          particle_position(solver, placed->ends[1]));
    struct soft_instance *instance = particle_instance(solver, placed->ends[0]);
    double length = vec_length(apart);
    dvec3 line = vec_scale(apart, length > 0 ? 1 / length : 0);
    add_row(solver,
            (struct chain_row){.body = {particle_body(solver, placed->ends[0]),
                                        particle_body(solver, placed->ends[1])},
                               .jacobian = {{line}, {vec_negate(line)}},
                               .joint_slot = NO_INDEX,
                               .instance = instance,
                               .size = spring->rest},
            (struct row_law){length - spring->rest,
                             spring->stiffness * instance->soft->body.time_scale, spring->damping,
                             length, .gap = isinf(spring->stiffness) ? gap : NULL,
                             .velocity_reset = solver->stepper->constraints.velocity_reset});
}

static void add_joint(struct soft_solver *solver, uint32_t joint_slot)
{
    uint32_t index = solver->chains.step_joints.items[joint_slot].joint;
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
    bool is_support = solver->chains.step_joints.items[joint_slot].is_support;
    struct soft_instance *instance =
        is_support
            ? NULL
            : particle_instance(solver, particle_of(solver, ends[!is_particle(solver, ends[0])]));
    /* The rigid solver closes a support's gap by moving its bodies. */
    bool velocity_reset = solver->stepper->constraints.velocity_reset ||
                          (is_support && joint_strain(joint, &cache->measure) > JOINT_SLOP);
    struct chain_gap *gaps = gaps_of(solver, index);
    for (const struct joint_row *row = rows.rows; row < rows.rows + rows.count; row++) {
        bool drives = row->role == ROW_MOTOR;
        if (drives && fabs(cache->forces[row - rows.rows]) >= 0.99 * joint->motor->max_effort)
            continue; /* it is at its bound, and so is a load like any other */
        struct spatial back = {row->linear, vec_add(row->turn, vec_cross(pose.apart, row->linear))};
        add_row(solver,
                (struct chain_row){.body = {ends[0], ends[1]},
                                   .jacobian = {{row->linear, row->turn}, spatial_scale(back, -1)},
                                   .joint_slot = joint_slot,
                                   .one_sided = row->role == ROW_LIMIT,
                                   .is_support = is_support,
                                   .instance = instance,
                                   .size = instance ? instance->soft->spacing : 0},
                (struct row_law){drives ? 0 : row->error, INFINITY, 0,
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
            cholesky_add_outers(
                &chains->matrix, row->node,
                &(struct outer_term){{row->weighted_jacobian[0], row->weighted_jacobian[1]},
                                     row->gain},
                1);
    cholesky_factor(&chains->matrix);
}

void chains_prepare(struct soft_solver *solver)
{
    struct chains *chains = &solver->chains;
    chains->rows.count = 0;
    if (chains->bodies.count == 0 || solver->stepper->arena.failed)
        return;
    ARRAY_EACH(const struct placed_spring, spring, solver->layout.chained)
        add_spring(solver, spring);
    for (uint32_t joint_slot = 0; joint_slot < chains->step_joints.count; joint_slot++)
        if (!chains->step_joints.items[joint_slot].is_anchor)
            add_joint(solver, joint_slot);
    factor(chains);
}

/* Sets each row's `increment` to the impulse that it still needs. */
static void find_impulses(struct soft_solver *solver)
{
    struct chains *chains = &solver->chains;
    struct six *vector = chains->vector.items;
    memset(vector, 0, chains->vector.count * sizeof *vector);
    ARRAY_EACH(struct chain_row, row, chains->rows) {
        row->increment =
            (row->slack ? 0 : row->bias - row->gain * rate_of(solver, row)) - row->impulse;
        for (int end = 0; end < 2; end++)
            if (row->node[end] != NO_INDEX)
                six_add_scaled(&vector[row->node[end]], &row->weighted_jacobian[end],
                               row->increment);
    }
    cholesky_solve(&chains->matrix, vector);
    ARRAY_EACH(struct chain_row, row, chains->rows)
        for (int end = 0; end < 2 && !row->slack; end++)
            if (row->node[end] != NO_INDEX)
                row->increment -=
                    row->gain * six_dot(&row->weighted_jacobian[end], &vector[row->node[end]]);
}

/* An active-set step: releases the limits whose impulse would pull. True if there were any. */
static bool release(struct chains *chains)
{
    bool any = false;
    ARRAY_EACH(struct chain_row, row, chains->rows) {
        if (row->one_sided && !row->slack && row->impulse + row->increment < 0)
            any = row->slack = true;
    }
    return any;
}

static uint32_t anchored_particle(const struct soft_solver *solver,
                                  const struct chain_joint *anchor)
{
    return particle_of(solver, solver->stepper->state.joints[anchor->joint]->a);
}

static void solve_anchors(const struct soft_solver *solver)
{
    ARRAY_EACH(struct chain_joint, joint, solver->chains.step_joints) {
        uint32_t particle = anchored_particle(solver, joint);
        if (!joint->is_anchor || solver->particles.mobility[particle] == 0)
            continue;
        dvec3 *velocity = particle_velocity(solver, particle);
        joint->held =
            vec_add_scaled(joint->held, *velocity, -1 / solver->particles.mobility[particle]);
        *velocity = vec_zero();
    }
}

static void credit_anchors(const struct soft_solver *solver)
{
    ARRAY_EACH(struct chain_joint, joint, solver->chains.step_joints) {
        if (!joint->is_anchor)
            continue;
        uint32_t particle = anchored_particle(solver, joint);
        instance_credit(particle_instance(solver, particle), &joint->account,
                        particle_position(solver, particle), joint->held,
                        particle_mid_velocity(solver, particle));
        joint->impulse.linear = vec_add(joint->impulse.linear, joint->held);
        joint->held = vec_zero();
    }
}

void chains_solve(struct soft_solver *solver)
{
    assert(solver->stage >= 0);
    struct chains *chains = &solver->chains;
    solve_anchors(solver);
    if (chains->rows.count == 0 || solver->stepper->arena.failed)
        return;
    find_impulses(solver);
    for (int i = 0; i < MAX_RELEASES && release(chains); i++) {
        factor(chains);
        find_impulses(solver);
    }
    double tension = 0;
    ARRAY_EACH(const struct chain_row, row, chains->rows)
        tension =
            scalar_max(tension, fabs(row->impulse + row->increment) * row->geometric_stiffness);
    chains->tension = scalar_max(chains->tension, tension);
    double scale = chains->capped && tension > max_tension ? max_tension / tension : 1;
    ARRAY_EACH(struct chain_row, row, chains->rows) {
        double increment = scale * row->increment - (1 - scale) * row->impulse;
        row->impulse += increment;
        for (int end = 0; end < 2; end++)
            apply_impulse(solver, row, end, increment);
    }
}

static void measure_row(struct soft_solver *solver, const struct chain_row *row)
{
    struct soft_energy *energy = &row->instance->energy[solver->stage > 0];
    if (!isnan(row->energy)) {
        energy->stiff_chains += row->energy / row->instance->soft->body.time_scale;
        return;
    }
    double stored = fabs(row->impulse * row->error) / stage_seconds(solver);
    if (row->joint_slot == NO_INDEX)
        energy->rigid_chains += stored / 2;
    if (solver->stage == 0)
        return;
    solver->booked.max_stored += row->joint_slot == NO_INDEX ? 0 : stored;
    double strain = fabs(row->error) / row->size;
    soft_error_raise(&solver->errors.links, strain, row->body[0], row->body[1]);
    solver->errors.tension_strain = scalar_max(solver->errors.tension_strain, strain);
}

void chains_credit(struct soft_solver *solver)
{
    credit_anchors(solver);
    ARRAY_EACH(const struct chain_row, row, solver->chains.rows) {
        if (row->is_support)
            continue;
        if (solver->timing.weight < 1)
            measure_row(solver, row);
        *(row->joint_slot == NO_INDEX ? &row->instance->driven_work
                                      : &solver->booked.driven_work) +=
            row->impulse * row->gap_rate;
        if (row->joint_slot == NO_INDEX)
            continue;
        struct chain_joint *chain_joint = &solver->chains.step_joints.items[row->joint_slot];
        chain_joint->impulse.linear =
            vec_add_scaled(chain_joint->impulse.linear, row->jacobian[0].linear, row->impulse);
        for (int end = 0; end < 2 && row->body[end] != NO_INDEX; end++) {
            struct spatial impulse = spatial_scale(row->jacobian[end], row->impulse);
            uint32_t particle = particle_of(solver, row->body[end]);
            if (is_particle(solver, row->body[end])) {
                instance_credit(particle_instance(solver, particle), &chain_joint->account,
                                particle_position(solver, particle), impulse.linear,
                                particle_mid_velocity(solver, particle));
                continue;
            }
            struct rigid_proxy *proxy = rigid_proxy_of(&solver->proxies, row->body[end]);
            row->instance->load = scalar_max(row->instance->load, proxy->weight);
            proxy->joint_account = &chain_joint->account;
            proxy->soft_mass = scalar_max(proxy->soft_mass, row->instance->soft->mass);
            rigid_proxy_credit(solver, proxy, &chain_joint->account, impulse);
        }
    }
}

void chains_post(struct soft_solver *solver)
{
    memcpy(solver->chains.gaps, solver->chains.trial_gaps,
           solver->chains.gap_count * sizeof(struct chain_gap));
    ARRAY_EACH(const struct chain_joint, chain_joint, solver->chains.step_joints) {
        struct joint_cache *cache = &solver->stepper->constraints.joints[chain_joint->joint];
        account_merge(&cache->booked.account, &chain_joint->account);
        cache->booked.impulse = spatial_add_scaled(cache->booked.impulse, chain_joint->impulse, 1);
    }
}
