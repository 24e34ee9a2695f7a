#include "sim/base/throttle.h"

enum {
    MILLISECOND = 1000000,
    TIME_PER_LOSS = 32,
    /* A worker saves at best the job's own length. Crediting less allows for uneven shares. */
    TIME_PER_SAVING = 4,
    MAX_BALANCE = 16 * MILLISECOND, /* a few time slices, which even an idle machine takes */
    MAX_DEBT = 100 * MILLISECOND,   /* a process that was stopped has lost nothing to its threads */
    RESERVE = MILLISECOND,
};

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t balance_at(const struct throttle *throttle, int64_t now)
{
    return least(throttle->balance + (now - throttle->time) / TIME_PER_LOSS, MAX_BALANCE);
}

struct throttle throttle_start(int64_t now)
{
    return (struct throttle){(int64_t)2 * RESERVE, now};
}

/* A job that got no help has paid for waking the workers, or for switching between them. */
void throttle_book(struct throttle *throttle, struct launch_times launch)
{
    int64_t worked = launch.end - launch.start - launch.stalled;
    int64_t gain = launch.helped ? worked / TIME_PER_SAVING : -least(worked, RESERVE);
    int64_t debt = launch.stalled - gain - balance_at(throttle, launch.end);
    *throttle = (struct throttle){-least(debt, MAX_DEBT), launch.end};
}

bool throttle_allows(const struct throttle *throttle, int64_t now, bool in_step)
{
    return balance_at(throttle, now) >= (in_step ? RESERVE : 0);
}
