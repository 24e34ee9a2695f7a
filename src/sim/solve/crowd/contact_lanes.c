/* A kernel: see lanes.h. Eight contacts at a time. */
#include "sim/solve/crowd/batch.h"

/* Heavily damped, so that an overlap is eased out and nothing is thrown. */
static const float damping_ratio = 5;
/* Of a contact's size: points within this of the lowest share in the centre of friction. */
static const float friction_band = 0.02F;

LANES_INLINE float8 aim_at(struct lane_row *row, const struct mobility8 *roots, vec8 arm,
                           vec8 apart, vec8 direction)
{
    return aim_turn(row, roots, vec8_cross(arm, direction),
                    vec8_cross(vec8_add(arm, apart), direction));
}

static void prepare_points(struct contact_batch *batch, const struct mobility8 *roots)
{
    float8 lightness = aim_linear(batch->along_normal, roots, batch->normal);
    float8 lowest = batch->point[0].start_gap, weights = float8_all(0);
    for (int i = 1; i < batch->points; i++)
        lowest = float8_min(lowest, batch->point[i].start_gap);
    vec8 center = {0};
    for (int i = 0; i < batch->points; i++) {
        struct lane_point *point = &batch->point[i];
        point->row.mass = float8_inverse(
            lightness + aim_at(&point->row, roots, batch->arm[i], batch->apart, batch->normal));
        point->gap = point->start_gap;
        float8 weight =
            float8_max(friction_band * batch->size - (point->gap - lowest), float8_all(0));
        center = vec8_add_scaled(center, batch->arm[i], weight);
        weights += weight;
    }
    batch->center = vec8_scale(center, float8_inverse(weights));
    for (int i = 0; i < batch->points; i++) {
        vec8 lever = vec8_sub(batch->arm[i], batch->center);
        batch->point[i].lever = float8_sqrt(vec8_dot(lever, lever));
    }
}

/* Duff and others, "Building an orthonormal basis, revisited" (2017). */
static void choose_tangents(vec8 normal, vec8 *tangents)
{
    float8 sign = float8_select(normal.y < 0, float8_all(-1), float8_all(1));
    float8 scale = -1 / (sign + normal.y), cross = normal.z * normal.x * scale;
    tangents[0] = (vec8){sign * cross, -sign * normal.z, 1 + sign * normal.z * normal.z * scale};
    tangents[1] = (vec8){sign + normal.x * normal.x * scale, -normal.x, cross};
}

/* The rows of a ball share one mass, or the impulse would not end up against the slip. */
static void prepare_friction(struct contact_batch *batch, const struct mobility8 *roots,
                             const struct screw8 *a, const struct screw8 *b)
{
    choose_tangents(batch->normal, batch->tangents);
    float8 lightness = float8_all(0), slip = float8_all(0);
    for (int i = 0; i < 2; i++) {
        struct lane_slip *tangent = &batch->tangent[i];
        lightness += aim_linear(batch->along_tangent[i], roots, batch->tangents[i]) +
                     aim_at(&tangent->row, roots, batch->center, batch->apart, batch->tangents[i]);
        tangent->row.impulse = vec8_dot(batch->drag, batch->tangents[i]);
        tangent->last_rate =
            linear_rate(batch->along_tangent[i], a, b) + row_rate(&tangent->row, a, b);
        slip += tangent->last_rate * tangent->last_rate;
    }
    batch->tangent[0].row.mass = batch->tangent[1].row.mass = 1.5F * float8_inverse(lightness);
    batch->friction = float8_select(slip > batch->least_slip * batch->least_slip, batch->friction,
                                    batch->static_friction);
    batch->friction_work = float8_all(0);
    if (batch->points > 1) {
        batch->twist.row.mass =
            float8_inverse(aim_turn(&batch->twist.row, roots, batch->normal, batch->normal));
        batch->twist.last_rate = row_rate(&batch->twist.row, a, b);
    }
    if (!batch->rolls)
        return;
    lightness = float8_all(0);
    for (int i = 0; i < 3; i++) {
        vec8 axis = {float8_all((float)(i == 0)), float8_all((float)(i == 1)),
                     float8_all((float)(i == 2))};
        lightness += aim_turn(&batch->rolling[i].row, roots, axis, axis);
        batch->rolling[i].last_rate = row_rate(&batch->rolling[i].row, a, b);
    }
    for (int i = 0; i < 3; i++)
        batch->rolling[i].row.mass = 1.5F * float8_inverse(lightness);
}

