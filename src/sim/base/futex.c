#include "sim/base/futex.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The lowest bit of the word says that a thread may be asleep on it. The value lies above. */
enum { HAS_SLEEPER = 1 };

/* The spin outlasts most serial parts of a tick, and is short beside a scheduler's time slice. */
enum { SPIN_NANOSECONDS = 200000, SPINS_PER_CLOCK_READ = 64 };

unsigned futex_load(const struct futex *futex)
{
    return atomic_load(&futex->word) >> 1;
}

static void wake_sleepers(struct futex *futex, unsigned old_word)
{
    if (old_word & HAS_SLEEPER)
        syscall(SYS_futex, &futex->word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

void futex_store(struct futex *futex, unsigned value)
{
    wake_sleepers(futex, atomic_exchange(&futex->word, value << 1));
}

bool futex_replace(struct futex *futex, unsigned expected, unsigned value)
{
    unsigned word = expected << 1;
    while (!atomic_compare_exchange_weak(&futex->word, &word, value << 1))
        if (word >> 1 != expected)
            return false;
    wake_sleepers(futex, word);
    return true;
}

static void pause_cpu(void)
{
#if defined __x86_64__ || defined __i386__
    __builtin_ia32_pause();
#elif defined __aarch64__
    __asm__ volatile("yield");
#endif
}

/* The clock bounds the spin, since a pause takes from a few cycles to over a hundred, depending on
 * the CPU. */
bool futex_spin(const struct futex *futex, unsigned value)
{
    for (int64_t deadline = 0;;) {
        for (int i = 0; i < SPINS_PER_CLOCK_READ; i++) {
            if (futex_load(futex) != value)
                return true;
            pause_cpu();
        }
        int64_t now = clock_nanoseconds(CLOCK_MONOTONIC);
        if (deadline == 0)
            deadline = now + SPIN_NANOSECONDS;
        if (now > deadline)
            return false;
    }
}

/* It never calls sched_yield, which would give a busy neighbour a whole time slice at each wait. */
void futex_sleep(struct futex *futex, unsigned value)
{
    unsigned word = value << 1, asleep = word | HAS_SLEEPER;
    if (atomic_compare_exchange_strong(&futex->word, &word, asleep) || word == asleep)
        syscall(SYS_futex, &futex->word, FUTEX_WAIT_PRIVATE, asleep, NULL, NULL, 0);
}
