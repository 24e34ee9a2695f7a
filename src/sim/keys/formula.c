#include "sim/keys/formula.h"

dquat orientation_from(enum orientation_form form, double number, dvec3 vector)
{
    if (form == ORIENTATION_AXIS_ANGLE)
        return quat_from_axis_angle(vector, number);
    return form == ORIENTATION_EULER ? quat_from_euler(vector) : quat(number, vector);
}
