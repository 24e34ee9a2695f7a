/* A kernel: see lanes.h. Eight joints at a time.
 *
 * A tie between two points is one block, whose arms are turned anew in every sub-step: under
 * tension, that is what keeps a net from shaking itself apart. The other rows stay as they began
 * the step.
 *
 * The functions that take `round` are inlined once for each value. Where it holds, the roots of the
 * inverse masses are numbers and not matrices, which halves the arithmetic and the memory. */
#include "sim/solve/crowd/batch.h"

static const float damping_ratio = 1;

/* By Cayley's transform, stretched to turn through the right angle. */
LANES_INLINE vec8 turned(vec8 arm, vec8 turn)
{
    vec8 half = vec8_scale(turn, 0.5F + vec8_dot(turn, turn) * (1.0F / 24));
    vec8 once = vec8_cross(half, arm);
    return vec8_add_scaled(arm, vec8_add(once, vec8_cross(half, once)),
                           2 / (1 + vec8_dot(half, half)));
}

LANES_INLINE vec8 times_rows(const vec8 *rows, vec8 v)
{
    return (vec8){vec8_dot(rows[0], v), vec8_dot(rows[1], v), vec8_dot(rows[2], v)};
}

LANES_INLINE vec8 rows_times(const vec8 *rows, vec8 v)
{
    return vec8_add_scaled(vec8_add_scaled(vec8_scale(rows[0], v.x), rows[1], v.y), rows[2], v.z);
}

LANES_INLINE vec8 linear_root(const struct joint_batch *batch, int side, bool round)
{
    float8 root = batch->tie.linear_root[side];
    return round ? (vec8){root, root, root} : batch->roots[side].linear;
}

/* For each of the world's axes e, the scaled moment of a unit impulse along it: L^T (arm x e). */
LANES_INLINE void set_levers(struct joint_batch *batch, int side, vec8 arm, bool round)
{
    const vec8 *root = batch->roots[side].rows;
    vec8 *levers = batch->tie.levers[side];
    if (round) {
        batch->tie.lever[side] = vec8_scale(arm, batch->tie.angular_root[side]);
        return;
    }
    levers[0] = vec8_sub(vec8_scale(root[1], arm.z), vec8_scale(root[2], arm.y));
    levers[1] = vec8_sub(vec8_scale(root[2], arm.x), vec8_scale(root[0], arm.z));
    levers[2] = vec8_sub(vec8_scale(root[0], arm.y), vec8_scale(root[1], arm.x));
}

LANES_INLINE vec8 moment_of(const struct lane_tie *tie, int side, vec8 impulse, bool round)
{
    return round ? vec8_cross(tie->lever[side], impulse) : rows_times(tie->levers[side], impulse);
}

LANES_INLINE vec8 point_rate(const struct joint_batch *batch, int side, const struct screw8 *motion,
                             bool round)
{
    const struct lane_tie *tie = &batch->tie;
    return vec8_add(vec8_mul(linear_root(batch, side, round), motion->linear),
                    round ? vec8_cross(motion->angular, tie->lever[side])
                          : times_rows(tie->levers[side], motion->angular));
}

struct symmetric8 {
    vec8 diagonal, across; /* the second is yz, xz, xy */
};

LANES_INLINE vec8 symmetric_times(struct symmetric8 m, vec8 v)
{
    return (vec8){m.diagonal.x * v.x + m.across.z * v.y + m.across.y * v.z,
                  m.across.z * v.x + m.diagonal.y * v.y + m.across.x * v.z,
                  m.across.y * v.x + m.across.x * v.y + m.diagonal.z * v.z};
}

/* How one end's point gives to an impulse on it. */
LANES_INLINE struct symmetric8 lightness_of(const struct joint_batch *batch, int side, bool round)
{
    vec8 root = linear_root(batch, side, round), linear = vec8_mul(root, root);
    if (round) {
        vec8 l = batch->tie.lever[side], square = vec8_mul(l, l);
        return (struct symmetric8){
            vec8_add(linear, (vec8){square.y + square.z, square.x + square.z, square.x + square.y}),
            {-l.y * l.z, -l.x * l.z, -l.x * l.y}};
    }
    const vec8 *l = batch->tie.levers[side];
    return (struct symmetric8){
        vec8_add(linear, (vec8){vec8_dot(l[0], l[0]), vec8_dot(l[1], l[1]), vec8_dot(l[2], l[2])}),
        {vec8_dot(l[1], l[2]), vec8_dot(l[0], l[2]), vec8_dot(l[0], l[1])}};
}

