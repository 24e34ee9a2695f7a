/* Moving joints into batches, and their results out again. */
#include <string.h>

#include "sim/joints/pin.h"
#include "sim/solve/crowd/stages.h"

static float bounded(double number)
{
    return (float)scalar_clamp(number, -NO_POINT, NO_POINT);
}

static void load_rows(struct joint_batch *batch, int lane, const struct link_view *view,
                      const struct link *link, double h)
{
    for (int i = 0; i < view->rows.count - view->rows.tie_rows; i++) {
        const struct joint_row *from = &view->rows.rows[view->rows.tie_rows + i];
        struct lane_joint_row *row = &batch->rows[i];
        if (i == batch->row_count)
            memset(&batch->rows[batch->row_count++], 0, sizeof *row);
        bool motor = from->role == ROW_MOTOR;
        double most = motor ? given_or(view->joint->motor->most, INFINITY) * h : INFINITY;
        vec8_set(&row->linear, lane, from->linear);
        vec8_set(&row->turn, lane, from->turn);
        row->start_error[lane] = motor ? 0 : (float)from->error;
        row->low[lane] = from->role == ROW_LIMIT ? 0 : bounded(-most);
        row->high[lane] = bounded(most);
        row->is_motor[lane] = motor;
        row->speed[lane] = motor ? (float)link->motor_speed : 0;
        row->row.impulse[lane] = (float)(link->forces[view->rows.tie_rows + i] * h);
    }
}

/* Loads all of a joint but its points, and returns the force of its tie. */
__attribute__((noinline)) static dvec3
load_by_rows(const struct world *world, struct joint_batch *batch, int lane, uint32_t index)
{
    struct lane_tie *tie = &batch->tie;
    const struct link *link = &world->constraints.links[index];
    struct link_view view;
    link_view_now(world, index, &view);
    vec8_set(&batch->apart, lane, view.pose.apart);
    tie->is_pin[lane] = view.rows.tie == TIE_PIN ? 1.0F : 0.0F;
    tie->is_line[lane] = view.rows.tie == TIE_LINE ? 1.0F : 0.0F;
    tie->least[lane] = bounded(view.joint->slack.low);
    tie->most[lane] = bounded(view.joint->slack.high);
    batch->pins |= view.rows.tie == TIE_PIN;
    batch->lines |= view.rows.tie == TIE_LINE;
    batch->tie_rows[lane] = (uint8_t)view.rows.tie_rows;
    batch->own_rows[lane] = (uint8_t)(view.rows.count - view.rows.tie_rows);
    load_rows(batch, lane, &view, link, world->constraints.crowd.h);

    dvec3 force = vec_zero();
    for (int i = 0; i < view.rows.tie_rows; i++)
        force = vec_add_scaled(force, view.rows.rows[i].linear, link->forces[i]);
    return force;
}

__attribute__((flatten, noinline)) static void
load_lane(struct world *world, struct joint_batch *batch, int lane, const struct crowd_item *item)
{
    struct crowd *crowd = &world->constraints.crowd;
    struct lane_tie *tie = &batch->tie;
    const struct joint *joint = world->state.joints[item->index];
    const double *forces = world->constraints.links[item->index].forces;
    struct joint_pose pose = joint_pose_in(joint, world->model, &world->state.bodies, 0);
    vec8_set(&tie->arm[0], lane, pose.arm[0]);
    vec8_set(&tie->arm[1], lane, pose.arm[1]);
    vec8_set(&tie->start_gap, lane, pose.gap);
    uint32_t ends[] = {joint->a, joint->b};
    int anchor = item->slot[1] >= crowd->members.count;
    if (item->slot[anchor] >= crowd->members.count)
        crowd_fill_anchor(crowd, item->slot[anchor], world_pace(world, ends[anchor]),
                          world->model->dynamics[ends[!anchor]].mass,
                          vec_size(pose.apart) + joint->size);

    bool bare = joint_is_bare_pin(joint);
    batch->pins |= bare;
    tie->is_pin[lane] = bare;
    dvec3 force =
        bare ? vec(forces[0], forces[1], forces[2]) : load_by_rows(world, batch, lane, item->index);
    vec8_set(&tie->impulse, lane, vec_scale(force, crowd->h));
}

static void set_lane(vec8 *lanes, int lane, const float from[3])
{
    lanes->x[lane] = from[0];
    lanes->y[lane] = from[1];
    lanes->z[lane] = from[2];
}

/* A bare pin between two members needs only its link, unless an impact has moved them since. */
static bool load_pin(const struct world *world, struct joint_batch *batch, int lane,
                     const struct crowd_item *item)
{
    const struct crowd *crowd = &world->constraints.crowd;
    const struct link *link = &world->constraints.links[item->index];
    if (!link->is_bare_pin || world->constraints.struck || item->slot[0] >= crowd->members.count ||
        item->slot[1] >= crowd->members.count)
        return false;
    set_lane(&batch->tie.arm[0], lane, link->arm[0]);
    set_lane(&batch->tie.arm[1], lane, link->arm[1]);
    set_lane(&batch->tie.start_gap, lane, link->gap);
    vec8_set(&batch->tie.impulse, lane,
             vec_scale(vec(link->forces[0], link->forces[1], link->forces[2]), crowd->h));
    batch->tie.is_pin[lane] = 1;
    batch->pins = true;
    return true;
}

