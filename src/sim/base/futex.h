/* A number that threads can wait on: first by spinning, then asleep in the kernel. Changing it
 * makes a system call only if a thread is asleep. Every access is sequentially consistent. */
#ifndef OHAOSIM_SIM_BASE_FUTEX_H
#define OHAOSIM_SIM_BASE_FUTEX_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* It holds 31 bits. Zeroed, its value is 0. */
struct futex {
    atomic_uint word;
};

unsigned futex_load(const struct futex *futex);
void futex_store(struct futex *futex, unsigned value);
/* Stores the value if the futex holds `expected`, and returns whether it did. */
bool futex_replace(struct futex *futex, unsigned expected, unsigned value);

/* These two wait while the futex holds this value. The spin is brief, and returns whether the value
 * changed. The sleep may end early, so call it in a loop. */
bool futex_spin(const struct futex *futex, unsigned value);
void futex_sleep(struct futex *futex, unsigned value);

static inline int64_t clock_nanoseconds(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

#endif