/* A direction that locks leave no freedom in gets a little, which moves nothing. */
LANES_INLINE void set_masses(struct joint_batch *batch, bool round)
{
    struct lane_tie *tie = &batch->tie;
    struct symmetric8 a = lightness_of(batch, 0, round), b = lightness_of(batch, 1, round);
    vec8 sum = vec8_add(a.diagonal, b.diagonal);
    float8 scale = float8_inverse(sum.x + sum.y + sum.z), little = float8_all(1e-6F);
    vec8 d = vec8_add_scaled((vec8){little, little, little}, sum, scale);
    vec8 c = vec8_scale(vec8_add(a.across, b.across), scale);
    if (!round && batch->lines) {
        tie->length = float8_sqrt(vec8_dot(tie->gap, tie->gap));
        tie->direction = vec8_scale(tie->gap, float8_inverse(tie->length));
        tie->line_mass =
            tie->is_line * scale *
            float8_inverse(vec8_dot(tie->direction,
                                    symmetric_times((struct symmetric8){d, c}, tie->direction)));
    }
    if (round || batch->pins) {
        vec8 diagonal = {d.y * d.z - c.x * c.x, d.x * d.z - c.y * c.y, d.x * d.y - c.z * c.z};
        vec8 across = {c.y * c.z - d.x * c.x, c.x * c.z - d.y * c.y, c.x * c.y - d.z * c.z};
        scale *= tie->is_pin * float8_inverse(d.x * diagonal.x + c.z * across.z + c.y * across.y);
        tie->mass_diagonal = vec8_scale(diagonal, scale);
        tie->mass_across = vec8_scale(across, scale);
    }
}

static bool is_round(const struct mobility8 *root)
{
    const vec8 *rows = root->rows;
    mask8 alike = (root->linear.x == root->linear.y) & (root->linear.x == root->linear.z) &
                  (rows[0].x == rows[1].y) & (rows[0].x == rows[2].z) & (rows[0].y == 0) &
                  (rows[0].z == 0) & (rows[1].x == 0) & (rows[1].z == 0) & (rows[2].x == 0) &
                  (rows[2].y == 0);
    int all = -1;
    for (int lane = 0; lane < LANES; lane++)
        all &= alike[lane];
    return all;
}

void LANES_NAME(joint_batch_prepare)(struct joint_batch *batch, const struct crowd *crowd)
{
    struct lane_tie *tie = &batch->tie;
    struct mobility8 roots[] = {mobility8_gather(crowd, batch->slot[0]),
                                mobility8_gather(crowd, batch->slot[1])};
    batch->round =
        !batch->lines && batch->row_count == 0 && is_round(&roots[0]) && is_round(&roots[1]);
    for (int side = 0; side < 2; side++) {
        tie->linear_root[side] = roots[side].linear.x;
        tie->angular_root[side] = roots[side].rows[0].x;
        if (!batch->round)
            batch->roots[side] = roots[side];
        set_levers(batch, side, tie->arm[side], batch->round);
    }
    tie->gap = tie->start_gap;
    tie->total = (vec8){0};
    tie->work = batch->motor_work = float8_all(0);
    set_masses(batch, batch->round);
    for (struct lane_joint_row *row = batch->rows; row < batch->rows + batch->row_count; row++) {
        vec8 other_turn = vec8_add(row->turn, vec8_cross(batch->apart, row->linear));
        row->row.mass = float8_inverse(aim_linear(row->along, batch->roots, row->linear) +
                                       aim_turn(&row->row, batch->roots, row->turn, other_turn));
        row->error = row->start_error;
    }
}

