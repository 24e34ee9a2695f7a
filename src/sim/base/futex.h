/* A number that threads can wait on: first by spinning, then asleep in the kernel. Changing it
 * makes a system call only if a thread is asleep. Every access is sequentially consistent. */
#ifndef OHAOSIM_SIM_BASE_FUTEX_H
#define OHAOSIM_SIM_BASE_FUTEX_H

#include <stdatomic.h>
#include <stdbool.h>

/* It holds 31 bits. Zeroed, its value is 0. */
struct futex {
    atomic_uint word;
};

unsigned futex_load(const struct futex *futex);
void futex_store(struct futex *futex, unsigned value);
/* Stores the value if the futex holds `expected`, and returns whether it did. */
bool futex_replace(struct futex *futex, unsigned expected, unsigned value);

/* Waits while the futex holds this value. It may return early, so call it in a loop. */
void futex_wait(struct futex *futex, unsigned value, bool may_spin);

#endif
