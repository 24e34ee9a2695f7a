/* One Gauss-Seidel pass over joints, eight at a time. This is a kernel: see math/lanes.h.
 *
 * A tie is solved as one block, and its arms are rotated in every sub-step. That supplies the
 * geometric stiffness without which a taut net is unstable. The other rows are linearised once, as
 * a contact's are. */
#include "sim/solver/substep/tie.h"

/* Rotates by the Cayley transform, with tan(t / 2) expanded to third order in the angle t. */
LANES_INLINE vec8 rotated(vec8 arm, vec8 turn)
{
    vec8 half = vec8_scale(turn, 0.5F + vec8_dot(turn, turn) * (1.0F / 24));
    vec8 once = vec8_cross(half, arm);
    return vec8_add_scaled(arm, vec8_add(once, vec8_cross(half, once)),
                           2 / (1 + vec8_dot(half, half)));
}

LANES_INLINE vec8 unweigh_turn(const struct joint_batch *batch, int side, vec8 turn, bool isotropic)
{
    return isotropic ? vec8_scale(turn, batch->tie.angular_root[side])
                     : times_rows(batch->roots[side].rows, turn);
}

LANES_INLINE void spatial8_add_scaled(struct spatial8 *sum, const struct spatial8 *term,
                                      float scale)
{
    sum->linear = vec8_add_scaled(sum->linear, term->linear, float8_all(scale));
    sum->angular = vec8_add_scaled(sum->angular, term->angular, float8_all(scale));
}

LANES_INLINE float8 joint_row_rate8(const struct joint_batch *batch,
                                    const struct lane_joint_row *row, const struct spatial8 *a,
                                    const struct spatial8 *b)
{
    float8 rate = row_rate(&row->row, a, b);
    return batch->slides ? rate + linear_rate(row->along, a, b) : rate;
}

LANES_INLINE void update_rows(struct joint_batch *batch, const struct spatial8 *shifts, float8 time)
{
    for (struct lane_joint_row *row = batch->rows; row < batch->rows + batch->row_count; row++) {
        float8 error = (row->start_error + row->excess * batch->release * time) +
                       (row_free_change(&row->row, time) +
                        joint_row_rate8(batch, row, &shifts[0], &shifts[1]));
        batch->motor_work += row->row.impulse * (error - row->error) * row->is_motor;
        row->error = error;
        row->idle = joint_row_is_idle(batch, row);
    }
}

/* Updates the tie to the end of the sub-step. The warm start applied its whole impulse at the old
 * arms and along the old line. RATTLE needs the second half at the new ones, to keep the energy to
 * second order, and the next warm start needs all of it there. */
