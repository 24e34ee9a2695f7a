/* Moving joints into batches, and their results out again. */
#include <assert.h>
#include <string.h>

#include "sim/joints/pin.h"
#include "sim/solver/substep/drive_rows.h"
#include "sim/solver/substep/stages.h"

static float to_lane_range(double number)
{
    return (float)scalar_clamp(number, -LANE_INFINITY, LANE_INFINITY);
}

/* A motor with no bound gets one that only an infeasible system reaches. */
static double motor_bound(const struct solver_island *island, const struct island_joint *joint)
{
    const struct joint *motor = joint->view.joint;
    if (is_given(motor->motor->max_effort))
        return motor->motor->max_effort;
    double mass = 0, load = 0, reach = motor->size;
    dvec3 origin = island->bodies.items[joint->node[0]].position;
    EACH_BODY(body, island) {
        mass += body_solver_mass(body->dynamics);
        load += vec_norm1(body->load.linear);
        reach = scalar_max(reach, vec_norm1(vec_sub(body->position, origin)));
    }
    double lever = motor->type->is_angular ? reach : 1;
    double speed = fabs(joint->cache->motor_speed) * lever;
    return lever * (rigid_strength * load + motor_strength * mass * speed / island->h);
}

/* The rows are linearised at the middle of the step. The change in J v from the start gives the
 * term (dJ/dt) v of their acceleration. */
static void load_rows(struct substepping job, struct joint_batch *batch, int lane,
                      const struct island_joint *joint)
{
    const struct joint_view *view = &joint->view;
    const struct free_flight *a = &job.workspace->flights.items[joint->node[0]],
                             *b = &job.workspace->flights.items[joint->node[1]];
    double h = job.workspace->h, half_step = job.island->h / 2;
    dvec3 apart = vec_add_scaled(view->pose.apart, vec_sub(a->velocity.linear, b->velocity.linear),
                                 half_step);
    struct joint_pose pose =
        joint_pose_from(view->joint, job.island->model, apart, (dquat[]){a->middle, b->middle},
                        view->pose.near_angle);
    struct joint_rows middle;
    joint_find_rows(view->joint, &pose, &middle);
    assert(middle.count == view->rows.count);
    vec8_set(&batch->apart, lane, apart);
    for (int i = view->rows.tie_rows; i < view->rows.count; i++) {
        const struct joint_row *start = &view->rows.rows[i], *from = &middle.rows[i];
        struct lane_joint_row *row = &batch->rows[i - view->rows.tie_rows];
        if (row == batch->rows + batch->row_count)
            memset(&batch->rows[batch->row_count++], 0, sizeof *row);
        bool motor = from->role == ROW_MOTOR;
        double max_impulse = motor ? motor_bound(job.island, joint) * h : INFINITY;
        double rate = joint_row_rate(start, view->pose.apart, a->velocity, b->velocity);
        double turning = (joint_row_rate(from, apart, a->velocity, b->velocity) - rate) / half_step;
        batch->slides |= !vec_is_zero(from->linear);
        vec8_set(&row->linear, lane, from->linear);
        vec8_set(&row->turn, lane, from->turn);
        row->row.free_rate[lane] = (float)rate;
        row->row.free_acceleration[lane] =
            (float)(turning + joint_row_rate(from, apart, a->acceleration, b->acceleration));
        row->start_error[lane] = motor ? 0 : (float)start->error;
        row->low[lane] = from->role == ROW_LIMIT ? 0 : to_lane_range(-max_impulse);
        row->high[lane] = to_lane_range(max_impulse);
        row->is_motor[lane] = motor;
        row->speed[lane] = motor ? (float)joint->cache->motor_speed : 0;
        row->row.impulse[lane] = (float)(joint->cache->forces[i] * h);
    }
}

