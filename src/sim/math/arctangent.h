/* A quick arctangent, for the angles of joints. */
#ifndef OHAOSIM_SIM_MATH_ARCTANGENT_H
#define OHAOSIM_SIM_MATH_ARCTANGENT_H

#include "sim/math/scalar.h"

/* atan2 to a few units in the last place. It is atan(c) + atan((t - c) / (1 + t c)) for the
 * eighth c that is nearest to the tangent t, with the second term from its series. */
static inline double quick_atan2(double y, double x)
{
    static const double of_eighths[] = {0.0,
                                        0.12435499454676144,
                                        0.24497866312686414,
                                        0.35877067027057225,
                                        0.4636476090008061,
                                        0.5585993153435624,
                                        0.6435011087932844,
                                        0.7188299996216245,
                                        0.7853981633974483};
    bool steep = fabs(y) > fabs(x);
    double tangent = steep ? fabs(x) / fabs(y) : fabs(y) / fabs(x);
    if (isnan(tangent))
        return scalar_atan2(y, x);
    int eighths = (int)(8 * tangent + 0.5);
    double near = 0.125 * eighths, rest = (tangent - near) / (1 + tangent * near);
    double square = rest * rest, fourth = square * square;
    double series =
        (-1.0 / 3 + square * (1.0 / 5)) +
        fourth * ((-1.0 / 7 + square * (1.0 / 9)) + fourth * (-1.0 / 11 + square * (1.0 / 13)));
    double angle = of_eighths[eighths] + (rest + rest * square * series);
    angle = steep ? PI / 2 - angle : angle;
    return copysign(x < 0 ? PI - angle : angle, y);
}

#endif
