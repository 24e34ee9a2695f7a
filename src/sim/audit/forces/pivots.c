/* A pendulum is often logged without its orientation. But a body that turns about a hinge, whose
 * other end is fixed or is placed likewise, has the orientation that its centre's path gives. */
#include "sim/audit/forces/links.h"

/* The orientation of a body that has turned about the hinge, from its pose at the start. */
static dquat turned_about(dvec3 axis, dvec3 start_arm, dvec3 arm, dquat start)
{
    double sine = vec_dot(axis, vec_cross(start_arm, arm)),
           cosine = vec_dot(vec_reject(start_arm, axis), arm);
    return quat_mul(quat_from_axis_angle(axis, scalar_atan2(sine, cosine)), start);
}

static dvec3 center_at(const struct audit_context *context, size_t frame, uint32_t body)
{
    return track_motion(context, frame, body).center;
}

static bool is_fixed(const struct audit_context *context, uint32_t body)
{
    return body == NO_INDEX || model_body(context->model, body)->type == BODY_STATIC;
}

/* Turns the body at `end` of the hinge. Returns the length of its lever, or 0 if it has none. */
static double orient(struct audit_context *context, dquat *orientations, const struct joint *joint,
                     int end)
{
    const struct model *model = context->model;
    uint32_t body = end ? joint->b : joint->a, base = end ? joint->a : joint->b;
    const struct body *declared = model_body(model, body);
    dquat start = declared->start_orientation;
    dvec3 start_pivot = body_start_point(declared, joint->point[end]);
    dvec3 start_axis = quat_rotate(quat_mul(start, joint->frame[end]), vec_axis(0));
    dvec3 start_arm = vec_sub(declared->start_center, start_pivot);
    double lever = vec_length(vec_reject(start_arm, start_axis));
    if (!(lever > 0.5 * model->dynamics[body].gyration))
        return 0;
    for (size_t frame = 0; frame < context->recording->frame_count; frame++) {
        dquat carried = quat_identity();
        dvec3 pivot = start_pivot;
        if (!is_fixed(context, base)) {
            const struct body *carrier = model_body(model, base);
            if (track_has(context, frame, body) && !track_has(context, frame, base))
                return 0;
            carried = quat_mul(track_orientation(context, frame, base),
                               quat_conjugate(carrier->start_orientation));
            pivot = vec_add(center_at(context, frame, base),
                            quat_rotate(carried, vec_sub(start_pivot, carrier->start_center)));
        }
        orientations[audit_context_cell(context, frame, body)] =
            turned_about(quat_rotate(carried, start_axis), quat_rotate(carried, start_arm),
                         vec_sub(center_at(context, frame, body), pivot), quat_mul(carried, start));
    }
    return lever;
}

static bool can_orient(const struct audit_context *context, uint32_t body, uint32_t base)
{
    return !is_fixed(context, body) && body < context->model->rigid_count &&
           context->bodies[body].track != NO_INDEX && !context->bodies[body].oriented &&
           (context->request.at_centers || vec_is_zero(context->model->dynamics[body].center)) &&
           (is_fixed(context, base) || context->bodies[base].oriented);
}

double pivots_orient(struct audit_context *context)
{
    const struct model *model = context->model;
    if (context->recording->orientation || model->joints.count == 0 || model->events.count > 0)
        return 0;
    struct recording *copy = arena_copy(&context->arena, context->recording, 1, sizeof *copy);
    dquat *orientations = ARENA_NEW(
        &context->arena, dquat, context->recording->frame_count * context->recording->track_count);
    if (context->arena.failed)
        return 0;
    const struct recording *original = context->recording;
    copy->orientation = orientations;
    context->recording = copy;
    double rounding = 0;
    for (size_t i = 0; i < model->joints.count; i++) {
        const struct joint *joint = model->joints.items[i];
        bool lasts = joint->type == &hinge_joint && joint->enabled &&
                     !isfinite(joint->break_force) && !isfinite(joint->break_torque);
        for (int end = 0; lasts && end < 2; end++) {
            uint32_t body = end ? joint->b : joint->a;
            double lever = can_orient(context, body, end ? joint->a : joint->b)
                               ? orient(context, orientations, joint, end)
                               : 0;
            if (lever == 0)
                continue;
            context->bodies[body].oriented = true;
            dvec3 reach = vec_add(vec_abs(model_body(model, body)->start_center), vec_all(lever));
            rounding = scalar_max(rounding, 2 * audit_context_rounding(context, reach) / lever);
        }
    }
    if (rounding == 0)
        context->recording = original;
    return rounding;
}
