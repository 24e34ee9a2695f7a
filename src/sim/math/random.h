/* Reproducible random numbers, from keyed streams.
 *
 * A stream is a 64-bit word, derived from the seed by mixing in names and indices. Streams share
 * no state, so an extra draw from one changes no other. */
#ifndef OHAOSIM_SIM_MATH_RANDOM_H
#define OHAOSIM_SIM_MATH_RANDOM_H

#include <stdint.h>

#include "sim/math/quat.h"

uint64_t random_mix(uint64_t stream, uint64_t word);
uint64_t random_mix_text(uint64_t stream, const char *text);

/* Each of these advances the stream. */
double random_uniform(uint64_t *stream); /* in [0, 1) */
double random_normal(uint64_t *stream);
dquat random_orientation(uint64_t *stream);

#endif