LANES_INLINE void tie_apply(const struct joint_batch *batch, struct screw8 *a, struct screw8 *b,
                            vec8 impulse, bool round)
{
    a->linear = vec8_add(a->linear, vec8_mul(linear_root(batch, 0, round), impulse));
    a->angular = vec8_add(a->angular, moment_of(&batch->tie, 0, impulse, round));
    b->linear = vec8_sub(b->linear, vec8_mul(linear_root(batch, 1, round), impulse));
    b->angular = vec8_sub(b->angular, moment_of(&batch->tie, 1, impulse, round));
}

/* The warm start gave the tie's impulse at the old arms, so its moment is moved to the new. */
LANES_INLINE void follow(struct joint_batch *batch, const struct crowd *crowd,
                         struct screw8 *const *motion, bool round)
{
    struct lane_tie *tie = &batch->tie;
    struct screw8 shifts[2];
    vec8 moves[2];
#pragma GCC unroll 2
    for (int side = 0; side < 2; side++) {
        shifts[side] = screw8_gather(&crowd->motions.items->shift, 2, batch->slot[side]);
        vec8 arm = turned(tie->arm[side],
                          round ? vec8_scale(shifts[side].angular, tie->angular_root[side])
                                : times_rows(batch->roots[side].rows, shifts[side].angular));
        vec8 old = moment_of(tie, side, tie->impulse, round);
        set_levers(batch, side, arm, round);
        vec8 change = vec8_sub(moment_of(tie, side, tie->impulse, round), old);
        motion[side]->angular = side ? vec8_sub(motion[side]->angular, change)
                                     : vec8_add(motion[side]->angular, change);
        moves[side] = vec8_add(vec8_mul(linear_root(batch, side, round), shifts[side].linear),
                               vec8_sub(arm, tie->arm[side]));
    }
    vec8 gap = vec8_add(tie->start_gap, vec8_sub(moves[0], moves[1]));
    tie->work += vec8_dot(tie->impulse, vec8_sub(gap, tie->gap));
    tie->gap = gap;
    set_masses(batch, round);
    if (round)
        return;

    for (struct lane_joint_row *row = batch->rows; row < batch->rows + batch->row_count; row++) {
        float8 error = row->start_error + (linear_rate(row->along, &shifts[0], &shifts[1]) +
                                           row_rate(&row->row, &shifts[0], &shifts[1]));
        float8 work = row->row.impulse * (error - row->error);
        tie->work += work;
        batch->motor_work += work * row->is_motor;
        row->error = error;
    }
}

/* A limit that is open may be reached and no more. Otherwise the row is soft if `soft` is given. */
LANES_INLINE float8 next_impulse(float8 impulse, float8 mass, float8 rate, float8 error, mask8 open,
                                 float8 per_second, const struct softness *soft)
{
    float8 rigid = impulse - mass * (rate + float8_select(open, error * per_second, float8_all(0)));
    return soft ? float8_select(open, rigid,
                                soft->mass_share *
                                    (impulse - mass * (rate + soft->bias_rate * error)))
                : rigid;
}

LANES_INLINE void solve_tie(struct joint_batch *batch, struct screw8 *a, struct screw8 *b,
                            float8 per_second, const struct softness *soft, bool round)
{
    struct lane_tie *tie = &batch->tie;
    vec8 rate = vec8_sub(point_rate(batch, 0, a, round), point_rate(batch, 1, b, round));
    vec8 impulse = {0};
    if (round || batch->pins) {
        impulse = vec8_sub(
            round ? tie->impulse : vec8_scale(tie->impulse, tie->is_pin),
            symmetric_times((struct symmetric8){tie->mass_diagonal, tie->mass_across},
                            soft ? vec8_add_scaled(rate, tie->gap, soft->bias_rate) : rate));
        impulse = soft ? vec8_scale(impulse, soft->mass_share) : impulse;
    }
    if (!round && batch->lines) {
        const float8 zero = float8_all(0);
        mask8 rod = tie->least == tie->most;
        float8 along = vec8_dot(tie->impulse, tie->direction) * tie->is_line,
               speed = vec8_dot(rate, tie->direction);
        float8 under = tie->length - tie->least, over = tie->length - tie->most;
        float8 push =
            next_impulse(along, tie->line_mass, speed, under, (under > 0) & ~rod, per_second, soft);
        float8 pull =
            next_impulse(along, tie->line_mass, speed, over, (over < 0) & ~rod, per_second, soft);
        impulse = vec8_add_scaled(impulse, tie->direction,
                                  float8_max(push, zero) + float8_min(pull, zero));
    }
    tie_apply(batch, a, b, vec8_sub(impulse, tie->impulse), round);
    tie->impulse = impulse;
}