void LANES_NAME(contact_batch_prepare)(struct contact_batch *batch, const struct crowd *crowd)
{
    struct mobility8 roots[] = {mobility8_gather(crowd, batch->slot[0]),
                                mobility8_gather(crowd, batch->slot[1])};
    struct screw8 a = screw8_gather(&crowd->motions.items->velocity, 2, batch->slot[0]);
    struct screw8 b = screw8_gather(&crowd->motions.items->velocity, 2, batch->slot[1]);
    prepare_points(batch, roots);
    prepare_friction(batch, roots, &a, &b);
}

LANES_INLINE void warm(const struct contact_batch *batch, struct screw8 *a, struct screw8 *b)
{
    for (const struct lane_point *point = batch->point; point < batch->point + batch->points;
         point++) {
        linear_apply(batch->along_normal, a, b, point->row.impulse);
        row_apply(&point->row, a, b, point->row.impulse);
    }
    for (int i = 0; i < 2; i++) {
        linear_apply(batch->along_tangent[i], a, b, batch->tangent[i].row.impulse);
        row_apply(&batch->tangent[i].row, a, b, batch->tangent[i].row.impulse);
    }
    if (batch->points > 1)
        row_apply(&batch->twist.row, a, b, batch->twist.row.impulse);
    for (int i = 0; batch->rolls && i < 3; i++)
        row_apply(&batch->rolling[i].row, a, b, batch->rolling[i].row.impulse);
}

/* A point that is open may close its gap and no more. Returns the sum of the impulses. */
LANES_INLINE float8 push(struct contact_batch *batch, struct screw8 *a, struct screw8 *b,
                         float8 per_second, const struct softness *soft)
{
    const float8 zero = float8_all(0);
    const vec8 *along = batch->along_normal;
    float8 opening = linear_rate(along, a, b), added = zero, load = zero;
    float8 lightness = vec8_dot(along[0], along[0]) + vec8_dot(along[1], along[1]);
    for (struct lane_point *point = batch->point; point < batch->point + batch->points; point++) {
        struct lane_row *row = &point->row;
        float8 bias = float8_max(point->gap, zero) * per_second, mass = row->mass,
               kept = row->impulse;
        if (soft) {
            mask8 open = point->gap > 0;
            bias = float8_select(open, bias,
                                 float8_max(soft->bias_rate * point->gap, -batch->most_push));
            mass = float8_select(open, mass, mass * soft->mass_share);
            kept = float8_select(open, kept, kept * soft->mass_share);
        }
        float8 impulse = float8_max(kept - mass * (row_rate(row, a, b) + (opening + bias)), zero);
        float8 change = impulse - row->impulse;
        row->impulse = impulse;
        row_apply(row, a, b, change);
        opening += lightness * change;
        added += change;
        load += impulse;
    }
    linear_apply(along, a, b, added);
    return load;
}

LANES_INLINE void measure_gaps(struct contact_batch *batch, const struct crowd *crowd)
{
    struct screw8 a = screw8_gather(&crowd->motions.items->shift, 2, batch->slot[0]);
    struct screw8 b = screw8_gather(&crowd->motions.items->shift, 2, batch->slot[1]);
    float8 rise = linear_rate(batch->along_normal, &a, &b);
    for (struct lane_point *point = batch->point; point < batch->point + batch->points; point++)
        point->gap = point->start_gap + (rise + row_rate(&point->row, &a, &b));
}

