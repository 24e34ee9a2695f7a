/* Software prefetch, for access patterns that the hardware prefetcher cannot predict. */
#ifndef OHAOSIM_SIM_BASE_PREFETCH_H
#define OHAOSIM_SIM_BASE_PREFETCH_H

#include <stddef.h>

static inline __attribute__((always_inline)) void prefetch(const void *first, size_t bytes)
{
    enum { CACHE_LINE = 64 };
#pragma GCC unroll 24
    for (size_t done = 0; done < bytes; done += CACHE_LINE)
        __builtin_prefetch((const char *)first + done);
    __builtin_prefetch((const char *)first + bytes - 1);
    __asm__ volatile(""); /* or gcc drops a function that does nothing else */
}

#endif
