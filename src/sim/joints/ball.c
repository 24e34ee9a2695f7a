/* The ball joint: a point constraint, with optional swing (cone) and twist limits. */
#include "sim/joints/ball.h"

#include "sim/joints/drive.h"
#include "sim/joints/swing_twist.h"

struct ball {
    struct joint joint;
    double cone;
    dquat start;
};

dquat ball_start(const struct joint *joint)
{
    dquat start = ((const struct ball *)joint)->start;
    return is_given(start.w) ? start : quat_identity();
}

__attribute__((flatten)) static void
add_rows(const struct joint *joint, const struct joint_pose *pose, struct joint_rows *rows)
{
    rows_add_pin(rows, pose);
    if (!joint->framed)
        return;
    dvec3 u = frame_axis(pose->frame[0]), v = frame_axis(pose->frame[1]), across = vec_cross(v, u);
    struct joint_row swing = {.turn = vec_normalize(across),
                              .error = quick_atan2(vec_length(across), vec_dot(u, v))};
    rows_add_limits(rows, swing, (struct range){NAN, ((const struct ball *)joint)->cone});
    rows_add_coordinate(rows, joint, row_of_twist(pose, u, v));
}

static bool prepare(void *entry, struct setup *setup)
{
    struct ball *ball = entry;
    struct joint *joint = &ball->joint;
    bool limited = is_given(ball->cone) || is_given(joint->limits.low);
    if (joint->flat && is_given(joint->limits.low))
        return setup_fail(setup, "twist", "nothing twists in 2D; use a hinge with \"limits\"");
    if (limited && !is_given(joint->axis.x))
        return setup_fail(setup, NULL, "\"cone\" and \"twist\" need an \"axis\"");
    if (ball->cone >= PI)
        return setup_fail(setup, "cone",
                          "a cone's half-angle must be less than pi; for degrees write 30*deg");
    if (!joint_resolve_frames(joint, setup) || !joint_check_limits(joint, setup, "twist"))
        return false;
    joint->framed = is_given(joint->axis.x);
    return joint_check_drive(joint, setup) &&
           ((!limited && joint->viscosity == 0 && joint->armature == 0) ||
            (joint_require_rotation(setup, "a", joint->a) &&
             joint_require_rotation(setup, "b", joint->b)));
}

static const struct key keys[] = {
    {KEY(KEY_VECTOR, struct joint, axis), .range = RANGE_NOT_ZERO, .fixed = true, .absent = "none",
     .help = "Of the cone and the twist: in the world, at the start"},
    {KEY(KEY_NUMBER, struct ball, cone), .maximum = PI, .given_first = true, .unit = "rad",
     .range = RANGE_POSITIVE, .no_limit = 1, .absent = "no limit",
     .help = "How far a's axis may swing from b's"},
    {KEY(KEY_ORIENTATION, struct ball, start), .fixed = true, .absent = "no turn",
     .help = "Its coordinate at the initial pose, as a recording's qpos gives it"},
    {.name = "twist",
     .type = KEY_RANGE,
     .offset = offsetof(struct joint, limits),
     .unit = "rad",
     .no_limit = 1,
     .absent = "no limit",
     .help = "[least, most] about the axis, or one number for both ways"},
    {.name = "damping",
     .type = KEY_NUMBER,
     .offset = offsetof(struct joint, viscosity),
     .unit = "N m s/rad",
     .range = RANGE_NOT_NEGATIVE,
     .fixed = true,
     .help = "Viscous, on the relative spin; any amount is stable"},
    {KEY(KEY_NUMBER, struct joint, armature), .unit = "kg m^2", .fixed = true,
     .range = RANGE_NOT_NEGATIVE, .help = "A rotor's inertia, on the relative spin"},
    {0},
};

const struct joint_type ball_joint = {
    .table.name = "ball",
    .table.summary = "A ball and socket: one shared point.",
    .table.example =
        "{type: ball, a: crate, b: ball, anchor: [1.5, 0, 0], axis: [1, 0, 0], cone: 40*deg}",
    .table.size = sizeof(struct ball),
    .table.keys = keys,
    .table.base = &anchored_joint_table,
    .table.prepare = prepare,
    .table.derive = joint_derive_drive,
    .is_angular = true,
    .add_rows = add_rows,
};
