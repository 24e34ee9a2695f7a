/* Building the rows of eight joints, and projecting their excess away. This is a kernel: see
 * math/lanes.h. */
#include "sim/solver/substep/tie.h"

static bool is_isotropic(const struct mobility8 *root)
{
    const vec8 *rows = root->rows;
    mask8 alike = (root->linear.x == root->linear.y) & (root->linear.x == root->linear.z) &
                  (rows[0].x == rows[1].y) & (rows[0].x == rows[2].z) & (rows[0].y == 0) &
                  (rows[0].z == 0) & (rows[1].x == 0) & (rows[1].z == 0) & (rows[2].x == 0) &
                  (rows[2].y == 0);
    return all_lanes(alike);
}

/* Each of these two separates the excess from a violation, which the bodies' shifts have altered by
 * `change`: see excess_violation. */
static void split_tie_excess(struct joint_batch *batch, vec8 change, struct softness soft)
{
    struct lane_tie *tie = &batch->tie;
    vec8 speed =
        vec8_add(symmetric_times(tie_inverse_mass(batch, 0, batch->isotropic), tie->impulse),
                 symmetric_times(tie_inverse_mass(batch, 1, batch->isotropic), tie->impulse));
    tie->start_gap = vec8_add(tie->start_gap, tie->excess);
    tie->gap = vec8_add(tie->start_gap, change);
    vec8 violation = vec8_scale(tie->gap, tie->is_pin);
    if (batch->lines) {
        tie->length = vec8_dot(tie->gap, tie->direction);
        float8 within = float8_min(float8_max(tie->length, tie->min_length), tie->max_length);
        violation =
            vec8_add_scaled(violation, tie->direction, (tie->length - within) * tie->is_line);
    }
    float8 size = float8_sqrt(vec8_dot(violation, violation)), per_size = float8_inverse(size);
    float8 against = float8_max(-vec8_dot(speed, violation) * per_size, float8_all(0));
    tie->excess = vec8_scale(violation, excess_violation(size, against, soft) * per_size);
    tie->start_gap = vec8_sub(tie->start_gap, tie->excess);
    tie->gap = vec8_sub(tie->gap, tie->excess);
    if (batch->lines)
        tie->length -= vec8_dot(tie->excess, tie->direction);
}

static void split_row_excess(const struct joint_batch *batch, struct lane_joint_row *row,
                             float8 change, struct softness soft)
{
    const float8 zero = float8_all(0);
    float8 speed = row->row.impulse * float8_inverse(row->row.mass);
    row->start_error += row->excess;
    float8 error = row->start_error + change;
    float8 over = excess_violation(error, float8_max(-speed, zero), soft);
    row->excess = float8_select(row->low < 0, over, zero) -
                  excess_violation(-error, float8_max(speed, zero), soft);
    row->start_error -= row->excess;
    row->error = error - row->excess;
    row->idle = joint_row_is_idle(batch, row);
}

void LANES_NAME(joint_batch_prepare)(struct joint_batch *batch,
                                     const struct substep_workspace *workspace)
{
    struct lane_tie *tie = &batch->tie;
    const struct ends8 ends[] = {ends8_gather(workspace, batch->ends.node[0]),
                                 ends8_gather(workspace, batch->ends.node[1])};
    batch->isotropic = !batch->lines && batch->row_count == 0 && is_isotropic(&ends[0].root) &&
                       is_isotropic(&ends[1].root);
    for (int side = 0; side < 2; side++) {
        tie->linear_root[side] = ends[side].root.linear.x;
        tie->angular_root[side] = ends[side].root.rows[0].x;
        tie->spin[side] = ends[side].velocity.angular;
        tie->spin_rate[side] = ends[side].acceleration.angular;
        if (!batch->isotropic)
            batch->roots[side] = ends[side].root;
        set_levers(batch, side, tie->arm[side], batch->isotropic);
    }
    tie->velocity = vec8_sub(ends[0].velocity.linear, ends[1].velocity.linear);
    tie->acceleration = vec8_sub(ends[0].acceleration.linear, ends[1].acceleration.linear);
    tie->gap = tie->start_gap;
    tie->total = tie->excess = (vec8){0};
    batch->motor_work = float8_all(0);
    set_masses(batch, batch->isotropic);
    const struct softness soft = softness_of(joint_damping, workspace->h);
    split_tie_excess(batch, (vec8){0}, soft);
    set_free_rates(tie, tie->arm, (const vec8[2]){0}, float8_all(0), float8_all(workspace->h / 2));
    for (struct lane_joint_row *row = batch->rows; row < batch->rows + batch->row_count; row++) {
        vec8 other_turn = vec8_add(row->turn, vec8_cross(batch->apart, row->linear));
        row->row.mass = float8_inverse(set_linear(row->along, ends, row->linear) +
                                       set_turn(&row->row, ends, row->turn, other_turn));
        row->excess = float8_all(0);
        split_row_excess(batch, row, float8_all(0), soft);
    }
}