/* Loads all of a joint but its points, and returns the force of its tie. */
__attribute__((noinline)) static dvec3 load_by_rows(struct substepping job,
                                                    struct joint_batch *batch, int lane,
                                                    struct island_joint *joint)
{
    struct lane_tie *tie = &batch->tie;
    const struct joint_view *view = island_joint_view(joint);
    struct range range = view->joint->slack;
    tie->is_pin[lane] = view->rows.tie == TIE_PIN ? 1.0F : 0.0F;
    tie->is_line[lane] = view->rows.tie == TIE_LINE ? 1.0F : 0.0F;
    tie->min_length[lane] = to_lane_range(range.low);
    tie->max_length[lane] = to_lane_range(range.high);
    batch->pins |= view->rows.tie == TIE_PIN;
    batch->lines |= view->rows.tie == TIE_LINE;
    batch->tie_rows[lane] = (uint8_t)view->rows.tie_rows;
    batch->own_rows[lane] = (uint8_t)(view->rows.count - view->rows.tie_rows);
    if (batch->own_rows[lane])
        load_rows(job, batch, lane, joint);

    dvec3 force = vec_zero();
    for (int i = 0; i < view->rows.tie_rows; i++)
        force = vec_add_scaled(force, view->rows.rows[i].linear, joint->cache->forces[i]);
    return force;
}

static void load_lane(struct substepping job, struct joint_batch *batch, int lane,
                      struct island_joint *joint)
{
    struct lane_tie *tie = &batch->tie;
    const struct joint_pose *pose = &joint->view.pose;
    const double *forces = joint->cache->forces;
    bool bare = joint_is_bare_pin(joint->view.joint);
    batch->pins |= bare;
    tie->is_pin[lane] = bare;
    dvec3 force =
        bare ? vec(forces[0], forces[1], forces[2]) : load_by_rows(job, batch, lane, joint);
    double urgency = scalar_square(island_joint_error(joint) / island_accuracy(job.island));
    batch->release[lane] = release_rate(
        job, scalar_clamp(joint_release * urgency, joint_release, 1), joint->cache->initial_strain);
    vec8_set(&tie->impulse, lane, vec_scale(force, job.workspace->h));
    vec8_set(&tie->arm[0], lane, pose->arm[0]);
    vec8_set(&tie->arm[1], lane, pose->arm[1]);
    vec8_set(&tie->start_gap, lane, pose->gap);
}

void substep_load_joints(struct substepping job, struct work_range span)
{
    assert(span.end <= job.workspace->joint_batches.count);
    struct substep_workspace *workspace = job.workspace;
    for (size_t i = span.first; i < span.end; i++) {
        struct joint_batch *batch = &workspace->joint_batches.items[i];
        const struct lane_item *items = &workspace->joints.lanes.items[LANES * i];
        batch->pins = batch->lines = batch->slides = false;
        batch->row_count = 0;
        batch->tie.is_line = batch->tie.min_length = batch->tie.max_length = float8_all(0);
        batch->release = float8_all(0);
        batch->apart = (vec8){0};
        memset(batch->own_rows, 0, sizeof batch->own_rows);
        if (items[LANES - 1].index == NO_INDEX)
            memset(&batch->tie, 0, sizeof batch->tie);
        for (int lane = 0; lane < LANES; lane++) {
            struct island_joint *joint =
                items[lane].index == NO_INDEX ? NULL : &job.island->joints.items[items[lane].index];
            lane_set_ends(&batch->ends, lane, job, workspace->contact_batches.count + i,
                          joint ? joint->node : NULL);
            if (joint)
                load_lane(job, batch, lane, joint);
        }
        LANES_SELECT(joint_batch_prepare, job.island->machine.avx2)(batch, workspace);
    }
}

/* A line has one row if it is a rod, or else one for each limit that it has. */
static void store_tie(const struct joint_batch *batch, int lane, const struct joint *joint,
                      struct joint_cache *cache, double per_second)
{
    const struct lane_tie *tie = &batch->tie;
    dvec3 force = vec_scale(vec8_get(&tie->impulse, lane), per_second);
    if (tie->is_pin[lane] > 0)
        memcpy(cache->forces, force.at, sizeof force);
    if (tie->is_line[lane] == 0)
        return;
    double push = vec_dot(force, vec8_get(&tie->direction, lane));
    bool rod =
        batch->tie_rows[lane] == 1 && is_given(joint->limits.low) && is_given(joint->limits.high);
    cache->forces[0] = rod ? push : scalar_max(push, 0);
    if (!rod && is_given(joint->limits.high))
        cache->forces[batch->tie_rows[lane] - 1] = scalar_max(-push, 0);
}