static void prefetch_links(const struct world *world, size_t batch)
{
    const struct crowd_lanes *kind = &world->constraints.crowd.joints;
    for (size_t i = LANES * batch; i < LANES * (batch + 1) && i < kind->lanes.count; i++)
        if (kind->lanes.items[i].index != NO_INDEX)
            prefetch(&world->constraints.links[kind->lanes.items[i].index],
                     offsetof(struct link, forces) + sizeof(dvec3));
}

void crowd_load_joints(struct world *world, struct span_of_work span)
{
    struct crowd *crowd = &world->constraints.crowd;
    for (size_t i = span.first; i < span.end; i++) {
        struct joint_batch *batch = &crowd->joint_batches.items[i];
        const struct crowd_item *items = &crowd->joints.lanes.items[LANES * i];
        prefetch_links(world, i + 1);
        batch->pins = batch->lines = false;
        batch->row_count = 0;
        batch->tie.is_line = batch->tie.least = batch->tie.most = float8_all(0);
        batch->apart = (vec8){0};
        memset(batch->own_rows, 0, sizeof batch->own_rows);
        if (items[LANES - 1].index == NO_INDEX)
            memset(&batch->tie, 0, sizeof batch->tie);
        for (int lane = 0; lane < LANES; lane++) {
            batch->slot[0][lane] = items[lane].slot[0];
            batch->slot[1][lane] = items[lane].slot[1];
            if (items[lane].index != NO_INDEX && !load_pin(world, batch, lane, &items[lane]))
                load_lane(world, batch, lane, &items[lane]);
        }
        LANES_SELECT(joint_batch_prepare, world->machine.avx2)(batch, crowd);
    }
}

/* A line's rows are its rod, or those ends of its range that it has. */
static void store_tie(const struct joint_batch *batch, int lane, const struct joint *joint,
                      struct link *link, double per_second)
{
    const struct lane_tie *tie = &batch->tie;
    dvec3 force = vec_scale(vec8_get(&tie->impulse, lane), per_second);
    if (tie->is_pin[lane] > 0)
        memcpy(link->forces, force.at, sizeof force);
    if (tie->is_line[lane] == 0)
        return;
    double push = vec_dot(force, vec8_get(&tie->direction, lane));
    bool rod =
        batch->tie_rows[lane] == 1 && is_given(joint->limits.low) && is_given(joint->limits.high);
    link->forces[0] = rod ? push : scalar_max(push, 0);
    if (!rod && is_given(joint->limits.high))
        link->forces[batch->tie_rows[lane] - 1] = scalar_max(-push, 0);
}

/* Its impulse times its violation. */
static double tie_strain(const struct lane_tie *tie, int lane)
{
    dvec3 impulse = vec8_get(&tie->impulse, lane);
    if (tie->is_line[lane] == 0)
        return fabs(vec_dot(impulse, vec8_get(&tie->gap, lane)));
    double length = tie->length[lane];
    return vec_length(impulse) *
           fabs(length - scalar_clamp(length, tie->least[lane], tie->most[lane]));
}

static void store_lane(const struct world *world, const struct joint_batch *batch, int lane,
                       const struct crowd_item *item, double per_second, struct takings *takings)
{
    const struct crowd *crowd = &world->constraints.crowd;
    const struct joint *joint = world->state.joints[item->index];
    struct link *link = &world->constraints.links[item->index];
    dvec3 arm = vec8_get(&batch->tie.arm[0], lane);
    struct screw impulse = {vec8_get(&batch->tie.total, lane)};
    store_tie(batch, lane, joint, link, per_second);
    for (int i = 0; i < batch->own_rows[lane]; i++) {
        const struct lane_joint_row *row = &batch->rows[i];
        dvec3 linear = vec8_get(&row->linear, lane);
        link->forces[batch->tie_rows[lane] + i] = row->row.impulse[lane] * per_second;
        impulse = screw_add_scaled(
            impulse,
            (struct screw){linear, vec_sub(vec8_get(&row->turn, lane), vec_cross(arm, linear))},
            row->row.total[lane]);
    }
    link->impulse = screw_add_scaled(link->impulse, impulse, 1);

    double work = batch->tie.work[lane] * per_second;
    takings->driven_work += batch->motor_work[lane] * per_second;
    takings->strain += tie_strain(&batch->tie, lane) * per_second;
    int anchor = item->slot[1] >= crowd->members.count;
    if (item->slot[anchor] >= crowd->members.count) {
        struct account given = {0};
        impulse.angular = vec_add(impulse.angular, vec_cross(arm, impulse.linear));
        double driven =
            crowd_book_anchor(world, (uint32_t[]){joint->a, joint->b}, anchor, impulse, &given);
        work += driven;
        takings->driven_work += driven;
        account_merge(&link->account, &given);
        account_merge(&takings->joints, &given);
    }
    link->account.work += work;
    takings->joints.work += work;
}

void crowd_store_joints(const struct world *world, struct span_of_work span,
                        struct takings *takings)
{
    const struct crowd *crowd = &world->constraints.crowd;
    double per_second = 1 / (double)crowd->h;
    for (size_t i = span.first; i < span.end; i++) {
        const struct crowd_item *items = &crowd->joints.lanes.items[LANES * i];
        prefetch_links(world, i + 1);
        for (int lane = 0; lane < LANES && items[lane].index != NO_INDEX; lane++)
            store_lane(world, &crowd->joint_batches.items[i], lane, &items[lane], per_second,
                       takings);
    }
}
