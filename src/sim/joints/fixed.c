/* The fixed joint: a point constraint, and three rows that lock the relative rotation. */
#include "sim/joints/rows.h"

static void add_rows(const struct joint *joint, const struct joint_pose *pose,
                     struct joint_rows *rows)
{
    rows_add_pin(rows, pose);
    if (joint->turns)
        rows_add_alignment(rows, pose);
}

static bool prepare(void *entry, struct setup *setup)
{
    return joint_resolve_frames(entry, setup);
}

const struct joint_type fixed_joint = {
    .table.name = "fixed",
    .table.summary = "A weld: the two keep their initial relative pose.",
    .table.example = "{type: fixed, a: crate, b: ball, break_force: 500}",
    .table.size = sizeof(struct joint),
    .table.base = &anchored_joint_table,
    .table.prepare = prepare,
    .add_rows = add_rows,
};
