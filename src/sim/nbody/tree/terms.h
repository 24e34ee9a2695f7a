/* The terms x^i y^j z^k of a power series in three variables, numbered by rising degree.
 *
 * Loops over terms are unrolled, so that the compiler works out all that these functions return. */
#ifndef OHAOSIM_SIM_NBODY_TREE_TERMS_H
#define OHAOSIM_SIM_NBODY_TREE_TERMS_H

#include <stdbool.h>

/* How many terms have a lower degree than this. */
#define TERMS_BELOW(degree) ((degree) * ((degree) + 1) * ((degree) + 2) / 6)

/* Under clang's sanitizers the unrolled code takes a minute to compile. Unrolling changes no bit.
 */
#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define UNROLLED
#endif
#endif
#ifndef UNROLLED
#define UNROLLED _Pragma("GCC unroll 64")
#endif

#define EACH_UNROLLED(n, first, end) UNROLLED for (int(n) = (first); (n) < (end); (n)++)
#define FOLDED static inline __attribute__((always_inline))

enum {
    ORDER = 4, /* the highest degree that the potential keeps */
    TERMS = TERMS_BELOW(ORDER + 1),
    FORCE_TERMS = TERMS_BELOW(ORDER + 2), /* its gradient needs one degree more */
    FIRST_AXIS_TERM = 1,                  /* x, then y and z */
};

static const int term_powers[FORCE_TERMS][3] = {
    {0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {2, 0, 0}, {1, 1, 0}, {1, 0, 1}, {0, 2, 0},
    {0, 1, 1}, {0, 0, 2}, {3, 0, 0}, {2, 1, 0}, {2, 0, 1}, {1, 2, 0}, {1, 1, 1}, {1, 0, 2},
    {0, 3, 0}, {0, 2, 1}, {0, 1, 2}, {0, 0, 3}, {4, 0, 0}, {3, 1, 0}, {3, 0, 1}, {2, 2, 0},
    {2, 1, 1}, {2, 0, 2}, {1, 3, 0}, {1, 2, 1}, {1, 1, 2}, {1, 0, 3}, {0, 4, 0}, {0, 3, 1},
    {0, 2, 2}, {0, 1, 3}, {0, 0, 4}, {5, 0, 0}, {4, 1, 0}, {4, 0, 1}, {3, 2, 0}, {3, 1, 1},
    {3, 0, 2}, {2, 3, 0}, {2, 2, 1}, {2, 1, 2}, {2, 0, 3}, {1, 4, 0}, {1, 3, 1}, {1, 2, 2},
    {1, 1, 3}, {1, 0, 4}, {0, 5, 0}, {0, 4, 1}, {0, 3, 2}, {0, 2, 3}, {0, 1, 4}, {0, 0, 5},
};

FOLDED int term_with(int i, int j, int k)
{
    return TERMS_BELOW(i + j + k) + (j + k) * (j + k + 1) / 2 + k;
}

FOLDED int term_degree(int n)
{
    return term_powers[n][0] + term_powers[n][1] + term_powers[n][2];
}

FOLDED int term_product(int n, int m)
{
    const int *a = term_powers[n], *b = term_powers[m];
    return term_with(a[0] + b[0], a[1] + b[1], a[2] + b[2]);
}

/* Whether the potential keeps their product. */
FOLDED bool terms_fit(int n, int m)
{
    return term_degree(n) + term_degree(m) <= ORDER;
}

/* A variable that is a factor of this term, which is not the first. */
FOLDED int term_axis(int n)
{
    return term_powers[n][0] ? 0 : term_powers[n][1] ? 1 : 2;
}

/* The term with one power less of that variable. */
FOLDED int term_lowered(int n, int axis)
{
    const int *powers = term_powers[n];
    return term_with(powers[0] - (axis == 0), powers[1] - (axis == 1), powers[2] - (axis == 2));
}

#endif
