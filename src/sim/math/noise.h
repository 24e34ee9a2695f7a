/* Smooth noise in space and time. */
#ifndef OHAOSIM_SIM_MATH_NOISE_H
#define OHAOSIM_SIM_MATH_NOISE_H

#include <stdint.h>

#include "sim/math/vec.h"

/* Three independent components in (-1, 1), with zero mean and two continuous derivatives. Values
 * two units apart in any coordinate are independent. */
dvec3 noise_vector(uint64_t stream, dvec3 position, double time);

#endif
