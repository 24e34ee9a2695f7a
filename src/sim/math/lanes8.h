/* SIMD vectors of eight floats, and 3-vectors of those. See lanes.h. */
#ifndef OHAOSIM_SIM_MATH_LANES8_H
#define OHAOSIM_SIM_MATH_LANES8_H

#include "sim/math/lanes.h"
#include "sim/math/vec.h"

enum { LANES = 8 };

/* The alignment is given so that both builds of a kernel lay a struct out alike. */
typedef float float8 __attribute__((vector_size(32), aligned(32)));
typedef int32_t mask8 __attribute__((vector_size(32), aligned(32)));

#define LANES_INLINE static inline __attribute__((always_inline))

LANES_INLINE float8 float8_all(float value)
{
    return (float8){value, value, value, value, value, value, value, value};
}

LANES_INLINE float8 float8_select(mask8 mask, float8 yes, float8 no)
{
#ifdef __AVX__
    return _mm256_blendv_ps(no, yes, (float8)mask);
#else
    return (float8)((mask & (mask8)yes) | (~mask & (mask8)no));
#endif
}

/* Both give b if either is NaN, or if the two are zeros, as x86's instructions do. */
LANES_INLINE float8 float8_min(float8 a, float8 b)
{
#ifdef __AVX__
    return _mm256_min_ps(a, b);
#else
    return float8_select(a < b, a, b);
#endif
}

LANES_INLINE float8 float8_max(float8 a, float8 b)
{
#ifdef __AVX__
    return _mm256_max_ps(a, b);
#else
    return float8_select(a > b, a, b);
#endif
}

LANES_INLINE float8 float8_abs(float8 lanes)
{
    return (float8)((mask8)lanes & INT32_MAX);
}

LANES_INLINE float8 float8_sqrt(float8 lanes)
{
#ifdef __AVX__
    return _mm256_sqrt_ps(lanes);
#else
    for (int lane = 0; lane < LANES; lane++)
        lanes[lane] = sqrtf(lanes[lane]);
    return lanes;
#endif
}

/* 0 where the number is not positive. */
LANES_INLINE float8 float8_inverse(float8 lanes)
{
    return float8_select(lanes > FLT_MIN, 1 / lanes, float8_all(0));
}

#ifdef __AVX__
/* Transposes the low and the high 4 x 4 halves of four vectors separately. */
LANES_INLINE void float8_transpose_halves(float8 *m)
{
    float8 pairs[] = {_mm256_unpacklo_ps(m[0], m[1]), _mm256_unpacklo_ps(m[2], m[3]),
                      _mm256_unpackhi_ps(m[0], m[1]), _mm256_unpackhi_ps(m[2], m[3])};
#pragma GCC unroll 2
    for (int i = 0; i < 4; i += 2) {
        m[i] = _mm256_shuffle_ps(pairs[i], pairs[i + 1], 0x44);
        m[i + 1] = _mm256_shuffle_ps(pairs[i], pairs[i + 1], 0xee);
    }
}
#endif

/* Gathers rows[i][lane] = table[stride * indices[lane]][i], for i < 6. */
LANES_INLINE void float8_gather_six(float8 *rows, const float8 *table, size_t stride,
                                    const uint32_t *indices)
{
#ifdef __AVX__
    float8 m[LANES];
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        const float *low = (const float *)&table[stride * indices[i]],
                    *high = (const float *)&table[stride * indices[i + 4]];
        m[i] = _mm256_loadu2_m128(high, low);
        m[i + 4] = _mm256_loadu2_m128(high + 4, low + 4);
    }
    float8_transpose_halves(m);
    float8_transpose_halves(m + 4);
#pragma GCC unroll 6
    for (int i = 0; i < 6; i++)
        rows[i] = m[i];
#else
    for (int lane = 0; lane < LANES; lane++)
        for (int i = 0; i < 6; i++)
            rows[i][lane] = table[stride * indices[lane]][i];
#endif
}

/* The matching scatter, which zeroes elements 6 and 7. Lanes that share an index must hold equal
 * values. */
LANES_INLINE void float8_scatter_six(const float8 *rows, float8 *table, size_t stride,
                                     const uint32_t *indices)
{
#ifdef __AVX__
    float8 m[LANES] = {rows[0], rows[1], rows[2], rows[3], rows[4], rows[5]};
    float8_transpose_halves(m);
    float8_transpose_halves(m + 4);
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        float *low = (float *)&table[stride * indices[i]],
              *high = (float *)&table[stride * indices[i + 4]];
        _mm256_storeu2_m128(high, low, m[i]);
        _mm256_storeu2_m128(high + 4, low + 4, m[i + 4]);
    }
#else
    for (int lane = 0; lane < LANES; lane++)
        table[stride * indices[lane]] = (float8){rows[0][lane], rows[1][lane], rows[2][lane],
                                                 rows[3][lane], rows[4][lane], rows[5][lane]};
#endif
}

typedef struct {
    float8 x, y, z;
} vec8;

LANES_INLINE vec8 vec8_add(vec8 a, vec8 b)
{
    return (vec8){a.x + b.x, a.y + b.y, a.z + b.z};
}

LANES_INLINE vec8 vec8_sub(vec8 a, vec8 b)
{
    return (vec8){a.x - b.x, a.y - b.y, a.z - b.z};
}

LANES_INLINE vec8 vec8_mul(vec8 a, vec8 b)
{
    return (vec8){a.x * b.x, a.y * b.y, a.z * b.z};
}

LANES_INLINE vec8 vec8_scale(vec8 a, float8 s)
{
    return (vec8){a.x * s, a.y * s, a.z * s};
}

LANES_INLINE vec8 vec8_add_scaled(vec8 a, vec8 b, float8 s)
{
    return vec8_add(a, vec8_scale(b, s));
}

LANES_INLINE float8 vec8_dot(vec8 a, vec8 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

LANES_INLINE vec8 vec8_cross(vec8 a, vec8 b)
{
    return (vec8){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

LANES_INLINE vec8 vec8_select(mask8 mask, vec8 yes, vec8 no)
{
    return (vec8){float8_select(mask, yes.x, no.x), float8_select(mask, yes.y, no.y),
                  float8_select(mask, yes.z, no.z)};
}

LANES_INLINE void vec8_set(vec8 *lanes, int lane, dvec3 value)
{
    lanes->x[lane] = (float)value.x;
    lanes->y[lane] = (float)value.y;
    lanes->z[lane] = (float)value.z;
}

LANES_INLINE dvec3 vec8_get(const vec8 *lanes, int lane)
{
    return vec(lanes->x[lane], lanes->y[lane], lanes->z[lane]);
}

#endif
