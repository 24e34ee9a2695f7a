/* One Gauss-Seidel pass over contacts, eight at a time. This is a kernel: see math/lanes.h. */
#include "sim/solver/substep/batch.h"

/* Two tangents, and a twist if there are several points to resist one. */
LANES_INLINE int friction_rows(int points)
{
    return points > 1 ? 3 : 2;
}

LANES_INLINE void warm_start(const struct contact_batch *batch, struct spatial8 *a,
                             struct spatial8 *b)
{
    for (const struct lane_point *point = batch->point; point < batch->point + batch->points;
         point++) {
        linear_apply(batch->along_normal, a, b, point->row.impulse);
        row_apply(&point->row, a, b, point->row.impulse);
    }
    for (int i = 0; i < 2; i++)
        linear_apply(batch->along_tangent[i], a, b, batch->friction[i].row.impulse);
    for (int i = 0; i < friction_rows(batch->points); i++)
        row_apply(&batch->friction[i].row, a, b, batch->friction[i].row.impulse);
    for (int i = 0; batch->rolls && i < 3; i++)
        row_apply(&batch->rolling[i].row, a, b, batch->rolling[i].row.impulse);
}

/* Solves the normal rows, and returns the sum of their impulses. An open point is speculative: it
 * may close its gap and no more.
 *
 * The points affect each other through `coupling`, and the bodies are updated once at the end,
 * which shortens the chain of dependent operations. */
LANES_INLINE float8 solve_points(struct contact_batch *batch, int count, struct spatial8 *a,
                                 struct spatial8 *b, float8 time, float8 per_second,
                                 const struct softness *soft)
{
    const float8 zero = float8_all(0);
    float8 opening = linear_rate(batch->along_normal, a, b), changes[MAX_POINTS];
#pragma GCC unroll 4
    for (int i = 0; i < count; i++) {
        struct lane_point *point = &batch->point[i];
        struct lane_row *row = &point->row;
        float8 bias = float8_max(point->gap, zero) * per_second, mass = row->mass,
               kept = row->impulse;
        if (soft) {
            mask8 open = point->gap > 0;
            float8 share = float8_select(open, float8_all(1), soft->mass_scale);
            bias = float8_select(open, bias, soft->bias_rate * point->gap) -
                   batch->release * point->excess;
            mass *= share;
            kept *= share;
        }
        float8 rate = row_rate(row, a, b) + (opening + (bias + row_free_rate(row, time)));
#pragma GCC unroll 3
        for (int earlier = 0; earlier < i; earlier++)
            rate += point->coupling[earlier] * changes[earlier];
        float8 impulse = float8_max(kept - mass * rate, zero);
        changes[i] = impulse - row->impulse;
        row->impulse = impulse;
    }
    float8 added = zero, load = zero;
#pragma GCC unroll 4
    for (int i = 0; i < count; i++) {
        row_apply(&batch->point[i].row, a, b, changes[i]);
        added += changes[i];
        load += batch->point[i].row.impulse;
    }
    linear_apply(batch->along_normal, a, b, added);
    return load;
}

LANES_INLINE float8 solve_normals(struct contact_batch *batch, struct spatial8 *a,
                                  struct spatial8 *b, float8 time, float8 per_second,
                                  const struct softness *soft)
{
    return batch->points == 1   ? solve_points(batch, 1, a, b, time, per_second, soft)
           : batch->points == 2 ? solve_points(batch, 2, a, b, time, per_second, soft)
           : batch->points == 3 ? solve_points(batch, 3, a, b, time, per_second, soft)
                                : solve_points(batch, MAX_POINTS, a, b, time, per_second, soft);
}

LANES_INLINE void measure_gaps(struct contact_batch *batch,
                               const struct substep_workspace *workspace, float8 time)
{
    struct spatial8 a = spatial8_gather(&workspace->motions.items->shift, 2, batch->ends.slot[0]);
    struct spatial8 b = spatial8_gather(&workspace->motions.items->shift, 2, batch->ends.slot[1]);
    float8 released = batch->release * time;
    float8 rise = linear_rate(batch->along_normal, &a, &b);
    for (struct lane_point *point = batch->point; point < batch->point + batch->points; point++)
        point->gap = (point->start_gap - released * point->excess) +
                     (row_free_change(&point->row, time) + (rise + row_rate(&point->row, &a, &b)));
}

/* One projected step for friction rows whose impulse lies in a ball. Replaces `rates` by the
 * changes of impulse. Returns the speed of the lanes that slide, and 0 for the others. */
LANES_INLINE float8 solve_ball(struct contact_batch *batch, struct lane_friction *rows, int count,
                               float8 *rates, float8 radius, bool last)
{
    float8 wanted[3], square = float8_all(0), speed = float8_all(0);
#pragma GCC unroll 3
    for (int i = 0; i < count; i++) {
        wanted[i] = rows[i].row.impulse - rows[0].row.mass * rates[i];
        square += wanted[i] * wanted[i];
    }
    if (count == 3) { /* the third row may use its own greater mass while it sticks */
        float8 firm = rows[2].row.impulse - rows[2].row.mass * rates[2];
        float8 firm_square = wanted[0] * wanted[0] + wanted[1] * wanted[1] + firm * firm;
        mask8 sticks = firm_square <= radius * radius;
        wanted[2] = float8_select(sticks, firm, wanted[2]);
        square = float8_select(sticks, firm_square, square);
    }
    mask8 slides = square > radius * radius;
    float8 shrink = float8_select(slides, radius / float8_sqrt(square), float8_all(1));
#pragma GCC unroll 3
    for (int i = 0; i < count; i++) {
        float8 impulse = wanted[i] * shrink;
        if (last) {
            float8 rate = float8_select(slides, rates[i], float8_all(0));
            batch->sliding_work += 0.5F * impulse * (rows[i].last_rate + rate);
            rows[i].last_rate = rate;
            rows[i].row.total += impulse;
            speed += float8_abs(rate);
        }
        rates[i] = impulse - rows[i].row.impulse;
        rows[i].row.impulse = impulse;
    }
    return speed;
}

