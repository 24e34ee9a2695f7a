#include "sim/joints/rows.h"

#include <assert.h>

#include "sim/joints/swing_twist.h"

dvec3 pose_axis(const struct joint_pose *pose, int side, int axis)
{
    return quat_rotate(pose->frame[side], vec_axis(axis));
}

struct joint_row row_along(const struct joint_pose *pose, dvec3 direction)
{
    return (struct joint_row){direction, vec_cross(pose->arm[0], direction),
                              vec_dot(pose->gap, direction)};
}

void rows_add_alignment(struct joint_rows *rows, const struct joint_pose *pose)
{
    dquat relative = pose_relative_frame(pose);
    dvec3 error = vec_scale(quat_vector(relative), relative.w < 0 ? -2 : 2);
    for (int axis = 0; axis < 3; axis++)
        rows_add(rows,
                 (struct joint_row){.turn = pose_axis(pose, 1, axis), .error = error.at[axis]});
}

bool joints_exempt(const struct model *model, const struct state *state, uint32_t a, uint32_t b)
{
    assert(a < model->body_count && b < model->body_count);
    const struct joint_index *index = &model->joint_index;
    uint32_t body = joint_count_of(index, a) <= joint_count_of(index, b) ? a : b;
    for (uint32_t i = index->first[body]; i < index->first[body + 1]; i++) {
        const struct joint *joint = state->joints[index->joints[i]];
        if (!joint->collide && body_pair_key(joint->a, joint->b) == body_pair_key(a, b) &&
            joint_holds(state, index->joints[i]))
            return true;
    }
    return false;
}