static double tie_violation(const struct lane_tie *tie, int lane)
{
    if (tie->is_line[lane] == 0)
        return tie->is_pin[lane] * vec_length(vec8_get(&tie->gap, lane));
    double length = tie->length[lane];
    return fabs(length - scalar_clamp(length, tie->min_length[lane], tie->max_length[lane]));
}

/* The impulse with which a joint stops a motion, and the speed that it stops: at a limit, or after
 * a velocity was set. See contact_batch_finish. */
struct joint_stop {
    double impulse, speed;
};

static void add_stop(struct joint_stop *stop, double impulse, double speed)
{
    if (impulse == 0)
        return;
    stop->impulse += fabs(impulse);
    stop->speed = scalar_max(stop->speed, speed);
}

static void add_tie_stop(struct substepping job, const struct joint_batch *batch, int lane,
                         const struct island_joint *joint, struct joint_stop *stop)
{
    const struct lane_tie *tie = &batch->tie;
    bool ranged = tie->is_line[lane] > 0 && tie->min_length[lane] < tie->max_length[lane];
    if (!ranged && !job.island->velocity_reset && joint->cache->approach == 0)
        return;
    const struct joint_pose *pose = &joint->view.pose;
    const struct free_flight *flights = job.workspace->flights.items;
    dvec3 impulse = vec8_get(&tie->total, lane);
    dvec3 rate = relative_velocity(flights[joint->node[0]].velocity,
                                   flights[joint->node[1]].velocity, pose->arm[0], pose->apart);
    dvec3 along = vec_normalize(tie->is_line[lane] > 0 ? pose->gap : rate);
    add_stop(stop, vec_length(impulse),
             ranged || job.island->velocity_reset ? fabs(vec_dot(rate, along)) : 0);
}

/* Returns the impulse of the rows beside the tie, about the first centre. */
static struct spatial store_rows(struct substepping job, const struct joint_batch *batch, int lane,
                                 struct island_joint *joint, struct joint_stop *stop,
                                 struct row_sums *sums)
{
    const struct joint *kind = joint->view.joint;
    double per_second = 1 / (double)job.workspace->h;
    struct spatial impulse = {0};
    for (int i = 0; i < batch->own_rows[lane]; i++) {
        const struct lane_joint_row *row = &batch->rows[i];
        struct spatial axis = {vec8_get(&row->linear, lane), vec8_get(&row->turn, lane)};
        double force = row->row.impulse[lane] * per_second, total = row->row.total[lane];
        joint->cache->forces[batch->tie_rows[lane] + i] = force;
        impulse = spatial_add_scaled(impulse, axis, total);
        if (row->is_motor[lane] > 0) {
            joint->result.booked.effort += total;
            sums->saturated |= !is_given(kind->motor->max_effort) && force != 0 &&
                               fabsf(row->row.impulse[lane]) == row->high[lane];
            continue;
        }
        bool limit = row->low[lane] == 0;
        double violation = limit ? scalar_max(-row->error[lane], 0) : fabsf(row->error[lane]);
        double lever = vec_is_zero(axis.linear) ? kind->thickness : 1;
        sums->stored += fabs(force) * (violation + fabsf(row->excess[lane]));
        solver_error_raise(&sums->error, job.island, joint->node,
                           violation * lever / accuracy_width(kind->thickness), false);
        if (limit || job.island->velocity_reset) {
            double fall = sqrt(2 * scalar_max(row->start_error[lane], 0) *
                               scalar_max(-row->row.free_acceleration[lane], 0));
            add_stop(stop, total / lever, (fabsf(row->row.free_rate[lane]) + fall) * lever);
        }
    }
    return impulse;
}