LANES_INLINE void solve_rolling(struct contact_batch *batch, struct spatial8 *a, struct spatial8 *b,
                                float8 time, float8 load, bool last)
{
    float8 rates[3];
    for (int i = 0; i < 3; i++)
        rates[i] =
            row_rate(&batch->rolling[i].row, a, b) + row_free_rate(&batch->rolling[i].row, time);
    solve_ball(batch, batch->rolling, 3, rates, batch->rolling_friction * load, last);
    for (int i = 0; i < 3; i++)
        row_apply(&batch->rolling[i].row, a, b, rates[i]);
}

/* Soft rows yield a little before they hold, so static friction lasts until `breakaway`. */
LANES_INLINE float8 solve_friction(struct contact_batch *batch, int count, struct spatial8 *a,
                                   struct spatial8 *b, float8 time, float8 load, bool last)
{
    float8 rates[3];
#pragma GCC unroll 3
    for (int i = 0; i < count; i++) {
        const struct lane_row *row = &batch->friction[i].row;
        rates[i] = row_rate(row, a, b) + row_free_rate(row, time);
        if (i < 2)
            rates[i] += linear_rate(batch->along_tangent[i], a, b);
    }
    float8 coefficient = float8_select(batch->slip > batch->breakaway, batch->sliding_friction,
                                       batch->static_friction);
    float8 speed = solve_ball(batch, batch->friction, count, rates, coefficient * load, last);
#pragma GCC unroll 3
    for (int i = 0; i < count; i++) {
        if (i < 2)
            linear_apply(batch->along_tangent[i], a, b, rates[i]);
        row_apply(&batch->friction[i].row, a, b, rates[i]);
    }
    return speed;
}

LANES_INLINE void end_substep(struct contact_batch *batch, float8 load, float8 speed, float8 time,
                              float h)
{
    for (int point = 0; point < batch->points; point++)
        batch->point[point].row.total += batch->point[point].row.impulse;
    batch->slip = float8_select(speed > 0, batch->slip + h * speed, float8_all(0));
    batch->max_slip = float8_max(batch->max_slip, batch->slip);
    batch->time_moments[0] += time * load;
    batch->time_moments[1] += time * batch->friction[0].row.impulse;
    batch->time_moments[2] += time * batch->friction[1].row.impulse;
}

/* Prefetches what this pass reads of the batch after this one, if that has as many points. */
LANES_INLINE void prefetch_next_rows(const struct contact_batch *last, enum sweep_pass pass)
{
    const struct contact_batch *batch = last + 1;
    int points = last->points;
    prefetch(batch, offsetof(struct contact_batch, along_tangent));
    prefetch(last->point + points, (size_t)points * sizeof *last->point);
    if (pass != PASS_POSITION)
        prefetch(batch->along_tangent, offsetof(struct contact_batch, friction) -
                                           offsetof(struct contact_batch, along_tangent) +
                                           (size_t)friction_rows(points) * sizeof *batch->friction);
}

void LANES_NAME(contact_batches_solve)(const struct substep_workspace *workspace,
                                       struct work_range span, struct batch_sweep sweep)
{
    const struct softness soft = softness_of(contact_damping, workspace->h);
    const float8 per_second = float8_all(1 / workspace->h), time = float8_all(sweep.time);
    const float8 from_middle = time - (workspace->h + workspace->step) / 2;
    float8 *motion = sweep.pass == PASS_WARM_START ? &workspace->gains.items->gain
                                                   : &workspace->motions.items->velocity;
    for (size_t i = span.first; i < span.end; i++) {
        struct contact_batch *batch = &workspace->contact_batches.items[i];
        if (workspace->slices > 1 && i + 1 < span.end)
            prefetch_next_rows(batch, sweep.pass);
        if (sweep.pass == PASS_VELOCITY && sweep.first)
            measure_gaps(batch, workspace, time);
        struct spatial8 a = spatial8_gather(motion, 2, batch->ends.slot[0]),
                        b = spatial8_gather(motion, 2, batch->ends.slot[1]);
        if (sweep.pass == PASS_WARM_START) {
            warm_start(batch, &a, &b);
        } else if (sweep.pass == PASS_POSITION) {
            solve_normals(batch, &a, &b, time, per_second, &soft);
        } else {
            float8 load = solve_normals(batch, &a, &b, time, per_second, NULL);
            if (batch->rolls)
                solve_rolling(batch, &a, &b, time, load, sweep.last);
            float8 speed = friction_rows(batch->points) == 3
                               ? solve_friction(batch, 3, &a, &b, time, load, sweep.last)
                               : solve_friction(batch, 2, &a, &b, time, load, sweep.last);
            if (sweep.last)
                end_substep(batch, load, speed, from_middle, workspace->h);
        }
        spatial8_scatter(motion, 2, batch->ends.slot[0], a);
        spatial8_scatter(motion, 2, batch->ends.slot[1], b);
    }
}
