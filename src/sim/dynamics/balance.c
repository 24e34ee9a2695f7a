/* Distance joints with a `balance`. Such a joint moves its two ends in shares of its own, whatever
 * their masses, so it has no place in a symmetric system. It corrects the velocities of their
 * centres after the solvers have run. */
#include "sim/dynamics/kick.h"

enum { MAX_PASSES = 200 };

/* The speed at which the joint's points must draw apart, beyond what they do. */
static double shortfall(const struct stepper *stepper, const struct joint_view *view,
                        enum kick_order order)
{
    const struct joint *joint = view->joint;
    const struct joint_row *line = &view->rows.coordinate;
    struct spatial a = stepper_mid_velocity(stepper, joint->a),
                   b = stepper_mid_velocity(stepper, joint->b);
    double h = stepper->constraints.step.length;
    if (order == AFTER_KICK) {
        double rate = joint_row_rate(line, view->pose.apart, a, b),
               near = JOINT_TIGHT * joint->size;
        return -rate * ((rate < 0 && line->error <= joint->slack.low + near) ||
                        (rate > 0 && line->error >= joint->slack.high - near));
    }
    dvec3 moves = vec_sub(vec_add(a.linear, vec_cross(a.angular, view->pose.arm[0])),
                          vec_add(b.linear, vec_cross(b.angular, view->pose.arm[1])));
    double length = vec_length(vec_add_scaled(view->pose.gap, moves, h));
    return (scalar_clamp(length, joint->slack.low, joint->slack.high) - length) / h;
}

/* Returns the correction, as a share of the joint's size in a step. */
static double correct(struct stepper *stepper, uint32_t index, enum kick_order order)
{
    struct joint_cache *cache = &stepper->constraints.joints[index];
    struct joint_view view;
    joint_view_now(stepper, index, &view);
    double speed = shortfall(stepper, &view, order);
    uint32_t ends[] = {view.joint->a, view.joint->b};
    double shares[] = {1 - view.joint->balance, -view.joint->balance};
    for (int side = 0; side < 2; side++) {
        if (!stepper_can_push(stepper, ends[side]) || speed == 0)
            continue;
        const struct dynamics *body = &stepper->model->dynamics[ends[side]];
        dvec3 change =
            vec_scale(view.rows.coordinate.linear, shares[side] * speed / body->time_scale);
        struct account given = {0};
        sleep_wake(stepper, ends[side]);
        kick_deliver(stepper, ends[side], (struct spatial){vec_mul(change, free_axes(body, false))},
                     order, &given);
        account_merge(&cache->booked.account, &given);
        stepper->state.ledger.supplied_energy += given.work;
        if (side == 0)
            cache->booked.impulse.linear = vec_add(cache->booked.impulse.linear, given.impulse);
        cache->gross_impulse += vec_norm1(given.impulse);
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
