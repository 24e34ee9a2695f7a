/* Points in the unit cube. Each coordinate is a pure function of the point's index, so a sweep
 * keeps no list of them, and any thread, rank or shard can work out any one. */
#ifndef OHAOSIM_IO_SWEEP_SAMPLING_H
#define OHAOSIM_IO_SWEEP_SAMPLING_H

#include <stdint.h>

enum { SOBOL_DIMENSIONS = 32 };

/* Each gives a coordinate in [0, 1). Give each dimension a stream of its own. */
double sample_random(uint64_t stream, uint32_t index);
/* The `count` points fall one in each of as many equal intervals. */
double sample_latin(uint64_t stream, uint32_t index, uint32_t count);
double sample_sobol(uint64_t stream, uint32_t index, uint32_t dimension);
/* A coordinate of Saltelli's design (see sensitivity.h) for one of any number of keys. Each of
 * the `samples` has keys + 2 points. `seed` is the same for all keys, and `stream` the key's own.
 */
struct saltelli_design {
    uint64_t seed;
    uint32_t samples, keys;
};
double sample_saltelli(struct saltelli_design design, uint64_t stream, uint32_t point,
                       uint32_t key);

/* A coordinate of Sobol's own sequence, which starts at the origin, in units of 2^-32. */
uint32_t sobol_word(uint32_t index, uint32_t dimension);

/* The standard normal deviate that this share of them lie below. It stops at about 6.3. */
double normal_quantile(double share);

#endif
