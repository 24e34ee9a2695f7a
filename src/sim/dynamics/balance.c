/* Distance joints with a `balance`. Such a joint divides its correction between its two bodies in a
 * given ratio, whatever their masses, so it cannot be a row of a symmetric system. It corrects the
 * velocities of their centres after the solvers have run, by Gauss-Seidel passes. */
#include "sim/dynamics/kick.h"

enum { MAX_PASSES = 200 };

/* The separation speed, in m/s, that the joint must add to keep its length within its range. */
static double velocity_error(const struct stepper *stepper, const struct joint_view *view,
                             enum kick_order order)
{
    const struct joint *joint = view->joint;
    const struct joint_row *line = &view->rows.coordinate;
    struct spatial a = stepper_mid_velocity(stepper, joint->a),
                   b = stepper_mid_velocity(stepper, joint->b);
    double h = stepper->constraints.step.length;
    if (order == AFTER_KICK) {
        double rate = joint_row_rate(line, view->pose.apart, a, b), slop = JOINT_SLOP * joint->size;
        return -rate * ((rate < 0 && line->error <= joint->slack.low + slop) ||
                        (rate > 0 && line->error >= joint->slack.high - slop));
    }
    dvec3 separation_velocity = vec_sub(vec_add(a.linear, vec_cross(a.angular, view->pose.arm[0])),
                                        vec_add(b.linear, vec_cross(b.angular, view->pose.arm[1])));
    double length = vec_length(vec_add_scaled(view->pose.gap, separation_velocity, h));
    return (scalar_clamp(length, joint->slack.low, joint->slack.high) - length) / h;
}

/* Returns the distance corrected over one step, as a fraction of the joint's size. */
static double correct(struct stepper *stepper, uint32_t index, enum kick_order order)
{
    struct joint_cache *cache = &stepper->constraints.joints[index];
    struct joint_view view;
    joint_view_now(stepper, index, &view);
    double speed = velocity_error(stepper, &view, order);
    uint32_t ends[] = {view.joint->a, view.joint->b};
    double fractions[] = {1 - view.joint->balance, -view.joint->balance};
    for (int side = 0; side < 2; side++) {
        if (!stepper_can_push(stepper, ends[side]) || speed == 0 ||
            state_is_pinned(&stepper->state, stepper->model, ends[side]))
            continue;
        const struct dynamics *body = &stepper->model->dynamics[ends[side]];
        dvec3 change =
            vec_scale(view.rows.coordinate.linear, fractions[side] * speed / body->time_scale);
        struct account delivery = {0};
        sleep_wake(stepper, ends[side]);
        kick_deliver(stepper, ends[side], (struct spatial){vec_mul(change, free_axes(body, false))},
                     order, &delivery);
        account_merge(&cache->booked.account, &delivery);
        stepper->state.ledger.supplied_energy += delivery.work;
        if (side == 0)
            cache->booked.impulse.linear = vec_add(cache->booked.impulse.linear, delivery.impulse);
        cache->gross_impulse += vec_norm1(delivery.impulse);
    }
    return fabs(speed) * stepper->constraints.step.length / view.joint->size;
}

void joints_balance(struct stepper *stepper, enum kick_order order)
{
    const struct model *model = stepper->model;
    double worst = model->joint_index.any_balanced;
    for (int pass = 0; pass < MAX_PASSES && worst > 1e-13; pass++) {
        worst = 0;
        for (uint32_t i = 0; i < model->joints.count; i++) {
            const struct joint *joint = stepper->state.joints[i];
            if (is_given(joint->balance) && joint_holds(&stepper->state, i) &&
                !state_pair_waits(&stepper->state, joint->a, joint->b))
                worst = scalar_max(worst, correct(stepper, i, order));
        }
    }
}
