#include "sim/forces/field.h"

enum frame { FRAME_WORLD, FRAME_BODY };

struct constant {
    struct field field;
    dvec3 force, torque, point;
    int frame;
};

static dvec3 arm(const struct constant *constant, const struct reach *reach)
{
    if (!is_given(constant->point.x))
        return vec_zero();
    return quat_rotate(reach->view->bodies->orientation[reach->body],
                       vec_sub(constant->point, reach->dynamics->center));
}

static struct load load_on(const struct constant *constant, const struct reach *reach)
{
    struct load load = {constant->force, constant->torque, reach->body, false};
    if (constant->frame == FRAME_BODY) {
        dquat orientation = reach->view->bodies->orientation[reach->body];
        load.force = quat_rotate(orientation, load.force);
        load.torque = quat_rotate(orientation, load.torque);
    }
    load.torque = vec_add(load.torque, vec_cross(arm(constant, reach), load.force));
    return load;
}

static void law(const struct constant *constant, const struct force_view *view,
                struct force_output *output)
{
    for (struct reach reach = field_reach(&constant->field, view); reach_next(&reach);)
        output_add(output, load_on(constant, &reach));
}

FORCE_BATCH(apply, law)

static void differentiate(const struct force *force, const struct force_view *view,
                          struct jacobian *jacobian)
{
    const struct constant *constant = (const struct constant *)force;
    for (struct reach reach = field_reach(&constant->field, view); reach_next(&reach);) {
        struct load load = load_on(constant, &reach);
        uint32_t turn = angular_node(reach.body);
        if (constant->frame == FRAME_BODY) {
            jacobian_add(jacobian, linear_node(reach.body), turn, mat_cross(vec_negate(load.force)),
                         mat_zero());
            jacobian_add(jacobian, turn, turn, mat_cross(vec_negate(load.torque)), mat_zero());
        } else {
            jacobian_add(jacobian, turn, turn,
                         mat_mul(mat_cross(load.force), mat_cross(arm(constant, &reach))),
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
    .apply = apply,
    .differentiate = differentiate,
};
