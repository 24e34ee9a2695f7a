/* SIMD vectors with a fixed number of lanes, whatever the hardware.
 *
 * A kernel is one source file that is compiled twice, portably and with AVX2 (see Makefile.am).
 * Both builds do the same IEEE operations in the same order, so they give the same bits. A kernel
 * names its entry points with LANES_NAME, and callers pick one at run time with LANES_SELECT. */
#ifndef OHAOSIM_SIM_MATH_LANES_H
#define OHAOSIM_SIM_MATH_LANES_H

#include <stdint.h>
#include <string.h>

#include "sim/math/scalar.h"

#if defined(__AVX__)
#include <immintrin.h>
#elif defined(__SSE2__)
#include <emmintrin.h>
#endif

#ifdef LANES_BUILD_AVX2
#define LANES_NAME(name) name##_avx2
#else
#define LANES_NAME(name) name##_portable
#endif

#ifdef HAVE_AVX2_KERNELS
#define LANES_SELECT(name, avx2) ((avx2) ? name##_avx2 : name##_portable)
#else
#define LANES_SELECT(name, avx2) ((void)(avx2), name##_portable)
#endif

typedef double double4 __attribute__((vector_size(32)));
typedef int64_t mask4 __attribute__((vector_size(32)));

static inline double4 double4_all(double value)
{
    return (double4){value, value, value, value};
}

static inline double4 double4_load(const double *from)
{
    double4 lanes;
    memcpy(&lanes, from, sizeof lanes);
    return lanes;
}

static inline void double4_store(double *to, double4 lanes)
{
    memcpy(to, &lanes, sizeof lanes);
}

static inline double double4_sum(double4 lanes)
{
    return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
}

static inline double4 double4_sqrt(double4 lanes)
{
#if defined(__AVX__)
    return _mm256_sqrt_pd(lanes);
#elif defined(__SSE2__)
    __m128d low = _mm_sqrt_pd((__m128d){lanes[0], lanes[1]});
    __m128d high = _mm_sqrt_pd((__m128d){lanes[2], lanes[3]});
    return (double4){low[0], low[1], high[0], high[1]};
#else
    return (double4){sqrt(lanes[0]), sqrt(lanes[1]), sqrt(lanes[2]), sqrt(lanes[3])};
#endif
}

#endif
