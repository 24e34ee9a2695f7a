/* Value noise: a random vector at each point of the integer lattice in four dimensions,
 * blended by the quintic of Perlin 2002. */
#include "sim/math/noise.h"

#include <string.h>

#include "sim/math/random.h"

enum { DIMENSIONS = 4, CORNERS = 1 << DIMENSIONS };

/* The bits of an integral coordinate of any size, to hash. Adding zero turns -0 into 0. */
static uint64_t lattice_key(double coordinate)
{
    uint64_t bits = 0;
    coordinate += 0.0;
    memcpy(&bits, &coordinate, sizeof bits);
    return bits;
}

dvec3 noise_vector(uint64_t stream, dvec3 position, double time)
{
    const double coordinates[DIMENSIONS] = {position.x, position.y, position.z, time};
    uint64_t streams[CORNERS] = {stream};
    double weights[CORNERS] = {1};
    for (int axis = 0; axis < DIMENSIONS; axis++) {
        double cell = floor(coordinates[axis]), s = coordinates[axis] - cell;
        double blend = s * s * s * (10 + s * (6 * s - 15));
        for (int low = 0, high = 1 << axis; low < 1 << axis; low++, high++) {
            streams[high] = random_mix(streams[low], lattice_key(cell + 1));
            streams[low] = random_mix(streams[low], lattice_key(cell));
            weights[high] = weights[low] * blend;
            weights[low] *= 1 - blend;
        }
    }
    dvec3 sum = vec_zero();
    for (int corner = 0; corner < CORNERS; corner++)
        for (int axis = 0; axis < 3; axis++)
            sum.at[axis] += weights[corner] * (2 * random_uniform(&streams[corner]) - 1);
    return sum;
}
