#include "io/sweep/sampling.h"

#include <assert.h>

#include "sim/math/random.h"
#include "sim/math/scalar.h"

double sample_random(uint64_t stream, uint32_t index)
{
    stream = random_mix(stream, index);
    return random_uniform(&stream);
}

/* A Feistel network permutes words of an even number of bits. Applying it until the word is below
 * `count` again permutes those alone (Black and Rogaway 2002). */
static uint32_t permute(uint64_t key, uint32_t index, uint32_t count)
{
    enum { ROUNDS = 8 };
    unsigned half = 1;
    while (UINT64_C(1) << 2 * half < count)
        half++;
    uint32_t mask = (1U << half) - 1;
    do {
        uint32_t left = index >> half, right = index & mask;
        for (uint64_t round = 0; round < ROUNDS; round++) {
            uint32_t mixed = left ^ ((uint32_t)random_mix(key, round << 32 | right) & mask);
            left = right;
            right = mixed;
        }
        index = left << half | right;
    } while (index >= count);
    return index;
}

/* McKay, Beckman and Conover 1979. The offset has few enough bits to stay inside its interval. */
double sample_latin(uint64_t stream, uint32_t index, uint32_t count)
{
    assert(index < count);
    double offset = (floor(sample_random(stream, index) * 0x1p18) + 0.5) * 0x1p-18;
    return (permute(random_mix_text(stream, "order"), index, count) + offset) / count;
}

/* For each dimension after the first, a primitive polynomial over GF(2), a bit to a coefficient,
 * and the first direction numbers. They are those of Joe and Kuo 2008, as SciPy tabulates them. */
static const struct {
    uint8_t polynomial, initial[7];
} directions[SOBOL_DIMENSIONS - 1] = {
    {3, {1}},
    {7, {1, 3}},
    {11, {1, 3, 1}},
    {13, {1, 1, 1}},
    {19, {1, 1, 3, 3}},
    {25, {1, 3, 5, 13}},
    {37, {1, 1, 5, 5, 17}},
    {41, {1, 1, 5, 5, 5}},
    {47, {1, 1, 7, 11, 19}},
    {55, {1, 1, 5, 1, 1}},
    {59, {1, 1, 1, 3, 11}},
    {61, {1, 3, 5, 5, 31}},
    {67, {1, 3, 3, 9, 7, 49}},
    {91, {1, 1, 1, 15, 21, 21}},
    {97, {1, 3, 1, 13, 27, 49}},
    {103, {1, 1, 1, 15, 7, 5}},
    {109, {1, 3, 1, 15, 13, 25}},
    {115, {1, 1, 5, 5, 19, 61}},
    {131, {1, 3, 7, 11, 23, 15, 103}},
    {137, {1, 3, 7, 13, 13, 15, 69}},
    {143, {1, 1, 3, 13, 7, 35, 63}},
    {145, {1, 3, 5, 9, 1, 25, 53}},
    {157, {1, 3, 1, 13, 9, 35, 107}},
    {167, {1, 3, 1, 5, 27, 61, 31}},
    {171, {1, 1, 5, 11, 19, 41, 61}},
    {185, {1, 3, 5, 3, 3, 13, 69}},
    {191, {1, 1, 7, 13, 1, 19, 1}},
    {193, {1, 3, 7, 5, 13, 19, 59}},
    {203, {1, 1, 3, 9, 25, 29, 41}},
    {211, {1, 3, 5, 13, 23, 1, 55}},
    {213, {1, 3, 7, 3, 13, 59, 17}},
};

/* v[k] = a1 v[k-1] ^ ... ^ as v[k-s] ^ (v[k-s] >> s), for a polynomial of degree s. */
static uint32_t direction_number(const uint32_t *earlier, int bit, uint32_t dimension)
{
    if (dimension == 0)
        return 1U << (31 - bit);
    unsigned polynomial = directions[dimension - 1].polynomial;
    int degree = 31 - __builtin_clz(polynomial);
    if (bit < degree)
        return (uint32_t)directions[dimension - 1].initial[bit] << (31 - bit);
    uint32_t number = earlier[bit - degree] >> degree;
    for (int back = 1; back <= degree; back++)
        if (polynomial >> (degree - back) & 1)
            number ^= earlier[bit - back];
    return number;
}

/* In the Gray-code order of Antonov and Saleev 1979. */
uint32_t sobol_word(uint32_t index, uint32_t dimension)
{
    assert(dimension < SOBOL_DIMENSIONS);
    uint32_t numbers[32] = {0}, word = 0, gray = index ^ index >> 1;
    for (int bit = 0; gray; bit++, gray >>= 1) {
        numbers[bit] = direction_number(numbers, bit, dimension);
        if (gray & 1)
            word ^= numbers[bit];
    }
    return word;
}

/* A random digital shift keeps the points as even as they were, and makes a mean unbiased. */
double sample_sobol(uint64_t stream, uint32_t index, uint32_t dimension)
{
    return ((sobol_word(index, dimension) ^ (uint32_t)random_mix(stream, 0)) + 0.5) * 0x1p-32;
}

/* Owen 1995: each bit is flipped at random, by the bits above it. Unlike a shift, this breaks up
 * the patterns that some pairs of dimensions have, so the error is no worse than of random points.
 */
static uint32_t scramble(uint64_t stream, uint32_t word)
{
    uint32_t flips = 0;
    for (int bit = 0; bit < 32; bit++) {
        uint64_t above = (UINT64_C(1) << 32 | word) >> (bit + 1);
        flips |= (uint32_t)(random_mix(stream, above) & 1) << bit;
    }
    return word ^ flips;
}

/* A and B take their coordinates from one sequence of twice as many dimensions as keys. Past the
 * last dimension they start again, with the points in another order (Owen 1998, Latin supercube
 * sampling). */
double sample_saltelli(struct saltelli_design design, uint64_t stream, uint32_t point, uint32_t key)
{
    uint32_t sample = point / (design.keys + 2), member = point % (design.keys + 2);
    bool from_b = member == 1 || member == key + 2;
    uint32_t dimension = 2 * key + from_b, lap = dimension / SOBOL_DIMENSIONS;
    assert(key < design.keys && sample < design.samples);
    if (lap > 0)
        sample = permute(random_mix(design.seed, lap), sample, design.samples);
    uint32_t word = sobol_word(sample, dimension % SOBOL_DIMENSIONS);
    return (scramble(random_mix(stream, from_b), word) + 0.5) * 0x1p-32;
}

/* Newton's method on Phi(x) = 1/2 + phi(x) (x + x^3/3 + x^5/(3 5) + ...) (Marsaglia 2004). Phi is
 * concave above 0, so from there the steps rise to the root and never pass it. */
double normal_quantile(double share)
{
    double beyond_half = scalar_min(fabs(share - 0.5), 0.5 - 0x1p-33), x = 0;
    for (;;) {
        double series = 0, term = x;
        for (int odd = 3; series + term != series; odd += 2) {
            series += term;
            term *= x * x / odd;
        }
        double step = beyond_half * sqrt(2 * PI) * scalar_exp(x * x / 2) - series;
        x += step;
        if (step < 1e-9)
            return share < 0.5 ? -x : x;
    }
}
