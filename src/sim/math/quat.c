#include "sim/math/quat.h"

dquat quat_from_axis_angle(dvec3 axis, double angle)
{
    return quat(scalar_cos(angle / 2), vec_scale(vec_normalize(axis), scalar_sin(angle / 2)));
}

dquat quat_about_z(double angle)
{
    return quat(scalar_cos(angle / 2), vec(0, 0, scalar_sin(angle / 2)));
}

dquat quat_from_euler(dvec3 angles)
{
    dquat q = quat_identity();
    for (int axis = 0; axis < 3; axis++)
        q = quat_mul(quat_from_axis_angle(vec_axis(axis), angles.at[axis]), q);
    return q;
}

dquat quat_integrate(dquat q, dvec3 rotation)
{
    if (vec_is_zero(rotation))
        return q;
    return quat_normalize(quat_mul(quat_from_axis_angle(rotation, vec_length(rotation)), q));
}

dvec3 quat_difference(dquat from, dquat to)
{
    dquat delta = quat_mul(to, quat_conjugate(from));
    double sine = vec_length(quat_vector(delta));
    if (sine == 0)
        return vec_zero();
    double angle = 2 * scalar_atan2(sine, fabs(delta.w));
    return vec_scale(quat_vector(delta), (delta.w < 0 ? -angle : angle) / sine);
}

dquat quat_between(dvec3 from, dvec3 to)
{
    dvec3 middle = vec_add(from, to);
    if (vec_is_zero(middle))
        return quat(0, vec_perpendicular(from));
    return quat_normalize(quat(vec_length_squared(middle) / 2, vec_cross(from, to)));
}
