#include "sim/keys/formula.h"

dquat orientation_from(enum orientation_notation notation, double number, dvec3 vector)
{
    if (notation == ORIENTATION_AXIS_ANGLE)
        return quat_from_axis_angle(vector, number);
    return notation == ORIENTATION_EULER ? quat_from_euler(vector) : quat(number, vector);
}
