/* The swing-twist decomposition of the rotation from b's frame to a's, about their first axes. It
 * is inline, since hinges and balls spend most of their time here. */
#ifndef OHAOSIM_SIM_JOINTS_SWING_TWIST_H
#define OHAOSIM_SIM_JOINTS_SWING_TWIST_H

#include "sim/joints/rows.h"
#include "sim/math/arctangent.h"

static inline dquat pose_relative_frame(const struct joint_pose *pose)
{
    return quat_mul(quat_conjugate(pose->frame[1]), pose->frame[0]);
}

/* The first axis of a frame. */
static inline dvec3 frame_axis(dquat q)
{
    return vec(1 - 2 * (q.y * q.y + q.z * q.z), 2 * (q.x * q.y + q.w * q.z),
               2 * (q.x * q.z - q.w * q.y));
}

static inline dvec3 frame_second_axis(dquat q)
{
    return vec(2 * (q.x * q.y - q.w * q.z), 1 - 2 * (q.x * q.x + q.z * q.z),
               2 * (q.y * q.z + q.w * q.x));
}

/* The twist, within pi of `near`. */
static inline double twist_angle(dquat relative, double near)
{
    double angle = 2 * quick_atan2(relative.x, relative.w);
    return fabs(near - angle) < PI ? angle : angle + 2 * PI * round((near - angle) / (2 * PI));
}

/* The twist changes at the rate (u + v) / (1 + u . v) . w, for the two ends' axes u and v. */
static inline struct joint_row row_of_twist(const struct joint_pose *pose, dvec3 u, dvec3 v)
{
    return (struct joint_row){.turn =
                                  vec_scale(vec_add(u, v), 1 / scalar_max(1 + vec_dot(u, v), 1e-6)),
                              .error = twist_angle(pose_relative_frame(pose), pose->near_angle)};
}

/* The errors of a hinge's two rows of swing, without their Jacobians. False near a swing of pi. */
static inline bool swing_errors(const struct joint_pose *pose, double errors[2])
{
    dquat q = pose_relative_frame(pose);
    double square = q.w * q.w + q.x * q.x; /* of the cosine of half the swing */
    if (!(square > 1e-6))
        return false;
    double scale = 1 / sqrt(square);
    errors[0] = frame_axis(q).y * scale;
    errors[1] = frame_axis(q).z * scale;
    return true;
}

#endif