/* Steps a ball of rows against their rates, and returns the changes in place of those. */
LANES_INLINE void resist(struct contact_batch *batch, struct lane_slip *slips, int count,
                         float8 *rates, float8 radius, bool last)
{
    float8 wanted[3], square = float8_all(0);
#pragma GCC unroll 3
    for (int i = 0; i < count; i++) {
        wanted[i] = slips[i].row.impulse - slips[i].row.mass * rates[i];
        square += wanted[i] * wanted[i];
    }
    mask8 slides = square > radius * radius;
    float8 shrink = float8_select(slides, radius / float8_sqrt(square), float8_all(1));
#pragma GCC unroll 3
    for (int i = 0; i < count; i++) {
        float8 impulse = wanted[i] * shrink;
        if (last) {
            float8 rate = float8_select(slides, rates[i], float8_all(0));
            batch->friction_work += 0.5F * impulse * (slips[i].last_rate + rate);
            slips[i].last_rate = rate;
            slips[i].row.total += impulse;
        }
        rates[i] = impulse - slips[i].row.impulse;
        slips[i].row.impulse = impulse;
    }
}

LANES_INLINE void rub(struct contact_batch *batch, struct screw8 *a, struct screw8 *b, float8 load,
                      bool last)
{
    float8 rates[3];
    if (batch->rolls) {
        for (int i = 0; i < 3; i++)
            rates[i] = row_rate(&batch->rolling[i].row, a, b);
        resist(batch, batch->rolling, 3, rates, batch->rolling_friction * load, last);
        for (int i = 0; i < 3; i++)
            row_apply(&batch->rolling[i].row, a, b, rates[i]);
    }
    if (batch->points > 1) {
        float8 moment = float8_all(0);
        for (int i = 0; i < batch->points; i++)
            moment += batch->point[i].lever * batch->point[i].row.impulse;
        rates[0] = row_rate(&batch->twist.row, a, b);
        resist(batch, &batch->twist, 1, rates, batch->friction * moment, last);
        row_apply(&batch->twist.row, a, b, rates[0]);
    }
#pragma GCC unroll 2
    for (int i = 0; i < 2; i++)
        rates[i] =
            linear_rate(batch->along_tangent[i], a, b) + row_rate(&batch->tangent[i].row, a, b);
    resist(batch, batch->tangent, 2, rates, batch->friction * load, last);
#pragma GCC unroll 2
    for (int i = 0; i < 2; i++) {
        linear_apply(batch->along_tangent[i], a, b, rates[i]);
        row_apply(&batch->tangent[i].row, a, b, rates[i]);
    }
}

/* What the pass will read of a batch that has so many points. */
LANES_INLINE void prefetch_rows(const struct contact_batch *batch, int points, enum pass pass)
{
    prefetch(batch, pass == PASS_OPEN ? offsetof(struct contact_batch, along_tangent)
                                      : offsetof(struct contact_batch, point));
    prefetch(batch->point, (size_t)points * sizeof *batch->point);
    if (pass != PASS_OPEN && points > 1)
        prefetch(&batch->twist, sizeof batch->twist);
}

void LANES_NAME(contact_batches_solve)(const struct crowd *crowd, struct span_of_work span,
                                       enum pass pass)
{
    const struct softness soft = softness_of(damping_ratio, crowd->h);
    const float8 per_second = float8_all(1 / crowd->h);
    float8 *motion =
        pass == PASS_WARM ? &crowd->gains.items->gain : &crowd->motions.items->velocity;
    for (size_t i = span.first; i < span.end; i++) {
        struct contact_batch *batch = &crowd->batches.items[i];
        if (i + 1 < span.end)
            prefetch_rows(batch + 1, batch->points, pass);
        if (pass >= PASS_CLOSE)
            measure_gaps(batch, crowd);
        struct screw8 a = screw8_gather(motion, 2, batch->slot[0]),
                      b = screw8_gather(motion, 2, batch->slot[1]);
        if (pass == PASS_WARM)
            warm(batch, &a, &b);
        else if (pass == PASS_OPEN)
            push(batch, &a, &b, per_second, &soft);
        else
            rub(batch, &a, &b, push(batch, &a, &b, per_second, NULL), pass == PASS_LAST);
        for (int point = 0; pass == PASS_LAST && point < batch->points; point++)
            batch->point[point].row.total += batch->point[point].row.impulse;
        screw8_scatter(motion, 2, batch->slot[0], a);
        screw8_scatter(motion, 2, batch->slot[1], b);
    }
}
