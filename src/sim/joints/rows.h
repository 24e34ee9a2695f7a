/* The rows that joints are built from, and where a joint stands in a running world. */
#ifndef OHAOSIM_SIM_JOINTS_ROWS_H
#define OHAOSIM_SIM_JOINTS_ROWS_H

#include "sim/joints/joint.h"
#include "sim/model/state.h"

/* For the world as an end, the centre is the origin and the orientation the identity. */
static inline struct joint_pose joint_pose_from(const struct joint *joint,
                                                const struct model *model, dvec3 apart,
                                                const dquat orientation[2], double near_angle)
{
    struct joint_pose pose;
    pose.apart = apart;
    pose.near_angle = near_angle;
    pose.arm[0] =
        quat_rotate(orientation[0], vec_sub(joint->point[0], model->dynamics[joint->a].center));
    pose.arm[1] = joint->b == NO_INDEX
                      ? joint->point[1]
                      : quat_rotate(orientation[1],
                                    vec_sub(joint->point[1], model->dynamics[joint->b].center));
    pose.gap = vec_add(vec_sub(apart, pose.arm[1]), pose.arm[0]);
    for (int side = 0; side < 2; side++)
        pose.frame[side] =
            joint->framed ? quat_mul(orientation[side], joint->frame[side]) : quat_identity();
    return pose;
}

static inline struct joint_pose joint_pose_in(const struct joint *joint, const struct model *model,
                                              const struct kinematics *bodies, double near_angle)
{
    bool to_world = joint->b == NO_INDEX;
    dquat orientation[] = {bodies->orientation[joint->a],
                           to_world ? quat_identity() : bodies->orientation[joint->b]};
    dvec3 apart =
        vec_sub(bodies->position[joint->a], to_world ? vec_zero() : bodies->position[joint->b]);
    return joint_pose_from(joint, model, apart, orientation, near_angle);
}

static inline void joint_find_rows(const struct joint *joint, const struct joint_pose *pose,
                                   struct joint_rows *rows)
{
    rows->count = rows->tie_rows = 0;
    rows->tie = TIE_NONE;
    rows->coordinate = (struct joint_row){0};
    joint->type->add_rows(joint, pose, rows);
}

/* The rate of its error, given the two ends' velocities. */
static inline double joint_row_rate(const struct joint_row *row, dvec3 apart, struct spatial a,
                                    struct spatial b)
{
    return vec_dot(row->linear, vec_sub(vec_sub(a.linear, b.linear), vec_cross(b.angular, apart))) +
           vec_dot(row->turn, vec_sub(a.angular, b.angular));
}

/* By how much a row is not obeyed. */
static inline double joint_row_violation(const struct joint_row *row)
{
    return row->role == ROW_LOCK    ? row->error
           : row->role == ROW_LIMIT ? scalar_min(row->error, 0)
                                    : 0;
}

/* Such a joint is the soft solver's. */
static inline bool joint_ties_particle(const struct joint *joint, const struct model *model)
{
    return model_owner(model, joint->a) || model_owner(model, joint->b);
}

/* Whether it is enabled and whole, and neither end is disabled. */
static inline bool joint_holds(const struct state *state, uint32_t index)
{
    const struct joint *joint = state->joints[index];
    return joint->enabled && !state->joint_states[index].broken &&
           state->status[joint->a] != STATUS_DISABLED &&
           (joint->b == NO_INDEX || state->status[joint->b] != STATUS_DISABLED);
}

/* One of the joint's axes, as an end carries it. */
dvec3 pose_axis(const struct joint_pose *pose, int side, int axis);
/* How far a's point is from b's along a direction that b carries. */
struct joint_row row_along(const struct joint_pose *pose, dvec3 direction);
/* How far a is turned about the first axis, with any swing of that axis taken off. */
struct joint_row row_of_twist(const struct joint_pose *pose);

void rows_add(struct joint_rows *rows, struct joint_row row);
/* Three that keep the points together. They come first. */
void rows_add_pin(struct joint_rows *rows, const struct joint_pose *pose);
/* Three that keep the frames aligned. */
void rows_add_alignment(struct joint_rows *rows, const struct joint_pose *pose);
/* One for each end of the range that is given. */
void rows_add_limits(struct joint_rows *rows, struct joint_row row, struct range limits);
/* Takes a row for the joint's coordinate, and adds the limits and the motor that the joint has. */
void rows_add_freedom(struct joint_rows *rows, const struct joint *joint, struct joint_row row);

/* Whether a joint keeps the two from colliding. */
bool joints_exempt(const struct model *model, const struct state *state, uint32_t a, uint32_t b);

#endif
