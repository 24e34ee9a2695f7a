/* Constraint rows that joints are built from, and a joint's pose in a running world. Nothing
 * here allocates. */
#ifndef OHAOSIM_SIM_JOINTS_ROWS_H
#define OHAOSIM_SIM_JOINTS_ROWS_H

#include <assert.h>

#include "sim/joints/drive.h"
#include "sim/model/state.h"

/* Field by field. gcc copies a whole union through the stack, in pieces wider than it was written
 * in, and each such load stalls. */
static inline void vec_store(dvec3 *to, dvec3 from)
{
    to->x = from.x;
    to->y = from.y;
    to->z = from.z;
}

static inline void joint_row_set(struct joint_row *row, dvec3 linear, dvec3 turn, double error,
                                 enum row_role role)
{
    vec_store(&row->linear, linear);
    vec_store(&row->turn, turn);
    row->error = error;
    row->role = role;
}

/* For the world as an end, the centre is the origin and the orientation the identity. */
static inline void joint_find_pose(const struct joint *joint, const struct model *model,
                                   dvec3 apart, const dquat orientation[2], double near_angle,
                                   struct joint_pose *pose)
{
    vec_store(&pose->apart, apart);
    pose->near_angle = near_angle;
    vec_store(
        &pose->arm[0],
        quat_rotate(orientation[0], vec_sub(joint->point[0], model->dynamics[joint->a].center)));
    if (joint->b == NO_INDEX)
        vec_store(&pose->arm[1], joint->point[1]);
    else
        vec_store(&pose->arm[1],
                  quat_rotate(orientation[1],
                              vec_sub(joint->point[1], model->dynamics[joint->b].center)));
    vec_store(&pose->gap, vec_add(vec_sub(apart, pose->arm[1]), pose->arm[0]));
    for (int side = 0; side < 2; side++)
        if (joint->framed)
            pose->frame[side] = quat_mul(orientation[side], joint->frame[side]);
        else
            pose->frame[side] = quat_identity();
}

static inline struct joint_pose joint_pose_from(const struct joint *joint,
                                                const struct model *model, dvec3 apart,
                                                const dquat orientation[2], double near_angle)
{
    struct joint_pose pose;
    joint_find_pose(joint, model, apart, orientation, near_angle, &pose);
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

/* J v: the rate of the row's error, given the twists of the two ends. */
static inline double joint_row_rate(const struct joint_row *row, dvec3 apart, struct spatial a,
                                    struct spatial b)
{
    return vec_dot(row->linear, vec_sub(vec_sub(a.linear, b.linear), vec_cross(b.angular, apart))) +
           vec_dot(row->turn, vec_sub(a.angular, b.angular));
}

/* The signed violation of a row; 0 for a motor or a satisfied limit. */
static inline double joint_row_violation(const struct joint_row *row)
{
    return row->role == ROW_LOCK    ? row->error
           : row->role == ROW_LIMIT ? scalar_min(row->error, 0)
                                    : 0;
}

/* Whether an end is a particle, in which case the soft-body solver solves the joint. */
static inline bool joint_has_particle(const struct joint *joint, const struct model *model)
{
    return model_owner(model, joint->a) || model_owner(model, joint->b);
}

static inline bool joint_is_intact(const struct state *state, uint32_t index)
{
    const struct joint *joint = state->joints[index];
    return joint->enabled && !state->joint_states[index].broken &&
           state->status[joint->a] != STATUS_DISABLED &&
           (joint->b == NO_INDEX || state->status[joint->b] != STATUS_DISABLED);
}

/* Whether it is enabled and unbroken, and neither end is disabled; nor are a gear's joints. */
static inline bool joint_holds(const struct state *state, uint32_t index)
{
    const struct gear *gear = joint_as_gear(state->joints[index]);
    return joint_is_intact(state, index) && (!gear || (joint_is_intact(state, gear->coupled[0]) &&
                                                       joint_is_intact(state, gear->coupled[1])));
}

/* An axis of the joint's frame on one side, in world coordinates. */
dvec3 pose_axis(const struct joint_pose *pose, int side, int axis);
/* The separation of a's point from b's, along a direction that is fixed in b. */
struct joint_row row_along(const struct joint_pose *pose, dvec3 direction);
/* Three rows that lock the relative rotation. */
void rows_add_alignment(struct joint_rows *rows, const struct joint_pose *pose);

static inline struct joint_row *rows_append(struct joint_rows *rows)
{
    assert(rows->count < MAX_JOINT_ROWS);
    return &rows->rows[rows->count++];
}

static inline void rows_add(struct joint_rows *rows, struct joint_row row)
{
    joint_row_set(rows_append(rows), row.linear, row.turn, row.error, row.role);
}

/* The point constraint: three rows, which must be the joint's first. */
static inline void rows_add_pin(struct joint_rows *rows, const struct joint_pose *pose)
{
    assert(rows->count == 0);
    const dvec3 *arm = &pose->arm[0];
    joint_row_set(&rows->rows[0], vec(1, 0, 0), vec(0, arm->z, -arm->y), pose->gap.x, ROW_LOCK);
    joint_row_set(&rows->rows[1], vec(0, 1, 0), vec(-arm->z, 0, arm->x), pose->gap.y, ROW_LOCK);
    joint_row_set(&rows->rows[2], vec(0, 0, 1), vec(arm->y, -arm->x, 0), pose->gap.z, ROW_LOCK);
    rows->count = 3;
    rows->tie = TIE_PIN;
    rows->tie_rows = 3;
}

/* A limit row for each finite end of the range. */
static inline void rows_add_limits(struct joint_rows *rows, struct joint_row row,
                                   struct range limits)
{
    if (isfinite(limits.low))
        joint_row_set(rows_append(rows), row.linear, row.turn, row.error - limits.low, ROW_LIMIT);
    if (isfinite(limits.high))
        joint_row_set(rows_append(rows), vec_negate(row.linear), vec_negate(row.turn),
                      limits.high - row.error, ROW_LIMIT);
}

/* Takes a row for the joint's coordinate, and adds the limits and the motor that the joint has. */
static inline void rows_add_coordinate(struct joint_rows *rows, const struct joint *joint,
                                       struct joint_row row)
{
    joint_row_set(&rows->coordinate, row.linear, row.turn, row.error, row.role);
    if (joint->idle) {
        double held = scalar_clamp(joint->stiffness > 0 ? joint->slack.low : joint->start,
                                   given_or(joint->limits.low, -INFINITY),
                                   given_or(joint->limits.high, INFINITY));
        joint_row_set(rows_append(rows), row.linear, row.turn, row.error - held, row.role);
        return;
    }
    rows_add_limits(rows, row, joint->limits);
    if (joint->motor)
        joint_row_set(rows_append(rows), row.linear, row.turn, row.error, ROW_MOTOR);
}

/* Whether a joint keeps the two from colliding. */
bool joints_exempt(const struct model *model, const struct state *state, uint32_t a, uint32_t b);

#endif
