/* The hinge, or revolute joint: one rotational degree of freedom. */
#include "sim/joints/drive.h"
#include "sim/joints/swing_twist.h"

/* The swing of a's axis u away from b's axis v, toward a direction `across` that is
 * perpendicular to v. The error is that component of the chord 2 sin(swing / 2), which unlike
 * the sine is monotonic up to a swing of pi. */
static void add_swing(struct joint_rows *rows, dvec3 u, dvec3 v, dvec3 across)
{
    double one_plus_cosine = 1 + vec_dot(u, v), sine = vec_dot(u, across);
    if (one_plus_cosine < 1e-6) { /* antiparallel: any direction will do */
        joint_row_set(rows_append(rows), vec_zero(), vec_cross(v, across), sqrt(2), ROW_LOCK);
        return;
    }
    double square = 2 / one_plus_cosine, scale = sqrt(square);
    dvec3 turn = vec_cross(u, vec_add_scaled(across, v, -sine * square / 4));
    joint_row_set(rows_append(rows), vec_zero(), vec_scale(turn, scale), sine * scale, ROW_LOCK);
}

__attribute__((flatten)) static void
add_rows(const struct joint *joint, const struct joint_pose *pose, struct joint_rows *rows)
{
    rows_add_pin(rows, pose);
    dvec3 u = frame_axis(pose->frame[0]), v = frame_axis(pose->frame[1]);
    if (!joint->flat) {
        dvec3 across = frame_second_axis(pose->frame[1]);
        add_swing(rows, u, v, across);
        add_swing(rows, u, v, vec_cross(v, across));
    }
    rows_add_coordinate(rows, joint, row_of_twist(pose, u, v));
}

static bool prepare(void *entry, struct setup *setup)
{
    struct joint *joint = entry;
    if (!is_given(joint->axis.x) && !joint->flat)
        return setup_fail(setup, NULL, "a hinge needs \"axis\"");
    if (!is_given(joint->axis.x))
        joint->axis = vec_axis(2);
    if (!joint_require_rotation(setup, "a", joint->a) ||
        !joint_require_rotation(setup, "b", joint->b) || !joint_resolve_frames(joint, setup) ||
        !joint_check_drive(joint, setup))
        return false;
    /* The angle is the twist between the two frames. */
    if (joint->start != 0)
        joint->frame[0] =
            quat_mul(joint->frame[0], quat_integrate(quat_identity(), vec(joint->start, 0, 0)));
    return true;
}

static const struct key keys[] = {
    {KEY(KEY_VECTOR, struct joint, axis), .axial = true, .range = RANGE_NOT_ZERO, .fixed = true,
     .absent = "Z in 2D; 3D needs it",
     .help = "In the world, at the start; the angle is right-handed about it"},
    {KEY(KEY_NUMBER, struct joint, start), .unit = "rad", .fixed = true,
     .help = "Its angle at the initial pose; it may lie outside the limits"},
    {KEY(KEY_RANGE, struct joint, limits), .unit = "rad", .no_limit = 1, .absent = "none",
     .help = "[least, most] of its angle; they may span many turns"},
    {KEY(KEY_ENTRY, struct joint, motor), .table = &hinge_motor_table, .absent = "none",
     .help = "Turns it"},
    {KEY(KEY_ENTRY, struct joint, spring), .table = &joint_spring_table, .absent = "none",
     .help = "Turns it back"},
    {0},
};

const struct joint_type hinge_joint = {
    .table.name = "hinge",
    .table.summary = "One shared point, and turning about one axis.",
    .table.example =
        "{type: hinge, a: crate, anchor: [2.5, 0, 0], axis: [0, 1, 0], limits: [0, 90*deg]}",
    .table.size = sizeof(struct joint),
    .table.keys = keys,
    .table.base = &driven_joint_table,
    .table.prepare = prepare,
    .table.derive = joint_derive_spring,
    .is_angular = true,
    .add_rows = add_rows,
};
