/* A constant force and torque, in the world's frame or the body's. */
#include "sim/forces/field.h"

enum frame { FRAME_WORLD, FRAME_BODY };

struct constant {
    struct field field;
    dvec3 force, torque, point;
    int frame;
};

/* Sets the frame to that of the current target. A soft body's is fitted once, and only if it is
 * needed. */
static void update_frame(const struct constant *constant, struct field_iterator *target,
                         struct fitted_frame *frame)
{
    const struct force_view *view = target->view;
    if (target_starts_soft_body(target) &&
        (constant->frame == FRAME_BODY || is_given(constant->point.x)))
        *frame = soft_fit_frame(target->whole, view->model, view->bodies);
    else if (!target->whole)
        *frame = (struct fitted_frame){view->bodies->orientation[target->body],
                                       target->dynamics->center};
}

static dvec3 arm(const struct constant *constant, const struct fitted_frame *frame)
{
    return is_given(constant->point.x) ? fitted_frame_arm(frame, constant->point) : vec_zero();
}

static struct load load_on(const struct constant *constant, const struct fitted_frame *frame,
                           uint32_t body)
{
    struct load load = {constant->force, constant->torque, body, false};
    if (constant->frame == FRAME_BODY) {
        load.force = quat_rotate(frame->orientation, load.force);
        load.torque = quat_rotate(frame->orientation, load.torque);
    }
    load.torque = vec_add(load.torque, vec_cross(arm(constant, frame), load.force));
    return load;
}

static void law(const struct constant *constant, const struct force_view *view,
                struct force_output *output)
{
    struct fitted_frame frame = {0};
    for (struct field_iterator target = field_targets(&constant->field, view);
         target_next(&target);) {
        update_frame(constant, &target, &frame);
        output_add(output, load_on(constant, &frame, target.body));
    }
}

FORCE_BATCH(apply, law)

static void differentiate(const struct force *force, const struct force_view *view,
                          struct jacobian *jacobian)
{
    const struct constant *constant = (const struct constant *)force;
    struct fitted_frame frame = {0};
    for (struct field_iterator target = field_targets(&constant->field, view);
         target_next(&target);) {
        update_frame(constant, &target, &frame);
        struct load load = load_on(constant, &frame, target.body);
        uint32_t turn = angular_node(target.body);
        if (constant->frame == FRAME_BODY) {
            jacobian_add(jacobian, linear_node(target.body), turn,
                         mat_cross(vec_negate(load.force)), mat_zero());
            jacobian_add(jacobian, turn, turn, mat_cross(vec_negate(load.torque)), mat_zero());
        } else {
            jacobian_add(jacobian, turn, turn,
                         mat_mul(mat_cross(load.force), mat_cross(arm(constant, &frame))),
                         mat_zero());
        }
    }
}

static const struct key keys[] = {
    {KEY(KEY_VECTOR, struct constant, force), .unit = "N", .help = "On each target"},
    {KEY(KEY_VECTOR, struct constant, torque), .axial = true, .unit = "N m",
     .help = "On each target that can turn"},
    {KEY(KEY_VECTOR, struct constant, point), .unit = "m", .absent = "the centre of mass",
     .help = "Where the force acts, in the body's frame"},
    {KEY(KEY_CHOICE, struct constant, frame),
     .choices = (const char *const[]){"world", "body", NULL},
     .help = "In the body's frame the force and torque turn with it, like a thruster"},
    {0},
};

const struct force_type constant_force = {
    .table.name = "constant",
    .table.summary = "A fixed force and torque, whatever the mass. With a region, a force volume.",
    .table.example = "{type: constant, force: [0, 20, 0], frame: body, targets: [ball]}",
    .table.size = sizeof(struct constant),
    .table.keys = keys,
    .table.base = &field_table,
    .kind = FORCE_STEADY,
    .spreads = true,
    .apply = apply,
    .differentiate = differentiate,
};
