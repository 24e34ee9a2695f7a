/* Whether a pool's workers are worth using just now. On a busy machine they are not: one that the
 * scheduler stops in the middle of its share holds up its owner for a whole time slice.
 *
 * This is a token bucket of the time that the owner may lose. It fills with a small share of the
 * time that passes, and with the time that workers save. While it is empty the owner works alone,
 * so threads can never slow it by much more than that share. Times are in nanoseconds. */
#ifndef OHAOSIM_SIM_BASE_THROTTLE_H
#define OHAOSIM_SIM_BASE_THROTTLE_H

#include <stdbool.h>
#include <stdint.h>

struct throttle {
    int64_t balance, time; /* as it was then */
};

/* One job, as its owner saw it. */
struct launch_times {
    int64_t start, end;
    int64_t stalled; /* the owner waited, and no worker ran */
    bool helped;     /* some worker took part, on another CPU */
};

struct throttle throttle_start(int64_t now);
void throttle_book(struct throttle *throttle, struct launch_times launch);
/* A job whose threads go `in_step` has more to lose, so it waits until others have gone well. */
bool throttle_allows(const struct throttle *throttle, int64_t now, bool in_step);

#endif