/* A slack range is skipped. If the projection stretches it, PASS_EXCESS finds that. */
static void project_tie(struct joint_batch *batch, struct spatial8 *a, struct spatial8 *b)
{
    const struct lane_tie *tie = &batch->tie;
    vec8 residual = vec8_add_scaled(tie_rate(batch, a, b, batch->isotropic), tie->excess,
                                    projected_share(batch->release)),
         push = {0};
    if (batch->pins)
        push = symmetric_times((struct symmetric8){tie->mass_diagonal, tie->mass_off_diagonal},
                               residual);
    if (batch->lines)
        push = vec8_add_scaled(
            push, tie->direction,
            float8_select((tie->length <= tie->min_length) | (tie->length >= tie->max_length),
                          tie->line_mass * vec8_dot(residual, tie->direction), float8_all(0)));
    tie_apply(batch, a, b, vec8_scale(push, float8_all(-(float)joint_relaxation)),
              batch->isotropic);
}

static void project_row(struct lane_joint_row *row, float8 residual, struct spatial8 *a,
                        struct spatial8 *b)
{
    const float8 zero = float8_all(0);
    mask8 limit = row->low == 0;
    float8 room = float8_select(limit, float8_max(row->error, zero), zero);
    float8 push = -row->row.mass * (residual + room) * (1 - row->is_motor);
    push = float8_select(limit, float8_max(push, -row->row.total), push);
    row->row.total += push;
    linear_apply(row->along, a, b, push);
    row_apply(&row->row, a, b, push);
}

void LANES_NAME(joint_batches_project)(const struct substep_workspace *workspace,
                                       struct work_range span, struct batch_sweep sweep)
{
    const struct softness soft = softness_of(joint_damping, workspace->h);
    float8 *shifts = &workspace->motions.items->shift;
    for (size_t i = span.first; i < span.end; i++) {
        struct joint_batch *batch = &workspace->joint_batches.items[i];
        struct spatial8 a = spatial8_gather(shifts, 2, batch->ends.slot[0]),
                        b = spatial8_gather(shifts, 2, batch->ends.slot[1]);
        for (struct lane_joint_row *row = batch->rows; row < batch->rows + batch->row_count;
             row++) {
            if (sweep.pass == PASS_PROJECT && row->idle)
                continue;
            float8 change = linear_rate(row->along, &a, &b) + row_rate(&row->row, &a, &b);
            if (sweep.pass == PASS_PROJECT) {
                project_row(row, change + projected_share(batch->release) * row->excess, &a, &b);
            } else {
                row->row.total = float8_all(0);
                split_row_excess(batch, row, change * (1 - row->is_motor), soft);
            }
        }
        if (sweep.pass == PASS_EXCESS) {
            split_tie_excess(batch, tie_rate(batch, &a, &b, batch->isotropic), soft);
            continue;
        }
        project_tie(batch, &a, &b);
        spatial8_scatter(shifts, 2, batch->ends.slot[0], a);
        spatial8_scatter(shifts, 2, batch->ends.slot[1], b);
    }
}
