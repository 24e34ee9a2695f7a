/* Sharing work on pairs among threads, in an order that no number of threads changes. */
#ifndef OHAOSIM_SIM_NBODY_PAIR_SCHEDULE_H
#define OHAOSIM_SIM_NBODY_PAIR_SCHEDULE_H

#include <stddef.h>

struct pair_schedule {
    size_t players;
    void (*match)(const void *context, size_t one, size_t other);
    const void *context;
};

/* Each player meets each other once, and itself. A match waits for the earlier matches of its two
 * players and for no others, so it may write to what they own without locks. */
void pair_schedule_play(struct pair_schedule pairs, int threads);

#endif