LANES_INLINE void update_tie(struct joint_batch *batch, const struct substep_workspace *workspace,
                             struct spatial8 *const *motion, float8 time, bool isotropic)
{
    struct lane_tie *tie = &batch->tie;
    struct spatial8 shifts[2], moved[2] = {0};
    vec8 arms[2], moves[2], departures[2], old = tie->impulse;
    tie_apply(batch, &moved[0], &moved[1], vec8_scale(old, float8_all(-1)), isotropic);
#pragma GCC unroll 2
    for (int side = 0; side < 2; side++) {
        shifts[side] = spatial8_gather(&workspace->motions.items->shift, 2, batch->ends.slot[side]);
        vec8 spin = vec8_add_scaled(tie->spin[side], tie->spin_rate[side], 0.5F * time);
        vec8 turn =
            vec8_add_scaled(unweigh_turn(batch, side, shifts[side].angular, isotropic), spin, time);
        arms[side] = rotated(tie->arm[side], turn);
        set_levers(batch, side, arms[side], isotropic);
        moves[side] = vec8_add(vec8_mul(linear_root(batch, side, isotropic), shifts[side].linear),
                               vec8_sub(arms[side], tie->arm[side]));
        departures[side] = unweigh_turn(batch, side, motion[side]->angular, isotropic);
    }
    vec8 mean = vec8_add_scaled(tie->velocity, tie->acceleration, 0.5F * time);
    mean = vec8_add_scaled(mean, tie->excess, batch->release);
    tie->gap = vec8_add(tie->start_gap, vec8_add_scaled(vec8_sub(moves[0], moves[1]), mean, time));
    vec8 old_direction = isotropic || !batch->lines ? old : tie->direction;
    set_masses(batch, isotropic);
    set_free_rates(tie, arms, departures, time, float8_all(workspace->h / 2));
    if (!isotropic && batch->lines) {
        vec8 along = vec8_scale(tie->direction, vec8_dot(old, old_direction));
        tie->impulse = vec8_select(tie->is_line > 0, along, old);
        tie->total = vec8_add_scaled(tie->total, vec8_sub(old, tie->impulse), float8_all(0.5F));
    }
    tie_apply(batch, &moved[0], &moved[1], tie->impulse, isotropic);
#pragma GCC unroll 2
    for (int side = 0; side < 2; side++) {
        float8 *starts = &workspace->gains.items->start;
        struct spatial8 start = spatial8_gather(starts, 2, batch->ends.slot[side]);
        spatial8_add_scaled(motion[side], &moved[side], 0.5F);
        spatial8_add_scaled(&start, &moved[side], -0.5F);
        spatial8_scatter(starts, 2, batch->ends.slot[side], start);
    }
    if (!isotropic)
        update_rows(batch, shifts, time);
}

/* An open limit is speculative: it may be reached and no more. Otherwise the row is soft if `soft`
 * is given. */
LANES_INLINE float8 next_impulse(float8 impulse, float8 mass, float8 rate, float8 error, mask8 open,
                                 float8 per_second, const struct softness *soft)
{
    float8 bias = error * float8_select(open, per_second, soft ? soft->bias_rate : float8_all(0));
    float8 kept = impulse - mass * bias;
    if (!soft)
        return kept - mass * rate;
    float8 share = float8_select(open, float8_all(1), soft->mass_scale);
    return share * kept - (share * mass) * rate;
}

/* A rod or a range of lengths. Over a sub-step h, a transverse speed u adds u^2 h / 2 L to the
 * rate. */
LANES_INLINE float8 solve_line(const struct lane_tie *tie, vec8 rate, float8 per_second,
                               const struct softness *soft)
{
    const float8 zero = float8_all(0);
    mask8 rod = tie->min_length == tie->max_length;
    float8 along = vec8_dot(tie->impulse, tie->direction) * tie->is_line,
           speed = vec8_dot(rate, tie->direction);
    if (soft)
        speed +=
            (vec8_dot(rate, rate) - speed * speed) * float8_inverse(2 * tie->length * per_second);
    float8 under = tie->length - tie->min_length, over = tie->length - tie->max_length;
    float8 push =
        next_impulse(along, tie->line_mass, speed, under, (under > 0) & ~rod, per_second, soft);
    float8 pull =
        next_impulse(along, tie->line_mass, speed, over, (over < 0) & ~rod, per_second, soft);
    return float8_max(push, zero) + float8_min(pull, zero);
}

LANES_INLINE void solve_tie(struct joint_batch *batch, struct spatial8 *a, struct spatial8 *b,
                            float8 per_second, const struct softness *soft, bool isotropic)
{
    struct lane_tie *tie = &batch->tie;
    vec8 rate = vec8_add(tie_rate(batch, a, b, isotropic), soft ? tie->chord_rate : tie->free_rate);
    vec8 impulse = {0};
    if (isotropic || batch->pins) {
        impulse = vec8_sub(
            isotropic ? tie->impulse : vec8_scale(tie->impulse, tie->is_pin),
            symmetric_times((struct symmetric8){tie->mass_diagonal, tie->mass_off_diagonal},
                            soft ? vec8_add_scaled(rate, tie->gap, soft->bias_rate) : rate));
        impulse = soft ? vec8_scale(impulse, soft->mass_scale) : impulse;
    }
    if (!isotropic && batch->lines)
        impulse = vec8_add_scaled(impulse, tie->direction, solve_line(tie, rate, per_second, soft));
    tie_apply(batch, a, b, vec8_sub(impulse, tie->impulse), isotropic);
    tie->impulse = impulse;
}