LANES_INLINE void solve_rows(struct joint_batch *batch, int count, struct screw8 *a,
                             struct screw8 *b, float8 per_second, const struct softness *soft)
{
    for (int i = count; i-- > 0;) {
        struct lane_joint_row *row = &batch->rows[i];
        mask8 motor = row->is_motor > 0, open = motor | ((row->low == 0) & (row->error > 0));
        float8 rate = linear_rate(row->along, a, b) + row_rate(&row->row, a, b) - row->speed;
        float8 impulse =
            next_impulse(row->row.impulse, row->row.mass, rate,
                         float8_select(motor, float8_all(0), row->error), open, per_second, soft);
        impulse = float8_min(float8_max(impulse, row->low), row->high);
        linear_apply(row->along, a, b, impulse - row->row.impulse);
        row_apply(&row->row, a, b, impulse - row->row.impulse);
        row->row.impulse = impulse;
    }
}

LANES_INLINE void solve_batch(struct joint_batch *batch, const struct crowd *crowd, enum pass pass,
                              const struct softness *soft, float8 per_second, bool round)
{
    float8 *motion =
        pass == PASS_WARM ? &crowd->gains.items->gain : &crowd->motions.items->velocity;
    struct screw8 a = screw8_gather(motion, 2, batch->slot[0]),
                  b = screw8_gather(motion, 2, batch->slot[1]);
    int rows = round ? 0 : batch->row_count;
    if (pass == PASS_WARM) {
        tie_apply(batch, &a, &b, batch->tie.impulse, round);
        for (const struct lane_joint_row *row = batch->rows; row < batch->rows + rows; row++) {
            linear_apply(row->along, &a, &b, row->row.impulse);
            row_apply(&row->row, &a, &b, row->row.impulse);
        }
    } else if (pass == PASS_OPEN) {
        solve_rows(batch, rows, &a, &b, per_second, soft);
        solve_tie(batch, &a, &b, per_second, soft, round);
    } else {
        follow(batch, crowd, (struct screw8 *const[]){&a, &b}, round);
        solve_rows(batch, rows, &a, &b, per_second, NULL);
        solve_tie(batch, &a, &b, per_second, NULL, round);
    }
    if (pass == PASS_LAST) {
        batch->tie.total = vec8_add(batch->tie.total, batch->tie.impulse);
        for (int row = 0; row < rows; row++)
            batch->rows[row].row.total += batch->rows[row].row.impulse;
    }
    screw8_scatter(motion, 2, batch->slot[0], a);
    screw8_scatter(motion, 2, batch->slot[1], b);
}

void LANES_NAME(joint_batches_solve)(const struct crowd *crowd, struct span_of_work span,
                                     enum pass pass)
{
    const struct softness soft = softness_of(damping_ratio, crowd->h);
    const float8 per_second = float8_all(1 / crowd->h);
    for (size_t i = span.first; i < span.end; i++) {
        struct joint_batch *batch = &crowd->joint_batches.items[i];
        if (i + 1 < span.end)
            prefetch(batch + 1, offsetof(struct joint_batch, tie.arm));
        if (i + 1 < span.end && pass >= PASS_CLOSE)
            prefetch(batch[1].tie.arm,
                     offsetof(struct lane_tie, is_line) - offsetof(struct lane_tie, arm));
        if (batch->round)
            solve_batch(batch, crowd, pass, &soft, per_second, true);
        else
            solve_batch(batch, crowd, pass, &soft, per_second, false);
    }
}