static void store_lane(struct substepping job, struct joint_batch *batch, int lane,
                       struct island_joint *joint, struct row_sums *sums)
{
    const struct solver_island *island = job.island;
    const struct joint *kind = joint->view.joint;
    const struct joint_pose *pose = &joint->view.pose;
    struct joint_cache *cache = joint->cache;
    double per_second = 1 / (double)job.workspace->h;
    store_tie(batch, lane, kind, cache, per_second);
    double violation = tie_violation(&batch->tie, lane);
    sums->stored += (violation + vec_length(vec8_get(&batch->tie.excess, lane))) *
                    vec_length(vec8_get(&batch->tie.impulse, lane)) * per_second;
    solver_error_raise(&sums->error, island, joint->node,
                       violation / accuracy_width(kind->thickness), false);

    struct joint_stop stop = {0};
    add_tie_stop(job, batch, lane, joint, &stop);
    struct spatial impulse = store_rows(job, batch, lane, joint, &stop, sums);
    double speed = scalar_max(stop.speed, cache->approach);
    cache->approach = scalar_max(stop.speed, cache->approach * job.workspace->impact_decay);
    if (cache->approach * job.workspace->tick < job.workspace->accuracy * kind->thickness)
        cache->approach = 0;
    sums->joint_loss_bound += batch->loss_bound[lane] = stop.impulse * speed;
    sums->impact_rate = scalar_max(sums->impact_rate, speed / accuracy_width(kind->thickness));

    struct joint_ledger *booked = &joint->result.booked;
    dvec3 tied = vec8_get(&batch->tie.total, lane);
    booked->impulse = spatial_add_scaled(
        booked->impulse,
        (struct spatial){vec_add(impulse.linear, tied),
                         vec_sub(impulse.angular, vec_cross(pose->arm[0], impulse.linear))},
        1);
    double work = batch->motor_work[lane] * per_second;
    booked->account.work += work;
    sums->driven += work;

    int anchor = island_is_anchor(island, joint->node[1]);
    if (!island_is_anchor(island, joint->node[anchor]))
        return;
    /* The tie's impulse passes through the anchor's point. */
    const struct free_flight *flights = job.workspace->flights.items;
    const struct spatial *own = &flights[joint->node[anchor]].velocity;
    dvec3 drift = vec_sub(vec_add(own->linear, vec_cross(own->angular, pose->arm[anchor])),
                          flights[joint->node[0]].velocity.linear);
    dvec3 arm = vec_add_scaled(anchor ? vec_sub(pose->arm[0], pose->gap) : pose->arm[0], drift,
                               island->h / 2);
    impulse = spatial_add_scaled(impulse, (struct spatial){tied, vec_cross(arm, tied)}, 1);
    struct account given = {0};
    sums->driven += substep_book_anchor(job, joint->node, (struct anchor_impulse){impulse}, &given);
    account_merge(&booked->account, &given);
    account_merge(&sums->joints, &given);
}

void substep_store_joints(struct substepping job, struct work_range span, struct row_sums *sums)
{
    const struct substep_workspace *workspace = job.workspace;
    for (size_t i = span.first; i < span.end; i++) {
        const struct lane_item *items = &workspace->joints.lanes.items[LANES * i];
        for (int lane = 0; lane < LANES && items[lane].index != NO_INDEX; lane++)
            store_lane(job, &workspace->joint_batches.items[i], lane,
                       &job.island->joints.items[items[lane].index], sums);
    }
}

void substep_book_joint_losses(struct substepping job, double share)
{
    const struct substep_workspace *workspace = job.workspace;
    for (size_t i = 0; i < workspace->joints.lanes.count; i++) {
        uint32_t index = workspace->joints.lanes.items[i].index;
        if (index != NO_INDEX)
            job.island->joints.items[index].result.booked.account.work -=
                share * workspace->joint_batches.items[i / LANES].loss_bound[i % LANES];
    }
    ARRAY_EACH(const struct substep_drive, drive, workspace->drives)
        drive->joint->result.booked.account.work -= share * drive->loss_bound;
}