LANES_INLINE void solve_rows(struct joint_batch *batch, int count, struct spatial8 *a,
                             struct spatial8 *b, float8 time, float8 per_second,
                             const struct softness *soft)
{
    for (int i = count; i-- > 0;) {
        struct lane_joint_row *row = &batch->rows[i];
        if (row->idle)
            continue;
        mask8 motor = row->is_motor > 0, open = motor | ((row->low == 0) & (row->error > 0));
        float8 rate =
            joint_row_rate8(batch, row, a, b) + (row_free_rate(&row->row, time) - row->speed);
        float8 error = float8_select(motor, float8_all(0), row->error);
        float8 impulse =
            next_impulse(row->row.impulse, row->row.mass, rate, error, open, per_second, soft);
        impulse = float8_min(float8_max(impulse, row->low), row->high);
        if (batch->slides)
            linear_apply(row->along, a, b, impulse - row->row.impulse);
        row_apply(&row->row, a, b, impulse - row->row.impulse);
        row->row.impulse = impulse;
    }
}

LANES_INLINE void solve_batch(struct joint_batch *batch, const struct substep_workspace *workspace,
                              struct batch_sweep sweep, const struct softness *soft, bool isotropic)
{
    const float8 per_second = float8_all(1 / workspace->h), time = float8_all(sweep.time);
    float8 *motion = sweep.pass == PASS_WARM_START ? &workspace->gains.items->gain
                                                   : &workspace->motions.items->velocity;
    struct spatial8 a = spatial8_gather(motion, 2, batch->ends.slot[0]),
                    b = spatial8_gather(motion, 2, batch->ends.slot[1]);
    int rows = isotropic ? 0 : batch->row_count;
    if (sweep.pass == PASS_WARM_START) {
        tie_apply(batch, &a, &b, batch->tie.impulse, isotropic);
        for (const struct lane_joint_row *row = batch->rows; row < batch->rows + rows; row++) {
            linear_apply(row->along, &a, &b, row->row.impulse);
            row_apply(&row->row, &a, &b, row->row.impulse);
        }
    } else if (sweep.pass == PASS_POSITION) {
        solve_rows(batch, rows, &a, &b, time, per_second, soft);
        solve_tie(batch, &a, &b, per_second, soft, isotropic);
    } else {
        if (sweep.first)
            update_tie(batch, workspace, (struct spatial8 *const[]){&a, &b}, time, isotropic);
        solve_rows(batch, rows, &a, &b, time, per_second, NULL);
        solve_tie(batch, &a, &b, per_second, NULL, isotropic);
        if (sweep.last) {
            batch->tie.total = vec8_add(batch->tie.total, batch->tie.impulse);
            for (int row = 0; row < rows; row++)
                batch->rows[row].row.total += batch->rows[row].row.impulse;
        }
    }
    spatial8_scatter(motion, 2, batch->ends.slot[0], a);
    spatial8_scatter(motion, 2, batch->ends.slot[1], b);
}

void LANES_NAME(joint_batches_solve)(const struct substep_workspace *workspace,
                                     struct work_range span, struct batch_sweep sweep)
{
    const struct softness soft = softness_of(joint_damping, workspace->h);
    for (size_t i = span.first; i < span.end; i++) {
        struct joint_batch *batch = &workspace->joint_batches.items[i];
        if (workspace->slices > 1 && i + 1 < span.end)
            prefetch(batch + 1, sweep.pass == PASS_VELOCITY
                                    ? offsetof(struct joint_batch, tie.is_line)
                                    : offsetof(struct joint_batch, tie.arm));
        if (batch->isotropic)
            solve_batch(batch, workspace, sweep, &soft, true);
        else
            solve_batch(batch, workspace, sweep, &soft, false);
    }
}
